"""Knowledge graph embeddings: one trainer, and a short file for each score function."""

"""Graph neural networks: encoders, decoders and pre-training."""

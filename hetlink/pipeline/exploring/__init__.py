"""Looking at stored predictions. Nothing here imports PyTorch."""

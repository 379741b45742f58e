"""Graph neural networks: encoders of PyG layers, decoders and pre-training."""

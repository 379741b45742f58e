"""Predict missing links in biomedical knowledge graphs inside Neo4j.

Each name is imported when it is first used, so that a script that only queries does not wait for PyTorch.
"""

import warnings

import lazy_loader

# PyG 2.8 calls torch.jit.script on import, which users can do nothing about.
warnings.filterwarnings("ignore", message=".*torch.jit.script", category=FutureWarning)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

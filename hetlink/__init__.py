"""Predict missing links in biomedical knowledge graphs inside Neo4j.

Each name is imported when it is first used, so that a script that only queries does not wait for PyTorch.
"""

import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

import lazy_loader

# PyG 2.8 calls torch.jit.script on import, which users can do nothing about.
warnings.filterwarnings("ignore", message=".*torch.jit.script", category=FutureWarning)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _Evaluate(ModuleType):
    """`hetlink.evaluate` is both a subpackage and a public function, so the subpackage can be called."""

    @property
    def __wrapped__(self) -> Any:
        """The function, by the name under which `inspect` looks for its signature."""
        return import_module("hetlink.pipeline.outside_list").evaluate

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


import_module("hetlink.evaluate").__class__ = _Evaluate

"""Predict missing links in biomedical knowledge graphs inside Neo4j.

Each name is imported when it is first used, so that a script that only queries does not wait for PyTorch.
"""

import os
import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

import lazy_loader

# PyG 2.8 calls torch.jit.script on import, which users can do nothing about.
warnings.filterwarnings("ignore", message=".*torch.jit.script", category=FutureWarning)

# After each product OpenBLAS's idle threads spin for 2 to this power of cycles. Its own 26 starves other threads.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "14")
# PyTorch's spin this often. At its own 300,000, two trainings on the same cores each take tens of times as long.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


# Each of these subpackages has the name of a public function, and can be called in its place.
_FUNCTION_MODULES = {
    "hetlink.evaluate": "hetlink.pipeline.outside_list",
    "hetlink.explain": "hetlink.pipeline.reviewing.pair_findings",
}


class _CallablePackage(ModuleType):
    @property
    def __wrapped__(self) -> Any:
        """The function, by the name under which `inspect` looks for its signature."""
        return getattr(import_module(_FUNCTION_MODULES[self.__name__]), self.__name__.removeprefix("hetlink."))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


for _package in _FUNCTION_MODULES:
    import_module(_package).__class__ = _CallablePackage

"""Built-in methods that are still `fit` functions."""

from typing import Any

from hetlink.embed.functions import method_of_function
from hetlink.embed.method import Abilities


def __getattr__(name: str) -> Any:
    if name == "Ensemble":
        from hetlink.embed.ensemble import fit

        return method_of_function(name, fit, Abilities(free_setting=True, cheap_refit=True, evidence=True))
    raise AttributeError(name)

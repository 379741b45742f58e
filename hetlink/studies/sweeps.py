"""Options and hyperparameters that take several values, each of which is tried."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from hetlink.embed import registry
from hetlink.errors import InputError, near_matches


def choices(values: Any) -> list[Any]:
    """One value or several as a list, each once."""
    several = np.asarray(values).tolist() if isinstance(values, np.ndarray | np.generic) else values
    several = list(several) if isinstance(several, list | tuple | range) else [several]
    return [value for index, value in enumerate(several) if value not in several[:index]]


def check_sweep(methods: Sequence[str], sweep: Mapping[str, Sequence[Any]]) -> None:
    known = {method: registry.default_hyperparameters(method) for method in methods}
    for name, values in sweep.items():
        having = [method for method in methods if name in known[method]]
        if not having:
            hint = near_matches(name, (name for defaults in known.values() for name in defaults))
            raise InputError(f"None of the methods ({', '.join(methods)}) has the hyperparameter {name!r}.{hint}")
        for method, value in product(having, values):
            registry.check_hyperparameters(method, {name: value})


def swept(method: str, sweep: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Each combination of the swept values that the method takes, with its defaults for the rest."""
    axes = {
        name: [float(value) if isinstance(default, float) else value for value in sweep.get(name, [default])]
        for name, default in registry.default_hyperparameters(method).items()
    }
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

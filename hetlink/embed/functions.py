"""A function `fit(task, *, seed, **hyperparameters) -> Model` as a method."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from torch import Tensor

from hetlink.embed.fixed import FixedScorers
from hetlink.embed.hyperparameters import Config, config_with_keywords
from hetlink.embed.interface import Abilities
from hetlink.embed.task import Task
from hetlink.embed.tensors import TensorScorer
from hetlink.errors import InputError
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Model:
    """What a function that is given to `register_method` returns.

    Args:
        scorers: One for each relation of `task.train`.
        embeddings: For each kind, a vector for each of its nodes, on the CPU.
        details: Plain values for the run to record, such as the epochs that it ran.

    Example:
        >>> hetlink.Model({relation: hetlink.VectorScorer(source_vectors, target_vectors)})
    """

    scorers: Mapping[EdgeType, TensorScorer]
    embeddings: dict[str, Tensor] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


class FunctionMethod(FixedScorers):
    function: ClassVar[Callable[..., Model]]

    def fit(self, task: Task) -> Self:
        function, settings = type(self).function, dict(vars(self.config))
        if "device" not in inspect.signature(function).parameters:
            del settings["device"]
        model = function(task, **settings)
        if not isinstance(model, Model):
            raise InputError(f"{type(self).__name__} must return a hetlink.Model, not a {type(model).__name__}.")
        self.details = dict(model.details)
        return self.hold(model.scorers, model.embeddings, task.graph)

    def refit(self, task: Task) -> Self:
        """With the same settings: a function's details are only a record."""
        return type(self)(**vars(self.config)).fit(task)


def method_of_function(name: str, function: Callable[..., Model], abilities: Abilities) -> type[FunctionMethod]:
    """The function's keywords that have a default are the hyperparameters."""
    members = {"function": function, "defaults": config_with_keywords(Config, function), "abilities": abilities}
    return type(name, (FunctionMethod,), members)

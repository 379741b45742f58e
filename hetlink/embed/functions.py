"""A function `fit(task, *, seed, **hyperparameters) -> Model` as a method."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, make_dataclass
from typing import Any, ClassVar, Self

from hetlink.embed.fixed import FixedScorers
from hetlink.embed.hyperparameters import RUN_SETTINGS, Config
from hetlink.embed.method import Abilities, Method
from hetlink.embed.task import Model, Task
from hetlink.errors import InputError


class FunctionMethod(FixedScorers):
    function: ClassVar[Callable[..., Model]]

    def fit(self, task: Task) -> Self:
        function, settings = type(self).function, dict(vars(self.config))
        if "device" not in inspect.signature(function).parameters:
            del settings["device"]
        return self._adopt(function(task, **settings), task)

    def refit(self, task: Task) -> Method[Any]:
        if self._refit:
            return type(self)(**vars(self.config))._adopt(self._refit(task), task)
        return type(self)(**vars(self.config)).fit(task)

    def _adopt(self, model: Model, task: Task) -> Self:
        if not isinstance(model, Model):
            raise InputError(f"{type(self).__name__} must return a hetlink.Model, not a {type(model).__name__}.")
        self.details, self._refit = dict(model.details), model.refit
        return self.hold(model.scorers, model.embeddings, task.graph)


def method_of_function(
    name: str, function: Callable[..., Model], abilities: Abilities, defaults: Mapping[str, Any] | None = None
) -> type[FunctionMethod]:
    """The function's keywords that have a default are the hyperparameters, each of its default's type."""
    parameters = inspect.signature(function).parameters.values()
    defaults = defaults or {p.name: p.default for p in parameters if p.default is not p.empty}
    fields = [
        (keyword, type(default), field(default_factory=_constant(default)))
        for keyword, default in defaults.items()
        if keyword not in RUN_SETTINGS
    ]
    config = make_dataclass("FunctionConfig", fields, bases=(Config,), frozen=True, kw_only=True)
    return type(name, (FunctionMethod,), {"function": function, "defaults": config(), "abilities": abilities})


def _constant(value: Any) -> Callable[[], Any]:
    """A data class takes a default such as a list only from a factory."""
    return lambda: value

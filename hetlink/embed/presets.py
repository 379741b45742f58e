"""Methods that share a trainer also share its settings, and each names only the defaults that it changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from hetlink.errors import InputError

if TYPE_CHECKING:
    from hetlink.embed.task import Model, Task


@dataclass(frozen=True, kw_only=True)
class BaseSettings:
    """Every field but the seed is a hyperparameter."""

    seed: int = 0
    width: int = 128
    epochs: int = 30

    def check_positive(self, *names: str) -> None:
        for name in names:
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}.")

    def check_between(self, name: str, lowest: float, highest: float) -> None:
        if not lowest <= getattr(self, name) <= highest:
            raise InputError(f"{name} must be between {lowest} and {highest}, not {getattr(self, name)}.")


Settings = TypeVar("Settings", bound=BaseSettings)


@dataclass(frozen=True)
class Preset(Generic[Settings]):
    """A method's `fit`."""

    train: Callable[["Task", Settings], "Model"]
    defaults: Settings

    def __call__(self, task: "Task", *, seed: int, **hyperparameters: Any) -> "Model":
        return self.train(task, replace(self.defaults, seed=seed, **hyperparameters))

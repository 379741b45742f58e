"""A method's settings: typed, checked, and recorded with its run."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, make_dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

from hetlink.errors import InputError

RUN_SETTINGS = ("seed", "device")  # every method has them, so they are no hyperparameters
ALWAYS_POSITIVE = ("width", "epochs", "batch_size", "learning_rate")  # in whichever method has them
ACCEPTED_TYPES: dict[type, type] = {int: Integral, float: Real, bool: bool, str: str}


@dataclass(frozen=True, kw_only=True)
class Config:
    """Subclass it with a field for each hyperparameter, and check their ranges in `__post_init__`."""

    seed: int = 0
    device: str = "cpu"  # or cuda. A method's own config holds the device that it really trains on

    def hyperparameters(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in RUN_SETTINGS}

    def updated(self, method: str, /, **settings: Any) -> Self:
        """With these settings changed. `method` is the name that an error gives."""
        types = {setting.name: setting.type for setting in fields(self)}
        for name in settings:
            if name not in types:
                choices = ", ".join(self.hyperparameters()) or "none"
                raise InputError(f"{method} has no hyperparameter {name!r}. It has: {choices}.")
        return replace(self, **{name: _checked(name, value, types[name]) for name, value in settings.items()})

    def check_positive(self, *names: str) -> None:
        for name in names:
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}.")

    def check_between(self, name: str, lowest: float, highest: float) -> None:
        if not lowest <= getattr(self, name) <= highest:
            raise InputError(f"{name} must be between {lowest} and {highest}, not {getattr(self, name)}.")


@dataclass(frozen=True, kw_only=True)
class EmbeddingConfig(Config):
    """What every method that learns node vectors has."""

    width: int = 128
    epochs: int = 30


def config_with_keywords(base: type[Config], function: Callable[..., Any], but: Collection[str] = ()) -> Config:
    """The defaults of `base`, and a field for each keyword of the function that has a default, of that one's type."""
    keywords = [
        (name, type(parameter.default), field(default_factory=_constant(parameter.default)))
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is not parameter.empty and name not in (*RUN_SETTINGS, *but)
    ]
    return make_dataclass(base.__name__, keywords, bases=(base,), frozen=True, kw_only=True)()


def _constant(value: Any) -> Callable[[], Any]:
    """A data class takes a default such as a list only from a factory."""
    return lambda: value


def _checked(name: str, value: Any, annotation: Any) -> Any:
    """The value as its field's type, if that is a number, a flag or text, optional or not."""
    optional = {plain | None: plain for plain in ACCEPTED_TYPES}
    expected = optional.get(annotation, annotation)
    if expected not in ACCEPTED_TYPES or (value is None and annotation in optional):
        return value
    if not isinstance(value, ACCEPTED_TYPES[expected]) or isinstance(value, bool) != (expected is bool):
        raise InputError(f"{name} must be of type {expected.__name__}, not {value!r}.")
    converted = expected(value)
    if name in ALWAYS_POSITIVE and type(converted) in (int, float) and not converted > 0:
        raise InputError(f"{name} must be above 0, not {value!r}.")
    return converted

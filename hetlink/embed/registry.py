"""The methods by name. Each is imported only when it runs, since importing PyG takes seconds."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from hetlink.embed.presets import Preset
from hetlink.errors import InputError, near_matches

if TYPE_CHECKING:
    from hetlink.embed.task import Model

Fit = Callable[..., "Model"]  # fit(task, *, seed, **hyperparameters)


@dataclass(frozen=True)
class Method:
    fit: Fit | str  # a function, or its module:name within this package
    embeds: bool = True  # gives node embeddings, so it has a `features` mode
    scores_free: bool = False  # can score a relation that its graph does not hold
    cheap_refit: bool = False  # is refitted with the validation edges before it is tested

    def function(self) -> Fit:
        return resolve_name(f"hetlink.embed.{self.fit}") if isinstance(self.fit, str) else self.fit

    def defaults(self) -> dict[str, Any]:
        """Its hyperparameters: the settings of a preset, or the keywords of a function that have a default."""
        fit = self.function()
        keywords = {p.name: p.default for p in inspect.signature(fit).parameters.values() if p.default is not p.empty}
        defaults = vars(fit.defaults) if isinstance(fit, Preset) else keywords
        return {name: value for name, value in defaults.items() if name != "seed"}


METHODS = {
    "ensemble": Method("ensemble:fit", embeds=False, scores_free=True, cheap_refit=True),
    "degree": Method("degree:fit", embeds=False, scores_free=True, cheap_refit=True),
    "walking": Method("walks.labelled:fit", scores_free=True),
    "node2vec": Method("walks.node2vec:fit", scores_free=True),
    "poincare": Method("kge.poincare:fit", scores_free=True),
    "transe": Method("kge.transe:fit", scores_free=True),
    "rotate": Method("kge.rotate:fit"),
    "rescal": Method("kge.rescal:fit"),
    "distmult": Method("kge.distmult:fit"),
    "complex": Method("kge.complex:fit"),
    "simple": Method("kge.simple:fit"),
    "rgcn": Method("gnn.rgcn:fit"),
    "sage": Method("gnn.sage:fit", scores_free=True),
    "sage-pretrained": Method("gnn.sage:fit_pretrained", scores_free=True),
}


def register_method(name: str, fit: Fit, *, embeds: bool = False, scores_free: bool = False) -> None:
    """Make `fit(task, *, seed, **hyperparameters) -> Model` available as the method `name`."""
    existing = METHODS.get(name.casefold())
    if existing and isinstance(existing.fit, str):
        raise InputError(f"{name!r} is a built-in method. Give yours another name.")
    METHODS[name.casefold()] = Method(fit, embeds=embeds, scores_free=scores_free)


def find_method(name: str) -> Method:
    if name.casefold() not in METHODS:
        hint = near_matches(name, METHODS)
        raise InputError(f"Unknown method {name!r}.{hint} The choices are: {', '.join(METHODS)}.")
    return METHODS[name.casefold()]


def check_combination(name: str, setting: str, mode: str) -> None:
    """Refuse a method in a setting and mode where it has no meaning."""
    method = find_method(name)
    if mode == "features" and not method.embeds:
        raise InputError(f"{name} has no node embeddings to give a classifier. Use the end-to-end mode.")
    if mode == "end-to-end" and setting == "free" and not method.scores_free:
        raise InputError(
            f"{name} scores a pair with the relation's own weights, and the free setting hides the relation "
            "from training. Use the features mode or the partial setting."
        )


def check_hyperparameters(name: str, given: Mapping[str, Any]) -> None:
    """Refuse a hyperparameter that the method lacks, or a value unlike its default."""
    defaults = find_method(name).defaults()
    for key, value in given.items():
        if key not in defaults:
            raise InputError(f"{name} has no hyperparameter {key!r}. It has: {', '.join(defaults) or 'none'}.")
        expected = int if key == "batch_size" else type(defaults[key])
        accepted = (int, float) if expected is float else (expected,)
        if expected in (int, float, bool, str) and type(value) not in accepted:
            raise InputError(f"{key} must be of type {expected.__name__}, not {value!r}.")
        if key in ("width", "epochs", "batch_size", "learning_rate") and not value > 0:
            raise InputError(f"{key} must be above 0, not {value!r}.")

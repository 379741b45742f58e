"""The methods by name. A built-in one is imported only when it is used, since importing PyG takes seconds."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from hetlink.embed.hyperparameters import RUN_SETTINGS
from hetlink.errors import InputError, near_matches

if TYPE_CHECKING:
    from hetlink.embed.functions import Model
    from hetlink.embed.interface import AnyMethod
    from hetlink.embed.method import Method

# A registered class, or the module:name of a built-in one within this package.
METHODS: dict[str, "type[AnyMethod] | str"] = {
    "ensemble": "ensemble:Ensemble",
    "degree": "degree:Degree",
    "walking": "walks.labelled:WalkingRDF",
    "node2vec": "walks.node2vec:Node2Vec",
    "poincare": "kge.poincare:Poincare",
    "transe": "kge.transe:TransE",
    "transh": "kge.transh:TransH",
    "transr": "kge.transr:TransR",
    "rotate": "kge.rotate:RotatE",
    "rescal": "kge.rescal:RESCAL",
    "distmult": "kge.distmult:DistMult",
    "complex": "kge.complex:ComplEx",
    "simple": "kge.simple:SimplE",
    "hole": "kge.hole:HolE",
    "conve": "kge.conve:ConvE",
    "rgcn": "gnn.rgcn:RGCN",
    "compgcn": "gnn.compgcn:CompGCN",
    "sage": "gnn.sage:Sage",
    "sage-pretrained": "gnn.sage:PretrainedSage",
}


def register_method(
    name: str, fit: "type[Method[Any]] | Callable[..., Model]", *, embeds: bool = False, scores_free: bool = False
) -> None:
    """Make your own method available under a name, wherever a built-in one is.

    Args:
        name: In any letter case. It replaces an earlier method of yours with that name.
        fit: A subclass of `Method`, or a function `fit(task, *, seed, **hyperparameters) -> Model`.
        embeds: The function's model has embeddings. A class states this in its `abilities`.
        scores_free: The function scores the free setting. A class states this in its `abilities`.

    Example:
        >>> hetlink.register_method("svd", svd)
        >>> hetlink.run(db, "hetionet", "treats", "svd")
    """
    from hetlink.embed.functions import method_of_function
    from hetlink.embed.interface import Abilities
    from hetlink.embed.method import Method

    if isinstance(METHODS.get(name.casefold()), str):
        raise InputError(f"{name!r} is a built-in method. Give yours another name.")
    if isinstance(fit, type):
        if not issubclass(fit, Method):
            raise InputError(f"{fit.__name__} is no hetlink.Method. For a model of PyG's kge, use register_kge.")
        if embeds or scores_free:
            raise InputError("A Method class states what it can do in its `abilities`, not in embeds or scores_free.")
        if missing := ", ".join(sorted(fit.__abstractmethods__)):
            raise InputError(f"{fit.__name__} cannot be registered until it defines {missing}.")
        METHODS[name.casefold()] = fit
    else:
        abilities = Abilities(embeddings=embeds, free_setting=scores_free, gpu=True)
        METHODS[name.casefold()] = method_of_function(name, fit, abilities)


def find_method(name: str) -> "type[AnyMethod]":
    if name.casefold() not in METHODS:
        hint = near_matches(name, METHODS)
        raise InputError(f"Unknown method {name!r}.{hint} The choices are: {', '.join(METHODS)}.")
    found = METHODS[name.casefold()]
    return resolve_name(f"hetlink.embed.{found}") if isinstance(found, str) else found


def default_hyperparameters(name: str) -> dict[str, Any]:
    return find_method(name).defaults.hyperparameters()


def check_combination(name: str, setting: str, mode: str) -> None:
    """Refuse a method in a setting and mode where it has no meaning."""
    abilities = find_method(name).abilities
    if mode == "features" and not abilities.embeddings:
        raise InputError(f"{name} has no node embeddings to give a classifier. Use the end-to-end mode.")
    if mode == "end-to-end" and setting == "free" and not abilities.free_setting:
        raise InputError(
            f"{name} scores a pair with the relation's own weights, and the free setting hides the relation "
            "from training. Use the features mode or the partial setting."
        )


def check_split_kind(name: str, kind: str) -> None:
    """Refuse a split whose test nodes have no edge, for a method that knows a node only by its trained vector."""
    abilities = find_method(name).abilities
    if kind.startswith("new-") and abilities.embeddings and not (abilities.unseen_nodes or abilities.attributes):
        raise InputError(
            f"{name} learns a node's vector from its edges, and the test nodes of a {kind} split have none. "
            f"Use the ensemble, or the split {kind.replace('new', 'cold')}."
        )


def check_hyperparameters(name: str, given: Mapping[str, Any]) -> None:
    """Refuse a hyperparameter that the method lacks, or a value of the wrong type or out of range."""
    for setting in RUN_SETTINGS:
        if setting in given:
            raise InputError(f"{name} has no hyperparameter {setting!r}. That is an option of its own.")
    find_method(name).defaults.updated(name, **given)

"""A model in one file, with what scoring needs and no more. The keys here are the format, so they must never change."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hetlink.embed import registry
from hetlink.embed.interface import ArrayMethod, MethodOnGraph
from hetlink.errors import InputError, UnsavableError
from hetlink.evaluate.calibration import Calibration
from hetlink.formats.container import Tree, read_file, write_file
from hetlink.formats.split_file import split_from_tree, split_tree
from hetlink.graph.folds import Seen, Split
from hetlink.graph.in_memory import Graph
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class SavedModel:
    """All that a model file holds."""

    split: Split  # its nodes and folds, without other edges
    method: str
    settings: dict[str, Any]
    fitted: MethodOnGraph
    calibrations: dict[EdgeType, Calibration]  # for each relation that it predicts
    prior_calibrations: dict[EdgeType, Calibration] = field(default_factory=dict)  # of the degree baseline
    candidates: str = "all"
    metrics: dict[str, Any] = field(default_factory=dict)
    baseline: dict[str, Any] = field(default_factory=dict)
    audit: list[dict[str, Any]] = field(default_factory=list)


def write_model(model: SavedModel, path: str | Path) -> Path:
    record = {"settings": model.settings, "metrics": model.metrics, "baseline": model.baseline, "audit": model.audit}
    graph = _what_is_read(model)
    in_folds = [
        r for r, folds in model.split.edges.items() if np.array_equal(graph[r].edge_index, folds.up_to(Seen.ALL))
    ]
    for relation in in_folds:
        graph[relation].edge_index = graph[relation].edge_index[:, :0]
    tree = {
        "split": split_tree(replace(model.split, arrays=graph)),
        "edges in folds": in_folds,  # the relations whose edges the graph would only list again
        "method": model.method,
        "fitted": _method_tree(model.fitted.method),
        "calibrations": _calibrations_tree(model.calibrations),
        "prior calibrations": _calibrations_tree(model.prior_calibrations),
        "candidates": model.candidates,
        "record": json.dumps(record, default=str),
    }
    return write_file(path, "model", tree)


def read_model(path: str | Path) -> SavedModel:
    return read_file(path, "model", _model)


def _model(tree: Mapping[str, Any]) -> SavedModel:
    split, record = split_from_tree(tree["split"]), json.loads(tree["record"])
    for relation in tree.get("edges in folds", ()):
        split.arrays[relation].edge_index = split.edges[relation].up_to(Seen.ALL)
    return SavedModel(
        split=split.without_other_edges(),
        method=tree["method"],
        settings=record["settings"],
        fitted=MethodOnGraph(_method(tree["method"], tree["fitted"]), split.arrays),
        calibrations=_calibrations(tree["calibrations"]),
        prior_calibrations=_calibrations(tree["prior calibrations"]),
        candidates=tree["candidates"],
        metrics=record["metrics"],
        baseline=record["baseline"],
        audit=record.get("audit", []),
    )


def _what_is_read(model: SavedModel) -> Graph:
    """What the method reads, and the edges of the predicted kinds, which tell whether a pair is novel."""
    fitted, kinds = model.fitted, {kind for relation in model.calibrations for kind in relation[::2]}
    graph, read = copy.copy(fitted.graph), set(fitted.method.relations_read(fitted.graph))
    for relation, edges in graph.edge_items():
        if relation not in read:
            edges.pop("attributes", None)
            if kinds.isdisjoint(relation[::2]):
                edges.edge_index = edges.edge_index[:, :0]
    if not fitted.method.abilities.attributes:
        for nodes in graph.node_stores:
            nodes.pop("attributes", None)
    return graph


def _method_tree(method: ArrayMethod[Any]) -> Tree:
    if method.saved_as == "scorers":
        return {"form": "scorers", "state": method.state_dict()}
    settings = {"seed": method.config.seed, **method.config.hyperparameters()}
    try:
        json.dumps(settings)
    except TypeError as error:
        raise UnsavableError(f"Only hyperparameters that JSON holds can be saved: {error}.") from error
    return {"form": "weights", "settings": settings, "state": method.state_dict()}


def _method(name: str, tree: Mapping[str, Any]) -> ArrayMethod[Any]:
    """The file gives only a name, so no class is built but one that is built in or that the user registered."""
    if tree["form"] == "scorers":
        from hetlink.embed.fixed import FixedScorers  # which imports PyTorch

        return FixedScorers(device="cpu").on_arrays().load_state_dict(tree["state"])
    if name not in registry.METHODS:
        raise InputError(f"This model needs the method {name!r}. Call hetlink.register_method for it before opening.")
    try:
        return registry.find_method(name)(device="cpu", **tree["settings"]).on_arrays().load_state_dict(tree["state"])
    except (RuntimeError, KeyError) as error:
        raise InputError(f"The saved weights do not fit the method {name!r} as it is now defined: {error}") from error


def _calibrations_tree(calibrations: Mapping[EdgeType, Calibration]) -> Tree:
    return {
        relation: {
            "knots": c.knots,
            "slopes": c.slopes,
            "intercept": c.intercept,
            "threshold": c.threshold,
            "cold end": c.cold_end,
            "warm shift": c.warm_shift,
        }
        for relation, c in calibrations.items()
    }


def _calibrations(tree: Mapping[EdgeType, Any]) -> dict[EdgeType, Calibration]:
    return {
        relation: Calibration(
            saved["knots"],
            saved["slopes"],
            saved["intercept"],
            saved["threshold"],
            saved.get("cold end", ""),
            saved.get("warm shift", 0.0),
        )
        for relation, saved in tree.items()
    }

"""Migrates format 1, whose header described hetlink 0.2.0's objects by the names of their classes and fields.

Those names are only data here: each object becomes a dict of its fields, with its class's name under `class`.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from hetlink.embed.flat_arrays import flatten
from hetlink.formats.graph_tree import graph_tree
from hetlink.graph.in_memory import Graph

Tree = dict[Any, Any]

WHOLE_GRAPH = "_global_store"  # PyG's key for what belongs to no kind or relation


def migrate(content: str, tensors: Mapping[str, np.ndarray]) -> tuple[str, Tree]:
    """What the file contains, and its tree in today's format."""
    root = _decode(json.loads(content), tensors)
    noun, convert = {"Split": ("export", _split), "Predictor": ("model", _model)}[root["class"]]
    return noun, convert(root)


def _decode(value: Any, tensors: Mapping[str, np.ndarray]) -> Any:
    match value:
        case list():
            return [_decode(item, tensors) for item in value]
        case {"tensor": number}:
            return tensors[str(number)]
        case {"tuple": items}:
            return tuple(_decode(items, tensors))
        case {"dict": items}:
            return dict(_decode(items, tensors))
        case {"graph": stores}:
            return _decode(stores, tensors)
        case {"class": name, "fields": dict(fields)}:
            return {"class": name} | {key: _decode(item, tensors) for key, item in fields.items()}
    return value


def _split(split: Tree) -> Tree:
    origin, stores = split["origin"], dict(split["graph"])
    values = stores.pop(WHOLE_GRAPH, {})
    return {
        "graph name": origin["graph"],
        "fingerprint": origin["fingerprint"],
        "relations": {(r["source"], r["type"], r["target"]): r for r in origin["relations"]},
        "graph": graph_tree(Graph(stores, **values)),
        "edges": split["edges"],
        "negatives": split["negatives"],
        "seed": split["seed"],
        "setting": split["setting"],
        "shares": {"validation": split["validation_share"], "test": split["test_share"]},
    }


def _model(model: Tree) -> Tree:
    """It held scorers and no weights, so it scores only the nodes that it was trained on."""
    scorers = {relation: _scorer(calibrated["scorer"]) for relation, calibrated in model["scorers"].items()}
    stores = model["split"]["graph"]
    state = {
        "scorers": scorers,
        "embeddings": model["vectors"],
        "node counts": {kind: store["num_nodes"] for kind, store in stores.items() if "num_nodes" in store},
        "gives evidence": any(scorer["form"] == "path network" for scorer in scorers.values()),
    }
    return {
        "split": _split(model["split"]),
        "method": model["method"],
        "fitted": {"form": "scorers", "state": flatten(state)},
        "calibrations": {relation: calibrated["calibration"] for relation, calibrated in model["scorers"].items()},
        # The priors' scorers held the degrees of the split's edges, which are counted again.
        "prior calibrations": {relation: calibrated["calibration"] for relation, calibrated in model["priors"].items()},
        "candidates": model["candidates"],
        "record": json.dumps({name: model[name] for name in ("settings", "metrics", "baseline")}, default=str),
    }


def _scorer(scorer: Tree) -> Tree:
    ends = {"sources": scorer.get("source_vectors"), "targets": scorer.get("target_vectors")}
    match scorer["class"]:
        case "VectorScorer":
            return {"form": "vectors", "similarity": scorer["similarity"], **ends}
        case "PairNetwork":
            layers = {
                layer: {"weight": scorer[f"{layer}_weight"], "bias": scorer[f"{layer}_bias"]}
                for layer in ("hidden", "output")
            }
            return {"form": "pair network", **layers, **ends}
        case "DecoderScorer":
            return {"form": "sum", 0: _scorer(scorer["network"]), 1: _scorer(scorer["product"])}
        case "DegreeScorer":
            return _degrees(np.log1p(scorer["source_degrees"]), np.log1p(scorer["target_degrees"]))
        case "EnsembleScorer":
            return _ensemble(scorer)
    raise ValueError(f"Unknown scorer: {scorer['class']!r}")


def _degrees(sources: np.ndarray, targets: np.ndarray) -> Tree:
    """The sum s + t is the dot product of (s, 1) and (1, t)."""
    return {
        "form": "vectors",
        "similarity": "dot",
        "sources": np.stack([sources, np.ones_like(sources)], axis=1),
        "targets": np.stack([np.ones_like(targets), targets], axis=1),
    }


def _ensemble(scorer: Tree) -> Tree:
    features, network = scorer["features"], scorer["network"]
    return {
        "form": "path network",
        "matrices": dict(enumerate(features["matrices"])),
        "chains": features["chains"],
        "shape": features["shape"],
        "gains": network["gains"],
        "weights": {part: network[f"{part}_weights"] for part in ("pair", "source", "target")},
        "bias": network["bias"],
        "output": {"weight": network["out_weights"], "bias": network["out_bias"]},
        "node terms": {"source": scorer["source_terms"], "target": scorer["target_terms"]},
        "paths": scorer["paths"],
        "edges": dict(scorer["edges"]),
    }

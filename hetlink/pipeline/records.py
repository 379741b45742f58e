"""The properties of the `Run` and `Split` nodes."""

import json
from importlib.metadata import version
from typing import Any

from hetlink.cypher import catalog
from hetlink.cypher.database import Row
from hetlink.graph.folds import Split
from hetlink.pipeline.options import TopK
from hetlink.pipeline.predictor import Predictions, Predictor
from hetlink.schema import PREDICTED, PathKind

LIBRARIES = ("hetlink", "neo4j", "numpy", "scipy", "scikit-learn", "torch", "torch-geometric")
LONGEST_PATH = 3


def run_node(model: Predictor, predictions: list[Predictions], top_k: TopK) -> Row:
    split = model.split
    types = sorted({part.relation[1] for part in predictions})
    settings = model.settings | {
        "setting": split.setting,
        "candidates": model.candidates,
        "top_k": top_k,
        "validation": split.validation_share,
        "test": split.test_share,
        "trained_on": sorted({edge_type[1] for edge_type in split.graph.edge_types}),
    }
    documents = {
        "settings": settings,
        "metrics": model.metrics,
        "baseline": model.baseline,
        "versions": {library: version(library) for library in LIBRARIES},
    }
    return {
        "graph": split.origin.graph,
        "fingerprint": split.origin.fingerprint,
        "stale": False,
        "relation": ",".join(types),
        "predicted_types": [PREDICTED + type_ for type_ in types],
        "predictions": sum(len(part.pairs) for part in predictions),
        "method": model.method,
        "seed": split.seed,
        "setting": split.setting,
        "mode": settings.get("mode"),
        "candidates": model.candidates,
        **{name: json.dumps(document, default=str) for name, document in documents.items()},
        **_headline(model.metrics, ""),
        **_headline(model.baseline, "baseline_"),
        **_path_table({text: kind for part in predictions for text, kind in part.path_kinds.items()}),
    }


def _headline(metrics: dict[str, Any], prefix: str) -> Row:
    """Figures as plain properties, since Cypher cannot read JSON."""
    filtered = metrics.get("filtered", {})
    figures = {"mrr": filtered.get("mrr"), "hits_at_10": filtered.get("hits@10")}
    figures |= {name: metrics.get(name) for name in ("auroc", "auprc", "f1")}
    return {prefix + name: value for name, value in figures.items()}


def _path_table(kinds: dict[str, PathKind]) -> Row:
    """What each text of `evidence` means, for Cypher: LONGEST_PATH entries a kind, the unused ones empty."""
    steps = [step for path in kinds.values() for step in (*path, *[(("", "", ""), True)] * LONGEST_PATH)[:LONGEST_PATH]]
    return {
        "path_kinds": list(kinds),
        "path_types": [edge_type[1] for edge_type, _ in steps],
        "path_forward": [bool(forward) for _, forward in steps],
        "path_labels": [edge_type[2 if forward else 0] for edge_type, forward in steps],
    }


def split_nodes(split: Split) -> list[Row]:
    nodes = []
    for relation in split.edges:
        shares = split.validation_share, split.test_share
        node: Row = {
            "id": "/".join(
                map(str, ("split", split.origin.graph, *relation, split.seed, *shares, split.origin.fingerprint))
            ),
            "format": catalog.FORMAT,
            "graph": split.origin.graph,
            "source_kind": relation[0],
            "relation": relation[1],
            "target_kind": relation[2],
            "seed": split.seed,
            "fingerprint": split.origin.fingerprint,
            "validation_share": split.validation_share,
            "test_share": split.test_share,
        }
        for fold in ("validation", "test"):
            held_out = split.frame(relation, fold)
            for end in ("source", "target"):
                # A list property holds values of one type.
                identifiers = held_out[end].infer_objects()
                node[f"{fold}_{end}s"] = (identifiers if identifiers.dtype == int else identifiers.map(str)).tolist()
                node[f"{fold}_{end}_names"] = held_out[f"{end}_name"].tolist()
        nodes.append(node)
    return nodes

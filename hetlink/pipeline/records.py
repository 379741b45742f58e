"""The properties of the `Run` and `Split` nodes."""

import hashlib
import json
from importlib.metadata import version
from typing import Any

from hetlink.cypher import catalog
from hetlink.cypher.database import Row
from hetlink.evaluate import hopeless
from hetlink.graph.folds import Split
from hetlink.pipeline.options import BASELINE_METHOD, DEFAULT_METHOD, TopK, list_depth
from hetlink.pipeline.predictor import Predictions, Predictor
from hetlink.schema import PREDICTED, PathKind

LIBRARIES = ("hetlink", "neo4j", "numpy", "scipy", "scikit-learn", "torch", "torch-geometric")
LONGEST_PATH = 3


def run_node(model: Predictor, predictions: list[Predictions], top_k: TopK) -> Row:
    split, origin = model.split, model.split.origin
    types = sorted({part.relation[1] for part in predictions})
    without_hopeless = any(part.without_hopeless for part in predictions)
    trained_on = sorted({relation.type for relation in origin.relations})
    negatives = sorted({denial[1] for denials in split.denials.values() for denial in denials})
    settings = model.settings | {
        "setting": split.setting,
        "candidates": model.candidates,
        "top_k": list_depth(top_k) or top_k,
        "split": {"kind": split.kind, "seed": split.seed, **split.details},
        "validation": split.validation_share,
        "test": split.test_share,
        "trained_on": trained_on,
        "features": split.features,
        "weight": split.weight,
        "negatives": negatives,
    }
    documents = {
        "settings": settings,
        "metrics": model.metrics,
        "baseline": model.baseline,
        "audit": model.audit,
        "versions": {library: version(library) for library in LIBRARIES},
    }
    return {
        "graph": origin.graph,
        "stale": False,
        "relation": ",".join(types),
        "relations": [origin.relation(part.relation).full_name for part in predictions],
        "predicted_types": [PREDICTED + type_ for type_ in types],
        "top_k": list_depth(top_k),
        "least_k": hopeless.FIRST_FEW if without_hopeless else None,
        "least_score": hopeless.LEAST_SCORE if without_hopeless else None,
        "recall": min((part.recall for part in predictions if part.recall is not None), default=None),
        "method": model.method,
        "is_default": model.method == DEFAULT_METHOD,
        "is_baseline": model.method == BASELINE_METHOD,
        "seed": split.seed,
        "training_seed": settings.get("seed", split.seed),
        "split_kind": split.kind,
        "split_by": split.details.get("by"),
        "trained_share": settings.get("trained_share"),
        "trained_on": trained_on,
        "setting": split.setting,
        "mode": settings.get("mode"),
        "candidates": model.candidates,
        "negatives": negatives or None,
        # What it takes to tell later whether the run is stale.
        "fingerprint": origin.fingerprint,
        "only": None if origin.is_whole else [relation.full_name for relation in origin.relations],
        "node_attributes": origin.node_attributes or None,
        "edge_attributes": origin.edge_attributes or None,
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
    nodes, draw = [], _draw_id(split)
    for relation in split.edges:
        node: Row = {
            "id": "/".join(("split", split.origin.graph, *relation, draw)),
            "draw": draw,
            "kind": split.kind,
            **split.details,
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


def _draw_id(split: Split) -> str:
    """The same for two splits only if they hold out the same edges of the same data."""
    origin = split.origin
    digest = hashlib.sha256(repr((origin.graph, origin.fingerprint, split.kind, split.seed, [*split.edges])).encode())
    for folds in split.edges.values():
        for pairs in (folds.validation, folds.test):
            digest.update(repr(pairs.shape).encode() + pairs.tobytes())
    return digest.hexdigest()[:16]

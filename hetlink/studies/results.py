"""A benchmark's saved cells as one tidy table: a row for each cell and relation."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from hetlink.studies.published import published_hits
from hetlink.studies.rivals import PAIRED_FIGURES, EdgeRanks, versus_leader

POOLED = "(pooled)"
BASELINE = "degree"

RANDOM_SPLIT = {"split": "random", "by": "", "test_from": "", "validation_from": ""}  # for a cell that names none
# Rows are comparable only if they agree in all of these, in their seed, and in `with_validation`.
EXPERIMENT = [
    *("graph", "trained_on", "setting", "candidates", *RANDOM_SPLIT),
    *("together", "validation_share", "test_share", "heads", "fingerprint", "version"),
]
RANKS = ("mrr", "mean_rank", "hits@1", "hits@3", "hits@10")
METRICS = [
    *(f"filtered_{name}" for name in RANKS),
    *("paper_hits@10", "paper_mean_rank", "auroc", "rank_auroc", "auprc", "f1", "calibration_error"),
    *(
        f"{group}_{name}"
        for group in ("both_ends", "heads", "cold", "novel_filtered", "novel_heads")
        for name in ("mrr", "hits@10")
    ),
]
HEADLINES = ["filtered_mrr", "filtered_hits@10", "both_ends_mrr", "paper_hits@10"]
SWEPT = ["width", "learning_rate", "epochs", "batch_size"]
COUNTS = ["test_edges", "cold_edges", "novel_edges"]
FIGURES = [
    *("trained_share", "validation_mrr", *METRICS, "published_hits@10", *COUNTS, "train_seconds", "seconds"),
    *(f"{name}_{bound}" for name in METRICS for bound in ("low", "high")),
    *(f"matched_baseline_{name}" for name in HEADLINES),
    *(f"versus_{rival}_{name}" for rival in ("baseline", "leader") for name in PAIRED_FIGURES),
]
FIRST = ["graph", "relation", "setting", "method", "mode", "candidates", "split", "seed", *SWEPT, "status"]
COLUMNS = [
    *FIRST,
    *FIGURES,
    *(f"baseline_{name}" for name in METRICS),
    *("leader", "leader_cell", "with_validation", "reason", "hyperparameters", "details"),
    *(name for name in EXPERIMENT if name not in FIRST),
    "cell",
]


def results_frame(
    records: Mapping[str, dict[str, Any]], ranks_of: Callable[[str, str], EdgeRanks | None] = lambda *_: None
) -> pd.DataFrame:
    """`records` are by the names of their cells. Lists and maps become JSON text."""
    columns = [name for name in COLUMNS if not name.startswith("baseline_")]
    rows = pd.DataFrame([row for name, record in records.items() for row in _rows(name, record)], columns=columns)
    rows = rows.astype(dict.fromkeys(FIGURES, float) | dict.fromkeys(COUNTS, "Int64"))
    rows = rows.astype({"leader": object, "leader_cell": object, "with_validation": "boolean"})
    rows[SWEPT] = rows[SWEPT].convert_dtypes()
    rows = rows.sort_values([*EXPERIMENT, "relation", "method", "mode", "hyperparameters", "seed"], ignore_index=True)

    split = [*EXPERIMENT, "relation", "seed"]
    is_measured, is_baseline = rows["status"] == "ok", rows["method"] == BASELINE
    for _, rivals in rows[is_measured & ~is_baseline].groupby([*split, "with_validation"]):
        rows.update(pd.DataFrame.from_dict(versus_leader(rivals, ranks_of), orient="index"))
    baseline = rows[is_measured & is_baseline].set_index(split)[METRICS]
    return rows.join(baseline.add_prefix("baseline_"), on=split)[COLUMNS]


def _rows(name: str, record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    key = RANDOM_SPLIT | record["key"]
    recorded = ("status", "train_seconds", "seconds", "trained_share", "with_validation")
    shared = key | {name: record.get(name) for name in recorded}
    shared |= {name: key["hyperparameters"].get(name) for name in SWEPT}
    shared |= {
        "cell": name,
        "reason": record.get("reason", ""),
        "trained_on": _text(key["trained_on"]),
        "together": _text(key["held_out"] if len(key["held_out"]) > 1 else []),
        "hyperparameters": _text(key["hyperparameters"]),
        "details": _text(record.get("details", {})),
    }
    for relation, figures in record.get("figures", dict.fromkeys(key["held_out"], {})).items():
        row = _flattened(figures) | shared | {"relation": relation}
        for metric, interval in _flattened(figures.get("intervals", {})).items():
            row[f"{metric}_low"], row[f"{metric}_high"] = interval or (None, None)
        if key["split"] == "random":  # the paper has no other kind
            row["published_hits@10"] = published_hits(key["graph"], key["setting"], relation, key["method"])
        yield row


def _flattened(figures: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in figures.items():
        flat |= _flattened(value, f"{prefix}{name}_") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)

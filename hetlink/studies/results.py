"""A benchmark's saved cells as one tidy table: a row for each cell and relation."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from hetlink.studies.published import published_hits

POOLED = "(pooled)"

# Rows are comparable only if they agree in all of these.
EXPERIMENT = [
    "graph",
    "trained_on",
    "setting",
    "candidates",
    "together",
    "validation_share",
    "test_share",
    "heads",
    "fingerprint",
    "version",
]
RANKS = ("mrr", "mean_rank", "hits@1", "hits@3", "hits@10")
METRICS = [
    *(f"filtered_{name}" for name in RANKS),
    *("paper_hits@10", "paper_mean_rank", "auroc", "rank_auroc", "auprc", "f1", "calibration_error"),
    *(f"{group}_{name}" for group in ("both_ends", "heads", "cold") for name in ("mrr", "hits@10")),
]
SWEPT = ["width", "learning_rate", "epochs", "batch_size"]
FIGURES = ["validation_mrr", *METRICS, "published_hits@10", "test_edges", "cold_edges", "train_seconds", "seconds"]
COLUMNS = [
    *("graph", "relation", "setting", "method", "mode", "candidates", "seed", *SWEPT, "status"),
    *FIGURES,
    *(f"baseline_{name}" for name in METRICS),
    *("reason", "hyperparameters", "details", "trained_on", *EXPERIMENT[4:], "cell"),
]


def results_frame(records: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """`records` are by the names of their cells. Lists and maps become JSON text."""
    rows = pd.json_normalize([row for name, record in records.items() for row in _rows(name, record)], sep="_")
    rows = rows.reindex(columns=[name for name in COLUMNS if not name.startswith("baseline_")])
    rows = rows.astype(dict.fromkeys(FIGURES, float) | dict.fromkeys(["test_edges", "cold_edges"], "Int64"))
    rows[SWEPT] = rows[SWEPT].convert_dtypes()
    split = [*EXPERIMENT, "relation", "seed"]
    baseline = rows[(rows["method"] == "degree") & (rows["status"] == "ok")].set_index(split)[METRICS]
    rows = rows.join(baseline.add_prefix("baseline_"), on=split)
    order = [*EXPERIMENT, "relation", "method", "mode", "hyperparameters", "seed"]
    return rows.sort_values(order, ignore_index=True)[COLUMNS]


def _rows(name: str, record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    key = record["key"]
    shared = key | {name: record.get(name) for name in ("status", "train_seconds", "seconds")}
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
        published = published_hits(key["graph"], key["setting"], relation, key["method"])
        ranks = {f"heads_{name}": value for name, value in figures.get("heads", {}).items()}
        yield figures | ranks | shared | {"relation": relation, "published_hits@10": published}


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)

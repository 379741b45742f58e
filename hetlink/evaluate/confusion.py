"""Metrics of a classifier of pairs, and its confusion matrix as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from hetlink.errors import InputError


def class_metrics(true: np.ndarray, predicted: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """`precision` and `f1` weight each class by its size. A row of `confusion` is a true class."""
    labels = range(len(classes))
    precision, recall, f1, sizes = precision_recall_fscore_support(true, predicted, labels=labels, zero_division=0)
    return {
        "accuracy": float(np.mean(true == predicted)),
        "precision": float(np.average(precision, weights=sizes)),
        "f1": float(np.average(f1, weights=sizes)),
        "macro": {"precision": float(precision.mean()), "f1": float(f1.mean())},
        "per_class": {
            name: {"precision": float(precision[i]), "recall": float(recall[i]), "f1": float(f1[i])}
            for i, name in enumerate(classes)
        },
        "classes": list(classes),
        "confusion": confusion_matrix(true, predicted, labels=labels).tolist(),
    }


def draw_confusion(metrics: dict[str, Any], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    counts, classes = np.array(metrics["confusion"]), metrics["classes"]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    figure = Figure(figsize=(4.5, 4), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes, parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true")
    axes.set_title(title, parse_math=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        figure.savefig(path, dpi=150)
    except ValueError as error:
        raise InputError(f"Cannot draw {path}: {error}") from error

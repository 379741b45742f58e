"""A benchmark's results as one HTML page that needs no other file."""

import json
from typing import Any

import jinja2
import pandas as pd

from hetlink.studies.published import PAPER_METHODS, differences
from hetlink.studies.results import EXPERIMENT, FIGURES, METRICS, POOLED

View = dict[str, Any]


def render_report(results: pd.DataFrame) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hetlink.studies", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    measured = results[results["status"] == "ok"].sort_values("setting", ascending=False, kind="stable")
    unmeasured = results[results["status"] != "ok"].groupby(["status", "graph", "setting", "method", "mode", "reason"])
    return environment.get_template("report.html").render(
        counts=results.groupby("status")["cell"].nunique().to_dict(),
        experiments=[_experiment(rows) for _, rows in measured.groupby(EXPERIMENT, sort=False)],
        unmeasured=[rows.iloc[0].to_dict() | {"relations": rows["relation"].unique()} for _, rows in unmeasured],
    )


def _experiment(rows: pd.DataFrame) -> View:
    view = rows.iloc[0][EXPERIMENT].to_dict()
    view |= {name: json.loads(view[name]) for name in ("trained_on", "together")}
    compared = bool(rows["published_hits@10"].notna().any())
    names = sorted(rows["relation"].unique(), key=lambda name: name != POOLED)
    headline = "paper_hits@10" if compared else "both_ends_mrr" if view["heads"] else "filtered_mrr"
    return view | {
        "differences": differences(view) if compared else [],
        "headline": headline,
        "methods": sorted(set(rows["method"]) - {"degree"}, key=_method_order),
        "modes": sorted(rows[rows["method"] != "degree"]["mode"].unique()),
        "relations": [_relation(name, rows[rows["relation"] == name]) for name in names],
    }


def _relation(name: str, rows: pd.DataFrame) -> View:
    lines = [line for _, of_method in rows.groupby(["method", "mode"]) for line in _sweep(of_method)]
    return {
        "name": name,
        "lines": sorted(lines, key=lambda line: _method_order(line["method"])),
        "chosen": {(line["method"], line["mode"]): line for line in lines if line["chosen"]},
        "largest": rows[[*METRICS, "published_hits@10"]].max().dropna().to_dict(),
    }


def _sweep(rows: pd.DataFrame) -> list[View]:
    """A line for each set of hyperparameters. The chosen one has the best validation MRR on their common seeds."""
    by_seed = rows.pivot(index="seed", columns="hyperparameters", values="validation_mrr")
    best = (by_seed.dropna() if len(by_seed.dropna()) else by_seed).mean().idxmax()
    settings = {text: json.loads(text) for text in by_seed.columns}
    lines = []
    for text, of_point in rows.groupby("hyperparameters"):
        varied = {k: v for k, v in settings[text].items() if any(other.get(k) != v for other in settings.values())}
        lines.append(
            {
                "method": of_point["method"].iloc[0],
                "mode": of_point["mode"].iloc[0],
                "hyperparameters": text,
                "varied": ", ".join(f"{name} {value}" for name, value in varied.items()),
                "chosen": text == best,
                "seeds": of_point["seed"].tolist(),
                "figures": _spreads(of_point[FIGURES + [f"baseline_{name}" for name in METRICS]]),
            }
        )
    return lines


def _spreads(figures: pd.DataFrame) -> dict[str, View]:
    values = figures.to_numpy(dtype=float, na_value=float("nan")).T
    return {
        name: {"mean": column.mean(), "sd": column.std(ddof=1) if len(column) > 1 else None, "each": column.tolist()}
        for name, column in zip(figures.columns, values, strict=True)
        if not pd.isna(column).any()
    }


def _method_order(method: str) -> tuple[int, str]:
    known = ("degree", *PAPER_METHODS)
    return known.index(method) if method in known else len(known), method

"""A benchmark's results as one HTML page that needs no other file."""

import json
from typing import Any

import jinja2
import pandas as pd

from hetlink.studies.published import PAPER_METHODS, differences
from hetlink.studies.results import BASELINE, EXPERIMENT, FIGURES, METRICS, POOLED

View = dict[str, Any]

SIGNIFICANT = 0.05  # the p that goes with a 95% interval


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
    methods = rows[rows["method"] != BASELINE]
    # Methods that learned from more edges have an easier task, so they get a summary of their own.
    groups = methods.groupby(["mode", "with_validation"], dropna=False)
    return view | {
        "differences": differences(view) if compared else [],
        "headline": headline,
        "summaries": [_summary(of_group, names, headline) for _, of_group in groups],
        "relations": [_relation(name, rows[rows["relation"] == name]) for name in names],
    }


def _summary(rows: pd.DataFrame, relations: list[str], headline: str) -> View:
    lines = [
        _summary_line(rows[rows["relation"] == name], headline) for name in relations if name in rows["relation"].array
    ]
    return {
        "mode": rows["mode"].iloc[0],
        "trained_share": rows["trained_share"].mean() if rows["trained_share"].notna().all() else None,
        "methods": sorted(set(rows["method"]), key=_method_order),
        "lines": lines,
    }


def _summary_line(rows: pd.DataFrame, headline: str) -> View:
    """One relation: each method's chosen hyperparameters and the baseline, on the seeds that all of them have."""
    chosen = pd.concat(
        of_method[of_method["hyperparameters"] == _best_point(of_method)] for _, of_method in rows.groupby("method")
    )
    seeds = set.intersection(*chosen.groupby("method")["seed"].agg(set))
    chosen = chosen[chosen["seed"].isin(seeds)]
    by_seed = chosen.drop_duplicates("seed")
    # A cell of hetlink 0.2.0 has no matched baseline.
    baseline = by_seed[f"matched_baseline_{headline}"].fillna(by_seed[f"baseline_{headline}"])
    means = chosen.groupby("method")[headline].mean()
    highest = pd.Series([*means, baseline.mean()], dtype=float).max()
    return {
        "relation": rows["relation"].iloc[0],
        "seeds": sorted(seeds),
        "best": [
            method
            for method, mean in [*means.items(), (BASELINE, baseline.mean())]
            if pd.notna(mean) and mean == highest
        ],
        "baseline": {"figures": _spreads(baseline.to_frame(headline))},
        "methods": {method: _figures(of_method) for method, of_method in chosen.groupby("method")},
    }


def _relation(name: str, rows: pd.DataFrame) -> View:
    lines = [line for _, of_method in rows.groupby(["method", "mode"]) for line in _sweep(of_method)]
    return {
        "name": name,
        "lines": sorted(lines, key=lambda line: _method_order(line["method"])),
        "largest": rows[[*METRICS, "published_hits@10"]].max().dropna().to_dict(),
    }


def _best_point(rows: pd.DataFrame) -> str:
    """The hyperparameters with the best validation MRR on their common seeds."""
    by_seed = rows.pivot(index="seed", columns="hyperparameters", values="validation_mrr")
    return (by_seed.dropna() if len(by_seed.dropna()) else by_seed).mean().fillna(0).idxmax()


def _sweep(rows: pd.DataFrame) -> list[View]:
    """A line for each set of hyperparameters."""
    best, settings = _best_point(rows), {text: json.loads(text) for text in rows["hyperparameters"]}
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
            }
            | _figures(of_point)
        )
    return lines


def _figures(rows: pd.DataFrame) -> View:
    """The figures of one method's seeds, and in how many of them its paired tests show a difference."""

    def significant(rival: str, sign: int) -> int:
        is_that_way = sign * rows[f"versus_{rival}_mrr"] > 0
        return int((is_that_way & (rows[f"versus_{rival}_p"] < SIGNIFICANT)).sum())

    return {
        "figures": _spreads(rows[FIGURES + [f"baseline_{name}" for name in METRICS]]),
        "above_baseline": significant("baseline", +1),
        "below_leader": significant("leader", -1),
        "leads": int((rows["leader_cell"] == rows["cell"]).sum()),
    }


def _spreads(figures: pd.DataFrame) -> dict[str, View]:
    values = figures.to_numpy(dtype=float, na_value=float("nan")).T
    return {
        name: {"mean": column.mean(), "sd": column.std(ddof=1) if len(column) > 1 else None, "each": column.tolist()}
        for name, column in zip(figures.columns, values, strict=True)
        if len(column) and not pd.isna(column).any()
    }


def _method_order(method: str) -> tuple[int, str]:
    known = (BASELINE, *PAPER_METHODS)
    return known.index(method) if method in known else len(known), method

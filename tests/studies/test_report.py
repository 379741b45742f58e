import re

import pandas as pd
import pytest

from hetlink.studies.report import render_report
from hetlink.studies.results import results_frame

SUBSET = ["ASSOCIATES_DaG", "CAUSES_CcSE", "PRESENTS_DpS", "TREATS_CtD"]


def record(method, seed, hits, validation=0.1, width=None, **changes):
    key = {
        "graph": "hetionet",
        "fingerprint": "f",
        "trained_on": SUBSET,
        "held_out": ["TREATS_CtD"],
        "setting": "partial",
        "seed": seed,
        "validation_share": 0.1,
        "test_share": 0.2,
        "method": method,
        "hyperparameters": {"width": width} if width else {},
        "mode": "end-to-end",
        "candidates": "linked",
        "heads": False,
        "version": "0",
    } | changes
    figures = {"filtered": {"mrr": hits / 2}, "paper": {"hits@10": hits}, "validation_mrr": validation}
    return {"key": key, "status": "ok", "figures": dict.fromkeys(key["held_out"], figures)}


def frame(*records):
    return results_frame({str(index): record for index, record in enumerate(records)})


def first_row(page):
    """The text of the first summary's first row."""
    row = re.search(r"</thead>(.*?)</tr>", page, re.DOTALL)[1]
    return " ".join(re.sub("<.*?>|&nbsp;", " ", row).split())


def test_the_summary_takes_the_sweep_point_that_validation_prefers():
    results = frame(
        record("degree", 0, 0.4),
        record("degree", 1, 0.4),
        record("rgcn", 0, 0.5, validation=0.3, width=8),
        record("rgcn", 1, 0.7, validation=0.1, width=8),
        record("rgcn", 0, 0.9, validation=0.25, width=16),  # better on test edges, and lacks the hard seed
    )
    assert first_row(render_report(results)) == "TREATS_CtD 0, 1 40.0 ± 0.0 60.0 ± 14.1 67.5"


def test_the_summary_sets_side_by_side_only_figures_of_the_same_seeds():
    """Seed 1 is easy. Over all of its seeds, transe would average 55 and pass a baseline that beats it in both."""
    results = frame(
        *(record("degree", seed, hits) for seed, hits in enumerate([0.3, 0.95, 0.1])),
        record("transe", 0, 0.2),
        record("transe", 1, 0.9),
        record("rgcn", 0, 0.4),
        record("rgcn", 2, 0.2),
    )
    assert first_row(render_report(results)) == "TREATS_CtD 0 30.0 20.0 55.6 40.0 67.5"


def test_each_row_has_the_baseline_of_its_own_split():
    results = frame(
        record("degree", 0, 0.1),
        record("degree", 1, 0.2),
        record("degree", 1, 0.3, candidates="all"),
        record("transe", 1, 0.5),
        record("transe", 2, 0.5),
    )
    assert results.query("method == 'transe'")["baseline_paper_hits@10"].fillna(-1).tolist() == [0.2, -1]


@pytest.mark.parametrize(
    ("changes", "published", "note"),
    [
        ({}, 0.5562, "This trains on 70%"),
        ({"trained_on": []}, 0.5562, "this on the whole graph"),
        ({"held_out": ["TREATS_CtD", "X"]}, 0.5562, "they are held out together"),
        ({"graph": "alshahrani", "held_out": ["HAS_SIDEEFFECT"], "setting": "free"}, 0.212, "a rebuild"),
        ({"setting": "free"}, None, "Filtered MRR: end-to-end"),
        ({"split": "cold-source"}, None, "cold-source split"),
        ({"graph": "mine"}, None, "Filtered MRR: end-to-end"),
    ],
)
def test_the_papers_figure_comes_with_what_differs(changes, published, note):
    results = frame(record("transe", 0, 0.5, **changes))
    found = results["published_hits@10"][0]
    assert found == published if published else pd.isna(found)
    page = render_report(results)
    assert note in page
    assert not re.search(r'src=|<link|href="[^#]', page)


def test_a_folder_of_failures_alone_has_a_report():
    failure = {"key": record("transe", 0, 0)["key"], "status": "failed", "reason": "<b>broken"}
    page = render_report(frame(failure))
    assert "1 failed" in page and "&lt;b&gt;broken" in page


@pytest.mark.parametrize(("degree", "best"), [(0.4, "70.0"), (0.8, "80.0")])
def test_the_best_of_a_row_is_marked_even_if_it_is_the_baseline(degree, best):
    page = render_report(frame(record("degree", 0, degree), record("rgcn", 0, 0.5), record("transe", 0, 0.7)))
    assert re.findall(r'<td class="best">\s*([\d.]+)', page) == [best]

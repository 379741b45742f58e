"""Measures a saved model against a list of pairs that it was not trained on."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.outcome import Outcome, Question, measure, ready_for
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.audit import Auditor
from hetlink.graph.folds import Seen
from hetlink.graph.matching import PairList, as_pair_frame, match_pairs
from hetlink.graph.steps import Steps
from hetlink.loaders.pairs import denied_pairs, read_pairs
from hetlink.pipeline.figures import Evaluation, evaluation_fields
from hetlink.pipeline.listed_pairs import report_unmatched
from hetlink.pipeline.predictor import Predictor, open_model
from hetlink.progress import notice
from hetlink.schema import EdgeType, Relation, find_relation

Pairs = dict[EdgeType, np.ndarray]  # each [2, n]

NO_PAIRS = np.empty((2, 0), dtype=np.int64)
DRAWS_PER_NEGATIVE = 10  # of which some are edges, in a dense relation


@dataclass(frozen=True)
class ListEvaluation(Evaluation):
    """`pairs` and `negatives` say what became of each list's rows."""

    run: str | None = None  # the model's run or file, if it was named so
    pairs: dict[str, Any] = field(default_factory=dict)
    negatives: dict[str, Any] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict, compare=False)

    def summary(self) -> dict[str, Any]:
        lists = {"pairs": self.pairs, "negatives": self.negatives}
        return {"run": self.run, **super().summary(), **lists, "seconds": self.seconds}


def evaluate(
    model: Predictor | str | Path,
    pairs: PairList | str | Path,
    negatives: PairList | str | Path | None = None,
    *,
    relation: str | None = None,
) -> ListEvaluation:
    """The function `hetlink.evaluate`, whose docstring is that of the subpackage of the same name."""
    start = time.perf_counter()
    predictor = model if isinstance(model, Predictor) else open_model(model)
    if not predictor.prior_calibrations:
        raise InputError("This model is from a run that did not finish, so it is not calibrated. Run it again.")
    split = predictor.split
    relations = find_relation(predictor.relations, relation) if relation else predictor.relations
    candidates = {r.edge_type: split.candidates(r.edge_type, Seen.ALL) for r in relations}
    true_rows, false_rows = _true_and_false(pairs, negatives)
    true, true_report = _usable(predictor, relations, true_rows, candidates, "pairs")
    open_pairs = {r: of_relation.without(true.get(r, NO_PAIRS)) for r, of_relation in candidates.items()}
    false: Pairs = {}
    false_report: dict[str, Any] = {}
    if len(false_rows):
        false, false_report = _usable(predictor, relations, false_rows, open_pairs, "negatives")

    known = {r: folds.up_to(Seen.ALL) for r, folds in split.edges.items()}
    auditor = Auditor(Steps(predictor.fitted.graph, known), split.origin.describe)
    audits, outcomes, baseline = {}, {}, {}
    for r, test in true.items():
        audits[r] = auditor.audit(r, candidates[r], test)
        false_pairs = false.get(r, NO_PAIRS) if false else _random_pairs(open_pairs[r], test.shape[1])
        question = Question(test, false_pairs, (r[0], r[2]), audits[r].is_novel, exact=True)
        outcomes[r] = _measure(predictor.scorer(r), predictor.calibrations[r], candidates[r], question)
        baseline[r] = _measure(predictor.prior_scorer(r), predictor.prior_calibrations[r], candidates[r], question)
    return ListEvaluation(
        method=predictor.method,
        split_kind="list",
        split=split,
        **evaluation_fields(outcomes, baseline, audits, pooled_hits=bool(false)),
        run=None if isinstance(model, Predictor) else str(model),
        pairs=true_report,
        negatives=false_report,
        seconds={"evaluate": round(time.perf_counter() - start, 3)},
    )


def _true_and_false(pairs: Any, negatives: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    def read(listed: Any) -> pd.DataFrame:
        return as_pair_frame(read_pairs(listed) if isinstance(listed, str | Path) else listed)

    rows = read(pairs)
    is_denied = denied_pairs(rows)
    if is_denied.all():
        raise InputError("Every row of the pairs is marked as false. Give such a list as the negatives.")
    false = [rows[is_denied]] if negatives is None else [rows[is_denied], read(negatives)]
    return rows[~is_denied], pd.concat(false, ignore_index=True)


def _usable(
    model: Predictor, relations: list[Relation], rows: pd.DataFrame, candidates: dict[EdgeType, Candidates], noun: str
) -> tuple[Pairs, dict[str, Any]]:
    """The distinct candidates among the rows, and an account of the rest."""
    matches = match_pairs(model.split.arrays, relations, rows)
    report_unmatched(matches, len(rows))
    usable, counts = {}, {"measured": 0, "known": 0, "repeated": 0, "self_pairs": 0}
    for relation, positions in matches.pairs.items():
        listed = positions.to_numpy().T
        distinct = np.unique(np.sort(listed, axis=0) if candidates[relation].symmetric else listed, axis=1)
        is_self = (distinct[0] == distinct[1]) & candidates[relation].same_kind
        is_open = candidates[relation].holds(distinct)
        found = is_open.sum(), (~is_open & ~is_self).sum(), listed.shape[1] - distinct.shape[1], is_self.sum()
        counts = {name: count + int(more) for (name, count), more in zip(counts.items(), found, strict=True)}
        if is_open.any():
            usable[relation] = distinct[:, is_open]
    known = "were trained on" if noun == "pairs" else "were trained on or are among the true pairs"
    reasons = {"known": known, "repeated": "are repeats", "self_pairs": "join a node with itself"}
    left_out = ", ".join(f"{counts[name]:,} {reason}" for name, reason in reasons.items() if counts[name])
    if not usable:
        raise InputError(f"None of the {noun} is left to measure: {left_out}.")
    if left_out:
        notice(f"Left out of the {noun}: {left_out}.")
    return usable, {"rows": len(rows), **counts, "unmatched_rows": len(matches.problems), "unmatched": matches.names}


def _random_pairs(candidates: Candidates, count: int) -> np.ndarray:
    drawn = np.random.default_rng(0).integers(candidates.shape, size=(DRAWS_PER_NEGATIVE * count, 2)).T
    return drawn[:, candidates.holds(drawn)][:, :count]


def _measure(scorer: Scorer, calibration: Calibration, candidates: Candidates, question: Question) -> Outcome:
    """A list holds an unknown share of the missing edges, so only the spread of the probabilities is judged."""
    (outcome,) = measure(ready_for(scorer, candidates, question.test), calibration, [candidates], question)
    return replace(outcome, expected=outcome.expected * question.test.shape[1] / outcome.expected.sum())

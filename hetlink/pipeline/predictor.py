"""A finished model: it predicts, scores listed pairs and is saved, all without a database."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hetlink import archive
from hetlink.errors import InputError
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.scorer import Scorer, oriented, score_pairs
from hetlink.evaluate.top import top_pairs
from hetlink.graph.folds import Seen, Split, among
from hetlink.graph.naming import find_pairs, named_pairs
from hetlink.pipeline import limits
from hetlink.pipeline.history import model_path
from hetlink.pipeline.options import TOP_K, TopK, check_top_k
from hetlink.schema import EdgeType, PathKind


@dataclass(frozen=True)
class CalibratedScorer:
    scorer: Scorer
    calibration: Calibration


@dataclass(frozen=True)
class Predictions:
    """One relation's predicted pairs: `source` and `target` positions, then the properties to store."""

    relation: EdgeType
    pairs: pd.DataFrame
    path_kinds: dict[str, PathKind]  # by the text that stands for each in the column `evidence`


@dataclass(frozen=True)
class Predictor:
    split: Split
    method: str
    settings: dict[str, Any]
    scorers: dict[EdgeType, CalibratedScorer]
    vectors: dict[str, Tensor]
    priors: dict[EdgeType, CalibratedScorer] = field(default_factory=dict)
    candidates: str = "all"
    metrics: dict[str, Any] = field(default_factory=dict)
    baseline: dict[str, Any] = field(default_factory=dict)

    def predict(self, top_k: TopK = TOP_K) -> pd.DataFrame:
        """The best unknown pairs of each source and of each target, best first."""
        return self.named(self.predictions(top_k))

    def score(self, pairs: pd.DataFrame | Iterable[tuple[Any, Any]]) -> pd.DataFrame:
        """Score pairs of identifiers or names, in their order. A frame has the columns `source` and `target`."""
        parts = []
        for relation, (rows, positions) in find_pairs(self.split.graph, list(self.scorers), pairs).items():
            known = self.split.candidates(relation, Seen.ALL)
            scored = pd.DataFrame({"source": positions[0], "target": positions[1]}, index=rows)
            scored["score"] = self._probability(self.scorers, relation, positions)
            if self.priors:
                scored["prior"] = self._probability(self.priors, relation, positions)
            scored["known"] = among(torch.from_numpy(positions), torch.from_numpy(known.directed(known.known))).numpy()
            parts.append(named_pairs(self.split.graph, relation, scored))
        return pd.concat(parts).sort_index()

    def embeddings(self) -> pd.DataFrame:
        """Each node's `kind`, `identifier` and `name`, then its vector in the columns `x0`, `x1` and so on."""
        check_embeds(self.method, bool(self.vectors))
        parts = []
        for kind, vectors in self.vectors.items():
            nodes = self.split.graph[kind]
            names = pd.DataFrame({"kind": kind, "identifier": nodes.identifier, "name": nodes.name})
            parts.append(names.join(pd.DataFrame(vectors.numpy()).add_prefix("x")))
        return pd.concat(parts, ignore_index=True)

    def save(self, path: str | Path) -> Path:
        return archive.save(self, path)

    def predictions(self, top_k: TopK) -> list[Predictions]:
        check_top_k(top_k)
        limits.check_prediction_count([self.split.shape(relation) for relation in self.scorers], top_k)
        return [self._predict(relation, top_k) for relation in self.scorers]

    def named(self, predictions: list[Predictions]) -> pd.DataFrame:
        parts = [named_pairs(self.split.graph, p.relation, p.pairs) for p in predictions]
        return pd.concat(parts).sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def _predict(self, relation: EdgeType, top_k: TopK) -> Predictions:
        candidates, calibrated = self.split.candidates(relation, Seen.ALL, self.candidates), self.scorers[relation]
        count = max(candidates.shape) if top_k == "all" else top_k
        pairs = top_pairs(oriented(calibrated.scorer, candidates.symmetric), candidates, count)
        pairs = pairs.sort_values(["source", "rank"], ignore_index=True)
        positions = np.ascontiguousarray(pairs[["source", "target"]].to_numpy().T)
        pairs["score"] = calibrated.calibration.probability(pairs["score"].to_numpy())
        if self.priors:
            pairs["prior"] = self._probability(self.priors, relation, positions)
        if not hasattr(calibrated.scorer, "evidence"):
            return Predictions(relation, pairs, {})
        kinds, strongest = calibrated.scorer.evidence(positions)
        texts = [self.split.origin.describe(kind) for kind in kinds]
        pairs["evidence"] = [[texts[index] for index in row if index >= 0] for row in strongest.tolist()]
        return Predictions(relation, pairs, dict(zip(texts, kinds, strict=True)))

    def _probability(self, of: dict[EdgeType, CalibratedScorer], relation: EdgeType, pairs: np.ndarray) -> np.ndarray:
        scorer = oriented(of[relation].scorer, self.split.graph[relation].symmetric)
        return of[relation].calibration.probability(score_pairs(scorer, pairs))


def check_embeds(method: str, embeds: bool) -> None:
    if not embeds:
        raise InputError(f"{method} has no node embeddings. Use a method such as complex.")


def open_model(model: str | Path) -> Predictor:
    """Open a saved model by its file, or by the id of its run."""
    of_run = model_path(str(model))
    return archive.load(of_run if of_run.exists() and not Path(model).exists() else model, Predictor, "model")

"""A finished model: it predicts, scores listed pairs and is saved, all without a database."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hetlink.embed.degree import Degree
from hetlink.embed.method import EvidenceScorer
from hetlink.errors import InputError
from hetlink.evaluate.scorer import Scorer, oriented, score_pairs
from hetlink.evaluate.top import top_pairs
from hetlink.formats.model_file import SavedModel, read_model, write_model
from hetlink.graph.folds import Seen, among
from hetlink.graph.naming import find_pairs, named_pairs
from hetlink.pipeline import limits
from hetlink.pipeline.history import model_path
from hetlink.pipeline.options import TOP_K, TopK, check_top_k
from hetlink.schema import EdgeType, PathKind


@dataclass(frozen=True)
class Predictions:
    """One relation's predicted pairs: `source` and `target` positions, then the properties to store."""

    relation: EdgeType
    pairs: pd.DataFrame
    path_kinds: dict[str, PathKind]  # by the text that stands for each in the column `evidence`


@dataclass(frozen=True)
class Predictor(SavedModel):
    @cached_property
    def vectors(self) -> dict[str, Tensor]:
        """The embeddings of each kind, or nothing if the method has none."""
        return self.fitted.embeddings()

    def predict(self, top_k: TopK = TOP_K) -> pd.DataFrame:
        """The best unknown pairs of each source and of each target, best first."""
        return self.named(self.predictions(top_k))

    def score(self, pairs: pd.DataFrame | Iterable[tuple[Any, Any]]) -> pd.DataFrame:
        """Score pairs of identifiers or names, in their order. A frame has the columns `source` and `target`."""
        parts = []
        for relation, (rows, positions) in find_pairs(self.split.graph, list(self.calibrations), pairs).items():
            known = self.split.candidates(relation, Seen.ALL)
            scored = pd.DataFrame({"source": positions[0], "target": positions[1]}, index=rows)
            scored["score"] = self.calibrations[relation].probability(score_pairs(self._scorer(relation), positions))
            if self.prior_calibrations:
                scored["prior"] = self._prior(relation, positions)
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
        return write_model(self, path)

    def predictions(self, top_k: TopK) -> list[Predictions]:
        check_top_k(top_k)
        limits.check_prediction_count([self.split.shape(relation) for relation in self.calibrations], top_k)
        return [self._predict(relation, top_k) for relation in self.calibrations]

    def named(self, predictions: list[Predictions]) -> pd.DataFrame:
        parts = [named_pairs(self.split.graph, p.relation, p.pairs) for p in predictions]
        return pd.concat(parts).sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def _predict(self, relation: EdgeType, top_k: TopK) -> Predictions:
        candidates = self.split.candidates(relation, Seen.ALL, self.candidates)
        count = max(candidates.shape) if top_k == "all" else top_k
        pairs = top_pairs(self._scorer(relation), candidates, count)
        pairs = pairs.sort_values(["source", "rank"], ignore_index=True)
        positions = np.ascontiguousarray(pairs[["source", "target"]].to_numpy().T)
        pairs["score"] = self.calibrations[relation].probability(pairs["score"].to_numpy())
        if self.prior_calibrations:
            pairs["prior"] = self._prior(relation, positions)
        if not self.fitted.method.abilities.evidence:
            return Predictions(relation, pairs, {})
        kinds, strongest = cast(EvidenceScorer, self.fitted.scorer(relation)).evidence(positions)
        texts = [self.split.origin.describe(kind) for kind in kinds]
        pairs["evidence"] = [[texts[index] for index in row if index >= 0] for row in strongest.tolist()]
        return Predictions(relation, pairs, dict(zip(texts, kinds, strict=True)))

    def _scorer(self, relation: EdgeType) -> Scorer:
        return oriented(self.fitted.scorer(relation), self.split.graph[relation].symmetric)

    def _prior(self, relation: EdgeType, pairs: np.ndarray) -> np.ndarray:
        """The probability that the degrees alone give."""
        task = self.split.task(Seen.ALL)
        scorer = Degree().fit(task).scorer(task.graph, relation)
        return self.prior_calibrations[relation].probability(score_pairs(scorer, pairs))


def check_embeds(method: str, embeds: bool) -> None:
    if not embeds:
        raise InputError(f"{method} has no node embeddings. Use a method such as complex.")


def open_model(model: str | Path) -> Predictor:
    """Open a saved model by its file, or by the id of its run."""
    of_run = model_path(str(model))
    return Predictor(**vars(read_model(of_run if of_run.exists() and not Path(model).exists() else model)))

"""A finished model: it predicts, scores listed pairs and is saved, all without a database."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from hetlink.embed.degree import Degree
from hetlink.embed.interface import EvidenceScorer
from hetlink.errors import InputError
from hetlink.evaluate import hopeless
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.cold_nodes import on_one_scale
from hetlink.evaluate.ranking import places
from hetlink.evaluate.scorer import Reversed, Scorer, oriented, score_pairs
from hetlink.evaluate.top import top_pairs
from hetlink.formats.model_file import SavedModel, read_model, write_model
from hetlink.graph.folds import Seen
from hetlink.graph.matching import PairList
from hetlink.graph.naming import named_pairs
from hetlink.pipeline import limits
from hetlink.pipeline.listed_pairs import scored_list
from hetlink.pipeline.options import AUTO_DEPTH, TopK, check_top_k, list_depth
from hetlink.pipeline.run_files import model_path
from hetlink.progress import notice, track
from hetlink.schema import EdgeType, PathKind, Relation

if TYPE_CHECKING:  # scoring need not wait for Neo4j's driver
    from hetlink.cypher.database import Database

NAMED_NODES = 10  # in a notice


@dataclass(frozen=True)
class Predictions:
    """One relation's predicted pairs: `source` and `target` positions, then the properties to store."""

    relation: EdgeType
    pairs: pd.DataFrame
    path_kinds: dict[str, PathKind]  # by the text that stands for each in the column `evidence`
    recall: float | None = None  # the measured share of the exact best that were found, if not every pair was scored
    without_hopeless: bool = False


@dataclass(frozen=True)
class Predictor(SavedModel):
    """A fitted and calibrated model, from a run's `.model`, `Trained.refit` or `open_model`. It needs no database."""

    @property
    def relations(self) -> list[Relation]:
        """Those that it predicts."""
        return [self.split.origin.relation(relation) for relation in self.calibrations]

    @cached_property
    def vectors(self) -> dict[str, np.ndarray]:
        """The embeddings of each kind, or nothing if the method has none."""
        return self.fitted.embeddings()

    def predict(self, top_k: TopK = AUTO_DEPTH, *, exact: bool = False) -> pd.DataFrame:
        """The best unknown pairs of each source and of each target, best first.

        Args:
            top_k: How many for each, `all`, or `auto` for those that a run stores.
            exact: Score every pair. By default, only the likely ones of a large relation are.

        Example:
            >>> model.predict(top_k=3)[["source_name", "target_name", "score", "prior"]]
        """
        return self.named(self.predictions(top_k, exact=exact))

    def score(self, pairs: PairList) -> pd.DataFrame:
        """Score a list of pairs, in its order. Names that match no node are listed on stderr, and the rest go on.

        Args:
            pairs: Identifiers, names or synonyms, in either order: a list of pairs, or a frame with the columns
                `source` and `target`. Its other columns are kept.

        Returns:
            A row for each pair and relation that it fits, with `score`, `prior`, `known`, and the pair's place among
            its source's candidates (`rank`) and its target's (`reverse_rank`). A known edge has no place. A pair that
            fits no relation has no score, and the reason under `unmatched`. If the model knows nothing of a node,
            the column `uninformed` marks its pairs.

        Example:
            >>> model.score([("Topiramate", "epilepsy syndrome"), ("DOID:1826", "DB00945")])
        """
        return scored_list(self.split.arrays, self.relations, pairs, self._score_columns)

    def on(self, db: "Database") -> "Predictor":
        """This model on its graph as it is now, so that it scores nodes and edges that were added after training.

        The weights, calibration and metrics stay as they are. It needs a method with the ability `unseen_nodes`.

        Args:
            db: A connection to the database that holds the model's graph.

        Example:
            >>> hetlink.open_model("treats.model").on(db).score([("our compound", "asthma")])
        """
        from hetlink.pipeline.current_graph import on_current_graph  # which imports this module

        return on_current_graph(self, db)

    def probabilities(self, relation: EdgeType, pairs: np.ndarray) -> pd.DataFrame:
        """The `score` of [2, n] positions and, unless the model is from a run that failed, their `prior`."""
        scores = self.calibrations[relation].probability(score_pairs(self.scorer(relation), pairs))
        return pd.DataFrame({"score": scores} | self._prior(relation, pairs))

    def scorer(self, relation: EdgeType) -> Scorer:
        """The scores that `calibrations[relation]` turns into probabilities."""
        scorer = oriented(self.fitted.scorer(relation), self.split.arrays[relation].symmetric)
        return on_one_scale(scorer, self.calibrations[relation], self._candidates(relation))

    def prior_scorer(self, relation: EdgeType) -> Scorer:
        """The degree baseline's, for `prior_calibrations[relation]`."""
        task = self.split.task(Seen.ALL)
        scorer = Degree().fit(task).scorer(task.graph, relation)
        return on_one_scale(scorer, self.prior_calibrations[relation], self._candidates(relation))

    def embeddings(self) -> pd.DataFrame:
        """Each node's `kind`, `identifier` and `name`, then its vector in the columns `x0`, `x1` and so on.

        Example:
            >>> model.embeddings().query("kind == 'Gene'")
        """
        check_embeds(self.method, bool(self.vectors))
        parts = []
        for kind, vectors in self.vectors.items():
            nodes = self.split.arrays[kind]
            names = pd.DataFrame({"kind": kind, "identifier": nodes.identifier, "name": nodes.name})
            parts.append(names.join(pd.DataFrame(vectors).add_prefix("x")))
        return pd.concat(parts, ignore_index=True)

    def save(self, path: str | Path) -> Path:
        """Write the model to a file, whole or not at all, for `open_model`.

        Example:
            >>> model.save("treats.model")
        """
        return write_model(self, path)

    def predictions(self, top_k: TopK, *, exact: bool = False) -> list[Predictions]:
        check_top_k(top_k)
        count = limits.check_prediction_count([self.split.shape(relation) for relation in self.calibrations], top_k)
        without_hopeless = top_k == "auto" and count > hopeless.LARGE_RUN
        parts = [
            self._predict(r, top_k, exact, without_hopeless) for r in track(self.calibrations, "Finding the best pairs")
        ]
        if recalls := [part.recall for part in parts if part.recall is not None]:
            notice(
                f"Only each node's likely candidates were scored. On a sample of nodes, they held {min(recalls):.1%} "
                "of the best pairs. --exact scores every pair."
            )
        if without_hopeless:
            notice(
                f"Past each node's first {hopeless.FIRST_FEW}, its list stops where scores fall below "
                f"{hopeless.LEAST_SCORE:g}. --top-k N keeps N for every node."
            )
        return parts

    def named(self, predictions: list[Predictions]) -> pd.DataFrame:
        parts = [named_pairs(self.split.arrays, p.relation, p.pairs) for p in predictions]
        return pd.concat(parts).sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def _predict(self, relation: EdgeType, top_k: TopK, exact: bool, without_hopeless: bool) -> Predictions:
        candidates = self._candidates(relation)
        count = list_depth(top_k) or max(candidates.shape)
        pairs, recall = top_pairs(self.scorer(relation), candidates, count, exact=exact)
        pairs = pairs.assign(score=self.calibrations[relation].probability(pairs["score"].to_numpy()))
        if without_hopeless:
            pairs = pairs[hopeless.worth_storing(pairs, count, candidates.symmetric)]
        pairs = pairs.sort_values(["source", "rank"], ignore_index=True)
        positions = np.ascontiguousarray(pairs[["source", "target"]].to_numpy().T)
        pairs = pairs.assign(**self._prior(relation, positions))
        if not self.fitted.method.abilities.evidence:
            return Predictions(relation, pairs, {}, recall, without_hopeless)
        kinds, strongest = cast(EvidenceScorer, self.fitted.scorer(relation)).evidence(positions)
        texts = [self.split.origin.describe(kind) for kind in kinds]
        pairs["evidence"] = [[texts[index] for index in row if index >= 0] for row in strongest.tolist()]
        return Predictions(relation, pairs, dict(zip(texts, kinds, strict=True)), recall, without_hopeless)

    def _candidates(self, relation: EdgeType) -> Candidates:
        return self.split.candidates(relation, Seen.ALL, self.candidates)

    def _prior(self, relation: EdgeType, pairs: np.ndarray) -> dict[str, np.ndarray]:
        if not self.prior_calibrations:
            return {}
        return {"prior": self.prior_calibrations[relation].probability(score_pairs(self.prior_scorer(relation), pairs))}

    def _score_columns(self, relation: EdgeType, pairs: np.ndarray) -> dict[str, np.ndarray]:
        candidates, scorer = self._candidates(relation), self.scorer(relation)
        return {
            **{name: column.to_numpy() for name, column in self.probabilities(relation, pairs).items()},
            "known": candidates.is_known(pairs),
            "rank": places(scorer, pairs, candidates),
            "reverse_rank": places(Reversed(scorer), pairs[::-1], candidates.reversed()),
            **self._uninformed_column(relation, pairs),
        }

    def _uninformed_column(self, relation: EdgeType, pairs: np.ndarray) -> dict[str, np.ndarray]:
        """It is there only if some pair has a node of which the model knows nothing."""
        graph, is_uninformed = self.fitted.graph, np.zeros(pairs.shape[1], dtype=bool)
        for kind, nodes in zip(relation[::2], pairs, strict=True):
            at_this_end = self.fitted.method.uninformed(graph, relation, kind)[nodes]
            is_uninformed |= at_this_end
            if names := [graph[kind].name[node] for node in np.unique(nodes[at_this_end])]:
                more = f" and {len(names) - NAMED_NODES:,} more" if len(names) > NAMED_NODES else ""
                notice(
                    f"The model has too little to go on for {', '.join(names[:NAMED_NODES])}{more}: no edge and no "
                    "attribute that it reads. Their scores only follow the popularity of the other end."
                )
        return {"uninformed": is_uninformed} if is_uninformed.any() else {}


def check_embeds(method: str, embeds: bool) -> None:
    if not embeds:
        raise InputError(f"{method} has no node embeddings. Use a method such as complex.")


def open_model(model: str | Path) -> Predictor:
    """Open a saved model of this or any earlier version of hetlink.

    Args:
        model: Its file, or the id of its run.

    Example:
        >>> hetlink.open_model("treats.model").score([("Topiramate", "epilepsy syndrome")])
    """
    of_run = model_path(str(model))
    return Predictor(**vars(read_model(of_run if of_run.exists() and not Path(model).exists() else model)))

"""Calibrates a relation's scores in the way that suits the kind of split."""

from dataclasses import dataclass

from hetlink.evaluate import cold_nodes
from hetlink.evaluate.calibration import Calibration, calibrate, rebase
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.scorer import Scorer
from hetlink.graph.folds import Seen, Split
from hetlink.schema import EdgeType


@dataclass(frozen=True)
class Calibrator:
    """One scaling is fitted on the validation edges. It is carried to the tested model and to the final one alike."""

    split: Split
    relation: EdgeType

    @property
    def cold_end(self) -> str:
        """`source` or `target` if the split hides whole nodes, as `cold-source` does, and otherwise nothing."""
        return self.split.kind.partition("-")[2]

    def fit(self, scorer: Scorer) -> Calibration:
        """`scorer` has learned from the training edges alone."""
        candidates = self.split.candidates(self.relation, Seen.TRAINING)
        validation = self.split.edges[self.relation].validation
        if self.cold_end:
            return cold_nodes.calibrate_cold(scorer, candidates, validation, self.cold_end)
        validation_share, test_share = self._shares()
        return calibrate(scorer, candidates, validation, validation_share / (validation_share + test_share))

    def carry(self, calibration: Calibration, fitted_to: Scorer | None, scorer: Scorer, seen: Seen) -> Calibration:
        """The scaling for a model that is asked once these folds are known. Cold nodes need the scorer `fitted_to`."""
        candidates, (_, missing_share) = self.split.candidates(self.relation, seen), self._shares()
        if fitted_to is None:
            return rebase(calibration, scorer, candidates, missing_share)
        carried = cold_nodes.carry_over(calibration, fitted_to, scorer, candidates)
        # Only cold nodes are tested, so only the final model needs a scale for the others.
        return cold_nodes.with_warm_shift(carried, scorer, candidates, missing_share) if seen == Seen.ALL else carried

    def tested_pairs(self) -> Candidates:
        """The candidates among which the test edges are all the edges that are missing."""
        candidates = self.split.candidates(self.relation, Seen.VALIDATION)
        test = self.split.edges[self.relation].test
        return cold_nodes.hidden_nodes(candidates, test, self.cold_end) if self.cold_end else candidates

    def _shares(self) -> tuple[float, float]:
        """The validation and test shares of this relation's edges."""
        if self.split.kind == "random":
            return self.split.validation_share, self.split.test_share
        folds = self.split.edges[self.relation]
        count = folds.up_to(Seen.ALL).shape[1]
        return folds.validation.shape[1] / count, folds.test.shape[1] / count

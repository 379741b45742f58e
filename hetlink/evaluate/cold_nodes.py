"""Probabilities for cold nodes: those with no known edge of the relation.

When edges go missing one by one, a cold node seldom lacks any, and a scaling fitted to such edges gives it almost
none. A split that hides whole nodes asks what a cold node has if all of its edges are missing. There the scaling is
fitted to the validation nodes' candidates alone, and the other nodes' scores are shifted to keep their usual meaning.
"""

from dataclasses import dataclass, replace

import numpy as np

from hetlink.evaluate.calibration import Calibration, calibrate, sample_with_missing, solve_shift
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.score_sample import sample_scores
from hetlink.evaluate.scorer import Hint, Reversed, Scorer


def hidden_nodes(candidates: Candidates, held_out: np.ndarray, end: str) -> Candidates:
    """The candidates of the nodes at one end, `source` or `target`, whose edges are all held out."""
    if end == "target":
        return hidden_nodes(candidates.reversed(), held_out[::-1], "source").reversed()
    has_held_out = np.bincount(candidates.directed(held_out)[0], minlength=candidates.shape[0]) > 0
    return replace(candidates, allowed_sources=has_held_out & (candidates.degrees() == 0))


def calibrate_cold(scorer: Scorer, candidates: Candidates, validation: np.ndarray, end: str) -> Calibration:
    """Fit the scaling to the nodes that were hidden for validation, all of whose edges are known.

    Those nodes can be few, and one hub among them would raise every cold node's probabilities. So they set the shape
    of the scaling, and its level promises them as many edges as nodes have on average.
    """
    scorer, candidates = _asked_from(end, scorer), _seen_from(end, candidates)
    edges = validation[::-1] if end == "target" else validation
    hidden = hidden_nodes(candidates, edges, "source")
    calibration = replace(calibrate(scorer, hidden, edges, found_share=1), cold_end=end)
    sample, degrees = sample_scores(scorer, hidden), candidates.without(edges).degrees()
    return calibration.with_total(sample, sample.source_weights.sum() * degrees[degrees > 0].mean())


def carry_over(calibration: Calibration, before: Scorer, after: Scorer, candidates: Candidates) -> Calibration:
    """The scaling for a refitted model: the nodes that are still cold are promised as many edges as before."""
    end = calibration.cold_end
    candidates = _seen_from(end, candidates)
    cold = replace(candidates, allowed_sources=candidates.degrees() == 0)
    old, new = (sample_scores(_asked_from(end, scorer), cold) for scorer in (before, after))
    return calibration.with_total(new, calibration.total(old))


def with_warm_shift(
    calibration: Calibration, scorer: Scorer, candidates: Candidates, missing_share: float
) -> Calibration:
    """Find the shift at which the other nodes' probabilities are right if that share of their edges is missing."""
    sources, targets = _warm_nodes(calibration.cold_end, candidates)
    warm = replace(candidates, allowed_sources=sources, allowed_targets=targets)
    sample, expected = sample_with_missing(scorer, warm, missing_share)
    shift = solve_shift(lambda shift: calibration.log_odds(sample.scores + shift), sample, expected)
    return replace(calibration, warm_shift=shift)


def on_one_scale(scorer: Scorer, calibration: Calibration, candidates: Candidates) -> Scorer:
    """The scores that the calibration turns into probabilities, for cold nodes and the others alike."""
    if not calibration.warm_shift:
        return scorer
    sources, targets = _warm_nodes(calibration.cold_end, candidates)
    return _Shifted(scorer, calibration.warm_shift, sources, targets)


@dataclass(frozen=True)
class _Shifted(Scorer):
    scorer: Scorer
    shift: float
    is_warm_source: np.ndarray
    is_warm_target: np.ndarray

    def block(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        is_warm = self.is_warm_source[sources, None] & self.is_warm_target[targets]
        return self.scorer.block(sources, targets) + np.float32(self.shift) * is_warm

    def pairs(self, pairs: np.ndarray) -> np.ndarray:
        is_warm = self.is_warm_source[pairs[0]] & self.is_warm_target[pairs[1]]
        return self.scorer.pairs(pairs) + np.float32(self.shift) * is_warm

    def hints(self) -> list[Hint] | None:
        return self.scorer.hints()


def _warm_nodes(cold_end: str, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the sources and of the targets whose pairs with each other are not cold."""
    sources, targets = (
        (_seen_from(end, candidates).degrees() > 0) | (end != cold_end and not candidates.symmetric)
        for end in ("source", "target")
    )
    return sources, targets


def _asked_from(end: str, scorer: Scorer) -> Scorer:
    return Reversed(scorer) if end == "target" else scorer


def _seen_from(end: str, candidates: Candidates) -> Candidates:
    return candidates.reversed() if end == "target" else candidates

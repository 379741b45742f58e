"""Sets two methods side by side on one split."""

from hetlink.errors import InputError
from hetlink.evaluate.significance import Comparison, compare_outcomes
from hetlink.pipeline.figures import Evaluation
from hetlink.pipeline.whole_run import RunResult


def compare(first: Evaluation | RunResult, second: Evaluation | RunResult) -> Comparison:
    """A paired test of two results on the same test edges, resampled by node.

    Args:
        first: From `run`, `Trained.evaluate` or `evaluate`.
        second: Another, of the same split or list.

    Returns:
        For `filtered`, `heads` and both under `novel`: the `difference` in `mrr` and in `hits@10`, in favour of
        `first`, each with its 95% `interval` and a two-sided `p`.

    Example:
        >>> first, second = (hetlink.train(split, method).evaluate() for method in ("complex", "distmult"))
        >>> hetlink.compare(first, second)["filtered"]["mrr"]
    """
    ours, theirs = (result if isinstance(result, Evaluation) else result.evaluation for result in (first, second))
    if ours is None or theirs is None:
        raise InputError("A classifier of pairs ranks no test edges, so it cannot be compared this way.")
    if ours.outcomes.keys() != theirs.outcomes.keys():
        raise InputError("These results are of different relations. Compare two of one split.")
    return compare_outcomes(list(ours.outcomes.values()), [theirs.outcomes[relation] for relation in ours.outcomes])

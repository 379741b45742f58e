"""Measure a model against an outside list of true pairs. Those that it was trained on are left out.

Args:
    model: A model, its file, or the id of its run.
    pairs: A file, a frame with the columns `source` and `target`, or a list of pairs: identifiers, names or
        synonyms, in either order. Rows that a column such as `label` marks as false count as negatives.
    negatives: Pairs that are known to be false, likewise. By default, as many random candidates as `pairs`.
    relation: Which of the model's relations the list is of. By default, each that its pairs fit.

Example:
    >>> result = hetlink.evaluate("treats.model", pairs="new-indications.csv")
    >>> result.metrics["heads"]["hits@10"], result.baseline["heads"]["hits@10"], result.pairs["unmatched"]

As a subpackage, this holds ranks, metrics, intervals and calibration. It knows scorers, not methods.
"""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from hetlink.errors import TrainingError
from hetlink.evaluate import scorer
from hetlink.evaluate.calibration import Calibration
from hetlink.evaluate.candidates import Candidates
from hetlink.evaluate.metrics import rank_auroc, summarise
from hetlink.evaluate.outcome import Question, measure
from hetlink.evaluate.ranking import places, rank_edges
from tests.evaluate.tables import Table, pairs, random_case


def test_ranks_worked_by_hand():
    # Target 0 is a training edge; 2 and 4 are test edges; 3 ties with 4.
    ranks = rank_edges(Table([[9, 8, 7, 5, 5, 1]]), pairs((0, 2), (0, 4)), Candidates((1, 6), pairs((0, 0))))
    assert ranks.filtered.tolist() == [2, 2.5]
    assert ranks.paper.tolist() == [2, 3.5]


def test_two_true_targets_above_all_others_both_rank_first():
    ranks = rank_edges(Table([[1, 5, 4, 0]]), pairs((0, 1), (0, 2)), Candidates((1, 4), pairs()))
    assert ranks.filtered.tolist() == [1, 1]


def auroc_of(ranks):
    lists = pd.DataFrame({"count": ranks.candidate_counts[ranks.sources], "weight": 1})
    return rank_auroc(ranks.paper, len(ranks.paper), lists).mean()


def test_a_constant_scorer_gets_the_middle_rank():
    ranks = rank_edges(Table(np.zeros((1, 9))), pairs((0, 0)), Candidates((1, 9), pairs()))
    assert ranks.filtered.tolist() == [5]
    assert auroc_of(ranks) == 0.5


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_is_never_ranked(bad):
    with pytest.raises(TrainingError, match="diverged"):
        rank_edges(Table([[bad, 1, 2]]), pairs((0, 0)), Candidates((1, 3), pairs()))


def test_a_symmetric_edge_is_ranked_from_both_ends_without_self_or_known_reverse():
    scores = [[9, 8, 1, 2], [8, 9, 7, 3], [1, 7, 9, 0], [2, 3, 0, 9]]
    ranks = rank_edges(Table(scores), pairs((1, 3)), Candidates((4, 4), pairs((0, 1)), same_kind=True, symmetric=True))
    assert ranks.edges.T.tolist() == [[1, 3], [3, 1]]
    assert ranks.filtered.tolist() == [2, 1]


def test_metrics_worked_by_hand():
    scores = -np.arange(20.0)[None].repeat(2, axis=0)
    test, negatives = pairs((0, 0), (1, 10)), pairs((0, 5), (1, 15))
    outcomes = measure(
        Table(scores), Calibration(threshold=-7), [Candidates((2, 20), pairs((0, 19)))], Question(test, negatives)
    )
    metrics = summarise(outcomes)
    assert metrics["filtered"] == {
        "mrr": (1 + 1 / 11) / 2,
        "mean_rank": 6,
        "hits@1": 0.5,
        "hits@3": 0.5,
        "hits@10": 0.5,
    }
    assert metrics["paper"] == {"hits@10": 1, "mean_rank": 6}  # the paper's hits@10 counts rank 11
    assert (metrics["auroc"], metrics["f1"]) == (0.75, 0.5)
    assert metrics["auprc"] == pytest.approx((1 + 2 / 3) / 2)
    assert (metrics["cold_edges"], metrics["cold"]["mean_rank"], metrics["heads"]["mean_rank"]) == (1, 11, 1.5)
    assert (metrics["cold_heads_edges"], metrics["both_ends"]["mean_rank"]) == (2, (1 + 11 + 1.5 + 1.5) / 4)


def test_an_edge_with_no_false_candidate_is_ranked_from_the_other_end_alone():
    question = Question(pairs((1, 0)), pairs((3, 0)))
    metrics = summarise(
        measure(Table([[9], [5], [7], [1]]), Calibration(), [Candidates((4, 1), pairs((0, 0)))], question)
    )
    assert (metrics["filtered"], metrics["paper"], metrics["rank_auroc"]) == ({}, {}, None)
    assert metrics["heads"]["mrr"] == 1 / 2


@pytest.mark.parametrize("seed", range(5))
def test_figures_against_negatives_equal_scikit_learns_and_ogbs_rule(seed):
    scores, candidates, test = random_case(seed, levels=30)
    negatives = np.argwhere(candidates.without(test).mask(np.arange(12))).T
    outcomes = measure(Table(scores), Calibration(threshold=12), [candidates], Question(test, negatives))
    metrics = summarise(outcomes, pooled_hits=True)
    true, false = scores[tuple(test)], scores[tuple(negatives)]
    labels, both = np.arange(len(true) + len(false)) < len(true), np.concatenate([true, false])
    assert metrics["auroc"] == pytest.approx(roc_auc_score(labels, both))
    assert metrics["auprc"] == pytest.approx(average_precision_score(labels, both))
    assert metrics["f1"] == pytest.approx(f1_score(labels, both >= 12))
    assert metrics["pooled_hits@20"] == np.mean(true > np.sort(false)[-20])


def test_a_listed_pair_has_its_place_among_all_candidates_and_a_known_one_has_none():
    listed = pairs((0, 4), (0, 0), (0, 2), (0, 4))
    found = places(Table([[9, 8, 7, 5, 5, 1]]), listed, Candidates((1, 6), pairs((0, 0))))
    np.testing.assert_array_equal(found, [3.5, np.nan, 2, 3.5])


@pytest.mark.parametrize("seed", range(20))
def test_ranks_equal_scipys_whatever_the_block_size(seed, monkeypatch):
    monkeypatch.setattr(scorer, "BLOCK_CELLS", 1 + 7 * seed)
    scores, candidates, test = random_case(seed)
    ranks = rank_edges(Table(scores), test, candidates)
    for (source, target), filtered, paper in zip(ranks.edges.T, ranks.filtered, ranks.paper, strict=True):
        for hidden, rank in ((candidates.without(test).known, filtered), (candidates.known, paper)):
            others = np.setdiff1d(range(9), [target, *hidden[1, hidden[0] == source]])
            assert rank == rankdata(-scores[source, [target, *others]])[0]


@pytest.mark.parametrize("seed", range(5))
def test_rank_auroc_equals_the_auroc_of_pooled_ranks(seed):
    scores, candidates, test = random_case(seed, levels=10**6)
    ranks = rank_edges(Table(scores), test, candidates)
    is_test, pooled, truth = ~Candidates((12, 9), test).mask(np.arange(12)), [], []
    for source, is_open in zip(ranks.sources, candidates.mask(ranks.sources), strict=True):
        pooled += list(-rankdata(-scores[source, is_open]))
        truth += list(is_test[source, is_open])
    assert auroc_of(ranks) == pytest.approx(roc_auc_score(truth, pooled))


def test_ranks_equal_pykeens(tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import DistMult
    from pykeen.triples import CoreTriplesFactory

    _, candidates, test = random_case(0, shape=(15, 15))
    known, held_out = (torch.tensor([[s, 0, t] for s, t in edges.T]) for edges in (candidates.known, test))
    model = DistMult(triples_factory=CoreTriplesFactory(known, 15, 1), embedding_dim=8, random_seed=0)
    theirs = RankBasedEvaluator().evaluate(
        model, held_out, additional_filter_triples=[known], batch_size=8, use_tqdm=False
    )
    scores = model.predict_t(torch.tensor([[source, 0] for source in range(15)])).detach()
    ours = summarise(measure(Table(scores), Calibration(), [candidates], Question(test, test[::-1])))
    for side, figures in (("tail", ours["filtered"]), ("head", ours["heads"])):
        for name, value in figures.items():
            assert value == pytest.approx(theirs.get_metric(f"{side}.realistic.{name}"), rel=1e-5)

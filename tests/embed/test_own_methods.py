"""A user's own function, class or PyG model: trained, saved and opened again, from a stored export."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
import torch
from torch_geometric.nn import kge

import hetlink
from hetlink.embed import registry
from hetlink.errors import InputError, UnsavableError
from tests.embed.graphs import DRUG, GENE, INTERACTS, TREATS, all_scores, make_task, rank_share


@pytest.fixture
def split(monkeypatch):
    monkeypatch.setattr(registry, "METHODS", dict(registry.METHODS))
    return hetlink.open_export(Path(__file__).parents[1] / "formats" / "1" / "split.export")


def random_vectors(task, *, seed, width=4, layers=[1]):  # noqa: B006
    generator = torch.Generator().manual_seed(seed)
    vectors = {
        kind: torch.randn(nodes.num_nodes, width, generator=generator) for kind, nodes in task.graph.node_items()
    }
    return hetlink.Model({r: hetlink.VectorScorer(vectors[r[0]], vectors[r[2]]) for r in task.train}, vectors)


@dataclass(frozen=True, kw_only=True)
class PopularityConfig(hetlink.Config):
    power: float = 1.0


class Popularity(hetlink.Method):
    defaults = PopularityConfig()

    def fit(self, task):
        ((relation, edges),) = task.train.items()
        self.counts = torch.bincount(edges[1], minlength=task.graph[relation[2]].num_nodes).float()
        return self

    def scorer(self, graph, relation):
        return self

    def block(self, sources, targets):
        return self.counts[targets].pow(self.config.power).expand(len(sources), -1)

    def state_dict(self):
        return {"counts": self.counts}

    def load_state_dict(self, state):
        self.counts = state["counts"]
        return self


def test_a_function_s_model_opens_without_the_function(split, tmp_path):
    hetlink.register_method("mine", random_vectors, embeds=True)
    model = hetlink.train(split, "mine", seed=7, width=3).refit()
    path = model.save(tmp_path / "model")
    del registry.METHODS["mine"]
    opened = hetlink.open_model(path)
    assert opened.predict().equals(model.predict()) and opened.embeddings().equals(model.embeddings())
    assert opened.settings["hyperparameters"] == {"width": 3, "layers": [1]}
    assert [opened.settings[name] for name in ("seed", "threads")] == [7, torch.get_num_threads()]


def test_the_training_seed_is_the_split_s_unless_another_is_given(split):
    hetlink.register_method("mine", random_vectors)
    default, same, other = (hetlink.train(split, "mine", seed=s).final().predict() for s in (None, split.seed, 5))
    assert default.equals(same) and not default.equals(other)


def test_a_function_s_own_scorer_is_refused_rather_than_saved_as_another(split, tmp_path):
    class Negated(hetlink.VectorScorer):
        def block(self, sources, targets):
            return -super().block(sources, targets)

    def fit(task, *, seed):
        return hetlink.Model({r: Negated(**vars(s)) for r, s in random_vectors(task, seed=seed).scorers.items()})

    hetlink.register_method("mine", fit)
    with pytest.raises(UnsavableError, match="A Negated cannot be saved"):
        hetlink.train(split, "mine").final().save(tmp_path / "model")


def test_a_class_s_model_opens_once_the_class_is_registered(split, tmp_path):
    hetlink.register_method("Mine", Popularity)
    model = hetlink.train(split, "mine", power=2).refit()
    path = model.save(tmp_path / "model")
    assert hetlink.open_model(path).predict().equals(model.predict())
    del registry.METHODS["mine"]
    with pytest.raises(InputError, match="needs the method 'mine'"):
        hetlink.open_model(path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"width": 2.5}, "width must be of type int"), ({"width": True}, "of type int"), ({"width": 0}, "above 0")],
)
def test_a_function_s_hyperparameters_have_the_types_of_its_defaults(split, settings, message):
    hetlink.register_method("mine", random_vectors)
    with pytest.raises(InputError, match=message):
        hetlink.train(split, "mine", **settings)


class WithoutLoss(kge.KGEModel):
    def forward(self, heads, relations, tails):
        return 2 - (self.node_emb(heads) + self.rel_emb(relations) - self.node_emb(tails)).norm(dim=-1)


@pytest.mark.parametrize("model", [partial(kge.TransE, p_norm=2), kge.DistMult, kge.ComplEx, kge.RotatE, WithoutLoss])
def test_a_pyg_model_recovers_a_planted_structure(split, model):
    task, test = make_task([TREATS, INTERACTS])
    hetlink.register_kge("mine", model, width=16, epochs=20, learning_rate=0.05)
    fitted = registry.find_method("mine")().fit(task)
    assert max(rank_share(fitted, task, test, relation) for relation in test) < 0.1
    assert len(fitted.embeddings(task.graph)[GENE]) == task.graph[GENE].num_nodes


def test_a_pyg_model_scores_by_its_own_formula_and_repeats(split):
    task, _ = make_task()
    hetlink.register_kge("mine", kge.DistMult, width=8, epochs=2)
    state = torch.get_rng_state()
    first, second = (registry.find_method("mine")(margin=2).fit(task) for _ in range(2))
    assert torch.equal(all_scores(first, task), all_scores(second, task))
    assert torch.equal(torch.get_rng_state(), state)
    vectors, relation = first.embeddings(task.graph), first._model.rel_emb.weight[0]
    torch.testing.assert_close(all_scores(first, task), (vectors[DRUG] * relation) @ vectors[TREATS[2]].T)
    assert first._model.margin == 2


def test_a_pyg_model_is_saved_and_written_back(split, planted):
    hetlink.register_kge("mine", kge.TransE, width=16, epochs=10, learning_rate=0.05, p_norm=2)
    result = hetlink.run(planted, "planted", "treats", "mine", top_k=2)
    assert result.metrics["filtered"]["mrr"] > 2 * result.baseline["filtered"]["mrr"]
    stored = hetlink.query(planted, "MATCH ()-[p:PREDICTED_treats {method: 'mine'}]->() RETURN p.score AS score")
    reopened = hetlink.open_model(result.run).score(result.predictions)
    assert sorted(stored["score"]) == pytest.approx(sorted(reopened["score"]), rel=1e-4)

"""Heterogeneous GraphSAGE with a feed-forward decoder, with and without pre-training (Toma and Kalivoda)."""

from functools import partial

from hetlink.embed.gnn.corruption import Negatives
from hetlink.embed.gnn.descent import STEPS_PER_EPOCH, draw_batch
from hetlink.embed.gnn.encoder_cache import Weights
from hetlink.embed.gnn.finetuning import FineTuning, PretrainedSettings, SageSettings
from hetlink.embed.presets import Preset
from hetlink.embed.stopping import run_epochs
from hetlink.embed.task import Model, Task

NEGATIVES = 8  # for each scored edge


def _fit(task: Task, settings: SageSettings) -> Model:
    return _train(task, settings, settings.starting_weights(task))


def _train(task: Task, settings: SageSettings, start: Weights | None) -> Model:
    """A refit starts from the same weights: they saw only edges that it also has."""
    tuning = FineTuning(task, settings, start, outputs=[1] * len(task.train))
    edges = {relation: tuning.routes.edges.get(relation, pairs) for relation, pairs in task.train.items()}
    negatives = {relation: Negatives(task.graph, relation, pairs, tuning.rng) for relation, pairs in edges.items()}
    kinds = {kind for source, _, target in edges for kind in (source, target)}

    def epoch() -> None:
        for _ in range(STEPS_PER_EPOCH):
            scored = {r: draw_batch(pairs.shape[1], settings.batch_size, tuning.rng) for r, pairs in edges.items()}
            vectors = tuning.encode(scored, kinds)
            losses = [
                negatives[r].loss(partial(decoder, vectors[r[0]], vectors[r[2]]), edges[r][:, scored[r]], NEGATIVES)
                for r, decoder in zip(edges, tuning.decoders, strict=True)
                if len(scored[r])
            ]
            tuning.descent.step(losses)

    def snapshot() -> Model:
        vectors = tuning.descent.embeddings(tuning.routes.sizes)
        return Model({r: tuning.scorers(index, r, vectors)[0] for index, r in enumerate(edges)}, vectors)

    return run_epochs(task, settings, epoch, snapshot, partial(_train, start=start))


fit = Preset(_fit, SageSettings())
fit_pretrained = Preset(_fit, PretrainedSettings())

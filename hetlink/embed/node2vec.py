"""node2vec (Grover and Leskovec, 2016): skip-gram on biased walks. It is DeepWalk at p = q = 1."""

from hetlink.embed.skipgram import Settings, train
from hetlink.embed.task import Model, Task
from hetlink.embed.walks import Walker
from hetlink.errors import InputError

LARGEST_BIAS = 100  # steps are drawn by rejection, which slows down with the ratio of their weights


def fit(
    task: Task,
    *,
    seed: int,
    width: int = 128,
    epochs: int = 30,
    learning_rate: float = 0.05,
    walk_length: int = 30,
    window: int = 3,
    negatives: int = 5,
    p: float = 1.0,
    q: float = 1.0,
) -> Model:
    """A low `p` makes a walk return to the node it came from, and a low `q` makes it move away."""
    for name, value in (("p", p), ("q", q)):
        if not 1 / LARGEST_BIAS <= value <= LARGEST_BIAS:
            raise InputError(f"{name} must be between {1 / LARGEST_BIAS} and {LARGEST_BIAS}, not {value}.")

    def walker(task: Task) -> Walker:
        edges = {relation: store.edge_index for relation, store in task.graph.edge_items()}
        return Walker.over(task.graph, edges, labelled=False, p=p, q=q)

    return train(task, walker, Settings(seed, width, epochs, learning_rate, walk_length, window, negatives))

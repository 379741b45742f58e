"""node2vec (Grover and Leskovec, 2016): skip-gram on biased walks. It is DeepWalk at p = q = 1."""

from dataclasses import dataclass

from hetlink.embed.task import Task
from hetlink.embed.walks.random_walks import Walker
from hetlink.embed.walks.skipgram import SkipGram, SkipGramConfig

LARGEST_BIAS = 100  # steps are drawn by rejection, which slows down with the ratio of their weights


@dataclass(frozen=True, kw_only=True)
class Node2VecConfig(SkipGramConfig):
    p: float = 1.0  # a low one makes a walk return to the node it came from
    q: float = 1.0  # a low one makes it move away

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("p", "q"):
            self.check_between(name, 1 / LARGEST_BIAS, LARGEST_BIAS)


class Node2Vec(SkipGram[Node2VecConfig]):
    defaults = Node2VecConfig()

    def walker(self, task: Task) -> Walker:
        edges = {relation: store.edge_index for relation, store in task.graph.edge_items()}
        return Walker.over(task.graph, edges, labelled=False, p=self.config.p, q=self.config.q)

"""What a saved query is asked about: the graphs, runs and nodes that its parameters name."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from hetlink.cypher.catalog import graph_records
from hetlink.cypher.composing import NODE_PARAMETERS, type_slots
from hetlink.cypher.database import Database, Row
from hetlink.cypher.finding import Found, find_nodes, unknown_node
from hetlink.cypher.runs import read_runs
from hetlink.cypher.saved import SavedQuery
from hetlink.errors import InputError, near_matches
from hetlink.pipeline.freshness import refresh
from hetlink.pipeline.options import check_choice
from hetlink.schema import PREDICTED, Relation, find_relation


class Scope:
    """Checks the parameters, so that a slip of the keyboard never looks like an empty answer."""

    def __init__(self, db: Database, query: SavedQuery, parameters: Row, method: str | None = None) -> None:
        """`method` is for a caller that asks a run's model, where the query itself has no such parameter."""
        self._db, self.query, self.values = db, query, query.values(parameters)
        self.values |= {"method": method} if method else {}
        self.graphs = graph_records(db)
        if not self.graphs:
            raise InputError("The database holds no graph yet. Try `hetlink demo`.")
        if graph := self._choose("graph", [graph.name for graph in self.graphs]):
            self.graphs = [record for record in self.graphs if record.name == graph]
        refresh(db, self.graphs)
        runs = [run for run in read_runs(db, graph) if run["status"] in ("finished", "replaced")]
        self._choose("run", [run["id"] for run in runs])
        runs = [run for run in runs if run["status"] == "finished"]
        self._choose("method", [run["method"] for run in runs])
        if "fold" in self.values:
            check_choice("fold", self.values["fold"], ("test", "validation"))

        types = {(run["graph"], type_) for run in runs for type_ in run["predicted_types"]}
        self._predicted = {
            g.name: [r for r in g.relations if (g.name, PREDICTED + r.type) in types] for g in self.graphs
        }
        named = self._named = self._relations(self.values.get("relation"))
        if named:
            of_one_pair_of_kinds = self.values["relation"].strip().casefold() == named[0].full_name.casefold()
            self.values["relation"] = named[0].full_name if of_one_pair_of_kinds else named[0].type
        self.slots = type_slots(
            known=sorted({r.type for graph in self.graphs for r in graph.relations}),
            predicted=sorted({r.type for r in named or itertools.chain(*self._predicted.values())}),
        )
        self._found: dict[tuple[str, bool], list[Found]] = {}

    def readings(self) -> Iterator[dict[str, list[Found]]]:
        """The nodes that the parameters may mean, the likeliest first: those of kinds that have predictions."""
        texts = {name: self.values[name] for name in NODE_PARAMETERS if self.values.get(name) is not None}
        if "source" in texts:
            source, target = self._pair(texts["source"], texts["target"])
            yield {"source": [source], "target": [target]}
        elif texts:
            if likely := self._find(texts["node"], likely=True):
                yield {"node": likely}
            yield {"node": self._find(texts["node"], likely=False)}
        else:
            yield {}

    def includes(self, relation: Relation) -> bool:
        """Whether the parameter `relation` is this one, or is not given."""
        return self.values.get("relation") in (None, relation.type, relation.full_name)

    def _choose(self, name: str, choices: list[str]) -> str | None:
        if (given := self.values.get(name)) is None:
            return None
        for choice in choices:
            if choice.casefold() == given.casefold():
                self.values[name] = choice
                return choice
        hint = near_matches(given, choices) or f" It holds: {', '.join(sorted(set(choices))) or 'none'}."
        raise InputError(f"The database holds no {name} {given!r}.{hint}")

    def _relations(self, name: str | None) -> list[Relation]:
        if name is None:
            return []
        with suppress(InputError):  # a verb that several graphs share means the one with predictions
            return find_relation(list(itertools.chain(*self._predicted.values())), name)
        return find_relation([relation for graph in self.graphs for relation in graph.relations], name)

    def _find(self, text: str, likely: bool) -> list[Found]:
        if (text, likely) not in self._found:
            found = self._found[text, likely] = []
            for graph in self.graphs:
                predicted = {kind for r in self._predicted[graph.name] for kind in (r.source, r.target)}
                found += find_nodes(self._db, graph, sorted(predicted) if likely else graph.kinds, text)
            if not (found or likely):
                raise unknown_node(self._db, self.graphs, text)
        return self._found[text, likely]

    def _pair(self, source: str, target: str) -> tuple[Found, Found]:
        for likely in itertools.product((True, False), repeat=2):
            sources, targets = map(self._find, (source, target), likely)
            pairs = [(a, b) for a in sources for b in targets if a.graph == b.graph and a != b]
            # `asthma` is a disease and `Asthma` a side effect.
            of_relation = [
                (a, b) for a, b in pairs if any({a.kind, b.kind} == {r.source, r.target} for r in self._named)
            ]
            pairs = of_relation or pairs
            pairs = [(a, b) for a, b in pairs if a.name == source] or pairs
            pairs = [(a, b) for a, b in pairs if b.name == target] or pairs
            if len(pairs) == 1:
                return pairs[0]
            if pairs:
                raise _ambiguous(pairs, source, target)
        if set(sources) & set(targets):
            raise InputError(f"{source!r} and {target!r} are the same node.")
        raise InputError(
            f"{source!r} is in {sources[0].graph} and {target!r} is in {targets[0].graph}: no graph has both."
        )


def _ambiguous(pairs: list[tuple[Found, Found]], source: str, target: str) -> InputError:
    if len(graphs := sorted({a.graph for a, _ in pairs})) > 1:
        return InputError(f"Several graphs have {source!r} and {target!r}. Name the graph: {', '.join(graphs)}.")
    sources, targets = ({f"{node.kind}::{node.identifier}" for node in end} for end in zip(*pairs, strict=True))
    text, choices = (source, sources) if len(sources) > 1 else (target, targets)
    return InputError(f"{text!r} is ambiguous. Use one of: {', '.join(sorted(choices))}.")

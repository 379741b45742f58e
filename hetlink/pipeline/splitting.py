"""A graph, or a split of it, as PyG data."""

from typing import TYPE_CHECKING

from hetlink.cypher.database import Database
from hetlink.cypher.export import export_graph
from hetlink.cypher.stored import StoredGraph
from hetlink.graph.folds import Split
from hetlink.pipeline import options
from hetlink.pipeline.drawing import Splitter
from hetlink.pipeline.inventory import whole_graph
from hetlink.pipeline.options import Date, Names, SplitOptions, feature_types, listed
from hetlink.schema import find_relations

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


def export(
    db: Database, graph: str, *, only: Names = (), features: Names = (), edge_features: Names = ()
) -> "HeteroData":
    """A graph's known edges as PyG data.

    Args:
        db: An open connection.
        graph: The graph's name. A built-in one is loaded if it is absent.
        only: Export these relations alone.
        features: Node properties. Each kind that has some gets `attributes`: a list for each, with None for a gap.
        edge_features: Edge properties, likewise.

    Example:
        >>> data = hetlink.export(db, "hetionet", only=["treats", "binds"], features=["smiles"])
        >>> data["Compound"].attributes["smiles"][0]
    """
    from hetlink.embed.tensors import hetero_data  # which imports PyG, as a split need not

    stored = StoredGraph(db, whole_graph(db, graph, listed(only)))
    relations = find_relations(stored.record.relations, listed(only)) if only else stored.record.relations
    return hetero_data(export_graph(stored, relations, list(feature_types(features)), listed(edge_features)))


def split(
    db: Database,
    graph: str,
    relations: Names,
    *,
    seed: int = 0,
    setting: str = "partial",
    only: Names = (),
    validation: float = options.VALIDATION_SHARE,
    test: float = options.TEST_SHARE,
    split: str = "random",
    by: str | None = None,
    test_from: Date | None = None,
    validation_from: Date | None = None,
    features: Names = (),
    weight: str | None = None,
    negatives: Names = (),
) -> Split:
    """Hold out edges of each relation, with as many negatives. Writes nothing to a loaded graph.

    Args:
        db: An open connection.
        graph: The graph's name. A built-in one is loaded if it is absent.
        relations: A verb, abbreviation or type; several of them; or `all`.
        seed: Decides the folds and the negatives.
        setting: `partial`, or `free` to hide the whole relation from the graph.
        only: Learn from these relations and the held-out ones alone.
        validation: The share of edges, or of nodes, to validate on.
        test: The share to test on.
        split: `random`, `given`, `time`, `cold-source`, `cold-target`, `new-source` or `new-target`.
        by: The edge property that holds the fold (`fold` by default) or the date.
        test_from: The first date of a time split's test edges.
        validation_from: That of its validation edges. By default the latest training edges validate.
        features: Node properties to learn from, each as `NAME` or `NAME:TYPE`.
        weight: An edge property of confidence.
        negatives: Relations of known non-edges, beside any that the files denied.

    Example:
        >>> split = hetlink.split(db, "mygraph", "treats", split="time", by="year", test_from=2024)
        >>> split.to_frame().query("fold == 'test' and not negative")
    """
    options.check_seed(seed)
    options.check_choice("setting", setting, options.SETTINGS)
    held_out = SplitOptions(split, by, test_from, validation_from, validation, test)
    splitter = Splitter(
        db, graph, relations, held_out, only=only, features=features, weight=weight, negatives=negatives
    )
    return splitter.split(relations, seed=seed, setting=setting)

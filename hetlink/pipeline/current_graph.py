"""A saved model on its graph as the database holds it now, with the nodes and edges that were added since."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd

from hetlink.cypher.connecting import connect
from hetlink.cypher.database import Database
from hetlink.cypher.export import export_graph
from hetlink.cypher.stored import StoredGraph
from hetlink.embed.interface import MethodOnGraph
from hetlink.embed.realigned import Realigned
from hetlink.errors import HetlinkError, InputError
from hetlink.graph.assembly import assemble_split
from hetlink.graph.folds import Origin, Seen, Split
from hetlink.graph.in_memory import Graph
from hetlink.graph.matching import match_pairs
from hetlink.pipeline.inventory import find_graph, whole_graph
from hetlink.pipeline.predictor import Predictor
from hetlink.progress import notice
from hetlink.server import LocalServer


def on_current_graph(model: Predictor, db: Database) -> Predictor:
    """What `Predictor.on` does."""
    if not model.fitted.method.abilities.unseen_nodes:
        raise InputError(_cannot_follow(model))
    origin, graph = model.split.origin, _current_export(db, model.split.origin)
    same_names = all(graph[kind].name == nodes.name for kind, nodes in model.split.arrays.node_items())
    if graph.values.fingerprint == origin.fingerprint and same_names:
        return model
    split = _all_in_training(model.split, graph)
    method = Realigned(model.fitted.method, model.fitted.graph)
    return replace(model, split=split.without_other_edges(), fitted=MethodOnGraph(method, split.task(Seen.ALL).graph))


def model_for_names(model: Predictor, listed: pd.DataFrame, unknown: list[str]) -> Predictor:
    """The model on the current graph if that knows any of the list's `unknown` names, or else the model as it is."""
    if not model.fitted.method.abilities.unseen_nodes:
        notice(_cannot_follow(model))
        return model
    if not (os.environ.get("NEO4J_URI") or LocalServer().folder.exists()):  # a misspelt name must not fetch a server
        return model
    try:
        with connect() as db:
            current = model.on(db)
    except HetlinkError as error:
        notice(f"The names that the model lacks were not looked up in Neo4j: {error}")
        return model
    added = set(unknown) - set(match_pairs(current.split.arrays, model.relations, listed).names)
    if not added:
        return model
    notice(f"{min(added)!r} is newer than the model, so all pairs are scored on the graph as it is now.")
    return current


def _cannot_follow(model: Predictor) -> str:
    return (
        f"This {model.method} model scores only the nodes and edges that it was trained on. To score any that were "
        "added since, train it again. End-to-end models of ensemble, degree and the graph networks follow the graph, "
        "unless hetlink 0.2.0 or earlier saved them."
    )


def _current_export(db: Database, origin: Origin) -> Graph:
    """The relations and attributes that the model was trained with. It has no weights for a new relation."""
    record = whole_graph(db, find_graph(db, origin.graph).name)
    trained_on = {relation.edge_type for relation in origin.relations}
    new = [relation.type for relation in record.relations if relation.edge_type not in trained_on]
    if new and origin.is_whole:
        notice(f"The model does not use the relations that were added after training: {', '.join(dict.fromkeys(new))}.")
    return export_graph(StoredGraph(db, record), origin.relations, origin.node_attributes, origin.edge_attributes)


def _all_in_training(trained: Split, graph: Graph) -> Split:
    """A split of the current graph that holds nothing out. Its fingerprint is no graph's, so it is never written."""
    counts = {relation: graph[relation].num_edges for relation in graph.edge_types}
    none = np.arange(0)
    return assemble_split(
        replace(trained.origin, fingerprint=f"{trained.origin.fingerprint}, since changed"),
        graph,
        folds={relation: (np.arange(counts[relation]), none, none) for relation in trained.edges},
        stages={relation: np.full(count, Seen.TRAINING) for relation, count in counts.items()},
        denials=trained.denials,
        setting=trained.setting,
        seed=trained.seed,
    )

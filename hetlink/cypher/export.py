"""Any set of a graph's relations as PyG `HeteroData`."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch_geometric.data import HeteroData

from hetlink.cypher.stored import StoredGraph
from hetlink.progress import track
from hetlink.schema import Relation


def export_graph(graph: StoredGraph, relations: Sequence[Relation]) -> HeteroData:
    """The relations' known edges, and every node of the kinds that they join."""
    data = HeteroData()
    kinds = sorted({kind for r in relations for kind in (r.source, r.target)})
    digest = hashlib.sha256()
    with ThreadPoolExecutor(2) as pool:
        for kind, nodes in zip(kinds, pool.map(graph.nodes, kinds), strict=True):
            data[kind].update({"num_nodes": len(nodes.keys), "identifier": nodes.identifiers, "name": nodes.names})
            digest.update(json.dumps([kind, nodes.identifiers]).encode())
        ordered = sorted(relations, key=lambda r: r.edge_type)
        edge_lists = track(pool.map(graph.edges, ordered), "Exporting", len(ordered))
        for edges, relation in zip(edge_lists, ordered, strict=True):
            store = data[relation.edge_type]
            store.edge_index = torch.from_numpy(edges)
            store.update({"verb": relation.verb, "symmetric": relation.symmetric, "hierarchy": relation.hierarchy})
            digest.update(json.dumps([relation.edge_type, relation.symmetric, edges.shape]).encode())
            digest.update(edges.astype("<i8").tobytes())
    data.graph_name = graph.record.name
    data.fingerprint = digest.hexdigest()[:16]
    return data

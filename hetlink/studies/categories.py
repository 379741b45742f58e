"""How well embeddings recover the top categories of a hierarchy."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

ROOT_SHARE = 0.9  # a root with this share of a hierarchy is its only one: the rest are stray classes
PERPLEXITY = 30


def top_categories(edges: np.ndarray, node_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The categories, and [categories, nodes] true where a node is in one. Edges run from child to parent.

    The categories are the root's children or, in a hierarchy of several trees, the roots.
    """
    edges = edges[:, edges[0] != edges[1]]
    children = sparse.csr_array((np.ones(edges.shape[1]), (edges[1], edges[0])), shape=(node_count,) * 2)

    def members(classes: np.ndarray) -> np.ndarray:
        below = np.zeros((len(classes), node_count), dtype=bool)
        for row, top in zip(below, classes, strict=True):
            row[breadth_first_order(children, top, return_predecessors=False)] = True
        return below

    categories = np.setdiff1d(edges[1], edges[0])
    sizes = members(categories).sum(axis=1)
    if len(sizes) and sizes.max() >= ROOT_SHARE * len(np.unique(edges)):
        categories = np.unique(edges[0, edges[1] == categories[sizes.argmax()]])
    return categories, members(categories)


def purity(categories: np.ndarray, clusters: np.ndarray) -> float:
    """The share of nodes that are in their cluster's commonest category."""
    return float(contingency_matrix(categories, clusters).max(axis=0).sum() / len(categories))


def cluster_vectors(vectors: np.ndarray, categories: np.ndarray, seed: int) -> tuple[dict[str, float], dict[str, Any]]:
    """The scores of k-means, with a cluster for each category, and each node's clusters and t-SNE position."""
    plane = TSNE(perplexity=min(PERPLEXITY, (len(vectors) - 1) / 3), random_state=seed).fit_transform(vectors)
    scores, nodes = {}, {"x": plane[:, 0].tolist(), "y": plane[:, 1].tolist()}
    for prefix, points in (("", vectors), ("tsne_", plane)):
        clusters = KMeans(len(np.unique(categories)), n_init=10, random_state=seed).fit_predict(points)
        scores[f"{prefix}purity"] = purity(categories, clusters)
        scores[f"{prefix}nmi"] = float(normalized_mutual_info_score(categories, clusters))
        nodes[f"{prefix}cluster"] = clusters.tolist()
    return scores, nodes


def draw_clusters(nodes: pd.DataFrame, scores: Sequence[dict[str, Any]], path: Path) -> None:
    """A t-SNE panel for each method, coloured by category."""
    columns = min(3, len(scores))
    rows = math.ceil(len(scores) / columns)
    names = nodes["category"].value_counts().index  # the rarest are drawn last, on top
    palette = colormaps["tab10" if len(names) <= 10 else "tab20"]
    figure = Figure(figsize=(4 * columns + 3.5, 4 * rows), layout="constrained")
    for panel, row in enumerate(scores, 1):
        axes = figure.add_subplot(rows, columns, panel, xticks=[], yticks=[])
        points = nodes[nodes["method"] == row["method"]]
        size = np.clip(20_000 / len(points), 2, 30)
        dots = [
            axes.scatter("x", "y", size, data=points[points["category"] == name], color=palette(i % palette.N), lw=0)
            for i, name in enumerate(names)
        ]
        title = "{method}\npurity {purity:.3f}, NMI {nmi:.3f}; after t-SNE {tsne_purity:.3f}, {tsne_nmi:.3f}"
        axes.set_title(title.format(**row), fontsize=10, parse_math=False)
    legend = figure.legend(dots, list(names), loc="outside right center", markerscale=8 / size**0.5, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path, dpi=130)

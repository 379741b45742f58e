"""The figures of Alshahrani, Thafar and Essack (2021), doi:10.7717/peerj-cs.341, to show beside ours."""

from collections.abc import Mapping
from typing import Any

PAPER_METHODS = ("walking", "transe", "poincare", "rescal", "simple", "rgcn")

# Tables 3 and 4: hits@10 in %, in the features mode, for each of PAPER_METHODS.
HITS = {
    ("alshahrani", "partial"): {
        "HAS_FUNCTION": (12.97, 10.51, 7.36, 5.62, 19.20, 9.35),
        "HAS_INTERACTION": (11.51, 13.18, 3.75, 8.62, 8.60, 11.40),
        "HAS_DISEASE_ANNOTATION": (31.10, 26.31, 21.76, 19.40, 24.02, 20.42),
        "HAS_SIDEEFFECT": (22.42, 25.70, 5.70, 17.07, 17.26, 17.21),
        "HAS_INDICATION": (26.09, 18.40, 9.77, 13.09, 14.66, 11.83),
        "HAS_TARGET": (15.32, 13.70, 7.68, 5.50, 20.28, 10.93),
        "HAS_GENE_PHENOTYPE": (15.23, 14.89, 8.67, 8.59, 8.97, 10.07),
        "HAS_DISEASE_PHENOTYPE": (34.69, 19.86, 11.36, 10.32, 8.61, 7.22),
    },
    ("alshahrani", "free"): {
        "HAS_FUNCTION": (3.16, 2.54, 0.43, 0.75, 2.31, 2.56),
        "HAS_INTERACTION": (4.14, 2.53, 1.84, 0.74, 2.81, 0.89),
        "HAS_DISEASE_ANNOTATION": (22.51, 21.90, 8.02, 14.24, 10.96, 15.75),
        "HAS_SIDEEFFECT": (18.14, 21.20, 0.05, 13.94, 5.82, 6.77),
        "HAS_INDICATION": (14.78, 11.95, 5.25, 9.61, 9.09, 13.40),
        "HAS_TARGET": (0.24, 0.26, 0.06, 0.12, 1.73, 0.63),
        "HAS_GENE_PHENOTYPE": (9.08, 9.61, 0.94, 6.80, 1.94, 4.65),
        "HAS_DISEASE_PHENOTYPE": (10.83, 4.73, 1.10, 3.05, 1.59, 1.89),
    },
    ("hetionet", "partial"): {
        "TREATS_CtD": (53.79, 55.62, 22.06, 47.01, 40.39, 67.54),
        "PRESENTS_DpS": (31.28, 24.85, 13.26, 26.93, 14.43, 21.13),
        "ASSOCIATES_DaG": (8.32, 6.53, 3.71, 4.59, 0.95, 2.61),
        "CAUSES_CcSE": (16.78, 13.29, 8.71, 13.83, 15.68, 8.43),
    },
}

# Table 5: the diseases of the Alshahrani graph.
CLUSTER_SCORES = ("purity", "nmi", "tsne_purity", "tsne_nmi")
CLUSTERS = {
    "walking": (0.682, 0.438, 0.507, 0.237),
    "transe": (0.540, 0.245, 0.565, 0.254),
    "poincare": (0.660, 0.367, 0.569, 0.222),
    "rescal": (0.510, 0.165, 0.434, 0.032),
    "simple": (0.562, 0.237, 0.556, 0.227),
    "rgcn": (0.563, 0.226, 0.557, 0.223),
}


def published_hits(graph: str, setting: str, relation: str, method: str) -> float | None:
    """As a share, if the paper has that cell."""
    row = HITS.get((graph, setting), {}).get(relation)
    return round(row[PAPER_METHODS.index(method)] / 100, 4) if row and method in PAPER_METHODS else None


def published_clusters(graph: str, kind: str, method: str) -> dict[str, float | None]:
    row = CLUSTERS.get(method) if (graph, kind) == ("alshahrani", "Disease") else None
    return {f"published_{name}": row[index] if row else None for index, name in enumerate(CLUSTER_SCORES)}


def differences(experiment: Mapping[str, Any]) -> list[str]:
    """Where an experiment differs from the one behind the paper's figures."""
    trained_on, validation, test = (experiment[name] for name in ("trained_on", "validation_share", "test_share"))
    found = ["The paper's figures are for the features mode. They stand beside our end-to-end figures too."]
    if experiment["graph"] == "alshahrani":
        found.append("Unless it was loaded from the authors' own files, this graph is a rebuild with other edges.")
        if trained_on:
            found.append("The paper trains on the whole graph, and this on a subset.")
    elif set(trained_on) != set(HITS["hetionet", "partial"]):
        ours = "another subset" if trained_on else "the whole graph"
        found.append(f"The paper trains on treats, presents, associates and causes alone, and this on {ours}.")
    if experiment["together"]:
        found.append("The paper holds out one relation at a time. Here they are held out together.")
    if experiment["candidates"] == "all":
        found.append("Every node of the target kind is ranked here, with or without an edge of the relation.")
    found.append(
        f"The paper trains on 80% of a relation and tests on 20%. This trains on {1 - validation - test:.0%}, "
        f"validates on {validation:.0%} and tests on {test:.0%}."
    )
    return found

"""Generated graphs, to which nothing was tuned."""

from pathlib import Path

import numpy as np
import pandas as pd

GROUP_SIZE = 40  # nodes of each kind
STRAY_SHARE = 0.2  # of the edges leave their group
# With the edges for each node. The first is the one to predict.
RELATIONS = (("Drug", "eases", "Disease", 4), ("Drug", "blocks", "Gene", 6), ("Disease", "involves", "Gene", 6))


def write_groups(node_count: int, path: Path) -> Path:
    """So many nodes of each of three kinds. Most edges stay within a group, and some nodes are far more popular."""
    random, parts = np.random.default_rng(0), []
    popularity = random.lognormal(size=node_count)
    for source, relation, target, degree in RELATIONS:
        sources, strays = random.choice(node_count, (2, degree * node_count), p=popularity / popularity.sum())
        mates = sources - sources % GROUP_SIZE + (GROUP_SIZE * random.random(len(sources)) ** 2).astype(int)
        targets = np.where(random.random(len(sources)) < STRAY_SHARE, strays, mates)
        ends = {"source": [f"{source}::{n}" for n in sources], "target": [f"{target}::{n}" for n in targets]}
        parts.append(pd.DataFrame(ends).assign(relation=relation).drop_duplicates())
    pd.concat(parts).to_csv(path, index=False)
    return path

"""A graph small enough to work by hand, built by plain Cypher and attached, with predictions written in."""

from collections import Counter

import hetlink
from hetlink.cypher.catalog import FORMAT

HOSTILE = "</title></text><script>document.title='x'</script><img src=x> {{7*7}} \\u0022 \" ` & # %41 $limit"
BINDS = "binds `to` \\u0060"

NODES = {
    "Drug": {"007": "Aspirin", "7": "Seven", "d3": "=cmd()", "d4": "Lonely", "d5": "Twin", "d6": "Twin"},
    "Gene": {7157: "TP53", 2: "NA", 3: "Hub", 4: HOSTILE, 5: "Far"},
    "Disease": {"x1": "migraine", "x2": "Émile's fever", "x3": "gout"},
    "Side effect": {"s1": "Migraine", "s2": "Nausea", "s3": "Rash"},
}
EDGES = {
    BINDS: [("007", 7157), ("007", 3), ("007", 2), ("7", 3), ("d3", 3), ("d3", 4), ("d5", 5)],
    "associates": [("x1", 7157), ("x1", 3), ("x2", 3), ("x2", 4)],
    "interacts": [(2, 7157), (7157, 2), (3, 2), (5, 4)],  # symmetric, and one pair is listed both ways
    "regulates": [(2, 3), (7157, 2)],
    "treats": [("7", "x1")],
    "causes": [("007", "s2")],
}
BY_GENE = "Drug -binds-> Gene <-associates- Disease"
BY_PARTNER = "Drug -binds-> Gene -interacts- Gene <-associates- Disease"
BY_REGULATION = "Drug -binds-> Gene -regulates-> Gene <-associates- Disease"
PATH_TABLE = {
    "path_kinds": [BY_GENE, BY_PARTNER, BY_REGULATION],
    "path_types": [BINDS, "associates", "", BINDS, "interacts", "associates", BINDS, "regulates", "associates"],
    "path_forward": [True, False, True, True, True, False, True, True, False],
    "path_labels": ["Gene", "Disease", "", "Gene", "Gene", "Disease", "Gene", "Gene", "Disease"],
}
# Oldest first: id, method, relation, status, then (source, target, score, prior, evidence) for each prediction.
RUNS = [
    ("old", "complex", "treats", "replaced", []),
    (
        "ensemble",
        "ensemble",
        "treats",
        "finished",
        [
            ("007", "x1", 0.8, 0.4, [BY_PARTNER, BY_GENE, BY_REGULATION]),
            ("d3", "x2", 0.6, 0.01, [BY_GENE]),
            ("d3", "x1", 0.3, 0.1, []),
            ("007", "x2", 0.01, 0.00001, []),
        ],
    ),
    ("complex", "complex", "treats", "finished", [("007", "x1", 0.4, 0.4, None), ("7", "x2", 0.2, 0.1, None)]),
    ("degree", "degree", "treats", "finished", [("007", "x1", 0.4, 0.4, None), ("d3", "x1", 0.1, 0.1, None)]),
    ("half", "rotate", "treats", "writing", [("d4", "x1", 0.99, 0.001, None), ("007", "x1", 0.9, 0.001, None)]),
    ("effects", "complex", "causes", "finished", [("007", "s3", 0.04, 0.1, None)]),
    ("pairs-1", "complex", "interacts", "finished", [(7157, 3, 0.02, 0.5, None)]),
    ("pairs-2", "transe", "interacts", "finished", [(3, 7157, 0.04, 0.5, None)]),
]
KINDS = {"treats": "Drug:treats:Disease", "causes": "Drug:causes:Side effect", "interacts": "Gene:interacts:Gene"}
JOIN = "MATCH (a {code: $a}), (b {code: $b}) CREATE (a)-[edge:$($type)]->(b) SET edge = $properties"


def build(db, runs=RUNS):
    for kind, nodes in NODES.items():
        rows = [{"code": code, "title": title} for code, title in nodes.items()]
        db.write("UNWIND $rows AS row CREATE (n:$($kind)) SET n = row", rows=rows, kind=kind)
    for type_, pairs in EDGES.items():
        for a, b in pairs:
            db.write(JOIN, a=a, b=b, type=type_, properties={})
    # Neither an edge of a type that was not attached nor a node of another label is part of the graph.
    db.write(JOIN, a="d4", b="x3", type="rumour", properties={})
    db.write("CREATE (:Note {code: 'note', title: 'Aspirin'})")
    for end in ("d4", "x3"):
        db.write(JOIN, a=end, b="note", type="associates", properties={})
    options = {"identifier": "code", "name": "title", "symmetric": ["interacts"]}
    hetlink.attach(db, "clinic", labels=list(NODES), types=list(EDGES), **options)

    for id_, method, relation, status, predictions in runs:
        mrr = {"ensemble": 0.6, "complex": 0.3, "old": 0.25, "degree": 0.2}.get(id_)
        add_run(db, id_, method, KINDS[relation], predictions, status=status, mrr=mrr)
    db.write("MATCH (run:Run {id: 'effects'}) SET run.fingerprint = 'of earlier data', run.stale = true")


def add_run(db, id_, method, relation, predictions, *, top_k=None, **properties):
    """Store each end's `top_k` of `predictions`, which are best first, as a real run does."""
    type_ = f"PREDICTED_{relation.split(':')[1]}"
    run = {"id": id_, "graph": "clinic", "method": method, "relation": relation.split(":")[1], "format": FORMAT}
    run |= {"relations": [relation], "predicted_types": [type_], "predictions": len(predictions), "top_k": top_k}
    run |= {"is_default": method == "ensemble", "is_baseline": method == "degree", "status": "finished"}
    run |= {"fingerprint": hetlink.export(db, "clinic").fingerprint, "trained_on": list(EDGES)}
    run |= {"stale": False, "baseline_mrr": 0.2, "seed": 0, "trained_share": 0.8, "splits": ["first"]}
    db.write("CREATE (run:Hetlink:Run) SET run = $run, run.created = datetime()", run=run | PATH_TABLE | properties)
    ranks, depth = Counter(), top_k or len(predictions)
    for a, b, score, prior, evidence in predictions:
        ranks.update([("source", a), ("target", b)])
        rank, reverse_rank = ranks["source", a], ranks["target", b]
        edge = {"score": score, "prior": prior, "evidence": evidence, "run": id_, "method": method, "rank": rank}
        edge["reverse_rank"] = reverse_rank if reverse_rank <= depth else None
        if min(rank, reverse_rank) <= depth:
            db.write(JOIN, a=a, b=b, type=type_, properties=edge)

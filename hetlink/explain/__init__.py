"""How a pair might work, and why the model ranks it. It works for any two nodes, with a run or without.

Args:
    db: An open connection.
    source: A name, an identifier or `Kind::identifier`.
    target: Likewise. The two may come in either order.
    through: A kind or a node. Only the mechanisms that pass through it are given.
    graph: Needed only if several graphs have both nodes.
    relation: Needed only if the pair is predicted for several relations.
    method: Whose run to ask. By default, the one that the saved query `candidates` uses.
    model: A model, its file or the id of its run, in place of that run's.
    limit: The most rows to give. The column `note` says whether there are more.
    html: A page to draw them on.

Returns:
    A row for each path, with its `names`, `identifiers` and `kinds`. The column `question` says what it answers:
    `mechanism` rows come first, then the model's `reason` rows, then any `known edge` between the two.

Example:
    >>> found = hetlink.explain(db, "Ramipril", "hypertension", through="Pathway")
    >>> found["path"][0], found["names"][0]

As a subpackage, this holds mechanisms, reasons, objections and their pages. It knows no database and no method.
"""

"""The record of each graph that hetlink knows."""

import json
from dataclasses import asdict, dataclass, field

from hetlink.cypher.database import Database, Execute, Row
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.schema import Relation

FORMAT = 2  # of everything that hetlink stores in Neo4j


@dataclass(frozen=True)
class GraphRecord:
    name: str
    kinds: list[str]
    relations: list[Relation]
    label: str | None = None  # on each node of a loaded graph; an attached graph has none
    identifier_property: str = "identifier"
    name_property: str = "name"
    fingerprint: str = ""  # of the nodes and edges in the files that it was loaded from
    complete: bool = True
    manifest: str | None = None  # the version of the copy of those files
    pending: str | None = None  # and of the copy that is being put in, while the graph is not complete
    # Nodes, and edges by type, when `kinds` and `relations` were last checked against the database.
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def attached(self) -> bool:
        return self.label is None


def graph_records(db: Database) -> list[GraphRecord]:
    return [_parse(row["graph"]) for row in db.read(statement("graphs"))]


def graph_record(db: Database, name: str) -> GraphRecord | None:
    return next((record for record in graph_records(db) if record.name.casefold() == name.casefold()), None)


def foreign_labels(db: Database, record: GraphRecord) -> list[str]:
    """The labels that keep a node out of the graph, though it has one of its kinds."""
    return ["Hetlink", *(other.label for other in graph_records(db) if other.label and record.attached)]


def last_commit(db: Database) -> str:
    """Text that changes with every write to the database, by any client: the bookmark of a read. It may be empty."""
    with db.session(write=False) as session:
        session.run("RETURN 1").consume()
        return " ".join(sorted(session.last_bookmarks().raw_values))


def save_record(execute: Execute, record: GraphRecord) -> None:
    properties = asdict(record)
    properties |= {name: json.dumps(properties[name]) for name in ("relations", "counts")} | {"format": FORMAT}
    # For the saved queries, since Cypher cannot read JSON.
    properties["types"] = sorted({relation.type for relation in record.relations})
    properties["symmetric"] = [relation.full_name for relation in record.relations if relation.symmetric]
    execute(statement("save_graph"), id=f"graph:{record.name.casefold()}", properties=properties)


def delete_record(db: Database, name: str) -> None:
    db.write(statement("delete_graph"), id=f"graph:{name.casefold()}")


def check_format(properties: Row) -> None:
    if properties["format"] > FORMAT:
        raise InputError("This database was written by a newer hetlink. Upgrade hetlink to use it.")


def _parse(properties: Row) -> GraphRecord:
    check_format(properties)
    fields = {key: value for key, value in properties.items() if key in GraphRecord.__dataclass_fields__}
    fields["relations"] = [Relation(**relation) for relation in json.loads(fields["relations"])]
    fields["counts"] = json.loads(fields.get("counts", "{}"))
    return GraphRecord(**fields)

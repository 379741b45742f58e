"""The record of each graph that hetlink knows."""

import json
from dataclasses import asdict, dataclass

from hetlink.cypher.database import Database, Row
from hetlink.cypher.templates import statement
from hetlink.errors import InputError
from hetlink.schema import Relation

FORMAT = 1  # of everything that hetlink stores in Neo4j


@dataclass(frozen=True)
class GraphRecord:
    name: str
    kinds: list[str]
    relations: list[Relation]
    label: str | None = None  # on each node of a loaded graph; an attached graph has none
    identifier_property: str = "identifier"
    name_property: str = "name"
    fingerprint: str = ""  # of the files that it was loaded from
    complete: bool = True

    @property
    def attached(self) -> bool:
        return self.label is None


def graph_records(db: Database) -> list[GraphRecord]:
    return [_parse(row["graph"]) for row in db.read(statement("graphs"))]


def graph_record(db: Database, name: str) -> GraphRecord | None:
    return next((record for record in graph_records(db) if record.name.casefold() == name.casefold()), None)


def save_record(db: Database, record: GraphRecord) -> None:
    properties = asdict(record)
    properties |= {"relations": json.dumps(properties["relations"]), "format": FORMAT}
    # For the saved queries, since Cypher cannot read JSON.
    properties["types"] = sorted({relation.type for relation in record.relations})
    properties["symmetric"] = [relation.full_name for relation in record.relations if relation.symmetric]
    db.write(statement("save_graph"), id=f"graph:{record.name.casefold()}", properties=properties)


def delete_record(db: Database, name: str) -> None:
    db.write(statement("delete_graph"), id=f"graph:{name.casefold()}")


def check_format(properties: Row) -> None:
    if properties["format"] > FORMAT:
        raise InputError("This database was written by a newer hetlink. Upgrade hetlink to use it.")


def _parse(properties: Row) -> GraphRecord:
    check_format(properties)
    fields = {key: value for key, value in properties.items() if key in GraphRecord.__dataclass_fields__}
    fields["relations"] = [Relation(**relation) for relation in json.loads(fields["relations"])]
    return GraphRecord(**fields)

"""Where a server listens, and how to sign in."""

from dataclasses import dataclass, field

USERNAME = "neo4j"


@dataclass(frozen=True)
class Connection:
    """All that a client needs to reach a Neo4j server."""

    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None = None  # None is the server's default database.
    browser_url: str | None = None  # Known for the local server only.

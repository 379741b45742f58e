"""The address that opens Neo4j Browser with a command ready to run."""

from urllib.parse import urlencode

from hetlink.server.address import Connection


def browser_link(connection: Connection, command: str) -> str:
    """It names the server and the user, and never the password."""
    server = connection.uri.replace("://", f"://{connection.username}@")
    # Browser cuts the command at & or #, even if encoded, and decodes it twice. Cypher and JSON both read \u escapes.
    escaped = command.translate({ord(character): f"\\u{ord(character):04X}" for character in "&#%"})
    # Browser reads the fragment too. Unlike the query string, it is not sent to the server, which limits its length.
    fragment = urlencode({"style": "hetlink", "cmd": "edit", "arg": escaped})
    return f"{connection.browser_url}?dbms={server}#&{fragment}"

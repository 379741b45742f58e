"""The errors that hetlink raises on purpose. The CLI prints each as one message."""

from collections.abc import Iterable
from difflib import get_close_matches


class HetlinkError(Exception):
    """A failure whose message names its cause."""


class InputError(HetlinkError):
    """A file, name or option that cannot be used as given."""


class UnsavableError(InputError):
    """A value, such as a user's own scorer class, that could not be opened again without running code."""


class ServerError(HetlinkError):
    """Neo4j could not be fetched, started or reached, or it refused a statement."""


class ServerMemoryError(ServerError):
    """A transaction did not fit in the server's heap."""


class PrivilegeError(ServerError):
    """The user's role, or a read-only database, does not allow a statement."""


class TrainingError(HetlinkError):
    """A model diverged or learned nothing."""


def near_matches(name: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the choices closest to `name`, or nothing if none is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = name.casefold()
    containing = sorted((choice for choice in by_folded if folded in choice), key=len)
    close = list(dict.fromkeys(get_close_matches(folded, by_folded) + containing))[:5]
    return f" Did you mean {', '.join(repr(by_folded[choice]) for choice in close)}?" if close else ""

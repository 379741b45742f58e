"""Answers a saved query or any Cypher."""

from typing import TYPE_CHECKING, Any

from hetlink.cypher.answers import answer
from hetlink.cypher.database import Database

if TYPE_CHECKING:
    import pandas as pd


def query(db: Database, text: str, /, *, write: bool = False, **parameters: Any) -> "pd.DataFrame":
    """The answer to Cypher. It may change the database only if `write`."""
    import pandas as pd

    table = answer(db, text, parameters, write=write)
    return pd.DataFrame(table.rows, columns=table.columns)

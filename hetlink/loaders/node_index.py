"""The sorted table of a graph's nodes, and the place in it of each end of an edge."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hetlink.errors import InputError, near_matches
from hetlink.loaders.properties import arrow_column
from hetlink.loaders.reading import Reading
from hetlink.loaders.repeats import gather_properties, merge_properties
from hetlink.loaders.rows import ENDS, Rows
from hetlink.loaders.text_columns import distinct, matches
from hetlink.progress import notice

MAX_NODES = 20_000_000
# What stands for no node: nothing, a dash, a database's or spreadsheet's mark, or a kind with no identifier.
BLANK = r"|-|\\N|#(?:N/A|NAME\?|REF!|VALUE!)|[^:]+::"
IDENTITY = ["kind", "identifier"]


class NodeIndex:
    """`table` has each node once, with `properties` beside it."""

    def __init__(self, parts: Sequence[Rows], reading: Reading) -> None:
        self._reading = reading
        self._files = ", ".join(dict.fromkeys(Path(part.file).name for part in parts[:3]))
        frames = [self._checked(part).frame for part in parts]
        rows = pd.concat(map(_text_columns, frames), ignore_index=True)
        rows = _keep_spaces_apart(rows).sort_values(IDENTITY)
        is_first = (rows[IDENTITY] != rows[IDENTITY].shift()).any(axis=1).to_numpy()
        if is_first.sum() > MAX_NODES:
            raise InputError(f"{parts[0].file} has more than the limit of {MAX_NODES:,} nodes. Load a part of it.")
        rows["position"] = is_first.cumsum() - 1
        self.table = rows.loc[is_first, [*IDENTITY, "name"]].reset_index(drop=True)
        owners = rows.position.sort_index().to_numpy()
        self.properties = merge_properties(gather_properties(frames), owners, len(self.table), "node")
        self._known = rows[["key", "kind", "space", "position"]]
        if not is_first.all():
            self._choose_names(rows)
            self._known = self._known.drop_duplicates()
        self.table["name"] = self.table.name.where(self.table.name != "", self.table.identifier)

    def link(self, edges: Rows) -> Rows:
        """The edges with positions in `table` for ends. One with an unknown end is a fault."""
        positions = {end: self._locate(edges, end) for end in ENDS}
        unknown = np.zeros(len(edges.frame), bool)
        for end in ENDS:
            missing = (positions[end] < 0) & ~unknown
            self._reading.reject(edges, missing, f"the {end} is not a listed node", partial(self._unknown, end))
            unknown |= missing
        return edges.assign(**positions).without(unknown)

    def _checked(self, rows: Rows) -> Rows:
        rows = self._reading.reject(rows, matches(rows.frame.identifier, BLANK), "the identifier is empty")
        return self._reading.reject(rows, (rows.frame.kind == "").to_numpy(), "the kind is empty")

    def _choose_names(self, rows: pd.DataFrame) -> None:
        """Of several names, the shortest is the name and the rest are `other_names`."""
        named = rows.loc[rows.name != "", ["position", "name"]].drop_duplicates()
        named = named.assign(length=named.name.str.len()).sort_values(["position", "length", "name"])
        is_other = named.position.duplicated()
        self.table["name"] = named[~is_other].set_index("position").name.reindex(self.table.index, fill_value="")
        if is_other.any():
            others = named[is_other].groupby("position").name.agg(list)
            lists = others.reindex(self.table.index).to_numpy(object)
            self.properties["other_names"] = arrow_column(pa.array(lists, pa.list_(pa.string()), from_pandas=True))
            kind, identifier, name = self.table.loc[others.index[0]]
            notice(
                f"Nodes with two names or more: {len(others):,}, such as the {kind} {identifier!r} ({name!r} and "
                f"{others.iloc[0][0]!r}). The shortest is kept as the name, and the rest as `other_names`."
            )

    def _locate(self, rows: Rows, end: str) -> np.ndarray:
        """The position of one end of each edge, or -1."""
        columns = {end: "key"} | {f"{end}_{part}": part for part in ("kind", "space") if f"{end}_{part}" in rows.frame}
        if (self._known.space == "").all():
            columns.pop(f"{end}_space", None)
        codes, wanted = distinct(rows.frame[list(columns)])
        wanted = wanted.rename(columns=columns).assign(code=range(len(wanted)))
        joined = wanted.merge(self._known, how="left", on=list(columns.values()))
        if len(joined) > len(wanted):
            joined = joined.drop_duplicates(["code", "position"])
        if len(joined) > len(wanted):
            twins = joined[joined.code == joined.code[joined.code.duplicated()].iloc[0]]
            raise InputError(
                f"{rows.where(int((codes == twins.code.iloc[0]).argmax()))}: the {end} {twins.key.iloc[0]!r} may be a "
                f"{' or a '.join(twins.kind)}. Add the columns source_kind and target_kind to the edges, "
                "or pass --kinds SOURCE,TARGET."
            )
        return joined.position.fillna(-1).to_numpy(np.int32)[codes]

    def _unknown(self, end: str, edge: pd.Series) -> str:
        kind = edge.get(f"{end}_kind", "")
        hint = suggestions(edge[end], self._known.key[(self._known.kind == kind) | (not kind)])
        return f"the {end} {edge[end]!r} is not a {kind or edge.get(f'{end}_space', 'node')} in {self._files}.{hint}"


def suggestions(text: str, choices: pd.Series) -> str:
    return near_matches(text, nearby(text, choices))


def nearby(text: str, choices: pd.Series, reach: int = 10_000) -> pd.Series:
    """The choices around `text` in alphabetical order. Comparing it with millions would take minutes."""
    ordered = choices.sort_values(key=lambda texts: texts.str.lower())
    middle = int((choices.str.lower() < text.lower()).sum())
    return ordered.iloc[max(middle - reach, 0) : middle + reach]


def _text_columns(nodes: pd.DataFrame) -> pd.DataFrame:
    optional = {
        "name": nodes.get("name", ""),
        "key": nodes.get("key", nodes.identifier),
        "space": nodes.get("space", ""),
    }
    return nodes[IDENTITY].assign(**optional).astype(str)


def _keep_spaces_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """Where two ID spaces give one kind the same identifier, put the space before that kind's identifiers."""
    spaced = rows[rows.space != ""].drop_duplicates([*IDENTITY, "space"])
    clashing = rows.kind.isin(spaced.kind[spaced.duplicated(IDENTITY)]) & (rows.space != "")
    if clashing.any():
        rows.loc[clashing, "identifier"] = rows.space[clashing] + ":" + rows.identifier[clashing]
    return rows

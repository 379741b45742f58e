"""A table as its file holds it, before any column has a role."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd

from hetlink.loaders.properties import MISSING, NUMBER
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import PROPERTY, Rows
from hetlink.loaders.text_columns import as_text, in_use, matches, recode
from hetlink.progress import notice

HEAD_ROWS = 200  # a header may follow this many titles, and any number of comments
MAX_FULL_TITLES = 3  # after more rows that fill every column, a row that reads like a header is data

_HEADER_WORDS = re.compile(
    r"(?:source|target|subject|object|head|tail|from|to|start|end|src|dst|node|entity|id|identifier|name|symbol|"
    r"drug|compound|chemical|disease|gene|protein|phenotype|interactor|term)+[abs12]?"
)
_OWN_PROPERTIES = re.compile("identifier|name|hetlink_.*")


def folded(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


def is_header_word(cell: str) -> bool:
    """Whether a cell reads as the name of a column of nodes, such as `Drug ID` or `protein2`."""
    return bool(_HEADER_WORDS.fullmatch(folded(cell)))


@dataclass(frozen=True)
class Sheet:
    """`cells` has the columns 0..n-1, each text or typed, and its index counts the file's lines or rows."""

    file: str
    cells: pd.DataFrame
    header: list[str] = field(default_factory=list)  # empty until it is found, or if there is none
    head: dict[int, list[str]] = field(default_factory=dict)  # the first rows, one of which may be the header
    commented: list[str] = field(default_factory=list)  # a comment above the rows that has a cell for each column
    unit: str = "line"
    delimiter: str = ""

    @property
    def names(self) -> list[str]:
        return [folded(cell) for cell in self.header]

    @property
    def width(self) -> int:
        """How many cells a row may have. More show that a comma or a space in a name has split it."""
        if self.header or self.delimiter in ("", "\t"):
            return len(self.header) or self.cells.shape[1]
        return median_high(map(len, self.head.values()))

    def text(self, position: int) -> pd.Series:
        return pd.Series(as_text(self.cells[position]), self.cells.index)

    def column(self, header: str) -> pd.Series:
        return self.text(self.names.index(folded(header)))

    def identifying_columns(self) -> list[int]:
        """The columns that are named as identifiers and give every row its own."""
        named = [self.header.index(name) for name in ("identifier", "id", "curie") if name in self.header]
        return [position for position in named if (texts := self.text(position)).is_unique and (texts != "").all()]

    def first_full_row(self) -> int:
        """The first row that is no title: it fills as many cells as most rows do."""
        filled = {line: sum(map(bool, cells)) for line, cells in self.head.items()}
        usual = median_high(filled.values())
        return next(line for line, count in filled.items() if count >= min(usual, 2) and 2 * count > usual)

    def find_header(self, fit: Callable[[list[str]], int]) -> "Sheet | None":
        """The sheet under the early row, or else the comment, that fits best as a header. A fit of 0 is none."""
        if self.header:
            return self if fit(self.header) else None
        fits, full_rows, width = {}, 0, max([3, *map(len, self.head.values())])
        for line, cells in self.head.items():
            fits[line] = 0 if self._names_numbered_nodes(line) else fit(cells)
            full_rows += sum(map(bool, cells)) == width
            if full_rows > MAX_FULL_TITLES:
                break
        if any(fits.values()):
            return self.headed_by(max(fits, key=fits.__getitem__))
        return replace(self, header=self.commented) if self.commented and fit(self.commented) else None

    def headed_by(self, line: int) -> "Sheet":
        sheet, header = self.starting_at(line), self.head[line]
        cells, below = sheet.cells.iloc[1:], [row for number, row in self.head.items() if number > line]
        if below and all(
            row[0] == str(n) and len(row) == len(header) + 1 and row[-1] for n, row in enumerate(below, 1)
        ):
            header = ["", *header]  # R's write.table numbers the rows, in a column with no header
        repeated = np.ones(len(cells), bool)  # as when files are pasted together
        for position, text in enumerate(header):
            if text and repeated.any():
                repeated &= (cells[position] == text).to_numpy()
        return replace(sheet, header=header, cells=cells[~repeated] if repeated.any() else cells)

    def starting_at(self, line: int) -> "Sheet":
        titles = [number for number in self.head if number < line]
        for number in titles:
            title = " ".join(filter(None, self.head[number]))[:80]
            notice(f"{Path(self.file).name}: skipped {self.unit} {number} as a title: {title!r}.")
        return replace(self, cells=self.cells.iloc[len(titles) :])

    def reads_as_data(self, line: int, positions: Sequence[int]) -> bool:
        """Whether a cell of this row recurs below it, but for its digits, in one of the columns."""
        cells = {p: cell for p, cell in enumerate(self.head[line]) if cell and p in positions}
        shapes = {_shape(cell) for position in positions for cell in self._below(line, position)}
        recurs_later = ((self.cells[p].iloc[len(self.head) :] == cell).any() for p, cell in cells.items())
        return any(_shape(cell) in shapes for cell in cells.values()) or any(recurs_later)

    def reads_as_header(self, line: int, ends: Sequence[int]) -> bool:
        """Whether a row names its columns, given the columns that hold nodes."""
        cells = self.head[line]
        nodes = [cells[position] for position in ends if position < len(cells)]
        below = [cell for position in ends for cell in self._below(line, position)]
        if not below or set(nodes) & set(below) or self._names_numbered_nodes(line):
            return False
        for position, cell in enumerate(cells):
            values = pd.Series(self._below(line, position), dtype=str)
            is_word = not re.fullmatch(f"{NUMBER}|{MISSING}", cell)
            if is_word and len(values) > 1 and position not in ends and matches(values, NUMBER).all():
                return True
        if self.reads_as_data(line, ends):
            return False
        only_others_have_digits = len(below) > 4 and all(map(_has_digit, below)) and not all(map(_has_digit, nodes))
        return only_others_have_digits or all(map(is_header_word, nodes))

    def rows(
        self, roles: dict[str, int], reading: Reading, *, ignore: Sequence[int] = (), keep: Sequence[int] = ()
    ) -> Rows:
        """The columns under their roles. The others, and those to `keep`, are properties."""
        width = max(self.width, *(position + 1 for position in roles.values()))
        # An apostrophe before these signs only keeps a spreadsheet from reading a formula.
        columns = {role: recode(self.text(position), _without_apostrophe) for role, position in roles.items()}
        for position in range(min(width, self.cells.shape[1])):
            is_row_number = position == 0 and self.names[:1] in ([""], ["unnamed0"])
            if position in keep or not (position in (*roles.values(), *ignore) or is_row_number):
                name = self._property_name(position, is_node="id" in roles)
                while PROPERTY + name in columns:
                    name += f"_{position + 1}"
                columns[PROPERTY + name] = self._property(position)
        rows = Rows(pd.DataFrame(columns, self.cells.index), self.file, self.unit)
        reading.roles.setdefault(self.file, {}).update({role: self.label(p) for role, p in roles.items()})
        cause = f"expected {width} cells separated by {self.delimiter!r}, but found more."
        return reading.reject(rows, self.too_long(width), "the row has too many cells", lambda _: cause)

    def too_long(self, width: int) -> np.ndarray:
        return (self.cells.iloc[:, width:] != "").any(axis=1).to_numpy(bool)

    def label(self, position: int) -> str:
        """What `--column` calls a column."""
        return (self.header[position] if position < len(self.header) else "") or str(position + 1)

    def _property_name(self, position: int, *, is_node: bool) -> str:
        name = self.label(position)
        if name == str(position + 1):
            return f"column_{name}"
        if folded(name) in ("fold", "synonyms"):  # hetlink looks for these
            return folded(name)
        return f"other_{name}" if _OWN_PROPERTIES.fullmatch(name) and (is_node or "_" in name) else name

    def _property(self, position: int) -> pd.api.extensions.ExtensionArray:
        column = self.cells[position]
        # Spreadsheets write semicolons where the comma is the decimal mark.
        if self.delimiter == ";" and column.dtype == "category":
            texts = in_use(column)
            if matches(texts, rf"-?\d+(?:,\d+)?(?:[eE][-+]?\d+)?|{MISSING}").all():
                return recode(column, lambda texts: texts.str.replace(",", "."))
            grouped = matches(texts, r"-?[1-9]\d{0,2}\.\d{3}")
            if grouped.any() and (grouped | ~matches(texts, r".*\..*")).all():
                notice(f"{self.label(position)!r}: the point in {texts[grouped].iloc[0]} is read as a decimal mark.")
        return column.array

    def _names_numbered_nodes(self, line: int) -> bool:
        """`gene1` and `gene2` head two columns, but not with a prefix, nor beside a relation that other rows have."""
        cells = self.head[line]
        if any("::" in cell for cell in cells):
            return True
        others = [row for row in self.head.values() if row != cells]
        is_triple = len(cells) == 3 and _has_digit(cells[0]) and _has_digit(cells[2])
        return is_triple and any(row[1:2] == cells[1:2] for row in others)

    def _below(self, line: int, position: int) -> list[str]:
        rows = (cells for number, cells in self.head.items() if number > line and cells != self.head[line])
        return [cells[position] for cells in rows if position < len(cells) and cells[position]]


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _has_digit(cell: str) -> bool:
    return _shape(cell).count("0") > 0


def _without_apostrophe(texts: pd.Series) -> pd.Series:
    return texts.str.replace(r"^'([-=+@])", r"\1", regex=True)

"""CSV, TSV and the like, as a sheet of text. No cell is taken for a number or a missing value here."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from hetlink.errors import InputError
from hetlink.loaders.files import check_length, is_utf8, open_bytes, plain_name, text_lines
from hetlink.loaders.reading import Reading
from hetlink.loaders.sheet import HEAD_ROWS, Sheet
from hetlink.loaders.text_columns import categories, tidy

DELIMITERS = "\t,;|"
BLOCK_BYTES = 1 << 22
BATCH_ROWS = 100_000

csv.field_size_limit(max(csv.field_size_limit(), BLOCK_BYTES))  # a sequence may be longer than the default allows

Record = tuple[int, list[str]]  # a row's first line, and its cells


def opening(path: Path, encoding: str) -> tuple[list[str], list[str]]:
    """The comments and blank lines that a text file starts with, and the first lines after them."""
    lines, comments = text_lines(path, encoding), list[str]()
    for line in lines:
        if line.strip() and not line.startswith(("#", "!")):
            return comments, [line, *islice(lines, HEAD_ROWS)]
        comments.append(line)
    return comments, []


def find_delimiter(path: Path, lines: list[str], quote: str = '"') -> str:
    """The mark that splits the most lines. Of equals, a tab, or else the one that splits them most evenly."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")]

    def merit(delimiter: str) -> tuple[int, bool, int, int]:
        rows = csv.reader(lines, delimiter=delimiter, quotechar=None if delimiter == "\t" else quote)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        width, rows_of_it = (widths.most_common(1) or [(0, 0)])[0]
        return widths.total(), delimiter == "\t", rows_of_it, width

    best = max(DELIMITERS, key=merit)
    if 2 * merit(best)[0] < len(lines) and plain_name(path).suffix not in (".csv", ".tsv"):
        return max(best, " ", key=merit)
    return best


def read_delimited(path: Path, reading: Reading, *, delimiter: str = "", quote: str = '"', comment: str = "#") -> Sheet:
    comments, lines = opening(path, reading.encoding)
    if not lines:
        raise InputError(f"{path} is empty" + " but for comments" * bool("".join(comments).strip()) + ".")
    text = _Text(path, reading.encoding, delimiter or find_delimiter(path, lines, quote), quote, comment, len(comments))
    records = islice(text.records(quoted=text.quoted, skipped=[]), HEAD_ROWS)
    head = {line: text.clean(cells) for line, cells in records}
    head = {line: cells for line, cells in head.items() if any(cells)}
    if not head:
        raise InputError(f"{path} is empty.")
    widths = [len(cells) for cells in head.values()]
    cells = text.read_even(widths[0]) if len(set(widths)) == 1 else None
    if cells is None:
        cells = text.read_uneven(max(widths), reading)
    blank = np.logical_and.reduce([(column == "").to_numpy() for _, column in cells.items()])
    headers = (text.split(line.lstrip("#!").strip(" \r\n")) for line in reversed(comments[-HEAD_ROWS:]))
    commented = next((header for header in headers if len(header) == max(widths) > 1 and any(header[1:])), [])
    return Sheet(str(path), cells[~blank] if blank.any() else cells, [], head, commented, "line", text.delimiter)


@dataclass(frozen=True)
class _Text:
    """A delimited file. Arrow reads it if it has one row on each line, all equally long; else the csv module does."""

    path: Path
    encoding: str
    delimiter: str
    quote: str
    comment: str
    skip: int  # lines before the first row

    @property
    def quoted(self) -> bool:
        """In TSV a quotation mark may be plain text."""
        return self.delimiter != "\t"

    def split(self, line: str) -> list[str]:
        return self.clean(next(csv.reader([line], **self._dialect(self.quoted)), []))

    def clean(self, cells: list[str]) -> list[str]:
        is_plain = all(cell.isascii() and self.quote not in cell for cell in cells)
        return [cell.strip() for cell in cells] if is_plain else self._cleaned(pd.Series(cells, dtype=str)).tolist()

    def read_even(self, width: int) -> pd.DataFrame | None:
        if not is_utf8(self.encoding):
            return None
        names, batches, rows = [str(position) for position in range(width)], [], 0
        with open_bytes(self.path) as stream:
            try:
                for batch in arrow_csv.open_csv(
                    stream,
                    arrow_csv.ReadOptions(block_size=BLOCK_BYTES, skip_rows=self.skip, column_names=names),
                    arrow_csv.ParseOptions(
                        delimiter=self.delimiter,
                        quote_char=self.quoted and self.quote,
                        newlines_in_values=self.quoted,
                        ignore_empty_lines=False,
                    ),
                    arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                ):
                    batches.append(batch)
                    check_length(self.path, rows := rows + len(batch))
            except pa.ArrowInvalid:
                return None
        columns = [column.dictionary_encode().combine_chunks() for column in pa.Table.from_batches(batches).columns]
        batches.clear()
        for position, column in enumerate(columns):
            unusual = r"[\x00\r\n]" + f"|^{self.comment}" * (position == 0)
            if pc.any(pc.match_substring_regex(column.dictionary, unusual)).as_py():
                return None
        return self._frame(columns, pd.RangeIndex(self.skip + 1, self.skip + 1 + rows))

    def read_uneven(self, width: int, reading: Reading) -> pd.DataFrame:
        if not self.quoted:  # as spreadsheets write TSV, if all its quotation marks fit that
            with suppress(csv.Error):
                return self._read_records(width, reading, quoted=True)
        return self._read_records(width, reading, quoted=self.quoted)

    def records(self, *, quoted: bool, skipped: list[int]) -> Iterator[Record]:
        """Each row that is neither empty nor a comment. The comments' lines are added to `skipped`."""
        pending: list[str] = []  # the lines of the row being read
        last = self.skip

        def lines() -> Iterator[str]:
            nonlocal last
            for last, line in enumerate(islice(text_lines(self.path, self.encoding), self.skip, None), self.skip + 1):
                if pending or not line.startswith(self.comment):
                    pending.append(line)
                    yield line.strip() if self.delimiter == " " else line
                else:
                    skipped.append(last)

        for cells in csv.reader(lines(), **self._dialect(quoted), strict=quoted and not self.quoted):
            first = last - len(pending) + 1
            if len(pending) > 1 or (cells and cells[-1].endswith(("\r", "\n"))):
                try:  # a stray quotation mark would swallow the rows after it
                    list(csv.reader(pending, **self._dialect(quoted), strict=True))
                except csv.Error as error:
                    raise InputError(f"{self.path}, line {first}: a quoted cell is not closed ({error}).") from error
            pending.clear()
            if cells:
                yield first, cells

    def _read_records(self, width: int, reading: Reading, *, quoted: bool) -> pd.DataFrame:
        """Short rows are padded. One more column holds whatever a row has beyond `width`."""
        chunks: list[list[pa.Array]] = [[] for _ in range(width + 1)]
        lines, skipped, rows = [], list[int](), 0
        records = self.records(quoted=quoted, skipped=skipped)
        while batch := list(islice(records, BATCH_ROWS)):
            check_length(self.path, rows := rows + len(batch))
            lines.append(np.array([line for line, _ in batch]))
            cut = (cells if len(cells) <= width else [*cells[:width], "".join(cells[width:])] for _, cells in batch)
            for column, texts in zip_longest(chunks, zip_longest(*cut, fillvalue="")):
                column.append(pa.array(texts or [""] * len(batch), pa.string()).dictionary_encode())
        reading.count("the line is a comment", len(skipped))
        frame = self._frame([pa.chunked_array(column) for column in chunks], pd.Index(np.concatenate(lines)))
        return frame if (frame[width] != "").any() else frame.drop(columns=width)

    def _frame(self, columns: list[pa.Array], lines: pd.Index) -> pd.DataFrame:
        return pd.DataFrame({position: categories(c, self._cleaned) for position, c in enumerate(columns)}, lines)

    def _dialect(self, quoted: bool) -> dict:
        return {"delimiter": self.delimiter, "quotechar": self.quote if quoted else None, "skipinitialspace": True}

    def _cleaned(self, texts: pd.Series) -> pd.Series:
        """Quotation marks are still there in TSV, and after the space of `a, "b"`."""
        mark = self.quote
        enclosed = texts.str.fullmatch(f"{' +' if self.quoted else ' *'}{mark}(?:[^{mark}]|{mark}{mark})*{mark} *")
        if enclosed.any():
            texts = texts.mask(enclosed, texts[enclosed].str.strip().str[1:-1].str.replace(2 * mark, mark))
        return tidy(texts)

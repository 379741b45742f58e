"""CSV, TSV and Parquet files as columns of text. No cell is ever taken for a number or a missing value."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as parquet

from hetlink.errors import InputError
from hetlink.loaders.files import Rows, check_length, open_bytes, plain_name, text_lines
from hetlink.progress import notice

DELIMITERS = "\t,;|"
HEADER_WITHIN = 50  # lines
BLOCK_BYTES = 1 << 22

# Given a row's cells, the position of each role's column. Raises NotHeader if the row is not the header.
Chooser = Callable[[list[str]], dict[str, int]]


class NotHeader(InputError):
    """A row lacks the columns that are needed."""


def folded(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


def named(**headers: str) -> Chooser:
    """Choose the column of each role by its header."""

    def choose(cells: list[str]) -> dict[str, int]:
        found = [folded(cell) for cell in cells]
        if missing := [header for header in headers.values() if folded(header) not in found]:
            raise NotHeader(f"no column is named {missing[0]!r}")
        return {role: found.index(folded(header)) for role, header in headers.items()}

    return choose


def read_table(path: Path, choose: Chooser, *, header: bool = True) -> Rows:
    """The chosen columns, as categories named by role, without blank rows and repeated headers."""
    if plain_name(path).suffix in (".parquet", ".pq"):
        return _read_parquet(path, choose)
    text, cells, columns = _find_header(path, choose)
    if header:
        text = replace(text, skip=text.skip + 1)
    frame = _to_frame(path, text.batches(), columns, unquote=not text.quoted)
    if header:
        frame = _without(frame, {role: cells[position] for role, position in columns.items()})
    return Rows(frame, path, text.place)


@dataclass(frozen=True)
class _Text:
    """A delimited file. Arrow reads it; the slower csv module finds the line of a fault."""

    path: Path
    delimiter: str
    width: int
    skip: int  # lines before the data

    @property
    def quoted(self) -> bool:
        """In TSV a quotation mark may be plain text, so it never joins cells or lines."""
        return self.delimiter != "\t"

    def batches(self) -> Iterator[pa.RecordBatch]:
        names = [str(position) for position in range(self.width)]
        has_line_breaks = False
        with open_bytes(self.path) as stream:
            try:
                for batch in arrow_csv.open_csv(
                    stream,
                    arrow_csv.ReadOptions(column_names=names, skip_rows=self.skip, block_size=BLOCK_BYTES),
                    arrow_csv.ParseOptions(
                        delimiter=self.delimiter,
                        quote_char=self.quoted and '"',
                        newlines_in_values=self.quoted,
                        invalid_row_handler=lambda row: "error" if self._has_text(row.text) else "skip",
                    ),
                    arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                ):
                    if self.quoted and not has_line_breaks:
                        has_line_breaks = any(pc.any(pc.match_substring(c, "\n")).as_py() for c in batch)
                    yield batch
            except pa.ArrowInvalid:
                if self._count_rows():  # else there is only a header
                    raise
        if has_line_breaks:  # they may be rows that a stray quotation mark swallowed
            self._count_rows()

    def place(self, row: int) -> str:
        return f"line {next(islice(self._lines(), row, None))}"

    def _count_rows(self) -> int:
        return sum(1 for _ in self._lines())

    def _has_text(self, line: str) -> bool:
        return bool(line.replace(self.delimiter, "").strip())

    def _lines(self) -> Iterator[int]:
        """The line on which each row starts. Raises at a malformed one."""
        lines = islice(text_lines(self.path), self.skip, None)
        reader = csv.reader(lines, delimiter=self.delimiter, quotechar='"' if self.quoted else None, strict=True)
        line = self.skip + 1
        try:
            for cells in reader:
                if len(cells) == self.width:
                    yield line
                elif self._has_text("".join(cells)):
                    raise InputError(
                        f"{self.path}, line {line}: expected {self.width} cells separated by "
                        f"{self.delimiter!r} but found {len(cells)}: {self.delimiter.join(cells)[:100]!r}."
                    )
                line = self.skip + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.path}, line {line}: a quoted cell is not closed ({error}).") from error


def _find_header(path: Path, choose: Chooser) -> tuple[_Text, list[str], dict[str, int]]:
    """The early line that gives the most columns a role, under any delimiter. Titles may precede it."""
    found: list[tuple[_Text, list[str], dict[str, int]]] = []
    widest, fault = 0, f"{path} is empty."
    lines = list(islice(text_lines(path), HEADER_WITHIN))
    spaces = plain_name(path).suffix not in (".csv", ".tsv")
    for skip, line in enumerate(lines):
        marks = sorted(filter(line.__contains__, DELIMITERS), key=line.count, reverse=True)
        for delimiter in marks or (" " if spaces and " " in line else ","):
            try:
                cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]
                found.append((_Text(path, delimiter, len(cells), skip), cells, choose(cells)))
            except csv.Error:
                continue
            except InputError as error:
                message = f"{path}, line {skip + 1}: {error}. Its cells are {cells[:30]}."
                if not found and not isinstance(error, NotHeader):
                    raise InputError(message) from error
                if sum(map(bool, cells)) > widest:
                    widest, fault = sum(map(bool, cells)), message
    if not found:
        raise InputError(fault)
    best = max(found, key=lambda header: len(header[2]))
    for number, line in enumerate(lines[: best[0].skip], 1):
        if line.strip(DELIMITERS + " \r\n") and not line.startswith("#"):
            notice(f"{path.name}: skipped line {number} as a title: {line.strip()[:80]!r}.")
    return best


def _read_parquet(path: Path, choose: Chooser) -> Rows:
    with open_bytes(path) as stream:
        file = parquet.ParquetFile(stream)
        check_length(path, file.metadata.num_rows)
        names = file.schema_arrow.names
        try:
            columns = choose(names)
        except InputError as error:
            raise InputError(f"{path}: {error}. Its columns are {names}.") from error
        frame = _to_frame(path, file.iter_batches(1 << 20), columns, unquote=False)
    return Rows(frame, path, lambda row: f"row {row + 1}")


def _to_frame(path: Path, batches: Iterable[pa.RecordBatch], columns: dict[str, int], *, unquote: bool) -> pd.DataFrame:
    chunks: dict[str, list[pa.Array]] = {role: [] for role in columns}
    rows = 0
    for batch in batches:
        rows += len(batch)
        check_length(path, rows)
        for role, position in columns.items():
            cells = batch[position]
            if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
                cells = pc.binary_join(cells.cast(pa.list_(pa.string())), "|")
            chunks[role].append(cells.cast(pa.string()).fill_null(""))
    frame = pd.DataFrame({role: _categories(chunks.pop(role), unquote) for role in columns})
    return _without(frame, dict.fromkeys(columns, ""))


def _categories(chunks: list[pa.Array], unquote: bool) -> pd.Categorical:
    """Hold each distinct text once, trimmed and with its accents composed."""
    cells = pa.chunked_array(chunks, pa.string()).dictionary_encode().combine_chunks()
    texts = cells.dictionary.to_pandas().str.strip().str.normalize("NFC")
    if unquote:
        quoted = texts.str.fullmatch(r'"(?:[^"]|"")*"')
        texts[quoted] = texts[quoted].str[1:-1].str.replace('""', '"').str.strip()
    codes, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(codes[cells.indices.to_numpy()], categories, validate=False)


def _without(frame: pd.DataFrame, row: dict[str, str]) -> pd.DataFrame:
    same = pd.concat([frame[role] == text for role, text in row.items()], axis=1).all(axis=1)
    return frame[~same] if same.any() else frame

"""Columns of text. Each is a pandas category, so that work on it is done once for each distinct text."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NO_BREAK_SPACES = "[\u00a0\u2007\u202f]"
INVISIBLE = "[\u200b\ufeff]"  # a zero-width space, and a byte-order mark that pasting left inside a file


def tidy(texts: pd.Series) -> pd.Series:
    """Trimmed, with plain spaces and composed accents."""
    foreign = ~texts.str.isascii()
    if foreign.any():
        plain = texts[foreign].str.replace(NO_BREAK_SPACES, " ", regex=True).str.replace(INVISIBLE, "", regex=True)
        texts = texts.mask(foreign, plain.str.normalize("NFC"))
    return texts.str.strip()


def categories(array: pa.Array | pa.ChunkedArray, clean: Callable[[pd.Series], pd.Series] = tidy) -> pd.Categorical:
    """An Arrow column of text without nulls, cleaned."""
    encoded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return _regrouped(clean(encoded.dictionary.to_pandas().astype(str)), encoded.indices.to_numpy())


def text_column(texts: Iterable[str]) -> pd.Categorical:
    return categories(pa.array(texts, pa.large_string()))


def as_text(column: pd.Series) -> pd.Categorical:
    """A column of any type as text: 2.0 is "2", a list is "a|b" and a missing value is empty."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    array = pa.array(column)
    if pa.types.is_list(array.type):
        array = pc.binary_join(array.cast(pa.list_(pa.string())), "|")
    elif pa.types.is_floating(array.type) and pc.all(pc.equal(array, pc.floor(array))).as_py():
        array = array.cast(pa.int64(), safe=False)  # pandas turns whole numbers into floats beside a gap
    return categories(pc.replace_substring(array.cast(pa.large_string()), "\0", "").fill_null(""))


def constant(text: str, length: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(length, np.int8), pd.Index([text], dtype=str))


def matches(column: pd.Series, pattern: str) -> np.ndarray:
    """Which cells match a regular expression in full."""
    cells = column.astype("category").cat
    found = pc.match_substring_regex(pa.array(cells.categories.astype(str)), f"^(?:{pattern})$")
    return np.asarray(found)[cells.codes.to_numpy()]


def recode(column: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Categorical:
    """The column with `change` applied to its distinct texts."""
    cells = column.astype("category").array
    texts = change(pd.Series(cells.categories, dtype=str))
    # Making categories hashes every text twice, and most changes change none.
    return cells if texts.array.equals(cells.categories.array) else _regrouped(texts, cells.codes)


def in_use(column: pd.Series) -> pd.Series:
    """The distinct texts that occur."""
    return pd.Series(column.drop_duplicates().array).astype(str)


def distinct(frame: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's position among the distinct rows, and those rows under the label of their first use."""
    codes = np.zeros(len(frame), np.int64)
    for column in frame:
        cells = frame[column].astype("category").cat
        codes *= len(cells.categories)
        codes += cells.codes.to_numpy()
        codes = pd.factorize(codes)[0]
    # Codes are given out in order of appearance.
    first = np.maximum.accumulate(codes).searchsorted(np.arange(codes.max(initial=-1) + 1))
    return codes, frame.iloc[first].astype(str)


def _regrouped(texts: pd.Series, positions: np.ndarray) -> pd.Categorical:
    codes, unique = pd.factorize(texts.astype(str))
    return pd.Categorical.from_codes(codes.astype(np.int32)[positions], unique, validate=False)

"""Finding and opening files, compressed or not."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from hetlink import folders
from hetlink.errors import InputError

MAX_ROWS = 50_000_000
MAX_BYTES = 16 * 10**9


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files. Unpack it and name the one to read.")
        return archive.open(names[0])


_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_DAMAGE = (EOFError, OSError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def plain_name(path: Path) -> Path:
    """The file's name in lower case, without a compression suffix."""
    name = Path(path.name.lower())
    return name.with_suffix("") if name.suffix in _DECOMPRESSORS else name


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """The file's content. A failure to read or parse it becomes an InputError that names the file."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB. Load a part of it.")
    try:
        with _DECOMPRESSORS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as stream:
            yield stream
    except PermissionError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (*_DAMAGE, SyntaxError, pa.ArrowException) as error:
        raise InputError(f"{path} is truncated, damaged or not in the format of its name: {error}") from error


def is_utf8(encoding: str) -> bool:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"Unknown encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16.") from error
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def text_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a text file, with their endings."""
    advice = "If it is text, name its encoding, as in --encoding cp1252 or --encoding utf-16."
    with open_bytes(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig" if is_utf8(encoding) else encoding, "surrogateescape", newline="")
        try:
            for number, line in enumerate(text, 1):
                if ("\0" in line or not line.isascii()) and _NOT_TEXT.search(line):
                    cause = "a NUL character" if "\0" in line else f"bytes that are not {encoding.upper()}"
                    raise InputError(f"{path}, line {number}: has {cause}. {advice}")
                yield line
        except UnicodeError as error:
            raise InputError(f"{path} is not {encoding.upper()}: {error}. {advice}") from error


def series_name(path: Path) -> str:
    """What the files of one series share: `Drug` for `Drug-header.csv` and `Drug-part003.csv.gz`."""
    stem = path.name[: len(plain_name(path).stem)]
    return re.sub(r"(?i)(?:^|[-_. ])(?:headers?|part[-_]?\d+.*)$", "", stem)


def check_length(path: Path | str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Load a part of it.")


def find_files(folder: Path, *patterns: str) -> list[Path]:
    """The folder's files whose plain name matches a pattern. Of `x` and `x.gz`, only `x`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder." if folder.exists() else f"{folder} does not exist.")
    found: dict[Path, Path] = {}
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and any(plain_name(path).match(pattern) for pattern in patterns):
            found.setdefault(plain_name(path), path)
    return list(found.values())


def find_file(folder: Path, *patterns: str) -> Path | None:
    """The folder's one file that matches a pattern, if it has any."""
    found = find_files(folder, *patterns)
    if len(found) > 1:
        raise InputError(f"{folder} has {' and '.join(path.name for path in found)}. Keep only one there.")
    return found[0] if found else None


def data_folder(graph: str) -> Path | None:
    """The graph's folder under HETLINK_DATA, if there is one."""
    root = folders.data()
    if root and not root.is_dir():
        raise InputError(f"HETLINK_DATA is {root}, which is not a folder.")
    return root / graph if root and (root / graph).exists() else None

"""The files of runs in hetlink's home, and when they are deleted."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hetlink import folders
from hetlink.errors import InputError, ServerError
from hetlink.progress import notice


def model_path(run: str) -> Path:
    return folders.home() / "models" / f"{Path(run).name}.safetensors"


def plot_path(run: str) -> Path:
    return folders.home() / "plots" / f"{Path(run).name}.png"


def delete_files(run: str) -> None:
    for path in (model_path(run), plot_path(run)):
        path.unlink(missing_ok=True)


@contextmanager
def provisional_model(run: str) -> Iterator[Path]:
    """Where a run keeps its model until it has finished. The caller then moves the file, or it is deleted.

    If memory or the server fails, or the process is killed, training is not lost: the file stays until the next run.
    """
    delete_abandoned_models()
    path = _unfinished() / model_path(run).name
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            yield path
        except (MemoryError, ServerError):
            if path.exists():
                notice(f"The model is in {path} until the next run.")
            raise
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        path.unlink(missing_ok=True)
    path.with_suffix(".lock").unlink(missing_ok=True)


def delete_abandoned_models() -> None:
    """Those of failed runs. A run that is still going holds its file's lock."""
    for lock in _unfinished().glob("*.lock"):
        with suppress(Timeout):
            with FileLock(lock, blocking=False):
                for path in _unfinished().glob(f"*{lock.stem}.safetensors"):  # a half-written one too
                    path.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


def check_output_path(path: str | Path) -> Path:
    """Fail now, rather than after training, if a file cannot be written there. Its folder is made."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.NamedTemporaryFile(dir=path.parent, suffix=path.name).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror} ({path.parent}).") from error
    return path


def _unfinished() -> Path:
    return folders.home() / "models" / "unfinished"

"""The server's Java process, which outlives the command that starts it."""

import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

ENTRY_POINT = "org.neo4j.server.CommunityEntryPoint"
POLL_SECONDS = 0.1
STOP_SECONDS = 120


def _arguments(folder: Path) -> list[str]:
    return [ENTRY_POINT, f"--home-dir={folder}", f"--config-dir={folder / 'conf'}"]


def spawn(java: list[str], folder: Path, output: Path) -> psutil.Process:
    """Start the server of `folder`, apart from the caller's terminal, signals and pipes."""
    with output.open("wb") as log:
        child = subprocess.Popen(
            [*java, *_arguments(folder)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),  # The same on Windows.
        )
    process = psutil.Process(child.pid)
    threading.Thread(target=child.wait, daemon=True).start()  # Leaves no zombie in a long-lived caller.
    return process


def serves(pid: int, folder: Path) -> bool:
    """Whether this process is the server of `folder`. Its arguments tell, since process ids are reused."""
    arguments = _arguments(folder)
    try:
        return psutil.Process(pid).cmdline()[-len(arguments) :] == arguments
    except psutil.Error:
        return False


def find(folder: Path) -> psutil.Process | None:
    """The server of `folder`, even if the command that started it died before it could record that."""
    with suppress(psutil.NoSuchProcess):
        for pid in psutil.pids():
            if serves(pid, folder):
                return psutil.Process(pid)
    return None


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(process: psutil.Process) -> None:
    """Shut the server down. One that hangs is killed, and recovers from its transaction log at next start.

    psutil compares creation times before each signal, so none reaches a later process with the same id.
    """
    with suppress(psutil.NoSuchProcess):
        for signal in (process.terminate, process.kill):
            signal()
            deadline = time.monotonic() + STOP_SECONDS
            while time.monotonic() < deadline:
                if not is_alive(process):
                    return
                time.sleep(POLL_SECONDS)

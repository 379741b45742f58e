"""The server's Java process, which outlives the command that starts it."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

ENTRY_POINT = "org.neo4j.server.CommunityEntryPoint"
POLL_SECONDS = 0.1
STOP_SECONDS = 120

# Windows has no SIGTERM, and Java shuts down cleanly there only on a Ctrl-C in its console. To send one, a process
# must leave its own console for that one, so a short-lived process does it.
PRESS_CTRL_C = """
import ctypes, sys
kernel, CTRL_C_EVENT, WHOLE_CONSOLE = ctypes.windll.kernel32, 0, 0
kernel.FreeConsole()
attached = kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
sys.exit(0 if attached and kernel.GenerateConsoleCtrlEvent(CTRL_C_EVENT, WHOLE_CONSOLE) else 1)
"""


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
            # The same on Windows: a hidden console of its own, through which it can be asked to stop.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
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
        if not (_ask_to_stop(process) and _await_exit(process)):
            process.kill()
            _await_exit(process)


def _ask_to_stop(process: psutil.Process) -> bool:
    """Whether the request was delivered."""
    if sys.platform == "win32":
        return is_alive(process) and not subprocess.call([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)])
    process.terminate()
    return True


def _await_exit(process: psutil.Process) -> bool:
    deadline = time.monotonic() + STOP_SECONDS
    while is_alive(process) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return not is_alive(process)

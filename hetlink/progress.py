"""Progress and notices. All go to stderr, so that stdout holds results alone.

A step that lasts shows its share done and its time left: as a bar on a terminal, and elsewhere as occasional lines.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

Item = TypeVar("Item")

REFRESH_SECONDS = 0.25
BAR_AFTER_SECONDS = 0.5
BAR_WIDTH = 24
FIRST_LINE_SECONDS = 5
LINE_GAP_SECONDS = (10, 60)  # between these, the gap is a tenth of the time so far
LONG_JOB_SECONDS = 600


@dataclass(eq=False)
class Step:
    description: str
    total: int | None
    started: float
    done: int = 0

    def advance(self, count: int = 1) -> None:
        self.done += count

    def status(self, now: float) -> str:
        elapsed = now - self.started
        if not self.total or not 0 < self.done < self.total:
            return f"{duration(elapsed)} so far"
        left = elapsed * (self.total - self.done) / self.done
        return f"{100 * self.done // self.total}%, about {duration(left)} left"


class Display:
    """Shows all open steps together, from a thread of its own, so that a call that blocks is shown too."""

    def __init__(self, console: Console, clock: Callable[[], float] = time.monotonic) -> None:
        self._console, self._clock = console, clock
        self._steps: list[Step] = []  # the outermost first
        self._bars: Live | None = None
        self._next_line = 0.0
        self._is_ticking = False
        self._lock = threading.RLock()  # the garbage collector may close an abandoned step at any moment

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Step]:
        step = Step(description, total, self._clock())
        with self._lock:
            self._steps = [*self._steps, step]
            if not self._is_ticking:
                threading.Thread(target=self._tick, daemon=True).start()
                self._is_ticking = True
        try:
            yield step
        finally:
            with self._lock:
                self._steps = [other for other in self._steps if other is not step]
                if not self._steps:
                    self._remove_bars()

    def refresh(self) -> None:
        with self._lock:
            if self._console.is_terminal and not self._console.is_dumb_terminal:
                self._draw_bars(self._clock())
            else:
                self._print_line(self._clock())

    def _tick(self) -> None:
        while True:
            time.sleep(REFRESH_SECONDS)
            with self._lock:
                if not self._steps:
                    self._is_ticking = False
                    return
                self.refresh()

    def _print_line(self, now: float) -> None:
        steps = [step for step in self._steps if now - step.started >= FIRST_LINE_SECONDS]
        if steps and now >= self._next_line:
            self._console.print(" | ".join(f"{step.description}: {step.status(now)}" for step in steps))
            shortest, longest = LINE_GAP_SECONDS
            self._next_line = now + min(max((now - steps[0].started) / 10, shortest), longest)

    def _draw_bars(self, now: float) -> None:
        rows = Table.grid(padding=(0, 1))
        for step in self._steps:
            if now - step.started >= BAR_AFTER_SECONDS:
                rows.add_row(step.description, ProgressBar(step.total, step.done, BAR_WIDTH), step.status(now))
        if self._bars is None and rows.row_count:
            self._bars = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
            self._bars.start()
        if self._bars is not None:
            self._bars.update(rows, refresh=True)

    def _remove_bars(self) -> None:
        if self._bars is not None:
            self._bars.stop()
            self._bars = None


console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
display = Display(console)


def notice(message: str) -> None:
    console.print(message)


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Step]:
    """Show that the block or the decorated function is still going. With a `total`, `advance` the step toward it."""
    with display.step(description, total) as step:
        yield step


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show the progress through them. Give `total` for items that have no length."""
    with working(description, len(items) if total is None and isinstance(items, Sized) else total) as step:
        for item in items:
            yield item
            step.advance()


def announce_if_long(job: str, seconds: float, advice: str = "") -> None:
    """Before a job starts, say so if it is estimated to take over ten minutes."""
    if seconds > LONG_JOB_SECONDS:
        notice(f"{job} will take about {duration(seconds)}. {advice}".rstrip())


def duration(seconds: float) -> str:
    """Such as `40 s`, `12 min` or `2.5 h`."""
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:.1f} h"

from io import StringIO

import pytest
from rich.console import Console

from hetlink import progress
from hetlink.progress import Display, announce_if_long, track, working


class Screen:
    """A display on a clock that moves only when told to."""

    def __init__(self, monkeypatch, **options):
        self.now, self.file = 0, StringIO()
        monkeypatch.setattr(Display, "_tick", lambda self: None)
        monkeypatch.setattr(progress, "display", Display(Console(file=self.file, **options), lambda: self.now))

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            progress.display.refresh()

    @property
    def lines(self):
        return self.file.getvalue().splitlines()


@pytest.fixture
def log(monkeypatch):
    return Screen(monkeypatch, force_terminal=False)


def test_a_log_gets_occasional_lines_with_the_time_left(log):
    assert [log.wait(2) or item for item in track(range(10), "Scoring")] == list(range(10))
    assert log.lines == ["Scoring: 20%, about 20 s left", "Scoring: 70%, about 6 s left"]


def test_quick_steps_stay_silent(log):
    for _ in range(20):
        with working("Reading"):
            log.wait(4)
    assert not log.lines


def test_nested_steps_share_a_line_and_an_abandoned_one_ends(log):
    with working("Training"):
        for epoch in track(iter(range(100)), "Epochs", 100):
            log.wait(1)
            if epoch == 5:
                break
        log.wait(10)
    log.wait(100)
    assert log.lines == ["Training: 5 s so far | Epochs: 4%, about 2 min left", "Training: 15 s so far"]


def test_a_long_call_is_reported_once_a_minute(log):
    with working("Reading"):
        log.wait(3600)
        count = len(log.lines)
        log.wait(600)
    assert len(log.lines) == count + 10 and log.lines[-1] == "Reading: 69 min so far"


def test_a_terminal_gets_bars_and_its_cursor_back(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    terminal = Screen(monkeypatch, force_terminal=True, width=100)
    with working("Loading", 4) as step, working("Reading"):
        step.advance(3)
        terminal.wait(3)
        print("result")
    shown = terminal.file.getvalue()
    assert "75%, about 1 s left" in shown and "3 s so far" in shown and "━" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
    assert capsys.readouterr().out == "result\n"


def test_only_a_job_of_over_ten_minutes_is_announced(capsys):
    announce_if_long("Loading", 599)
    announce_if_long("Training", 9000, "Try fewer epochs.")
    assert capsys.readouterr() == ("", "Training will take about 2.5 h. Try fewer epochs.\n")

"""One display of a run's stages and its time left, in place of Snakemake's lines on each job."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from facestress.progress import send_progress_to
from facestress.workflow.tracker import Tracker

SECONDS_BEFORE_A_GUESS = 10  # until then, most of the time goes to loading libraries


class Display(logging.Filter):
    def __init__(
        self,
        tracker: Tracker,
        writers: list[str],
        cores: int,
        handler: logging.StreamHandler[Any],
    ) -> None:
        """`writers` are the last stages, which build no artifacts. `handler` is Snakemake's."""
        self._tracker, self._cores, self._handler = tracker, cores, handler
        self._writers = dict.fromkeys(writers, "waiting")
        self._start, self._has_failed = time.monotonic(), False
        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._live = Live(
            console=console, get_renderable=self._drawn, redirect_stdout=sys.stdout.isatty()
        )
        handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        """From an error on, Snakemake has the terminal again. Its log file gets all in any case."""
        if record.levelno >= logging.ERROR:
            self._has_failed = True
            self.stop()
        return self._has_failed or record.levelno >= logging.WARNING

    def start(self) -> None:
        self._live.start(refresh=True)
        self._live.console.show_cursor()  # or a killed run would leave it hidden
        self._handler.setStream(sys.stderr)  # which now prints above the display
        send_progress_to(self._tracker.advance)

    def stop(self) -> None:
        if self._live.is_started:
            send_progress_to(None)
            self._live.stop()
            self._handler.setStream(sys.stderr)

    @contextmanager
    def writing(self, stage: str) -> Iterator[None]:
        self._writers[stage] = "running"
        yield
        self._writers[stage] = "done"

    def _drawn(self) -> Group:
        tracker, active = self._tracker, self._tracker.active_stages()
        table = Table.grid(padding=(0, 2))
        for stage, total in tracker.total.items():
            built = tracker.built[stage]
            state = "done" if built == total else f"{built:,} of {total:,} files"
            table.add_row(*_row(stage, tracker.share_done(stage), state, stage in active))
        for stage, state in self._writers.items():
            table.add_row(*_row(stage, state == "done", state, state == "running"))
        return Group(table, Text(times)) if (times := self._times()) else Group(table)

    def _times(self) -> str:
        elapsed = time.monotonic() - self._start
        if self._has_failed or self._tracker.built == self._tracker.total:
            return ""
        if elapsed < SECONDS_BEFORE_A_GUESS:
            return f"{duration(elapsed)} so far"
        left = self._tracker.seconds_left(self._cores)
        return f"{duration(elapsed)} so far, about {duration(left)} left"


def _row(stage: str, share: float, state: str, is_active: bool) -> tuple[Text, ProgressBar, str]:
    name = Text(stage.replace("_", " "), "bold" if is_active else "")
    return name, ProgressBar(1, share, width=30), state


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"

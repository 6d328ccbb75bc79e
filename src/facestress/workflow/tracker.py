"""How far a run has come, and how long the rest will take."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from facestress.engine.tasks import Task, seconds_of

# A measured speed outweighs the guess once this many guessed seconds of work are done. Earlier,
# it mostly shows the loading of libraries.
TRUSTED_AFTER = 10


@dataclass
class Work:
    """The tasks of one stage and model, which share a speed."""

    guessed: float = 0  # seconds on one core, as the plan guesses them
    guessed_done: float = 0
    spent: float = 0  # seconds on one core, as measured


@dataclass
class _Running:
    tasks: list[Task]
    threads: int
    start: float
    share: float = 0


class Tracker:
    def __init__(self, tasks: list[Task], clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._work: dict[tuple[str, str], Work] = {}
        self._running: dict[int, _Running] = {}  # by thread
        self.total: Counter[str] = Counter()  # artifacts, by stage
        self.built: Counter[str] = Counter()
        for task in _in_order_of_stages(tasks):
            self._work.setdefault(_kind(task), Work()).guessed += task.cost.seconds
            self.total[task.stage.name] += 1

    @contextmanager
    def building(self, tasks: list[Task], threads: int) -> Iterator[None]:
        """Put this around one call of a builder."""
        running = _Running(tasks, threads, self._clock())
        with self._lock:
            self._running[threading.get_ident()] = running
        try:
            yield
            running.share = 1
            with self._lock:
                self.built[tasks[0].stage.name] += len(tasks)
        finally:
            with self._lock:
                self._count(self._running.pop(threading.get_ident()), self._work)

    def advance(self, share: float) -> None:
        """Say how far this thread's builder has come."""
        if running := self._running.get(threading.get_ident()):
            running.share = max(running.share, share)

    def active_stages(self) -> set[str]:
        with self._lock:
            return {running.tasks[0].stage.name for running in self._running.values()}

    def share_done(self, stage: str) -> float:
        own = [work for (name, _), work in self._now().items() if name == stage]
        guessed = sum(work.guessed for work in own)
        if not guessed or self.built[stage] == self.total[stage]:
            return self.built[stage] / self.total[stage]
        return sum(work.guessed_done for work in own) / guessed

    def seconds_left(self, cores: int) -> float:
        """Work that has not begun is taken to be as far off its guess as all work so far."""
        works = self._now().values()
        spent, done = sum(w.spent for w in works), sum(w.guessed_done for w in works)
        usual = (spent + TRUSTED_AFTER) / (done + TRUSTED_AFTER)
        left = sum(
            max(work.guessed - work.guessed_done, 0)
            * (work.spent + TRUSTED_AFTER * usual)
            / (work.guessed_done + TRUSTED_AFTER)
            for work in works
        )
        return left / cores

    def _now(self) -> dict[tuple[str, str], Work]:
        """The work, with the done part of what is running."""
        with self._lock:
            works = {kind: replace(work) for kind, work in self._work.items()}
            for running in self._running.values():
                self._count(running, works)
        return works

    def _count(self, running: _Running, works: dict[tuple[str, str], Work]) -> None:
        work = works.setdefault(_kind(running.tasks[0]), Work())
        work.guessed_done += running.share * seconds_of(running.tasks)
        work.spent += running.threads * (self._clock() - running.start)


def _kind(task: Task) -> tuple[str, str]:
    return task.stage.name, task.model


def _in_order_of_stages(tasks: list[Task]) -> list[Task]:
    """A stage's place is that of its task with the longest chain of inputs."""
    depths: dict[object, int] = {}
    deepest: dict[str, int] = {}
    for task in tasks:
        depth = 1 + max((depths.get(each, 0) for each in task.artifact.sources), default=0)
        depths[task.artifact] = depth
        deepest[task.stage.name] = max(depth, deepest.get(task.stage.name, 0))
    return sorted(tasks, key=lambda task: deepest[task.stage.name])

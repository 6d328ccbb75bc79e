"""Pack tasks into jobs, so that no small cell pays for a process or waits in a queue alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from facestress.engine.tasks import Task, seconds_of

JOB_SECONDS = 900  # on one core; also the most that an interruption can lose
SECONDS_PER_THREAD = 0.5
MAX_THREADS = 8


@dataclass(frozen=True, eq=False)
class Job:
    tasks: list[Task]

    @property
    def seconds(self) -> float:
        return seconds_of(self.tasks)

    @property
    def threads(self) -> int:
        return min(math.ceil(self.seconds / SECONDS_PER_THREAD), MAX_THREADS) or 1

    @property
    def uses_gpu(self) -> bool:
        return any(task.cost.gpu for task in self.tasks)

    def memory_mb(self, threads: int) -> int:
        costs = [task.cost for task in self.tasks]
        return max(cost.base_memory_mb + (400 + cost.memory_mb) * threads for cost in costs)

    def minutes(self, threads: int) -> int:
        """Generous, since the guess does not know the machine."""
        return 20 + math.ceil(20 * self.seconds / threads / 60)


def pack(tasks: Iterable[Task]) -> list[Job]:
    """All jobs. They do not depend on what is built, so a cluster's node finds the same ones."""
    families: dict[object, dict[object, list[Task]]] = {}
    for task in tasks:
        groups = families.setdefault((task.stage, task.subject, task.model), {})
        groups.setdefault(task.group, []).append(task)
    return [Job(job) for groups in families.values() for job in _fill(list(groups.values()))]


def _fill(groups: list[list[Task]]) -> list[list[Task]]:
    """Fill jobs in turn. A group stays whole, so that a model is fitted once.

    A stage that limits the number of its tasks in a job has its groups divided instead.
    """
    most = groups[0][0].stage.most_in_a_job
    if most:
        groups = [[task] for group in groups for task in group]
    jobs: list[list[Task]] = []
    room = -math.inf
    for group in groups:
        if seconds_of(group) > room or len(jobs[-1]) == most:
            jobs.append([])
            room = JOB_SECONDS
        jobs[-1] += group
        room -= seconds_of(group)
    return jobs

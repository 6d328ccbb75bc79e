"""Which jobs have work to do, and which files stand for them in Snakemake's graph.

A rule has a fixed number of outputs, but a job builds many artifacts. So one of them stands for
the job: one that is still to be built, or else the newest. Snakemake then runs exactly the jobs
that have work to do, and a dry run needs no file to be written.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from facestress.engine.artifact import Artifact
from facestress.engine.discards import Discards, date_of
from facestress.engine.jobs import Job, pack
from facestress.engine.tasks import Task, Tasks


def with_dependants(tasks: Tasks, is_chosen: Callable[[Artifact], bool]) -> set[Artifact]:
    """The chosen artifacts, and all that are made from them."""
    found: set[Artifact] = set()
    for task in tasks:
        if is_chosen(task.artifact) or not found.isdisjoint(task.artifact.sources):
            found.add(task.artifact)
    return found


def with_sources(artifacts: Iterable[Artifact]) -> set[Artifact]:
    """The artifacts, and all that they are made from."""
    found = set(artifacts)
    newest = found
    while newest := {source for each in newest for source in each.sources} - found:
        found |= newest
    return found


def missing(wanted: Iterable[Artifact], discards: Discards) -> set[Artifact]:
    """The wanted artifacts that have to be built, and those that building them needs."""
    absent: set[Artifact] = set()
    checked: set[Artifact] = set()
    waiting = list(wanted)
    while waiting:
        if (artifact := waiting.pop()) not in checked:
            checked.add(artifact)
            if artifact.path in discards or not artifact.path.exists():
                absent.add(artifact)
                waiting += artifact.sources
    return absent


class Schedule:
    def __init__(self, tasks: Tasks, to_build: set[Artifact], targets: set[Path]) -> None:
        """`targets` are the files that the user asked for. Each should stand for its own job."""
        self.to_build, self.jobs = to_build, pack(tasks)
        self._job_of = {task.artifact: job for job in self.jobs for task in job.tasks}
        subjects = dict.fromkeys(task.subject for task in tasks)
        self._turns = {subject: turn for turn, subject in enumerate(subjects)}
        self._by_method: dict[tuple[str, str | None], set[Job]] = {}
        for artifact, job in self._job_of.items():
            if artifact.method:
                self._by_method.setdefault((artifact.dataset, artifact.method), set()).add(job)
        self._known_ancestors: dict[Job, set[Job]] = {}
        self._by_path = {artifact.path: artifact for artifact in self._job_of}
        self.outputs = {
            job: output for job in self.jobs if (output := self._choose_output(job, targets))
        }

    def artifact_at(self, path: Path) -> Artifact | None:
        return self._by_path.get(path)

    def job_of(self, artifact: Artifact) -> Job:
        return self._job_of[artifact]

    def remaining(self, job: Job) -> list[Task]:
        return [task for task in job.tasks if task.artifact in self.to_build]

    def inputs(self, output: Artifact) -> list[Artifact]:
        """What stands for the jobs that come right before the one which builds `output`."""
        return self._nearest(self._earlier(self._job_of[output], output in self.to_build))

    def last_outputs(self) -> list[Artifact]:
        """What stands for the jobs that no other job waits for."""
        return self._nearest(set(self.outputs))

    def _earlier(self, job: Job, has_work: bool) -> set[Job]:
        """A finished job leaves out those with work to do, or Snakemake would run it again too."""
        jobs = {self._job_of[source] for task in job.tasks for source in task.artifact.sources}
        jobs = (jobs | self._lenders(job)) & self.outputs.keys()
        return {each for each in jobs if has_work or self.outputs[each] not in self.to_build}

    def _lenders(self, job: Job) -> set[Job]:
        """The jobs that do the same work on another selection of the same source's photos.

        The one whose photos were planned first goes first, and the others copy its rows.
        """
        turn = self._turns[job.tasks[0].subject]
        return {
            other
            for task in job.tasks
            for other in self._by_method.get((task.artifact.dataset, task.artifact.method), ())
            if self._turns[other.tasks[0].subject] < turn
        }

    def _ancestors(self, job: Job) -> set[Job]:
        if job not in self._known_ancestors:
            earlier = self._earlier(job, self.outputs[job] in self.to_build)
            self._known_ancestors[job] = earlier.union(*map(self._ancestors, earlier))
        return self._known_ancestors[job]

    def _nearest(self, jobs: set[Job]) -> list[Artifact]:
        """Leave out each job that another of them waits for, so that the graph reads as a line."""
        nearest = jobs.difference(*map(self._ancestors, jobs))
        return [output for job, output in self.outputs.items() if job in nearest]

    def _choose_output(self, job: Job, targets: set[Path]) -> Artifact | None:
        if remaining := [task.artifact for task in self.remaining(job)]:
            return max(remaining, key=lambda each: (each.path in targets, not each.path.exists()))
        dates = {task.artifact: date_of(task.artifact.path) for task in job.tasks}
        built = [artifact for artifact, date in dates.items() if date is not None]
        # Snakemake dates an output as its job ends, so this is the one that it has records of.
        return max(built, key=lambda each: (each.path in targets, dates[each]), default=None)

"""One run of a study: what is left to do, and doing it. Snakemake decides when."""

import os
import pkgutil
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, TextIO

from facestress.config.source import ConfigSource
from facestress.config.study import check_study
from facestress.device import choose_device
from facestress.engine.artifact import Artifact
from facestress.engine.discards import Discards
from facestress.engine.jobs import Job
from facestress.engine.listings import listings
from facestress.engine.schedule import Schedule, missing, with_dependants, with_sources
from facestress.errors import UserError
from facestress.plan.devices import DeviceTypes
from facestress.plan.plan import make_plan, protocol_module, table_names
from facestress.storage.atomic import remove_unfinished
from facestress.storage.published import Published, adopt_old_results
from facestress.storage.results import ResultsFolder
from facestress.workflow.build import build
from facestress.workflow.failures import read_job_error
from facestress.workflow.last_run import load_last_run, save_last_run
from facestress.workflow.lock import lock_results
from facestress.workflow.orphans import find_orphans
from facestress.workflow.partial import exclude_failed_algorithms, save_failures
from facestress.workflow.stamps import Stamp
from facestress.workflow.tracker import Tracker

WRITERS = {
    "aggregate": "facestress.aggregate.stage:write_tables",
    "report": "facestress.report.stage:write_report",
}


class Run:
    def __init__(
        self,
        source: ConfigSource,
        results: ResultsFolder,
        role: Literal["leader", "viewer", "worker"],
        targets: set[Path],
        is_forced: Callable[[Path], bool],
        is_remote: bool = False,
        requests_gpu: bool = False,
    ) -> None:
        """Plan the study, and find what is left to do.

        The leader is the process that the user started. It holds the lock and prepares the folder.
        A viewer, as in a dry run, changes nothing. A worker runs one job for a leader.
        The last two arguments are those of `DeviceTypes.from_config`.
        """
        self._started, self.results, self.held = time.monotonic(), results, ExitStack()
        study = check_study(source, results)
        if role == "leader":
            self.held.enter_context(lock_results(results))
            remove_unfinished(results.root)
            self.held.callback(remove_unfinished, results.root.absolute())
        devices = DeviceTypes.from_config(study.sections, is_remote, requests_gpu)
        leader_run = load_last_run(results) if role == "worker" else None
        self.plan = plan = make_plan(study, (leader_run and leader_run.devices) or devices)
        self._orphans = [] if role == "worker" else find_orphans(study)
        self._discards = Discards(results)
        self._discards.add(self._orphans)
        asked = [task.artifact for task in plan.tasks if task.artifact.path in targets]
        # If all the targets are artifacts, -F and -R cover only what those need.
        needed = with_sources(asked if 0 < len(asked) == len(targets) else plan.wanted)
        forced = with_dependants(plan.tasks, lambda each: each in needed and is_forced(each.path))
        for artifact in forced:  # dropping the listings stops it from reusing earlier rows
            self._discards.add([artifact.path, *listings(artifact)])
        to_build = missing([*plan.wanted, *asked, *forced], self._discards)
        self.schedule = Schedule(plan.tasks, to_build, targets)
        self._tasks = [task for task in plan.tasks if task.artifact in self.schedule.to_build]
        self.tracker = Tracker(self._tasks)
        self._stamps = {stage: Stamp(stage, plan) for stage in WRITERS}
        # Of aggregate and report, the stages that have to run.
        self.outdated: list[str] = []
        for stage, output in self.outputs.items():
            is_stale = is_forced(output) or not self._stamps[stage].is_current()
            if to_build or self.outdated or is_stale:
                self.outdated.append(stage)
        for dataset, notes in plan.notes.items() if role != "worker" else ():
            sys.stderr.writelines(f"Note on {dataset}: {note}\n" for note in notes)
        if role == "leader":
            self._prepare()

    @property
    def outputs(self) -> dict[str, Path]:
        return {"aggregate": self.results.table("results"), "report": self.results.report}

    def _prepare(self) -> None:
        """Before any job, so that hours of work do not end in a refusal."""
        adopt_old_results(self.results)
        published = Published(self.results)
        files = {
            "aggregate": [*map(self.results.table, table_names())],
            "report": [self.results.report, self.results.table("failures"), *published.figures()],
        }
        published.refuse_foreign(path for stage in self.outdated for path in files[stage])
        save_last_run(self.plan)
        for download in dict.fromkeys(each for task in self._tasks for each in task.downloads):
            download.fetch()  # here, since a cluster's nodes may have no network
        for path in self._orphans:
            path.unlink()
        for stage in self.outdated:
            self._stamps[stage].remove()
        # Snakemake fails a job whose input is dated later than the job's end.
        standing = [artifact.path for artifact in self.schedule.outputs.values()]
        for path in [*standing, *self.outputs.values()]:
            if path not in self._discards and path.exists() and path.stat().st_mtime > time.time():
                os.utime(path)
        self._discards.save()

    def artifact_at(self, path: Path) -> Artifact:
        if artifact := self.schedule.artifact_at(path):
            return artifact
        raise UserError(
            f"The config does not ask for {path}. If it, or a file that it names, was edited "
            "during the run, run again."
        )

    def work_for(self, output: Path) -> Job:
        """The tasks of the job that builds this file, as far as they are left to do."""
        job = self.schedule.job_of(self.artifact_at(output))
        return Job(self.schedule.remaining(job) or job.tasks)

    def build(self, output: Path, threads: int, log: TextIO) -> None:
        choose_device(self.plan.devices.resolve_for_job())
        tasks = self.schedule.job_of(self.artifact_at(output)).tasks
        to_build = self.schedule.to_build
        tasks = [
            task for task in tasks if task.artifact in to_build or task.artifact.path == output
        ]
        for task in tasks:
            self._discards.remove([task.artifact.path, *listings(task.artifact)])
        build(
            [task for task in tasks if not task.artifact.path.exists()], threads, log, self.tracker
        )

    def publish(self, stage: str, log: TextIO) -> None:
        """Write the tables or the report."""
        self._stamps[stage].remove()
        written = pkgutil.resolve_name(WRITERS[stage])(self.plan)
        self._stamps[stage].write(written)
        log.writelines(f"Wrote {path}\n" for path in written)

    def publish_partial_results(self, stages: list[str]) -> None:
        """After some jobs have failed, write the tables and the report of the other algorithms."""

        def read_error(artifact: Artifact) -> str:
            output = self.schedule.outputs[self.schedule.job_of(artifact)]
            return read_job_error(self.results.get_log_path(output.path))

        discards = Discards(self.results)
        unbuilt = {a for a in self.schedule.to_build if a.path in discards or not a.path.exists()}
        plan = exclude_failed_algorithms(self.plan, unbuilt, read_error)
        if not (plan and plan.failures):
            return
        save_failures(plan)
        for stage in stages:
            Stamp(stage, plan).write(pkgutil.resolve_name(WRITERS[stage])(plan))
        labels = ", ".join(dict.fromkeys(failure.name for failure in plan.failures))
        print(f"The tables in {self.results.root.absolute()} lack {labels}.", file=sys.stderr)

    def summarise(self) -> None:
        cells = sum(len(grid.cells) for grid in self.plan.grids)
        paths = [artifact.path for artifact in self.schedule.to_build]
        built = sum(path.exists() and path not in self._discards for path in paths)
        lines = [
            f"{cells:,} cell{'s' * (cells > 1)} from {self.plan.study.source.name}: built "
            f"{built:,} of {len(self.plan.tasks):,} artifacts in "
            f"{time.monotonic() - self._started:.0f} s."
        ]
        first_table = protocol_module(self.plan.grids[0].protocol, "plan").TABLES[0]
        if any(grid.experiment.suite for grid in self.plan.grids):
            first_table = "suite"
        shown = self.outputs | {"aggregate": self.results.table(first_table)}
        for title, stage in (("Results:", "aggregate"), ("Report: ", "report")):
            if self._stamps[stage].is_current():
                lines.append(f"{title} {shown[stage].absolute()}")
        print("", *lines, sep="\n", file=sys.stderr)

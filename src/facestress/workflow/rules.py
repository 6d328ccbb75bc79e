"""What the Snakefile's rules call."""

import atexit
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local
from snakemake.logging import logger

from facestress.engine.artifact import Artifact
from facestress.engine.jobs import Job
from facestress.storage.dry_run import NotDownloaded, set_dry_run
from facestress.workflow.display import Display
from facestress.workflow.failures import failing_as, job_log
from facestress.workflow.interrupt import exit_on_interrupt
from facestress.workflow.run import Run
from facestress.workflow.snakemake_view import SnakemakeView

RESULTS = "results/results.csv"
INPUTS_READY = "results/.published/inputs-ready"

# Each `use rule` reads the Snakefile again, and all of them must share a folder's one run.
_runs: dict[tuple[int, Path], Run] = {}


class Rules:
    """The study is planned when Snakemake first asks for a rule's inputs."""

    def __init__(self, workflow: Any, config: Mapping[str, Any], checkpoints: Any) -> None:
        self._snakemake, self._checkpoints = SnakemakeView(workflow, config), checkpoints
        self._results = self._snakemake.results
        self._key = id(workflow), self._results.root
        self._display: Display | None = None

    # File names

    @staticmethod
    def log_of(pattern: str) -> str:
        return pattern.replace("/artifacts/", "/logs/").replace(".h5", ".log")

    @staticmethod
    def constraints(**wildcards: str) -> dict[str, str]:
        return {"dataset": "[^/]+", "digest": "[0-9a-f]{16}", **wildcards}

    # Inputs

    def upstream_files(self, _: object = None) -> list[Any]:
        """The files in the config that the user's own rules make, such as a model's weights."""
        return [local(name) for name in self._upstream]

    def earlier_jobs(self, pattern: str) -> Callable[[Any], list[Any]]:
        """The input function of the rule whose output has this pattern."""

        def inputs(run: Run, wildcards: Any) -> list[Any]:
            output = run.artifact_at(self._path(pattern.format(**wildcards)))
            return [self._input(run, each) for each in run.schedule.inputs(output)]

        return lambda wildcards: self._inputs(lambda run: inputs(run, wildcards))

    def last_jobs(self, _: object) -> list[Any]:
        return self._inputs(lambda run: [self._input(run, a) for a in run.schedule.last_outputs()])

    def tables(self, _: object) -> list[Any]:
        def inputs(run: Run) -> list[Any]:
            return [RESULTS if "aggregate" in run.outdated else ancient(RESULTS)]

        return self._inputs(inputs, unplanned=[RESULTS])

    # Resources

    def threads(self, pattern: str) -> Callable[[Any], int]:
        return lambda wildcards: self._work(pattern, wildcards).threads

    def resources(self, pattern: str) -> dict[str, Callable[..., Any]]:
        """A second attempt gets twice the memory and the time."""

        def mem_mb(wildcards: Any, threads: int, attempt: int) -> int:
            return attempt * self._work(pattern, wildcards).memory_mb(threads)

        def runtime(wildcards: Any, threads: int, attempt: int) -> int:
            return attempt * self._work(pattern, wildcards).minutes(threads)

        def can_use_gpu(wildcards: Any) -> bool:
            is_allowed = self._run.plan.study.sections.device != "cpu"
            return self._work(pattern, wildcards).uses_gpu and is_allowed

        def restrict_to_gpu_jobs(resource: Any) -> Callable[..., Any]:
            def evaluate(
                wildcards: Any, input: Any, attempt: int, threads: int, rulename: str
            ) -> Any:
                if not can_use_gpu(wildcards):
                    return None
                return self._snakemake.evaluate_resource(
                    resource,
                    wildcards,
                    input=input,
                    attempt=attempt,
                    threads=threads,
                    rulename=rulename,
                )

            return evaluate

        def gpu(wildcards: Any) -> int | None:
            is_requested = self._run.plan.study.sections.gpu or "gpu_model" in defaults
            return 1 if is_requested and "gres" not in defaults and can_use_gpu(wildcards) else None

        # A default resource would reach every rule, and each of these alone reserves a GPU.
        defaults = self._snakemake.get_default_gpu_resources()
        restricted = {name: restrict_to_gpu_jobs(resource) for name, resource in defaults.items()}
        return {"mem_mb": mem_mb, "runtime": runtime, "gpu": gpu, **restricted}

    # Jobs and handlers

    def build(self, output: Any, threads: int, log: Any) -> None:
        with job_log(log[0]) as opened:
            self._run.build(Path(output[0]), threads, opened)

    def publish(self, stage: str, log: Any) -> None:
        shown = self._display.writing(stage) if self._display else nullcontext()
        with job_log(log[0]) as opened, shown:
            self._run.publish(stage, opened)

    def start(self) -> None:
        if self._snakemake.can_stop_at_once():
            exit_on_interrupt(self.finish)
        if self._display:
            self._display.start()

    def finish(self, summarise: bool = False) -> None:
        if self._display:
            self._display.stop()
        if run := _runs.pop(self._key, None):
            if summarise:
                run.summarise()
            run.held.close()

    def finish_after_error(self) -> None:
        """End a run in which a job failed."""
        try:
            if self._key in _runs and self._snakemake.keeps_going():
                stages = [s for s in self._run.outdated if self._snakemake.has_job_of(s)]
                with failing_as(SystemExit):
                    self._run.publish_partial_results(stages)
        finally:
            self.finish()

    @property
    def _run(self) -> Run:
        if self._key not in _runs:
            snakemake, role = self._snakemake, self._snakemake.role()
            set_dry_run(role == "viewer")
            # A worker's own job is always forced, which says nothing of what the user asked for.
            is_forced = (lambda _: False) if role == "worker" else snakemake.is_forced
            run = Run(
                snakemake.config_source(),
                self._results,
                role,
                snakemake.targets(),
                is_forced,
                snakemake.is_remote(),
                snakemake.requests_gpu(),
            )
            _runs[self._key] = run
            atexit.register(run.held.close)  # a module's handlers are never called
            for stage in run.outdated:
                snakemake.force(run.outputs[stage])
            for artifact in run.schedule.outputs.values():
                if artifact in run.schedule.to_build and artifact.path.exists():
                    snakemake.force(artifact.path)
            if handler := snakemake.terminal_handler():
                self._display = Display(run.tracker, run.outdated, snakemake.cores(), handler)
            if role == "leader" and not run.outdated:
                run.summarise()  # with nothing to do, Snakemake calls no handler
        return _runs[self._key]

    @cached_property
    def _upstream(self) -> list[str]:
        if self._snakemake.role() == "worker":
            return []
        with failing_as(SystemExit):
            paths = self._snakemake.config_source().named_paths()
        names = sorted(filter(None, map(self._snakemake.name_in_rules, paths)))
        if not all(Path(name).exists() for name in names):
            self._snakemake.force(self._path(INPUTS_READY))
        return names

    def _inputs(
        self, choose: Callable[[Run], list[Any]], unplanned: Sequence[str] = ()
    ) -> list[Any]:
        """`unplanned` are the inputs to give where a dry run cannot make the plan."""
        if self._snakemake.role() == "worker":
            return []
        if self._upstream:  # digests follow the content of these files, so wait until they exist
            self._checkpoints.await_inputs.get()
        with failing_as(SystemExit):
            return choose(self._run) if self._can_plan else list(unplanned)

    @cached_property
    def _can_plan(self) -> bool:
        try:
            return bool(self._run)
        except NotDownloaded as error:
            logger.info(str(error))
            self._snakemake.force(self._path(RESULTS))
            return False

    def _input(self, run: Run, artifact: Artifact) -> Any:
        """An artifact that exists is current, so its date must not make any job run."""
        name = f"results/{artifact.path.relative_to(self._results.root).as_posix()}"
        return name if artifact in run.schedule.to_build else ancient(name)

    def _work(self, pattern: str, wildcards: Any) -> Job:
        with failing_as(SystemExit):
            return self._run.work_for(self._path(pattern.format(**wildcards)))

    def _path(self, name: str) -> Path:
        """Where a rule's file really lies, which is elsewhere in a module with a prefix."""
        return self._results.root / name.removeprefix("results/")

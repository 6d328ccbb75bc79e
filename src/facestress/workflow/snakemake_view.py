"""All that facestress reads from Snakemake's `workflow` object, or changes in it."""

import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from snakemake.logging import ColorizingTextHandler, logger
from snakemake.settings.enums import Quietness

from facestress.config.schema import Sections
from facestress.config.source import ConfigSource
from facestress.storage.results import ResultsFolder
from facestress.workflow.locations import find_config, workflow_root


class SnakemakeView:
    """Make one while the Snakefile is read. Its methods work once Snakemake builds its graph."""

    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self.workflow, self._config = workflow, config
        prefixed = workflow.modifier.path_modifier.replace_prefix("results/")
        self.results = ResultsFolder(Path(prefixed))

    def config_source(self) -> ConfigSource:
        """Files are read again, since Snakemake's own reading takes 1e-4 for text."""
        settings = self.workflow.config_settings
        is_given = not Sections.model_fields.keys().isdisjoint(self._config)
        if is_given and self._config != settings.overwrite_config:
            return ConfigSource.of(self._config)  # by a module, or by a `configfile:` line
        folders = Path.cwd(), Path(self.workflow.basedir)
        if (
            self._is_imported() and not is_given
        ):  # --configfile and --config are meant for the importer
            return ConfigSource.read([find_config(*folders)])
        return ConfigSource.read(settings.configfiles or [find_config(*folders)], settings.config)

    def role(self) -> Literal["leader", "viewer", "worker"]:
        if not self.workflow.is_main_process:
            return "worker"
        is_executing = self.workflow.execution_settings is not None  # not --dag or --summary
        is_pretending = not is_executing or self.workflow.dryrun or self.workflow.touch
        return "viewer" if is_pretending else "leader"

    def can_stop_at_once(self) -> bool:
        """Whether a sudden exit would leave neither a cluster's jobs nor Snakemake's lock."""
        return bool(self.workflow.local_exec and not self.workflow.execution_settings.lock)

    def terminal_handler(self) -> logging.StreamHandler[Any] | None:
        """The handler that prints Snakemake's lines, if our display may take their place.

        It may not if the user chose what to see, or if some jobs are not ours or run elsewhere.
        """
        workflow, output = self.workflow, self.workflow.output_settings
        is_chosen = output.verbose or output.printshellcmds or output.debug_dag
        is_chosen = is_chosen or bool(set(output.quiet or ()) - {Quietness.HOST})
        if is_chosen or self._is_imported() or self.role() != "leader":
            return None
        if not (workflow.local_exec and workflow.execution_settings.use_threads):
            return None
        handlers = (each for each in logger.handlers if isinstance(each, ColorizingTextHandler))
        return next(
            (each for each in handlers if each.stream is sys.stderr and each.can_color_tty()), None
        )

    def is_remote(self) -> bool:
        return not self.workflow.local_exec

    def keeps_going(self) -> bool:
        return bool(self.workflow.execution_settings.keep_going)

    def has_job_of(self, rule_name: str) -> bool:
        return any(job.rule.name == rule_name for job in self.workflow.dag.jobs)

    def get_default_gpu_resources(self) -> dict[str, Any]:
        """Return those of `--default-resources` that make SLURM reserve a GPU, unevaluated."""
        return _select_gpu_resources(self.workflow.resource_settings._parsed_default_resources)

    def evaluate_resource(self, resource: Any, wildcards: Any, **arguments: Any) -> Any:
        """`arguments` are the job's `input`, `attempt`, `threads` and `rulename`."""
        return resource.evaluate(wildcards, async_run=self.workflow.async_run, **arguments).value

    def requests_gpu(self) -> bool:
        """Return whether `--default-resources` or `--set-resources` asks for a GPU."""
        settings = self.workflow.resource_settings
        return any(
            "gpu" in f"{name} {resource.raw}".lower()  # also slurm_extra, and a partition's name
            for resources in (
                settings._parsed_default_resources,
                *settings._parsed_overwrite_resources.values(),
            )
            for name, resource in resources.items()
        )

    def cores(self) -> int:
        return self.workflow.cores

    def _is_imported(self) -> bool:
        return not (workflow_root() / "Snakefile").samefile(self.workflow.main_snakefile)

    def targets(self) -> set[Path]:
        return set(map(Path, self.workflow.dag.targetfiles))

    def is_forced(self, path: Path) -> bool:
        """Whether -F, -R or -f covers this file."""
        dag, name = self.workflow.dag, path.as_posix()
        return name in dag.forcefiles or any(rule.is_producer(name) for rule in dag.forcerules)

    def force(self, path: Path) -> None:
        """Have an existing file made again. Only a new file on disk could do so otherwise."""
        self.workflow.dag.forcefiles.add(path.as_posix())

    def name_in_rules(self, path: Path) -> str | None:
        """The name by which one of the workflow's rules makes this file, if any does."""
        for name in (os.path.relpath(path), os.path.abspath(path)):  # noqa: PTH100
            if any(rule.is_producer(name) for rule in self.workflow.rules):
                return name
        return None


def _select_gpu_resources(resources: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: resource
        for name, resource in resources.items()
        if name in ("gpu", "gpu_model") or (name == "gres" and "gpu" in str(resource.raw))
    }

"""Run one job."""

import pkgutil
import time
from typing import TextIO

from facestress.component import components_in
from facestress.engine.artifact import Artifact
from facestress.engine.fingerprint import forget_sources
from facestress.engine.listings import add_listing
from facestress.engine.tasks import Task, seconds_of
from facestress.errors import UserError
from facestress.parallel import map_ordered
from facestress.plugins.plugin import Plugin
from facestress.workflow.tracker import Tracker

SIDE_BY_SIDE_MB = 3000


def build(tasks: list[Task], threads: int, log: TextIO, tracker: Tracker) -> None:
    """A large group of tasks gets all the threads to itself. Small ones run side by side."""
    groups: dict[object, list[Task]] = {}
    for task in tasks:
        groups.setdefault(task.group, []).append(task)
    longest_first = sorted(groups.values(), key=seconds_of, reverse=True)
    share = seconds_of(tasks) / (2 * threads)

    def is_large(group: list[Task]) -> bool:
        memory_mb = threads * max(task.cost.memory_mb for task in group)
        return seconds_of(group) > share or memory_mb > SIDE_BY_SIDE_MB

    for group in filter(is_large, longest_first):
        _build_group(group, threads, log, tracker)
    if small := [group for group in longest_first if not is_large(group)]:
        label = tasks[0].stage.name
        list(
            map_ordered(
                lambda group: _build_group(group, 1, log, tracker),
                small,
                threads,
                label,
                len(small),
            )
        )


def _build_group(group: list[Task], threads: int, log: TextIO, tracker: Tracker) -> None:
    stage, artifacts = group[0].stage, [task.artifact for task in group]
    start = time.perf_counter()
    try:
        with tracker.building(group, threads):
            builder = pkgutil.resolve_name(stage.builder)
            builder(artifacts if stage.varies else artifacts[0], threads)
    finally:
        # Code or a file that was edited meanwhile may have run under the old one's digest.
        forget_sources()
        edited = [file for plugin in _plugins_of(artifacts) for file in plugin.ledger.finish_job()]
        changed = [each for each in artifacts if edited or each.recipe_now() != each.recipe_text]
        for artifact in changed:
            artifact.path.unlink(missing_ok=True)
    if changed:
        cause = edited[0] if edited else f"A file behind {changed[0].name}"
        raise UserError(f"{cause} was edited during the run. Run again.")
    for artifact in artifacts:
        add_listing(artifact)
    files = "".join(f"  {artifact.path}\n" for artifact in artifacts)
    log.write(f"Built in {time.perf_counter() - start:.2f} s:\n{files}")


def _plugins_of(artifacts: list[Artifact]) -> set[Plugin]:
    values = [value for artifact in artifacts for value in artifact.settings.values()]
    return {component.plugin for component in components_in(values) if component.plugin}

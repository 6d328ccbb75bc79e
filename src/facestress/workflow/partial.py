"""Reduce a plan to the algorithms whose jobs all succeeded, for `--keep-going`."""

import json
from collections.abc import Callable
from dataclasses import replace

from facestress.engine.artifact import Artifact
from facestress.engine.schedule import with_sources
from facestress.plan.grid import Grid
from facestress.plan.plan import Failure, Plan
from facestress.storage.atomic import write_bytes

RECORD_NAME = "failures.json"


def exclude_failed_algorithms(
    plan: Plan, unbuilt: set[Artifact], read_error: Callable[[Artifact], str]
) -> Plan | None:
    """Return the plan without the algorithms that need an `unbuilt` artifact, if any remain.

    Args:
        plan: The whole plan.
        unbuilt: The artifacts that the run did not build.
        read_error: Gives the error of an artifact's job, or "" if that job did not fail.
    """
    failures = []
    for dataset, dataset_grids in plan.by_dataset.items():
        required: dict[str, list[Artifact]] = {}
        for grid in dataset_grids:
            shared = [grid.faces.aligned, *grid.pictures.values(), *grid.quality.values()]
            for cell in grid.cells:
                required.setdefault(cell.algorithm.label, [*shared]).extend(
                    cell.repeats + cell.training
                )
        failed = {}
        for label, artifacts in required.items():
            if missing := with_sources(artifacts) & unbuilt:
                errors = sorted({*filter(None, map(read_error, missing))})
                failed[label] = f"failed, and has no results: {' '.join(errors) or 'see the logs'}"
        failures += [Failure(dataset, label, reason) for label, reason in failed.items()]
    return apply_failures(plan, failures)


def save_failures(plan: Plan) -> None:
    write_bytes(plan.study.results.records / RECORD_NAME, json.dumps(plan.failures).encode())


def load_partial_plan(plan: Plan) -> Plan | None:
    """Return `plan` without the algorithms that last failed. Its stamp tells if that is current."""
    path = plan.study.results.records / RECORD_NAME
    if not path.exists():
        return None
    return apply_failures(plan, [Failure(*row) for row in json.loads(path.read_bytes())])


def apply_failures(plan: Plan, failures: list[Failure]) -> Plan | None:
    remaining = (
        _exclude_labels(grid, {each.name for each in failures if each.dataset == grid.name})
        for grid in plan.grids
    )
    grids = [grid for grid in remaining if grid.cells]
    if not grids:
        return None
    notes = {grid.name: plan.notes[grid.name] for grid in grids}
    return replace(plan, grids=grids, notes=notes, failures=tuple(failures))


def _exclude_labels(grid: Grid, labels: set[str]) -> Grid:
    algorithms = [each for each in grid.experiment.algorithms if each.label not in labels]
    return replace(
        grid,
        experiment=replace(grid.experiment, algorithms=algorithms),
        features={
            (algorithm, condition): artifact
            for (algorithm, condition), artifact in grid.features.items()
            if algorithm.label not in labels
        },
        cells=[cell for cell in grid.cells if cell.algorithm.label not in labels],
    )

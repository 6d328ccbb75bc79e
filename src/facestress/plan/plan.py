"""From a study to every artifact that it needs."""

import importlib
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from facestress.config.study import Study
from facestress.engine.artifact import REPLAYED, Artifact
from facestress.engine.tasks import Tasks
from facestress.errors import UserError
from facestress.plan.devices import DeviceTypes
from facestress.plan.grid import Grid
from facestress.plan.planner import Planner
from facestress.plan.sources import open_source
from facestress.plan.strangers import roles_in_words
from facestress.registry import PROTOCOLS

OF_SCORES = ("score_comparisons", "suite", "suite_conditions")


class Failure(NamedTuple):
    dataset: str
    name: str  # the algorithm's label
    reason: str


@dataclass(frozen=True, eq=False)
class Plan:
    study: Study
    tasks: Tasks
    grids: list[Grid]
    notes: dict[str, list[str]]  # by data set
    devices: DeviceTypes
    failures: tuple[Failure, ...] = ()  # the algorithms that `grids` lack, since their jobs failed

    @cached_property
    def wanted(self) -> list[Artifact]:
        """The artifacts that must exist in the end. Others are needed only to build these."""
        read = [artifact for grid in self.grids for artifact in grid.artifacts()]
        read += [base for each in read if each.form == REPLAYED for base in each.sources]
        return list(dict.fromkeys(read))

    @cached_property
    def by_dataset(self) -> dict[str, list[Grid]]:
        return {name: [grid for grid in self.grids if grid.name == name] for name in self.notes}

    def files(self) -> set[Path]:
        """Every artifact's path, unpacked archives included."""
        artifacts = [task.artifact for task in self.tasks]
        stores = [each.settings["store"] for each in artifacts if "store" in each.settings]
        roots = [root for store in stores for root in store.roots()]
        return {each.path for each in artifacts + roots if isinstance(each, Artifact)}


def protocol_module(protocol: str, part: str) -> ModuleType:
    """A protocol's `plan`, `tables`, `suite` or `report`."""
    return importlib.import_module(f"{PROTOCOLS[protocol]}.{part}")


def table_names() -> list[str]:
    """Every table that a study can have."""
    of_protocols = [name for each in PROTOCOLS for name in protocol_module(each, "plan").TABLES]
    return list(dict.fromkeys(["index", "left_out", "detection", *of_protocols, *OF_SCORES]))


def make_plan(study: Study, devices: DeviceTypes | None = None) -> Plan:
    """By default, `devices` are those of a run on this machine."""
    devices = devices or DeviceTypes.from_config(study.sections)
    tasks, source = Tasks(study.results), cache(partial(open_source, study))
    grids, notes = [], {}
    for experiment in study.experiments:
        planner = Planner(study, experiment, tasks, source, devices)
        if planner.store.has_roles:
            planner.notes.append(roles_in_words(planner.store))
        # All photos are chosen first, since a manipulation may need to know who takes part.
        for protocol in PROTOCOLS:
            if grid := protocol_module(protocol, "plan").choose_photos(planner):
                grid.protocol, grid.columns = protocol, planner.columns
                grid.left_out += planner.passed_over
                planner.grids.append(grid)
        if not planner.grids:
            raise UserError(f"datasets.{experiment.name}: without identification it needs `pairs`.")
        for grid in planner.grids:
            protocol_module(grid.protocol, "plan").add_cells(planner, grid)
        planner.measure_suite()
        grids += planner.grids
        notes[experiment.label] = planner.notes
    return Plan(study, tasks, grids, notes, devices)

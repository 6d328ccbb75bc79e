"""What a protocol uses to plan its grid on one data set."""

import pkgutil
from collections.abc import Callable
from functools import cached_property
from typing import Any

from facestress.align.aligner import Aligner
from facestress.align.cropped import Cropped
from facestress.config.algorithms import Algorithm
from facestress.config.conditions import CLEAN, Condition, is_planned
from facestress.config.schema import ALL
from facestress.config.study import Experiment, Study
from facestress.engine.artifact import Artifact
from facestress.engine.tasks import Stage, Tasks
from facestress.errors import UserError
from facestress.ingest.builtin import LFW_PAIRS
from facestress.ingest.groups import read_groups
from facestress.ingest.pairs import Pairs, pairs_of_bin, read_pairs
from facestress.ingest.slices import read_columns
from facestress.ingest.store import Store
from facestress.plan import stages
from facestress.plan.alignment import TAKEN_AS_CROPS, aligner_of, estimate_image_bytes
from facestress.plan.costs import Amount
from facestress.plan.devices import DeviceTypes
from facestress.plan.grid import Grid
from facestress.plan.pictures import PhotoSet

# Within both limits, every picture of every condition is stored.
SMALL_STUDY, MAX_STORED_BYTES = 400, 150e6


class Planner:
    def __init__(
        self,
        study: Study,
        experiment: Experiment,
        tasks: Tasks,
        source: Callable[[str], Store],
        devices: DeviceTypes,
    ) -> None:
        """`source` gives the files of any data set in the config, by its name."""
        self.study, self.experiment, self.tasks, self.source = study, experiment, tasks, source
        self.devices = devices
        self.store = source(experiment.name)
        self.grids: list[Grid] = []  # those of every protocol on this data set
        self.aligner = aligner_of(experiment.dataset, experiment.detector, self.store)
        dataset = experiment.dataset
        groups = (
            read_groups(study.locate(dataset.groups), self.store.people) if dataset.groups else None
        )
        self.columns = read_columns(
            self.store, dataset.slices, groups, f"datasets.{experiment.name}.slices"
        )
        self.passed_over = [*(groups.unmatched if groups else ()), *self.store.passed_over]
        self.notes: list[str] = []  # what the user should know before the run starts
        if isinstance(self.aligner, Cropped) and self.aligner.is_inferred:
            self.notes.append(TAKEN_AS_CROPS)
        is_unused = self.aligner.mode not in ("landmarks", "box")
        if is_unused and "detector" in experiment.dataset.model_fields_set:
            unused = f"`align: {self.aligner.mode}` uses no detector"
            if experiment.label != experiment.name or self.aligner.mode == "arcface":
                raise UserError(
                    f"datasets.{experiment.name}: {unused}. Remove `detector`, or set "
                    "`align: landmarks`, after which each network cuts its own crop."
                )
            self.notes.append(f"{unused}, so `detector` has no effect.")
        if is_unused and "subject" in dataset.model_fields_set:
            self.notes.append(
                f"`align: {self.aligner.mode}` detects no faces, so `subject` has no effect."
            )

    @cached_property
    def pairs(self) -> Pairs | None:
        """The data set's list of pairs, if it has one."""
        dataset = self.experiment.dataset
        if dataset.is_bin:
            return pairs_of_bin(self.study.locate(dataset.main_source), self.store)
        if dataset.pairs in (None, "", ALL):
            return None
        path = (
            LFW_PAIRS.fetch() if dataset.pairs == "lfw" else self.study.locate(str(dataset.pairs))
        )
        return read_pairs(path, self.store)

    def photo_set(
        self,
        stage: Stage,
        name: str,
        amount: Amount,
        settings: dict[str, Any] | None = None,
        inputs: dict[str, Artifact] | None = None,
        probes: Any = None,
        aligned_as: str | None = None,
    ) -> PhotoSet:
        """Ingest the files of `amount`, to be aligned as this data set is, or the one named."""
        # Named for the source, so that entries which share a source share their artifacts too.
        folder = self.study.locate(self.experiment.dataset.main_source).name
        settings = {"store": amount.store} | (settings or {})
        photos = self.tasks.add(stage, folder, name, settings, inputs or {}, amount)
        aligner = self.aligner_for(aligned_as or self.experiment.name)
        keeps_pictures = self.study.sections.keep_pictures or (
            amount.photos <= SMALL_STUDY
            and amount.photos
            * len(self.experiment.conditions)
            * estimate_image_bytes(aligner, amount.store)
            <= MAX_STORED_BYTES
        )
        seed = self.experiment.protocol.seed
        return PhotoSet(
            self.tasks, photos, aligner, amount, self.devices, probes, seed, keeps_pictures
        )

    def scoring_inputs(
        self, grid: Grid, algorithm: Algorithm, condition: Condition | None
    ) -> dict[str, Artifact]:
        """The photos and the features that a cell reads. Without a condition it has no probes."""
        enrolled = condition if condition and condition.gallery else CLEAN
        inputs = {"photos": grid.photos, "gallery": self._features(grid, algorithm, enrolled)}
        if condition:
            inputs["probes"] = self._features(grid, algorithm, condition)
        return inputs

    def preparation(self, algorithm: Algorithm) -> dict[str, Any]:
        """The seed counts only where it is used, so that changing it reruns no other cell."""
        seed = self.experiment.protocol.seed if algorithm.preparation.triplet else 0
        return {"preparation": algorithm.preparation, "seed": seed}

    def measure_suite(self) -> None:
        """Plan SSIM and PSNR for the suite, on the pairs' photos if there are any."""
        grid = [each for each in self.grids if each.cells][-1]
        for condition in self.experiment.suite:
            inputs = {"clean": grid.faces.aligned, "pictures": grid.pictures[condition]}
            grid.quality[condition] = grid.faces.add(stages.QUALITY, condition.label, {}, inputs)

    def aligner_for(self, name: str) -> Aligner | Cropped:
        """Another data set is aligned with the first of its detectors."""
        if name == self.experiment.name:
            return self.aligner
        first, *_ = self.study.detectors[name].values()
        return aligner_of(self.study.sections.datasets[name], first, self.source(name))

    def _features(self, grid: Grid, algorithm: Algorithm, condition: Condition) -> Artifact:
        if condition not in grid.pictures:
            grid.pictures[condition] = self._pictures(grid.faces, condition)
        features = grid.faces.features(grid.pictures[condition], algorithm.extractor)
        return grid.features.setdefault((algorithm, condition), features)

    def _pictures(self, faces: PhotoSet, condition: Condition) -> Artifact:
        start, steps = faces.aligned, condition.steps
        if steps and is_planned(steps[0].target):
            plan = pkgutil.resolve_name(steps[0].target.planner)
            start, steps = plan(self, faces, steps[0].create(), condition), steps[1:]
        return faces.manipulated(condition, start, steps)

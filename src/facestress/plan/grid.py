"""A grid: the cells of one protocol on one data set. Tables and the report are made from grids."""

from dataclasses import dataclass, field
from functools import cached_property

from facestress.config.algorithms import Algorithm, Fusion
from facestress.config.conditions import CLEAN, Condition
from facestress.config.study import Experiment
from facestress.engine.artifact import Artifact
from facestress.ingest.slices import Column
from facestress.plan.pictures import PhotoSet


@dataclass(frozen=True, eq=False)
class Cell:
    """One algorithm under one condition."""

    algorithm: Algorithm | Fusion
    condition: Condition
    repeats: list[Artifact]  # its scores, one artifact for each split
    train_per_person: int = 0  # 0 where there is no gallery
    # The same fits scored on their own gallery, if that was asked for.
    training: list[Artifact] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Grid:
    experiment: Experiment
    faces: PhotoSet
    protocol: str = ""  # its name in the registry, set by the plan
    left_out: list[tuple[str, str]] = field(default_factory=list)  # names, with reasons
    columns: list[Column] = field(default_factory=list)  # to slice its results by
    pictures: dict[Condition, Artifact] = field(default_factory=dict)
    features: dict[tuple[Algorithm, Condition], Artifact] = field(default_factory=dict)
    quality: dict[Condition, Artifact] = field(default_factory=dict)  # of a suite's conditions
    cells: list[Cell] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.experiment.label

    @property
    def photos(self) -> Artifact:
        return self.faces.photos

    @cached_property
    def manipulated(self) -> dict[Cell, list[Cell]]:
        """For each clean cell, the manipulated cells of the same algorithm and training size."""
        rows: dict[Cell, list[Cell]] = {clean: [] for clean in self._clean.values()}
        for cell in self.cells:
            if cell.condition is not CLEAN:
                rows[self.clean_of(cell)].append(cell)
        return rows

    @cached_property
    def _clean(self) -> dict[tuple[object, int], Cell]:
        return {(c.algorithm, c.train_per_person): c for c in self.cells if c.condition is CLEAN}

    def clean_of(self, cell: Cell) -> Cell:
        return self._clean[cell.algorithm, cell.train_per_person]

    def artifacts(self) -> list[Artifact]:
        """All that the tables, the report and `Results` read."""
        return [
            self.photos,
            self.faces.aligned,
            *self.pictures.values(),
            *self.features.values(),
            *self.quality.values(),
            *(artifact for cell in self.cells for artifact in cell.repeats + cell.training),
        ]

    def recipe(self) -> object:
        """All that the tables depend on, besides the config and the code."""
        return [[artifact.path.name for artifact in self.artifacts()], self.left_out, self.columns]

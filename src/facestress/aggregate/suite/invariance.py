"""Corruption embedding invariance: the cosine between a face's clean and corrupted descriptors."""

import numpy as np

from facestress.aggregate.statistics import Sample
from facestress.arrays import Array, unit_rows
from facestress.config.algorithms import Algorithm
from facestress.config.conditions import CLEAN, Condition
from facestress.engine import hdf5
from facestress.extract.features import read_features
from facestress.plan.grid import Grid

Cosines = dict[str, dict[Condition, Array]]  # by algorithm's label; a value for each photo


def cosines(grid: Grid, person_of: dict[str, int]) -> tuple[Cosines, Sample]:
    """Over the manipulated photos in which a face was found, which are the same in every cell.

    An algorithm that prepares its descriptors, as by PCA, has none: they would be its extractor's.
    """
    suite, scored = grid.experiment.suite, {cell.algorithm for cell in grid.cells}
    extracted = list(dict.fromkeys(algorithm for algorithm, _ in grid.features))
    described = [each for each in extracted if each in scored and _is_unprepared(each)]
    rows, names = hdf5.load(grid.features[extracted[0], suite[0]], "row", "name")
    by_extractor: dict[object, dict[Condition, Array]] = {}
    found: Cosines = {}
    for algorithm in described if len(rows) else ():
        if (stored := grid.features[algorithm, CLEAN]) not in by_extractor:
            clean = unit_rows(read_features(stored, rows)[0])
            by_extractor[stored] = {
                condition: _cosines(
                    clean, read_features(grid.features[algorithm, condition], rows)[0]
                )
                for condition in suite
            }
        found[algorithm.label] = by_extractor[stored]
    return found, Sample(np.array([person_of[name] for name in names], int), is_counted=False)


def _is_unprepared(algorithm: Algorithm) -> bool:
    return algorithm.preparation.normalise == "none" and not algorithm.preparation.is_fitted


def _cosines(unit: Array, others: Array) -> Array:
    return np.einsum("ij,ij->i", unit, unit_rows(others)).astype(float)

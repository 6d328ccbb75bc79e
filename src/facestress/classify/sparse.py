"""Sparse-representation classification (Wright et al., 2009)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from facestress.arrays import Array, unit_rows
from facestress.classify.estimator import Classifier
from facestress.classify.l1 import L1Solver
from facestress.errors import UserError


@dataclass(eq=False)
class SparseRepresentation(Classifier):
    """Writes the probe as a sparse sum of gallery faces, by L1 minimisation."""

    slack: Annotated[float, Interval(ge=0, lt=1)] = 0.003
    error_term: bool = False
    decision: Literal["weight", "residual"] = "weight"
    tolerance: Annotated[float, Interval(ge=1e-5, le=0.1)] = 3e-4

    seconds_per_match = 2e-6

    def __post_init__(self) -> None:
        if self.slack < 1e-5 and not self.error_term:
            raise UserError("without an error term, `slack` must be 1e-5 or more.")

    def learn(self, features: Array, starts: Array) -> None:
        self.starts_ = starts
        self.solver_ = L1Solver(unit_rows(features), self.slack, self.error_term)

    def decision_function(self, features: Array) -> Array:
        probes, atoms = unit_rows(np.asarray(features, np.float32)), self.solver_.atoms
        weights, errors = np.split(self.solver_.solve(probes, self.tolerance), [len(atoms)], axis=1)
        if self.decision == "weight":
            return np.add.reduceat(weights, self.starts_, axis=1)
        # How much of the probe, once its errors are gone, each person's faces leave unexplained.
        cleaned = probes - errors if self.error_term else probes
        energy = np.einsum("ij,ij->i", cleaned, cleaned)[:, None]
        by_person = zip(*(np.split(a, self.starts_[1:]) for a in (weights.T, atoms)), strict=True)
        modelled = np.column_stack([np.sum(w * (a @ a.T @ w), axis=0) for w, a in by_person])
        shared = np.add.reduceat(weights * (cleaned @ atoms.T), self.starts_, axis=1)
        residuals = np.sqrt(np.maximum(energy - 2 * shared + modelled, 0))
        return -residuals / np.sqrt(np.maximum(energy, 1e-12))

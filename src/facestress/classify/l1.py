"""One solver for the L1 programs of all sparse-representation methods.

With the gallery's unit vectors as the rows of A, it finds for each probe y:

    min |c|₁ + |e|₁ + |y - cA - e|² / (2 slack)

Without an error term, e is 0. With one, the slack may be 0, which demands y = cA + e.

The method is ADMM in its Douglas-Rachford form. Its quadratic step is the same linear map for
every probe, so it is factorised once and then costs a matrix product for all probes together.
"""

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError

RELAXATION = 1.8
CHECK_EVERY = 4
MAX_ITERATIONS = 50_000


class L1Solver:
    def __init__(self, atoms: Array, slack: float, error_term: bool) -> None:
        self.atoms, self.error_term = atoms, error_term
        count, length = atoms.shape
        # ADMM's 1 / rho sets only its speed, and does best near the size of a typical entry.
        typical_weight = float(np.clip(1.25 / count**0.5, 0.02, 0.04))
        self.threshold = 0.25 / length**0.5 if error_term else typical_weight
        self.ridge = slack / self.threshold + error_term
        # A weak ridge leaves the matrix too ill-conditioned to invert in float32.
        exact = atoms if self.ridge > 0.02 and count < 2000 else atoms.astype(float)
        # The quadratic step is a ridge regression, solved in whichever space is smaller.
        self._among_atoms = count <= length
        gram = exact @ exact.T if self._among_atoms else exact.T @ exact
        gram[np.diag_indices(len(gram))] += self.ridge
        root = _inverse_cholesky(gram)
        inverse = root.T @ root
        # Drawn towards v, the regression of a target r is v @ _shrinking + r @ _regression.
        self._regression: Array | None = None
        if self._among_atoms:
            self._shrinking: Array = (self.ridge * inverse).astype(np.float32, copy=False)
            # In the other case each probe is regressed only once, so `_regress` does without it.
            if error_term or exact is not atoms:
                self._regression = (exact.T @ inverse).astype(np.float32, copy=False)
        else:
            # The columns after the atoms' give the change of the error term.
            columns = [inverse @ exact.T, *[inverse] * error_term]
            self._regression = np.hstack(columns, dtype=np.float32)

    def solve(self, probes: Array, tolerance: float) -> Array:
        """Each probe's c, followed by its e if there is an error term.

        A probe stops when its sparse and its fitted iterate differ by less than `tolerance` of
        their size. It stops on its own, so its solution does not depend on the others.
        """
        regressed = self._among_atoms and not self.error_term
        targets = self._regress(probes) if regressed else probes
        count, length = self.atoms.shape
        solutions = np.zeros((len(probes), count + length * self.error_term), np.float32)
        # From a state of 0, the plain quadratic step gives the regressed targets themselves.
        state = RELAXATION * (targets if regressed else self._fit(solutions.copy(), targets))
        running: Array = np.arange(len(probes))
        for iteration in range(2, MAX_ITERATIONS + 1):
            clipped = np.clip(state, -self.threshold, self.threshold)
            sparse = state - clipped
            gap = self._fit(np.subtract(sparse, clipped, out=clipped), targets)
            gap -= sparse
            if iteration % CHECK_EVERY == 0:
                done = _energy(gap) <= tolerance**2 * np.maximum(_energy(sparse), 0.01)
                solutions[running[done]] = sparse[done]
                if done.all():
                    return solutions
                if done.any():
                    running, state, gap, targets = (
                        a[~done] for a in (running, state, gap, targets)
                    )
            gap *= RELAXATION
            state += gap
        raise UserError(f"The L1 solver did not reach the tolerance {tolerance}. Raise it.")

    def _regress(self, targets: Array) -> Array:
        if self._regression is None:
            return targets @ self.atoms.T @ self._shrinking / np.float32(self.ridge)
        return targets @ self._regression

    def _fit(self, near: Array, targets: Array) -> Array:
        """The quadratic step: a point close to `near` that explains the probes.

        It may write over `near`. Among the atoms and with no error term, `targets` are already
        regressed.
        """
        count = len(self.atoms)
        weights, errors = near[:, :count], near[:, count:]
        if not self._among_atoms:
            residuals = targets - weights @ self.atoms
            near += self._regress(residuals - errors if self.error_term else residuals)
        elif self.error_term:
            wanted = targets - errors
            weights[:] = weights @ self._shrinking + self._regress(wanted)
            errors += (wanted - weights @ self.atoms) / self.ridge
        else:
            near = near @ self._shrinking
            near += targets
        return near


def _inverse_cholesky(matrix: Array) -> Array:
    """The inverse of the Cholesky factor, found from that of each half in turn.

    This gives the inverse of 930 rows in a third of NumPy's time, since NumPy always works in
    float64. SciPy is as fast as this, but takes longer to import than most solves take.
    """
    if len(matrix) <= 64:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    half = len(matrix) // 2
    root = np.zeros_like(matrix)
    top = root[:half, :half] = _inverse_cholesky(matrix[:half, :half])
    side = matrix[half:, :half] @ top.T
    bottom = root[half:, half:] = _inverse_cholesky(matrix[half:, half:] - side @ side.T)
    root[half:, :half] = -bottom @ (side @ top)
    return root


def _energy(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)

"""The L1 solver against SPAMS, on the `src` problem: 930 atoms and 310 probes."""

import numpy as np
import spams
from common import best_time, report_faces

from facestress.arrays import unit_rows
from facestress.classify.preparation import Preparation
from facestress.classify.sparse import SparseRepresentation
from facestress.extract.pixels import Pixels


def main():
    pixels = Pixels().transform(report_faces())
    labels, training = np.arange(1240) // 20, np.arange(1240) % 20 < 15
    prepare, gallery = Preparation("gallery").fit(pixels[training], labels[training], 0)
    atoms, probes, model = unit_rows(gallery), prepare(pixels[~training]), SparseRepresentation()

    def ours():
        return model.fit(atoms, labels[training]).solver_.solve(probes, model.tolerance)

    def theirs(dtype="f4"):
        columns = np.asfortranarray(probes.T, dtype), np.asfortranarray(atoms.T, dtype)
        return spams.lasso(*columns, lambda1=model.slack, mode=2).toarray().T

    times, solutions = zip(best_time(ours, 5), best_time(theirs, 5), strict=True)
    # SPAMS is timed in float32, its fastest, but stops short there on a few probes.
    solutions = solutions[0], theirs("f8")
    objectives = [
        np.sum((probes - c @ atoms) ** 2, axis=1) / 2 + model.slack * np.abs(c).sum(axis=1)
        for c in solutions
    ]
    answers = [c.reshape(-1, 62, 15).sum(axis=2).argmax(axis=1) for c in solutions]
    print(f"ours {times[0]:.3f} s, SPAMS {times[1]:.3f} s: {times[1] / times[0]:.1f}x")
    print(f"worst objective {np.abs(objectives[0] / objectives[1] - 1).max():.3%} apart")
    print(f"labels equal: {np.mean(answers[0] == answers[1]):.2%}")


if __name__ == "__main__":
    main()

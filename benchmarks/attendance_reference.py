"""Measure the impostor scores behind attendance's thresholds, on half of the LFW people.

The other half is kept for attendance_errors.py. This rewrites the file that the package ships.
With --whitening it first fits dlib's whitening again, and rewrites that too.
"""

import json
import sys
from statistics import NormalDist

import numpy as np
from class_photos import GROUPS, is_for_fitting, labelled, survey

from facestress.arrays import unit_rows
from facestress.attendance.models import MODELS
from facestress.attendance.scoring import REFERENCE_FILE
from facestress.extract.dlib_whitened import FITTED_ON_LFW
from facestress.parallel import confine_libraries

WIDTHS = (24, 32, 64)
MEASURED_RATES = [0.5, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4]
RATES = [*MEASURED_RATES, 1e-5, 1e-6, 1e-8]
TAIL_RATE = 3e-4  # about the rate that a class of 30 needs
SHRINKAGE = 0.5


def fit_whitening(people, seen):
    rows, weights = [], []
    for files in people.values():
        own = [face for kind in ("portrait", 64) for file in files if (face := seen[kind][file])]
        rows += [face.descriptors["dlib_resnet"] for face in own]
        weights += [
            len(own) ** -0.7 for _ in own
        ]  # many photos count for more, but not in proportion
    energies, axes = np.linalg.eigh(np.cov(np.transpose(rows), aweights=weights))
    matrix = axes / np.sqrt(energies + SHRINKAGE * energies.mean())
    np.savez(
        FITTED_ON_LFW, mean=np.average(rows, 0, weights).astype("f4"), matrix=matrix.astype("f4")
    )


def impostor_scores(model, people, seen):
    """Each person's faces in class photos against everyone else's enrolled photos."""

    def embedded(kinds, files):
        faces = [face for kind in kinds for file in files[:3] if (face := seen[kind][file])]
        return model.embed(np.array([face.descriptors[model.name] for face in faces]))

    people = [files for files in people if any(map(seen["portrait"].get, files[:3]))]
    templates = unit_rows(np.array([embedded(["portrait"], own).mean(axis=0) for own in people]))
    scores = [
        np.delete(embedded(WIDTHS, own) @ templates.T, at, 1) for at, own in enumerate(people)
    ]
    return np.concatenate(scores).ravel()


def group_scores(scores):
    """A small group has too few pairs to show every rate, so a normal distribution is fitted.

    It is stretched if the group's own tail is longer.
    """
    scores = np.arctanh(scores)  # which frees them of their bounds
    deviations = np.array([NormalDist().inv_cdf(1 - rate) for rate in RATES])
    by_tail = (np.quantile(scores, 1 - TAIL_RATE) - scores.mean()) / deviations[
        RATES.index(TAIL_RATE)
    ]
    return np.tanh(scores.mean() + max(scores.std(), by_tail) * deviations)


def reference(model, people, seen):
    usual = np.quantile(impostor_scores(model, people.values(), seen), 1 - np.array(MEASURED_RATES))
    # Rarer rates than the sample shows continue the line of its last two decades.
    usual = np.append(usual, usual[-1] + (usual[-1] - usual[-5]) / 2 * np.array([1, 2, 4]))
    groups = [[people[name] for name in sorted(labelled(each) & people.keys())] for each in GROUPS]
    by_group = [group_scores(impostor_scores(model, members, seen)) for members in groups]
    tables = {"all": usual, "hardest": np.max(by_group, axis=0)}
    return {among: [round(float(s), 3) for s in scores] for among, scores in tables.items()}


def write_reference(people, seen):
    tables = {"rates": RATES} | {name: reference(m, people, seen) for name, m in MODELS.items()}
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in tables.items()]
    REFERENCE_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(REFERENCE_FILE.read_text())


if __name__ == "__main__":
    confine_libraries()
    surveyed = survey(is_for_fitting, WIDTHS)
    if "--whitening" in sys.argv:
        fit_whitening(*surveyed)
    write_reference(*surveyed)

"""All pairs, from features to the rows of the tables, against a score matrix and `roc_curve`."""

import sys

import numpy as np
from common import best_time, measure
from sklearn.metrics import auc, roc_curve

from facestress.arrays import unit_rows
from facestress.parallel import confine_libraries
from facestress.protocols.verification import tables
from facestress.protocols.verification.all_pairs import score_all
from facestress.protocols.verification.pair_scores import PairScores

FARS = [1e-2, 1e-3, 1e-4, 1e-5]


def descriptors(photos):
    """512 numbers each, of people whose numbers of photos are as unequal as LFW's."""
    rng = np.random.default_rng(0)
    person = np.arange(photos).repeat(np.minimum(rng.zipf(2.2, photos), 500))[:photos]
    rows = rng.normal(size=(photos, 512))[person] + 1.8 * rng.normal(size=(photos, 512))
    return unit_rows(rows).astype(np.float32), person


def ours(rows, person):
    """Besides TAR, AUC and EER it gives their intervals, and the errors at held-out thresholds."""
    pairs, distances, weights = score_all(
        rows, rows, person, np.zeros(len(rows), bool), "cosine", 2
    )
    same, folds = person[pairs[:, 0]] == person[pairs[:, 1]], person[pairs[:, 1]] % 10
    cell = PairScores(
        -distances.astype(float), folds, same, weights, pairs, person, person, 0, True
    )
    cell.find_thresholds([None, *FARS])
    (row, *_) = tables.at_fixed_thresholds(cell, cell, FARS)
    return [tables.tar(cell, far)["tar"] for far in FARS] + [row["auc"]]


def plain(rows, person):
    upper = np.triu_indices(len(rows), 1)
    false, true, _ = roc_curve(
        (person[:, None] == person)[upper], (rows @ rows.T)[upper], drop_intermediate=False
    )
    return [true[false <= far].max() for far in FARS] + [auc(false, true)]


if __name__ == "__main__":
    if sys.argv[1:]:
        confine_libraries()
        data = descriptors(13_000)
        print(f"{best_time(lambda: ours(*data), 1)[0]:.1f} s", end="")
        sys.exit()
    large = measure(sys.executable, __file__, "large")
    print(f"13,000 photos: {large.output}, {large.peak_gb:.2f} GB")
    data = descriptors(5000)
    theirs, expected = best_time(lambda: plain(*data))
    confine_libraries()
    seconds, found = best_time(lambda: ours(*data))
    print(f"5,000 photos: {seconds:.2f} against {theirs:.2f} s, {theirs / seconds:.1f}x")
    print(f"TAR and AUC differ by {np.abs(np.subtract(found, expected)).max():.0e}")

"""Whether DFI's edits move an attribute classifier. Give it a finished lfw-robustness folder.

The classifier is a logistic regression on gradient histograms, which DFI does not optimise. It
learns from the study's own people, who are outside the pool, and never from the person it judges.
"""

import sys

import numpy as np
from common import planned
from skimage.feature import hog
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from facestress.align.pictures import PictureReader
from facestress.dfi.attributes import read_attributes
from facestress.dfi.settings import EDITS
from facestress.extract.pixels import Pixels
from facestress.ingest.photo_table import Photos

FOLDS = 5


def histograms(artifact):
    with PictureReader(artifact) as pictures:
        faces = [picture.face for picture in pictures.read(pictures.row)]
        return pictures.row, np.array(
            [hog(Pixels(96).picture(f), 9, (12, 12), (2, 2)) for f in faces]
        )


def main(plan):
    grid = next(grid for grid in plan.grids if grid.experiment.dataset.attributes)
    table = read_attributes(plan.study.locate(grid.experiment.dataset.attributes))
    photos = Photos.load(grid.photos)
    features = {each.value: histograms(pictures) for each, pictures in grid.pictures.items()}
    clean, fold = features[None][1], photos.person_number % FOLDS
    known = np.array(
        [np.zeros(len(table.titles)) if (v := table.of(n)) is None else v for n in photos.name]
    )
    for edit, (source, target) in EDITS.items():
        label = known[:, table.column(target)] - known[:, table.column(source)]
        models = [
            LogisticRegression(class_weight="balanced", max_iter=1000).fit(
                clean[use], label[use] > 0
            )
            for use in ((label != 0) & (fold != held) for held in range(FOLDS))
        ]

        def judge(rows, values, models=models):
            return np.choose(fold[rows], [model.decision_function(values) for model in models])

        before = judge(*features[None])
        quality = roc_auc_score(label[label != 0], before[label != 0])
        print(f"{edit}: the classifier's AUC is {quality:.2f}")
        for name in (edit, "control"):
            moves = (judge(*features[name]) - before[features[name][0]]) / before.std()
            print(f"  {name}: {np.mean(moves > 0):.1%} move, by {moves.mean():+.2f} deviations")


if __name__ == "__main__":
    with planned(sys.argv[1]) as finished:
        main(finished)

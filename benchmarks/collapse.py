"""Why the report's statistical methods fell to chance under the smallest occlusion.

Its code pasted noise from 0 to 1 into vectors that were already centred and of unit length,
whose own entries are about 0.02. Here the same noise goes in before and after that step.
"""

import numpy as np
from common import report_faces

from facestress.classify.preparation import Preparation
from facestress.classify.sparse import SparseRepresentation
from facestress.extract.pixels import Pixels


def occlude(vectors, size):
    rng, pictures = np.random.default_rng(0), vectors.reshape(-1, 50, 50).copy()
    for picture in pictures:
        top, left = rng.integers(0, 51 - size, 2)
        picture[top : top + size, left : left + size] = rng.random((size, size))
    return pictures.reshape(len(vectors), -1)


def main():
    pixels = Pixels().transform(report_faces())
    labels, training = np.arange(1240) // 20, np.arange(1240) % 20 < 15
    normalise, gallery = Preparation("gallery").fit(pixels[training], labels[training], 0)
    model, probes = SparseRepresentation().fit(gallery, labels[training]), pixels[~training]
    print("size  into the image  into the normalised vector")
    for size in (0, 10, 20, 30, 40):
        right, wrong = normalise(occlude(probes, size)), occlude(normalise(probes), size)
        scores = [model.score(each, labels[~training]) for each in (right, wrong)]
        print(f"{size:4}  {scores[0]:14.3f}  {scores[1]:26.3f}")


if __name__ == "__main__":
    main()

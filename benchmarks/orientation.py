"""Measure the cost of the search for sideways faces on upright data sets, and what it recovers."""

import time

import cv2
import numpy as np
from common import DATA, LFW, read

from facestress.align.aligner import Aligner
from facestress.align.orientation import turned
from facestress.component import built_in
from facestress.registry import DETECTORS

IMAGE_COUNT = 400
DATASETS = {
    "LFW": LFW.glob("*/*.jpg"),
    "CFP profiles": (DATA / "cfp").rglob("profile/*.jpg"),
    "MFR2": (DATA / "mfr2").rglob("*.png"),
}


def time_alignment(aligner, path, may_turn):
    start = time.perf_counter()
    if face := aligner.search_image(read(path), may_turn).face:
        aligner.cut(face)
    return time.perf_counter() - start


def compute_time_ratio(aligner, paths):
    """Alternate the two modes and their order, so that drift and caches affect both alike."""
    seconds = {True: 0.0, False: 0.0}
    aligner.search_image(np.zeros((200, 200, 3), np.uint8))  # this loads every detector
    time_alignment(aligner, paths[0], may_turn=True)
    for index, path in enumerate(paths):
        for may_turn in (index % 2 == 0, index % 2 == 1):
            seconds[may_turn] += time_alignment(aligner, path, may_turn)
    return seconds[True] / seconds[False]


def compute_recovery_rate(aligner, paths):
    searches = (
        (turns, aligner.search_image(turned(read(path), turns)))
        for path in paths
        for turns in (1, 2, 3)
    )
    return np.mean([(turns + search.turns) % 4 == 0 for turns, search in searches])


def main():
    cv2.setNumThreads(1)
    for name, paths in DATASETS.items():
        paths = np.random.default_rng(0).permutation(sorted(paths))[:IMAGE_COUNT]
        for detector in ("yunet", "hog+cnn"):
            aligner = Aligner("landmarks", built_in(DETECTORS, detector))
            print(
                f"{name}, {len(paths)} images, {detector}: "
                f"{compute_time_ratio(aligner, paths):.3f} times as long; "
                f"{compute_recovery_rate(aligner, paths[:50]):.0%} of rotated copies recovered"
            )


if __name__ == "__main__":
    main()

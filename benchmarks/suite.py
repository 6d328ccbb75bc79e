"""The suite from aligned crops, against a loop over imagecorruptions and the same network.

The plain loop corrupts one picture after another. It is timed again with a process on each core.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from common import TABLE, as_the_stage_does, best_time, lfw_people, read, run_study, table
from edgeface import plain_crops
from references import corrupt, reference_workers
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from facestress.align.cropped import Cropped
from facestress.align.geometry import ARCFACE_POINTS
from facestress.component import Loader
from facestress.config.conditions import SEVERITIES, with_suite
from facestress.extract.edgeface import EdgeFace
from facestress.manipulate.chain import apply_chains
from facestress.registry import CORRUPTIONS

PEOPLE = int(sys.argv[1]) if len(sys.argv) > 1 else 300
CORES = os.process_cpu_count()


def write_crops(folder):
    """Two crops of each person, and pairs of each second crop with its own first and ten others."""
    (folder / "crops").mkdir()
    files = [file for own in list(lfw_people(2, 2).values())[:PEOPLE] for file in own]
    for number, crop in enumerate(plain_crops(files)):
        cv2.imwrite(str(folder / "crops" / f"{number}.png"), crop[..., ::-1])
    pairs = [((probe + step) % PEOPLE, probe) for probe in range(PEOPLE) for step in range(11)]
    lines = [f"{2 * one}.png {2 * other + 1}.png {int(one == other)}\n" for one, other in pairs]
    (folder / "pairs.txt").write_text("".join(lines))
    return np.transpose(pairs)


def as_face(crop):
    return Cropped("arcface").face(crop, (112, 112))


def describe(crops):
    faces = [replace(as_face(crop), landmarks=ARCFACE_POINTS) for crop in crops]
    return as_the_stage_does(EdgeFace(), faces, EdgeFace.batch_size)


def their_corruption(crop, name, severity):
    corrupted = corrupt(cv2.resize(crop, (224, 224)), severity, name)
    return cv2.resize(corrupted, (112, 112), interpolation=cv2.INTER_AREA)


def plain_loop(folder, first, second, workers):
    """For each corruption, the mean cosine and the mean verification error."""
    crops = [read(folder / "crops" / f"{number}.png") for number in range(2 * PEOPLE)]
    gallery, clean, found = describe(crops[::2]), describe(crops[1::2]), {}
    with reference_workers(workers) as pool:
        for name, severity in product(CORRUPTIONS, SEVERITIES):
            probes = describe(
                pool.starmap(their_corruption, [(c, name, severity) for c in crops[1::2]])
            )
            false, true, _ = roc_curve(
                first == second, (gallery[first] * probes[second]).sum(axis=1)
            )
            scores = (clean * probes).sum(axis=1).mean(), 1 - true[false <= 0.01].max()
            found.setdefault(name, []).append(scores)
    return {name: np.mean(scores, axis=0) for name, scores in found.items()}


def seconds_corrupting(folder):
    """Ours, on one core. Each condition is on its own, as when the extract stage replays it."""
    cv2.setNumThreads(1)
    faces = [as_face(read(folder / "crops" / f"{2 * number + 1}.png")) for number in range(PEOPLE)]
    start = time.perf_counter()
    with threadpool_limits(1):
        for condition in with_suite([], "common-v1", Loader()):
            for seed, face in enumerate(faces):
                list(apply_chains(face, [condition.steps], seed))
    return time.perf_counter() - start


def main(folder):
    first, second = write_crops(folder)
    config = {
        "datasets": {"crops": {"source": "crops", "pairs": "pairs.txt"}},
        "suite": "common-v1",
        "algorithms": ["edgeface"],
    }
    ours = run_study(folder, config, TABLE).seconds
    corrupting = seconds_corrupting(folder)
    print(f"{PEOPLE} probes: {ours:.0f} s")
    for workers in (CORES, 1):
        theirs, reference = best_time(partial(plain_loop, folder, first, second, workers), 1)
        print(f"the loop, corrupting in {workers} processes: {theirs:.0f} s, {theirs / ours:.1f}x")
    share, each = corrupting / CORES / ours, 1000 * corrupting / 80 / PEOPLE
    print(f"corrupting: {share:.0%} of our time, {each:.2f} ms a picture")
    rows = table(folder / "results" / "suite_conditions.csv")
    print(f"{'':18}   mCEI  theirs    mVCE  theirs")
    for name, (cei, vce) in reference.items():
        own = [
            (float(row["cei"]), float(row["vce"])) for row in rows if row["manipulation"] == name
        ]
        our_cei, our_vce = np.mean(own, axis=0)
        print(f"{name:18} {our_cei:.4f}  {cei:.4f}  {our_vce:.4f}  {vce:.4f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

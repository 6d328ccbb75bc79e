"""40 cheap conditions on 1,240 photos: the disk that they take, and what the workflow adds.

The bare rate is that of the extractor alone. It is measured twice: on faces in memory before and
after the run, and by the run's own clock around each batch, which a machine's drift cannot move.
"""

import os
import tempfile
from pathlib import Path

import h5py
from common import REPORT_SET, TABLE, as_the_stage_does, best_time, report_faces, run_study

from facestress.extract.dlib_resnet import DlibResnet

MANIPULATIONS = {
    "occlusion": {"size": [10, 20, 30, 40, 50]},
    "blur": {"window": [3, 5, 7, 9, 11]},
    "resolution": {"face_pixels": [64, 48, 32, 24, 16]},
    "jpeg": {"quality": [50, 30, 20, 10, 5]},
    "noise": {"sigma": [5, 10, 20, 30, 40]},
    "defocus": {"radius": [1, 2, 3, 4, 5]},
    "exposure": {"stops": [-2, -1, 1, 2, 3]},
    "rotation": {"degrees": [5, 10, 15, 20, 30]},
}


def seconds_by_face(folder):
    seconds = []
    for path in Path(folder).glob("results/artifacts/*/extract/dlib_resnet-*.h5"):
        with h5py.File(path) as file:
            seconds += list(file["seconds"])
    return seconds


def gigabytes(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e9


def main():
    faces, network = report_faces(), DlibResnet()

    def bare_rate():
        return len(faces) / best_time(lambda: as_the_stage_does(network, faces, 16))[0]

    config = {
        "datasets": {"lfw": REPORT_SET},
        "algorithms": ["dlib_resnet"],
        "manipulations": MANIPULATIONS,
    }
    with tempfile.TemporaryDirectory() as folder:
        before = bare_rate()
        run = run_study(folder, config, TABLE)
        bare, seconds = (before + bare_rate()) / 2, seconds_by_face(folder)
        rate, inside = len(seconds) / run.seconds, sum(seconds) / os.cpu_count() / run.seconds
        print(
            f"dlib_resnet: {run.seconds:.0f} s, {rate:.0f} faces/s from JPEGs to results.csv, "
            f"{rate / bare:.0%} of the bare {bare:.0f}, and {inside:.0%} by its own clock; "
            f"{gigabytes(folder):.2f} GB on disk"
        )
        run_study(folder, config | {"algorithms": ["dlib_resnet", "pca"]}, TABLE)
        print(f"with pca too: {gigabytes(folder):.2f} GB")


if __name__ == "__main__":
    main()

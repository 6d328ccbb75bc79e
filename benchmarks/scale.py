"""Every stage at the report's size and at ten times that, and a 5,000-cell grid with nothing to do.

The generated people are LFW's 60 best-covered, each copy under its own warp and tint, so the
accuracies mean nothing. Each job runs in a process of its own, as on a cluster.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import yaml
from common import TABLE, facestress, lfw_people, planned, read, run_study

from facestress.engine.jobs import pack
from facestress.parallel import map_ordered
from facestress.registry import ALGORITHMS

PHOTOS_EACH = 50
STAGES = ["ingest", "align", "manipulate", "extract"]
TOGETHER = ["pca", "svm", "pca_svm", "pca_lda", "dlib_resnet"]
# They classify as dlib_resnet does.
NETWORKS_LEFT_OUT = (
    "vgg_face",
    "vgg16_imagenet",
    "edgeface",
    "openface",
    "sface",
    "attend",
    "attend_dlib",
)


def generate(folder, people):
    originals = sorted(lfw_people(20).values(), key=len)[-60:]

    def write(person):
        rng, files = np.random.default_rng(person), originals[person % 60]
        (folder / str(person)).mkdir(parents=True)
        tint, stretch = rng.uniform(0.75, 1.1, 3), rng.uniform(0.93, 1.07)
        for number in range(PHOTOS_EACH):
            move = cv2.getRotationMatrix2D((125, 125), rng.uniform(-9, 9), rng.uniform(0.95, 1.1))
            move[0] *= stretch
            move[:, 2] += rng.uniform(-6, 6, 2)
            photo = cv2.warpAffine(read(files[number % len(files)]), move, (250, 250))
            # Without a patch of its own, ingest would rightly leave it out as a repeated picture.
            photo[40:70, 40:210] = cv2.resize(rng.integers(0, 256, (2, 8, 3), np.uint8), (170, 30))
            cv2.imwrite(
                str(folder / str(person) / f"{number}.jpg"),
                cv2.multiply(photo[..., ::-1], (*tint, 1)),
            )

    list(map_ordered(write, range(people), 2, "generating"))


def stages(folder, people):
    generate(folder / "photos", people)
    config = {
        "datasets": {
            "degraded": {"source": "photos", "algorithms": ["pca"]},
            "clean": {"source": "photos", "manipulations": []},
        },
        "protocol": {"train_per_person": 15, "probes_per_person": 1},
        "algorithms": ["dlib_resnet", "pca"],
        "manipulations": {"occlusion": {"size": 20, "gallery": True}},
        "keep_pictures": True,  # so that manipulating is timed apart from extracting
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    with planned(folder) as plan:
        jobs = [job for job in pack(plan.tasks) if job.tasks[0].stage.name != "classify"]
    jobs.sort(key=lambda job: STAGES.index(job.tasks[0].stage.name))
    print(f"{people * PHOTOS_EACH:,} photos of {people} people")
    for job in jobs:
        output = job.tasks[0].artifact.path
        run = facestress("run", output, cwd=folder)
        name = output.stem.split("-")[0]
        each = 1000 * job_seconds(run) / (people * PHOTOS_EACH * len(job.tasks))
        print(
            f"  {job.tasks[0].stage.name} {name}: {each:.2f} ms a picture, {run.peak_gb:.2f} GB",
            flush=True,
        )
    config |= {"datasets": {"clean": {"source": "photos"}}, "manipulations": {}}
    for algorithm in (name for name in ALGORITHMS if name not in NETWORKS_LEFT_OUT):
        show(algorithm, run_study(folder, config | {"algorithms": [algorithm]}, TABLE))
    config |= {"protocol": {"train_per_person": 15}, "algorithms": TOGETHER}
    show(f"{', '.join(TOGETHER)} with 35 probes a person", run_study(folder, config, TABLE))
    show("their report", facestress("run", cwd=folder))
    for stage in [*STAGES, "classify"]:
        sizes = [path.stat().st_size / 1e6 for path in folder.glob(f"results/*/*/{stage}/*.h5")]
        print(f"  on disk, {stage}: {sum(sizes):,.0f} MB; the largest file {max(sizes):,.0f} MB")
    shutil.rmtree(folder)


def show(name, run):
    print(f"  {name}: {job_seconds(run):.1f} s, {run.peak_gb:.2f} GB", flush=True)


def job_seconds(run):
    """Snakemake's own clock, which leaves out its start and the reading of the config."""
    hours, minutes, seconds = re.search(r"Elapsed time: (\d+):(\d+):([\d.]+)", run.output).groups()
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds)


def many_cells(folder):
    config = {
        "datasets": {"orl": {"source": "orl-sample", "max_images": 6}},
        "protocol": {"train_per_person": [1, 2, 3, 4, 5], "probes_per_person": 1},
        "algorithms": {"pca": {"components": list(range(2, 22, 2))}},
        "manipulations": {"noise": {"sigma": list(range(1, 100))}},
    }
    cold, idle = run_study(folder, config), facestress("run", cwd=folder)
    print(f"5,000 cells: {cold.seconds:.0f} s cold, {idle.seconds:.1f} s with nothing to do")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        many_cells(Path(scratch, "cells"))
        for count in map(int, sys.argv[1:] or (60, 600)):
            stages(Path(scratch, str(count)), count)

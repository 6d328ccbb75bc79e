"""What the benchmarks share: the real faces, timing, and running the command as a user does."""

import contextlib
import csv
import importlib.util
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from PIL import ExifTags, Image

from facestress.align.aligner import Aligner
from facestress.arrays import chunks
from facestress.component import built_in
from facestress.config.study import read_study
from facestress.ingest.photos import decode
from facestress.parallel import map_ordered
from facestress.plan.plan import make_plan
from facestress.registry import DETECTORS

DATA = Path(os.environ.get("FACESTRESS_DATA", Path(__file__).parents[2] / "shared" / "data"))
LFW = DATA / "lfw"
MODELS = Path(importlib.util.find_spec("face_recognition_models").origin).parent / "models"
os.environ.setdefault("FACESTRESS_MODELS", f"{MODELS}{os.pathsep}{DATA.parent / 'models'}")
sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for references.py
TABLE = "results/results.csv"
REPORT_SET = {"source": str(LFW), "min_images": 20, "max_images": 20}


def lfw_people(least=1, most=None):
    """Each person's photo files."""
    people = {folder.name: sorted(folder.iterdir()) for folder in sorted(LFW.iterdir())}
    return {name: files[:most] for name, files in people.items() if len(files) >= least}


def read(path):
    return decode(Path(path).read_bytes())


def write_phone_photos(folder, people, each):
    """LFW photos enlarged to 12 megapixels, with a sensor's grain, stored on their side."""
    grain = np.random.default_rng(0).integers(0, 7, (3000, 4000, 1), np.uint8).repeat(3, axis=2)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for name, files in list(lfw_people(20, each).items())[:people]:
        (folder / name).mkdir(parents=True)
        for file in files:
            large = cv2.resize(np.rot90(read(file)[:, 31:219]), (4000, 3000))
            photo = Image.fromarray(cv2.add(large, grain))
            photo.save(folder / name / file.name, quality=94, exif=exif)


def best_time(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


@dataclass
class Measured:
    seconds: float
    peak_gb: float
    output: str


def measure(*command, cwd=None):
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{output}")
    return Measured(time.perf_counter() - start, usage.ru_maxrss / 1e6, output)


def facestress(*arguments, cwd=None):
    return measure(sys.executable, "-m", "facestress", *arguments, cwd=cwd)


def run_study(folder, config, *options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    (Path(folder) / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return facestress("run", *options, cwd=folder)


def table(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def as_the_stage_does(extractor, faces, batch):
    """One batch on each core at a time."""
    import torch

    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    batches = [faces[part] for part in chunks(len(faces), batch)]
    features = np.concatenate(list(map_ordered(extractor.transform, batches, cores, "")))
    torch.set_num_threads(cores)
    cv2.setNumThreads(cores)
    return features


def report_faces():
    """The report's 62 people, 20 aligned faces each."""
    aligner = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"))
    files = [file for own in lfw_people(20, 20).values() for file in own]
    return list(map_ordered(lambda f: aligner.cut(aligner.locate(read(f))), files, 2, "aligning"))


@contextlib.contextmanager
def planned(folder):
    """Work inside a study's folder, with its plan."""
    with contextlib.chdir(folder):
        yield make_plan(read_study(Path("config.yaml")))

"""Time every feature through the command and Python, on few photos, many photos and large photos.

Each row adds one thing to a study that is otherwise built, so it is what a user waits for after
that edit. The comparisons with other tools are the other scripts of this folder.
"""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, pairwise
from pathlib import Path

import cv2
import psutil
from class_photos import compose
from common import (
    DATA,
    TABLE,
    Measured,
    facestress,
    lfw_people,
    measure,
    run_study,
    write_phone_photos,
)

from facestress.component import Loader
from facestress.registry import ALGORITHMS, EXTRACTORS, MANIPULATIONS

INPUTS = {
    "few": ({"source": str(DATA / "orl"), "max_images": 4}, 5, (1152, 864)),
    "many": ({"source": str(DATA / "lfw_funneled")}, 200, (4000, 3000)),
    "large": ({"source": "phone"}, 8, (8000, 6000)),
}  # a study's data set, the people to enrol, and the class photo's size
SUITE_ALGORITHM = {"small": {"extractor": "pixels", "size": 16}}  # suite.py times a network
EXPORT_NETWORK = """
import torch
from facestress.extract.edgeface import WEIGHTS
from facestress.networks.edgenext import load_edgeface
network = load_edgeface("xxs", WEIGHTS["xxs"].fetch()).eval()
torch.export.save(torch.export.export(network, (torch.zeros(16, 3, 112, 112),)), "mine.pt2")
"""


def has_weights(algorithm):
    extractor = Loader().load(EXTRACTORS[ALGORITHMS[algorithm]["extractor"]]).target
    return all(each.find() for each in getattr(extractor(), "downloads", ()))


def python(code, folder):
    return measure(sys.executable, "-c", f"import facestress; {code}", cwd=folder)


def until_listening(*arguments, cwd):
    start = time.perf_counter()
    command = [sys.executable, "-u", "-m", "facestress", *arguments]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as server:
        link = next(line for line in server.stdout if "http://" in line)
        seconds, memory = time.perf_counter() - start, psutil.Process(server.pid).memory_info()
        server.terminate()
    return Measured(seconds, memory.rss / 1e9, link)


def study_rows(folder, dataset):
    base = {"datasets": {"d": dataset}, "protocol": {"train_per_person": 3}, "algorithms": ["pca"]}
    yield "ingest, align and pca", run_study(folder, base, TABLE)
    for algorithm in filter(has_weights, list(ALGORITHMS)[1:]):
        yield algorithm, run_study(folder, base | {"algorithms": [algorithm]}, TABLE)
    photo = {"noise": {"sigma": 20, "stage": "photo"}}
    yield "one level at stage photo", run_study(folder, base | {"manipulations": photo}, TABLE)
    every = base | {"manipulations": [name for name in MANIPULATIONS if name != "dfi"]}
    yield "every manipulation but dfi", run_study(folder, every, TABLE)
    yield "their report", facestress("run", cwd=folder)
    yield "nothing to do", facestress("run", cwd=folder)
    yield "nothing to do, from Python", python("facestress.run()", folder)
    yield "a table from Python", python("facestress.load().table()", folder)
    photo = "r.features('d', 'pca').index[0], r.conditions('d')[-1]"
    yield "a picture from Python", python(f"r = facestress.load(); r.picture('d', {photo})", folder)
    yield "inspect", facestress("inspect", next(folder.rglob("align/*.h5")), cwd=folder)
    yield "prune", facestress("prune", cwd=folder)
    yield "list", facestress("list")
    yield "init", facestress("init", "--directory", folder / "new")


def network_rows(folder, dataset):
    """With YuNet and EdgeFace, and every kind of source and of pairs."""
    dataset = dataset | {"detector": "yunet", "align": "landmarks"}
    base = {"datasets": {"d": dataset}, "algorithms": ["edgeface"]}

    def with_dataset(**keys):
        return base | {"datasets": {"d": dataset | keys}}

    def with_algorithm(**settings):
        return base | {"algorithms": {"mine": settings}}

    yield "yunet and edgeface", run_study(folder, base, TABLE)
    yield "flip", run_study(folder, with_algorithm(use="edgeface", flip=True), TABLE)
    measure(sys.executable, "-c", EXPORT_NETWORK, cwd=folder)
    mine = with_algorithm(extractor="torch", file="mine.pt2", mean=127.5, std=127.5)
    yield "edgeface xxs as a .pt2", run_study(folder, mine, TABLE)
    write_lists(folder, dataset)
    manifest = with_dataset(source="photos.csv", slices="shot")
    yield "a manifest with slices", run_study(folder, manifest, TABLE)
    yield "a list of pairs", run_study(folder, with_dataset(pairs="pairs.txt"), TABLE)
    yield "all pairs", run_study(folder, with_dataset(pairs="all"), TABLE)
    yield "pairs from Python", python("facestress.load().pairs('d', 'edgeface')", folder)
    packed = base | {"datasets": {"d": {"source": "pairs.bin"}}}
    yield "a .bin of 600 pairs", run_study(folder, packed, TABLE)

    suite = with_dataset(pairs="all", identification=True) | {"suite": "common-v1"}
    yield (
        "the suite, with all pairs",
        run_study(folder, suite | {"algorithms": SUITE_ALGORITHM}, TABLE),
    )
    yield "its report", facestress("run", cwd=folder)
    yield "its report, from Python", python("facestress.run(options=['-R', 'report'])", folder)
    yield "export", facestress("export", "paper", cwd=folder)
    yield "features from Python", python("facestress.load().features('d', 'small')", folder)
    yield "probes from Python", python("facestress.load().probes('d', 'small')", folder)


def write_lists(folder, dataset):
    """A manifest, a list of pairs and a .bin, of the data set's photos."""
    root = folder / dataset["source"]
    people = [sorted(each.iterdir()) for each in sorted(root.iterdir()) if each.is_dir()]
    people = [own[: dataset.get("max_images")] for own in people]
    rows = [f"{f},{f.parent.name},{at % 2}\n" for own in people for at, f in enumerate(own)]
    (folder / "photos.csv").write_text("path,person,shot\n" + "".join(rows))
    pairs = [
        (first[0], probe, first is own)
        for other, own in pairwise(people)
        for probe in own[1:]
        for first in (own, other)
    ]
    lines = [f"{a.relative_to(root)} {b.relative_to(root)} {int(same)}\n" for a, b, same in pairs]
    (folder / "pairs.txt").write_text("".join(lines))
    files = [file for own in lfw_people(20, 20).values() for file in own][:1200]
    crops = [cv2.imencode(".jpg", cv2.imread(str(f))[69:181, 69:181])[1].tobytes() for f in files]
    crops[3::4] = crops[3::4][50:] + crops[3::4][:50]  # every second pair is of two people
    (folder / "pairs.bin").write_bytes(pickle.dumps((crops, [True, False] * 300)))


def attendance_rows(folder, count, size):
    people = sorted(lfw_people(2).items(), key=lambda person: len(person[1]) < 20)[:count]
    (folder / "people").mkdir()
    for name, files in people:
        shutil.copy(files[0], folder / "people" / f"{name}.jpg")
    seated = [files[1] for _, files in people][: (size[0] // 190) * (size[1] // 190)]
    (folder / "class.jpg").write_bytes(compose(seated, size, 64)[0])
    gallery = ("--gallery", "g.h5")
    portraits = "phone" if (folder / "phone").exists() else "people"
    yield "enrol", facestress("enrol", portraits, *gallery, cwd=folder)
    yield (
        "attend",
        facestress("attend", "class.jpg", "--out", "out", *gallery, cwd=folder),
    )
    yield "review, until it listens", until_listening("review", "out", *gallery, cwd=folder)
    yield "register", facestress("register", "out", "--out", "term.xlsx", cwd=folder)
    yield "gallery", facestress("gallery", "g.h5", cwd=folder)
    yield "migrate", facestress("migrate", "g.h5", "--model", "dlib_resnet", cwd=folder)
    yield "forget", facestress("forget", people[0][0], *gallery, cwd=folder)


def main():
    for title in sys.argv[1:] or INPUTS:
        dataset, count, size = INPUTS[title]
        print(title)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if dataset["source"] == "phone":
                with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
                    pool.submit(write_phone_photos, folder / "phone", count, 4).result()
            for name, run in chain(
                study_rows(folder, dataset),
                network_rows(folder, dataset),
                attendance_rows(folder, count, size),
            ):
                print(f"  {name:28}{run.seconds:7.1f} s {run.peak_gb:5.2f} GB", flush=True)


if __name__ == "__main__":
    main()

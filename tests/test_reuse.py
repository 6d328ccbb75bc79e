"""Work on unchanged photos is not done again, and the results equal a fresh run's."""

import shutil

import h5py
import pytest
from support import Study

COUNTING = """
import cv2, numpy as np

class Counting:
    def transform(self, faces):
        with open("described.log", "a") as log:
            log.write("." * len(faces))
        return np.array([cv2.resize(face.pixels, (8, 8)).ravel() for face in faces])
"""


def described(study):
    """How many faces the counting extractor has seen since this was last asked."""
    log = study.folder / "described.log"
    count = len(log.read_text()) if log.exists() else 0
    log.unlink(missing_ok=True)
    return count


def computed(study, stage):
    """How many rows the last run computed for this stage, in place of copying them."""
    count = 0
    for path in study.artifacts(f"{stage}/*").keys() - study.before:
        with h5py.File(path) as file:
            count += len(file["key"]) - file.attrs["reused"] if "key" in file else 0
    return count


def rerun(study):
    study.before = set(study.artifacts())
    return study.compute()


def assert_equals_a_fresh_run(study):
    fresh = study.fresh()
    assert study.table() == fresh.table()
    for path in fresh.artifacts():
        with (
            h5py.File(path) as theirs,
            h5py.File(study.folder / path.relative_to(fresh.folder)) as ours,
        ):
            assert ours.keys() == theirs.keys()
            for name in ours.keys() - {"seconds"}:
                assert ours[name][:].tobytes() == theirs[name][:].tobytes(), (path.name, name)


@pytest.fixture
def counted(study):
    (study.folder / "mine.py").write_text(COUNTING)
    study.config["algorithms"] = {"mine": {"extractor": "mine.py:Counting"}, "pca": None}
    return study


@pytest.mark.parametrize("small_study", [400, 0, 199], ids=["stored", "replayed", "outgrown"])
def test_adding_1_percent_of_photos_describes_only_those(counted, orl, monkeypatch, small_study):
    monkeypatch.setattr("facestress.plan.planner.SMALL_STUDY", small_study)
    photos = counted.folder / "photos"
    shutil.rmtree(photos)
    for person, files in orl.items():
        (photos / person).mkdir(parents=True)
        for file in files:
            shutil.copy(file, photos / person)
    held_back = [files[0] for files in list(orl.values())[:2]]
    for file in held_back:
        (photos / file.parent.name / file.name).unlink()
    counted.config["manipulations"]["noise"] = {"sigma": 20}
    counted.compute()
    assert described(counted) == 3 * 198
    for file in held_back:
        shutil.copy(file, photos / file.parent.name)
    tables = counted.compute()
    assert described(counted) == 3 * (2 + 1)  # one reused row is computed again, as a check
    shutil.rmtree(counted.results)
    assert counted.compute()["results"] == tables["results"]


def test_removed_renamed_and_moved_photos_are_not_described_again(counted):
    counted.compute()
    assert described(counted) == 2 * 36
    first, second, *_ = sorted((counted.folder / "photos").iterdir())
    (first / "1.pgm").unlink()
    (second / "2.pgm").rename(second / "9.pgm")
    second.rename(second.with_name("renamed"))
    (counted.folder / "photos").rename(counted.folder / "moved")
    counted.config["datasets"]["faces"]["source"] = "moved"
    counted.compute()
    assert described(counted) == 0
    assert_equals_a_fresh_run(counted)


def test_a_study_and_its_pairs_share_their_descriptors_in_one_run(counted):
    people = sorted(folder.name for folder in (counted.folder / "photos").iterdir())
    pairs = [f"{people[n]} 1 2\n{people[n]} 3 {people[n + 1]} 6\n" for n in (0, 2, 4)]
    (counted.folder / "pairs.txt").write_text("".join(pairs))
    counted.config["datasets"]["faces"] |= {"pairs": "pairs.txt", "max_images": 5}
    assert len(counted.compute()["verification"]) == 4
    assert described(counted) == 2 * (30 + 3 + 1)


def test_another_seed_an_edit_or_force_describes_again(counted):
    counted.run()
    described(counted)
    counted.config["protocol"]["seed"] = 1
    assert (counted.run().jobs.count("extract"), described(counted)) == (1, 36)
    (counted.folder / "mine.py").write_text(COUNTING.replace("(8, 8)", "(9, 9)"))
    assert (counted.run().jobs.count("extract"), described(counted)) == (1, 72)
    (next((counted.folder / "photos").iterdir()) / "6.pgm").unlink()
    assert (counted.run("-R", "extract").jobs.count("extract"), described(counted)) == (1, 70)


def test_a_damaged_earlier_file_lends_nothing(counted):
    counted.compute()
    for path in counted.artifacts("extract/*"):
        path.write_bytes(path.read_bytes()[:3000])
    (next((counted.folder / "photos").iterdir()) / "6.pgm").unlink()
    counted.compute()
    assert_equals_a_fresh_run(counted)


def test_detection_and_a_network_give_the_same_bits_whatever_was_reused(lfw, tmp_path):
    config = {
        "datasets": {"lfw": {"source": "photos"}},
        "protocol": {"train_per_person": 2},
        "algorithms": {"dlib_resnet": None, "other": {"use": "dlib_resnet", "template": "arcface"}},
        "manipulations": {"resolution": {"face_pixels": [40, 30], "stage": "photo"}},
    }
    study = Study(tmp_path / "study", config)
    people = [files for files in lfw.values() if len(files) >= 20][:5]
    for files in people:
        (folder := study.folder / "photos" / files[0].parent.name).mkdir(parents=True)
        for file in files[1:5]:
            shutil.copy(file, folder)
    rerun(study)
    shutil.copy(people[1][0], study.folder / "photos" / people[1][0].parent.name)
    rerun(study)
    stages = ("align", "manipulate", "landmarks", "extract")
    assert [computed(study, stage) for stage in stages] == [1, 2, 3, 6]
    assert_equals_a_fresh_run(study)

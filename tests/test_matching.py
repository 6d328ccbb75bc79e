"""Thresholds, and who a face is taken for in one photo or in many."""

import shutil

import h5py
import numpy as np
import pytest
from PIL import Image
from support import CHECKOUT, Study, read, run_program, table

from facestress.align.face import Box
from facestress.arrays import unit_rows
from facestress.attendance.faces import DETECTOR, found_at
from facestress.attendance.gallery import Gallery, Person, Portrait
from facestress.attendance.lecture import Lecture, SeenFace, View
from facestress.attendance.matching import match_faces
from facestress.attendance.models import DEFAULT, MODELS
from facestress.attendance.scoring import Scorer
from facestress.cli.main import main

AXES = np.eye(512)
TWO = Scorer(DEFAULT, [AXES[[0]], AXES[[1]]])


def statuses(likenesses, too_small=False):
    small = np.broadcast_to(too_small, len(likenesses))
    needed = [np.full(len(small), each) for each in (TWO.threshold(0.01), TWO.usual_threshold(0.3))]
    return [match.status for match in match_faces(np.array(likenesses), small, *needed)]


def test_a_second_face_is_never_pushed_onto_the_runner_up():
    assert statuses([[0.8, 0.6], [1, 0], [0, 0]]) == ["unknown", "present", "unknown"]
    assert statuses([[0.3, 0], [1, 0]], [False, True]) == ["unknown", "review"]


def test_a_close_call_is_reviewed_and_a_small_unlike_face_is_unknown():
    sure = TWO.threshold(0.01)
    assert statuses([[0.7, 0.7]]) == statuses([[sure + 0.002, sure - 0.002]]) == ["review"]
    assert statuses([[sure + 0.002, sure - 0.06]]) == ["present"]
    assert statuses([[-0.27, -0.3], [0.6, 0]], too_small=True) == ["unknown", "review"]


def test_the_threshold_rises_with_the_rosters_size_and_likeness():
    rng = np.random.default_rng(0)

    def scorer(size, likeness):
        return Scorer(DEFAULT, list(unit_rows(rng.normal(size=(size, 1, 512)) + likeness)))

    thresholds = [scorer(*each).threshold(0.01) for each in ((1, 0), (48, 0), (200, 0), (48, 0.9))]
    assert thresholds == sorted(set(thresholds))
    alike = scorer(48, 0.9)
    strangers = alike.scores(unit_rows(rng.normal(size=(2000, 512)) + 0.9)).max(axis=1)
    assert np.mean(strangers > alike.threshold(0.01)) < 0.015 < np.mean(strangers > thresholds[1])


def judged(frames):
    people = [Person(str(n), str(n), "", [Portrait("", AXES[n], None)]) for n in range(3)]
    lecture = Lecture(Gallery(DEFAULT, people), 0.01)
    faces = [[SeenFace(Box(0, 0, 50, 50), 0.9, d, "", "") for d in each] for each in frames]
    lecture.judge([View(None, 0, (0, 0), each) for each in faces])
    return [status for _, status, _ in lecture.entries()], len(lecture.unknown)


def test_many_frames_of_a_stranger_do_not_add_up_to_a_name():
    likeness = np.random.default_rng(0).normal(0.3, 0.07, 60)
    frames = [
        [each * AXES[0] + (1 - each**2) ** 0.5 * AXES[9], AXES[1], AXES[20]] for each in likeness
    ]
    assert judged([frames[likeness.argmax()]]) == (["present", "present", "not_seen"], 1)
    assert judged(frames) == (["review", "present", "not_seen"], 1)
    assert judged([[], [AXES[1]], [AXES[2]], []]) == (["not_seen", "present", "present"], 0)
    sharp, shaken = (each * AXES[0] + (1 - each**2) ** 0.5 * AXES[9] for each in (0.5, 0.1))
    assert judged([[shaken], [sharp]]) == (["present", "not_seen", "not_seen"], 0)
    assert judged([[]]) == (["not_seen"] * 3, 0)


@pytest.fixture
def cast(lfw, tmp_path, monkeypatch):
    """Six people's photos. The first five have three in `people`."""
    monkeypatch.chdir(tmp_path)
    cast = [files for files in lfw.values() if len(files) >= 20][:6]
    for files in cast[:5]:
        (folder := tmp_path / "people" / files[0].parent.name).mkdir(parents=True)
        for file in files[:3]:
            shutil.copy(file, folder)
    return cast


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_study_scores_as_attendance_does(cast, tmp_path, model):
    config = {
        "datasets": {"d": {"source": "people", "detector": "yunet"}},
        "protocol": {"train_per_person": 2},
        "algorithms": [model.algorithm],
    }
    study = Study(tmp_path, config)
    study.compute()
    photos = [read(file) for files in cast[:5] for file in files[:3]]
    faces = [found_at(photo, DETECTOR.find_subject(photo)).aligned for photo in photos]
    described = model.describe(faces).reshape(5, 3, -1)
    ours = Scorer(model, list(described[:, :2])).scores(described[:, 2])
    with h5py.File(study.plan.grids[0].cells[0].repeats[0].path) as cell:
        assert cell["scores"][:] == pytest.approx(ours, abs=1e-4)


def test_a_folder_with_a_panning_video_names_everyone_once(cast, tmp_path, capsys):
    room = np.hstack([read(cast[n][5])[45:205, 45:205] for n in (0, 1, 5, 2, 3)])
    (tmp_path / "monday").mkdir()
    Image.fromarray(room).save("room.png")
    pan = ["-vf", "crop=320:160:32+80*t:0", "-t", "5.8", "-c:v", "libx264", "-pix_fmt", "yuv420p"]
    run_program(
        "ffmpeg",
        "-loop",
        "1",
        "-r",
        "5",
        "-i",
        "room.png",
        *pan,
        "monday/VID_20270111_0900.mp4",
        cwd=tmp_path,
    )
    main(["enrol", "people", "--gallery", "g.h5"])
    attend = ["attend", "monday", "--gallery", "g.h5", "--out", "monday", "--overwrite"]
    assert main(attend) == 0
    rows = table("monday/attendance.csv")
    assert [row["status"] for row in rows] == ["present"] * 4 + ["not_seen"]
    assert (rows[0]["date"], rows[0]["photo"][:-6]) == (
        "2027-01-11",
        "monday/VID_20270111_0900.mp4 at",
    )
    assert "Unknown faces: 1 of 5" in capsys.readouterr().out

    Image.open(cast[4][5]).save("monday/IMG-20270112-WA0001.jpg")
    assert main(attend) == 1
    assert "taken on different days" in capsys.readouterr().err
    assert main([*attend, "--date", "2027-01-13"]) == 0
    assert {(row["status"], row["date"]) for row in table("monday/attendance.csv")} == {
        ("present", "2027-01-13")
    }
    (tmp_path / "monday" / "cut.mov").write_bytes(b"no video")
    assert main([*attend, "--date", "2027-01-13"]) == 1
    assert "cut.mov is damaged" in capsys.readouterr().err


def test_the_quoted_rates_hold_for_people_whom_nothing_was_fitted_to(shared, monkeypatch):
    """benchmarks/attendance_errors.py, on the two hardest labels and with fewer rosters."""
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    monkeypatch.setenv("FACESTRESS_DATA", str(shared))
    import attendance_errors
    import class_photos

    monkeypatch.setattr(class_photos, "MODELS", {"edgeface": DEFAULT})
    monkeypatch.setattr(attendance_errors, "WIDTHS", (24, 64))
    monkeypatch.setattr(attendance_errors, "DRAWS", 50)
    groups = [class_photos.labelled(name) for name in ("Asian", "Black")]
    wanted = set().union(*groups, class_photos.lfw_people(4))
    people, seen = class_photos.survey(
        lambda n: n in wanted and not class_photos.is_for_fitting(n), (24, 64)
    )
    trials = attendance_errors.Trials(DEFAULT, people, seen)
    assert trials.found(24, photos=3)[0] >= 0.8
    assert trials.found(64, photos=3)[0] >= 0.98
    for group in groups:
        for members in (8, len(group & people.keys()) - 4):
            assert max(trials.named(group, members).values()) <= 0.015

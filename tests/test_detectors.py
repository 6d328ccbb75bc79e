"""YuNet, users' own detectors, and detectors as an axis."""

import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Study, read, table

import facestress
from facestress.align import yunet
from facestress.align.aligner import Aligner, face_in
from facestress.align.face import Box
from facestress.align.geometry import ARCFACE_POINTS, as_arcface, as_dlib, fit_similarity, rescale
from facestress.align.yunet import YuNet
from facestress.component import built_in
from facestress.errors import UserError
from facestress.registry import DETECTORS


def test_yunet_finds_the_faces_of_group_photos(shared):
    found = {path.name: YuNet().find_all(read(path)) for path in (shared / "groups").glob("*.jpg")}
    hits = 0
    for row in table(shared / "groups" / "boxes.csv"):
        box = Box(*(int(row[key]) for key in Box._fields))
        hits += any(box.contains(face.box.centre) for face in found[row["image"]])
    assert hits >= 42
    assert sum(face.box.width > 20 for faces in found.values() for face in faces) <= hits + 2


def test_yunet_finds_each_24_pixel_face_of_12_megapixels_once(lfw):
    photo, centres = np.full((3000, 4000, 3), 120, np.uint8), []
    rng = np.random.default_rng(0)
    for place, files in enumerate(list(lfw.values())[:150]):
        portrait = read(files[0])
        frame = face_in(portrait, YuNet().find_subject(portrait)).frame
        scale = 24 / frame.width
        head = rescale(Box.square(frame.centre, 1.6 * frame.width).cut(portrait), scale)
        left, top = np.array([place % 15 * 260, place // 15 * 290]) + rng.integers(0, 200, 2)
        photo[top : top + head.shape[0], left : left + head.shape[1]] = head
        centres.append(np.add((left, top), np.divide(head.shape[1::-1], 2)))
    found = YuNet().find_all(photo, threads=2)
    counts = [sum(face.box.contains(centre) for face in found) for centre in centres]
    assert (max(counts), sum(counts) >= 148) == (1, True)
    assert len(found) <= 152


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_finds_the_face_and_only_that(name, astronaut):
    aligner = Aligner("landmarks", built_in(DETECTORS, name))
    frame = aligner.locate(astronaut).frame
    assert frame.centre == pytest.approx((224, 124), abs=5)
    assert frame.width == pytest.approx(88, rel=0.15)
    for shape in ((1, 1, 3), (3, 2000, 3), (700, 500, 3)):
        assert aligner.locate(np.zeros(shape, np.uint8)) is None


def test_yunets_box_gives_the_frame_that_dlibs_landmarks_give(lfw):
    by_box = Aligner("box", built_in(DETECTORS, "yunet"))
    by_dlib = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"))
    errors = []
    for files in list(lfw.values())[::30]:
        ours, theirs = (each.locate(read(files[0])).frame for each in (by_box, by_dlib))
        errors.append(
            np.array([*ours.centre - theirs.centre, ours.width - theirs.width]) / theirs.width
        )
    assert np.abs(np.median(errors, axis=0)).max() < 0.04


def test_the_subject_is_found_however_small_or_large(astronaut):
    wide = cv2.copyMakeBorder(rescale(astronaut, 0.3), 900, 900, 1300, 1300, cv2.BORDER_CONSTANT)
    assert YuNet().find_subject(wide).box.contains(np.array([1367, 937]))
    wide[:400, :400] = astronaut[:400, :400]
    assert YuNet().find_subject(wide).box.width > 60
    with_central_face = np.roll(wide, (40, 10), (0, 1))
    assert YuNet().find_subject(with_central_face).box.width > 60
    assert YuNet().find_subject(with_central_face, "centre").box.width < 40
    close = rescale(astronaut[40:200, 150:300], 12)
    assert YuNet().find_subject(close).box.contains(np.array([900, 1000]))
    assert len(YuNet().find_all(close)) == 1


def test_unrefined_points_are_opencvs_own(shared, reference):
    for name, row in zip(reference["photo"], reference["yunet"], strict=True):
        (file,) = (shared / "lfw").glob(f"*/{name.rpartition('/')[2]}*")
        found = YuNet()._search(read(file), 1)
        assert min(np.abs(face.points.ravel() - row[4:14]).max() for face in found) < 0.1


def test_refining_makes_the_points_follow_a_tilt(lfw):
    errors = {}
    for refine in (False, True):
        tilts = []
        for files in list(lfw.values())[:30]:
            photo = read(files[0])
            tilted = cv2.warpAffine(photo, cv2.getRotationMatrix2D((125, 125), 25, 1), (250, 250))
            points = [YuNet(refine=refine).find_subject(each).points for each in (photo, tilted)]
            turn = fit_similarity(*points)
            tilts.append(np.degrees(np.arctan2(turn[0, 1], turn[0, 0])))
        errors[refine] = np.median(np.abs(np.subtract(tilts, 25)))
    assert errors[True] < min(errors[False] / 2, 3)


@given(st.integers(1, 20_000))
def test_tiles_cover_the_picture_and_overlap(length):
    starts, sizes = np.array(yunet._spans(length)).T
    assert (starts[0], starts[-1] + sizes[-1], sizes.max() <= yunet.TILE) == (0, length, True)
    assert (starts[:-1] + sizes[:-1] - starts[1:] >= yunet.OVERLAP - 1).all()


@given(st.integers(0, 1000))
def test_the_two_arrangements_of_landmarks_give_the_same_crop(seed):
    rng = np.random.default_rng(seed)
    points = ARCFACE_POINTS * rng.uniform(0.2, 9) + rng.normal(0, 2, (5, 2)) + rng.uniform(0, 999)
    crops = [fit_similarity(each, ARCFACE_POINTS) for each in (points, as_arcface(as_dlib(points)))]
    assert crops[0] == pytest.approx(crops[1])


BOXES = """
def middle(photo, side: int = 115):
    return [(125 - side / 2, 135 - side / 2, side, side, 0.9), (0, 0, 30, 40, 0.99)]
"""
POINTS = """
GIVES_LANDMARKS = True

def middle(photo):
    return [(75, 65, 100, 130, 103, 113, 147, 113, 125, 138, 107, 163, 143, 163)]
"""


@pytest.fixture
def photos(lfw, tmp_path):
    for files in [files for files in lfw.values() if len(files) >= 20][:4]:
        (folder := tmp_path / "photos" / files[0].parent.name).mkdir(parents=True)
        for file in files[:4]:
            shutil.copy(file, folder)
    (tmp_path / "boxes.py").write_text(BOXES)
    (tmp_path / "points.py").write_text(POINTS)
    config = {
        "datasets": {"lfw": {"source": "photos"}},
        "protocol": {"train_per_person": 2},
        "algorithms": ["edgeface"],
    }
    return Study(tmp_path, config)


def test_a_list_of_detectors_is_an_axis_and_an_edit_reruns_only_its_own(photos):
    detectors = ["yunet", {"boxes.py:middle": {"side": [110, 120]}}, "points.py:middle"]
    photos.config["datasets"]["lfw"]["detector"] = detectors
    photos.config["manipulations"] = {"jpeg": {"quality": 50, "stage": "photo"}}
    rows = photos.compute()["results"]
    assert facestress.load(photos.folder).datasets == [
        "lfw(detector=yunet)",
        "lfw(detector=boxes.py:middle side=110)",
        "lfw(detector=boxes.py:middle side=120)",
        "lfw(detector=points.py:middle)",
    ]
    assert [row["accuracy"] >= 0.85 for row in rows] == [True] * 8
    (photos.folder / "points.py").write_text(POINTS.replace("138", "139"))
    photos.compute()
    assert len(photos.artifacts("align/*")) == 5


@pytest.mark.parametrize(
    ("dataset", "returned", "message"),
    [
        ({"detector": "yunnet"}, "", "Did you mean 'yunet'"),
        ({"detector": {"yunet": {"scor": 1}}}, "", "Did you mean 'score'"),
        ({"detector": []}, "", "give a name"),
        ({"detector": ["hog", "yunet"], "align": "none"}, "", "uses no detector"),
        ({"detector": "yunet", "align": "arcface"}, "", "uses no detector"),
        ({}, "[1, 2, 30, 40]", r"a row for each face.*shape \(4,\)"),
        ({}, "[[9] * 15]", "set GIVES_LANDMARKS = True"),
        ({}, "[[0.2, 0.2, 0.5, 0.5]]", "in pixels"),
        ({}, "1 / 0", r"bad\.py, line 2: ZeroDivisionError"),
    ],
)
def test_a_wrong_detector_is_named(photos, dataset, returned, message):
    (photos.folder / "bad.py").write_text(f"def find(photo):\n    return {returned}\n")
    photos.config["datasets"]["lfw"] |= {"detector": "bad.py:find"} | dataset
    with pytest.raises(UserError, match=message):
        photos.compute()

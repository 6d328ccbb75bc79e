"""Which face of an image is scored, in which orientation, and at what size."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from support import Study, encoded, read

import facestress
from facestress.align.aligner import Aligner
from facestress.align.geometry import ARCFACE_POINTS, fit_similarity, rescale, resize, warp
from facestress.align.yunet import WEIGHTS, YuNet
from facestress.component import built_in
from facestress.registry import DETECTORS


@pytest.fixture(scope="module")
def portraits(lfw):
    """Four LFW images of each of ten subjects."""
    return [list(map(read, files[:4])) for files in lfw.values() if len(files) >= 20][:10]


def write_study(directory, images, convert, datasets, **config):
    """`convert` takes an image and its index within its subject."""
    for subject, subject_images in enumerate(images):
        (directory / "images" / f"s{subject}").mkdir(parents=True)
        for index, image in enumerate(subject_images):
            content = encoded(np.ascontiguousarray(convert(image, index)))
            (directory / "images" / f"s{subject}" / f"{index}.png").write_bytes(content)
    config = {
        "datasets": {name: {"source": "images"} | entry for name, entry in datasets.items()},
        "protocol": {"train_per_person": 1},
        "algorithms": ["edgeface"],
    } | config
    study = Study(directory, config)
    study.save()
    return study


def crop_arcface(image):
    return warp(
        image, fit_similarity(YuNet().find_subject(image).points, ARCFACE_POINTS), (112, 112)
    )


@pytest.mark.parametrize(
    ("convert", "expected_mode"),
    [
        (crop_arcface, "arcface"),
        (lambda image: resize(resize(crop_arcface(image), (20, 20)), (112, 112)), "arcface"),
        (lambda image: resize(image, (112, 112)), "landmarks"),
        (lambda image: resize(image[45:205, 45:205], (112, 112)), "landmarks"),
        (lambda image: np.rot90(crop_arcface(image)), "landmarks"),
    ],
    ids=["aligned", "aligned and blurred", "thumbnails", "loose crops", "sideways"],
)
def test_112_pixel_images_are_judged_by_their_faces(tmp_path, portraits, convert, expected_mode):
    study = write_study(tmp_path, portraits[:5], lambda image, _: convert(image), {"lfw": {}})
    assert study.plan.grids[0].faces.aligner.mode == expected_mode


def test_sideways_probes_are_identified_also_after_a_photo_stage(tmp_path, portraits):
    study = write_study(
        tmp_path,
        portraits,
        np.rot90,
        {"yunet": {"detector": "yunet"}, "dlib": {}},
        manipulations={"rotation": {"degrees": [5, 180], "stage": "photo"}},
    )
    tables = study.compute()
    accuracy = np.reshape([row["accuracy"] for row in tables["results"]], (2, 3))
    assert accuracy[:, :2].min() >= 29 / 30
    assert accuracy[:, 2].max() < 0.6  # a rotation that the study asks for is not undone
    assert [row["turned"] for row in tables["detection"]] == pytest.approx([30, 30], abs=2)
    assert "turned upright" in study.output


@pytest.mark.parametrize("name", ["yunet", "hog"])
def test_upright_images_are_not_turned(lfw, shared, name):
    files = [files[0] for files in list(lfw.values())[::15]]
    files += sorted(shared.glob("cfp/Data/Images/*/profile/01.jpg"))[:15]
    aligner = Aligner("landmarks", built_in(DETECTORS, name))
    assert [file for file in files if aligner.search_image(read(file)).turns] == []


def test_small_crops_of_mixed_sizes_keep_their_detail(tmp_path, portraits):
    sides = (20, 12, 12, 16)
    images = [list(map(crop_arcface, subject_images)) for subject_images in portraits]
    datasets = {mode: {"align": mode} for mode in ("arcface", "none")}
    study = write_study(tmp_path, images, lambda x, index: resize(x, (sides[index],) * 2), datasets)
    accuracy = [row["accuracy"] for row in study.compute()["results"]]
    for mode in datasets:
        expected = resize(read(tmp_path / "images" / "s0" / "0.png"), (112, 112))
        assert np.array_equal(facestress.load(tmp_path).picture(mode, "s0/0.png"), expected)
    assert accuracy[1] >= accuracy[0] - 0.1 >= 0.6


def compose_frame(subject, bystander, bystander_scale=0.3):
    """A 640×360 frame with the subject at its left and a small bystander at its centre."""
    frame = np.full((360, 640, 3), 120, np.uint8)
    frame[70:290, :220] = resize(subject, (220, 220))
    small = rescale(bystander[40:210, 40:210], bystander_scale)
    top, left = 180 - len(small) // 2, 320 - len(small) // 2
    frame[top : top + len(small), left : left + len(small)] = small
    return frame


def test_small_bystander_is_scored_only_on_request(tmp_path, portraits, astronaut):
    bystander = astronaut[:250, 100:350]
    datasets = {"default": {"detector": "yunet"}}
    datasets |= {rule: {"detector": "yunet", "subject": rule} for rule in ("largest", "centre")}
    study = write_study(
        tmp_path, portraits, lambda x, index: compose_frame(x, bystander) if index else x, datasets
    )
    tables = study.compute()
    default, largest, centre = (row["accuracy"] for row in tables["results"])
    assert (default, largest >= 0.9, centre <= 0.2) == (1, True, True)
    assert tables["detection"][0]["several_faces"] >= 30
    assert "Several faces were found" in study.output


@pytest.mark.parametrize("name", ["yunet", "hog+cnn"])
def test_far_smaller_central_face_is_not_the_default_subject(portraits, name):
    frame = rescale(compose_frame(portraits[0][0], portraits[1][0], 0.4), 1.5)
    assert Aligner("landmarks", built_in(DETECTORS, name)).locate(frame).frame.centre[0] < 330


def test_plain_yunet_equals_one_call_of_opencv(portraits):
    detector, detected_counts = YuNet(score=0.9, plain=True), np.zeros(2)
    for subject_images in portraits:
        for scale in (1, 0.15):
            image = rescale(subject_images[0], scale)
            opencv = cv2.FaceDetectorYN.create(str(WEIGHTS.fetch()), "", image.shape[1::-1], 0.9)
            rows = opencv.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]
            turns, face = detector.find_upright_subject(image, "largest")
            assert (turns, face is None) == (0, rows is None)
            if face:
                assert face.points.ravel() == pytest.approx(rows[rows[:, 2].argmax(), 4:14])
            detected_counts += [bool(face), bool(YuNet().find_subject(image))]
    assert 0 < detected_counts[0] < detected_counts[1]


def test_verdict_names_its_pipeline(tmp_path, portraits):
    datasets = {"door": {"detector": {"yunet": {"plain": [False, True]}}}}
    study = write_study(
        tmp_path, portraits[:3], lambda x, _: x, datasets, target={"identified": 0.5}
    )
    searching, plain = (row["pipeline"] for row in study.run(report=True).table("limits"))
    assert "plain=false (facestress's search over scales" in searching
    assert "plain=true (one call)" in plain
    assert f"hold for this pipeline: {plain}" in (study.results / "report.html").read_text()


@pytest.mark.parametrize("rule", ["auto", "largest"])
def test_large_profile_displaces_a_central_face_that_hog_finds(shared, portraits, rule):
    aligner = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"), subject=rule)
    frame = np.full((480, 1000, 3), 120, np.uint8)
    frame[120:360, 380:620] = resize(portraits[0][0], (240, 240))
    centres = []
    for file in sorted(shared.glob("cfp/Data/Images/*/profile/01.jpg"))[:6]:
        frame[:, :380] = resize(read(file), (380, 480))
        centres.append(aligner.locate(frame).frame.centre[0])
    assert np.count_nonzero(np.less(centres, 380)) >= 5


def test_bystander_below_the_detectors_window_is_measured_at_its_true_width(lfw):
    aligner = Aligner("landmarks", built_in(DETECTORS, "hog+cnn"))
    subjects = [files for files in lfw.values() if len(files) >= 20][:9]
    for files, other_files in pairwise(subjects):
        frame = np.full((560, 1000, 3), 100, np.uint8)
        frame[83:477, 646:994] = resize(read(files[5])[40:210, 50:200], (348, 394))
        frame[204:356, 433:567] = resize(read(other_files[2])[40:210, 50:200], (134, 152))
        assert aligner.locate(frame).frame.centre[0] > 646

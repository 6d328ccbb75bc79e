import dlib
import numpy as np
import pytest
from support import read

from facestress.align import cnn_detector
from facestress.align.aligner import Aligner, face_in
from facestress.align.dlib_detectors import Hog
from facestress.align.face import Face, whole
from facestress.align.geometry import ARCFACE_POINTS, FRAME, fit_similarity, move, rescale, warp
from facestress.align.landmark_stage import locate_landmarks
from facestress.align.models import CNN_DETECTOR, FIVE_POINTS
from facestress.component import built_in
from facestress.extract.dlib_resnet import DlibResnet
from facestress.registry import DETECTORS


def test_the_networks_crop_is_dlibs_own_chip(astronaut, face):
    box = Hog().find_subject(astronaut).box
    corners = (box.left, box.top, box.left + box.width - 1, box.top + box.height - 1)
    shape = dlib.shape_predictor(str(FIVE_POINTS.fetch()))(
        astronaut, dlib.rectangle(*map(int, corners))
    )
    chip = dlib.get_face_chip(astronaut, shape)
    assert np.corrcoef(chip.ravel(), DlibResnet().input.crop(face).ravel())[0, 1] > 0.99


def test_the_subject_is_the_face_nearest_the_centre(astronaut):
    head = astronaut[20:220, 130:330]
    photo = np.zeros((300, 620, 3), np.uint8)
    photo[:, :300], photo[50:250, 260:460] = rescale(head, 1.5), head
    assert Hog().find_subject(photo, "centre").box.contains(np.array([355, 150]))
    assert Hog().find_subject(photo).box.width > 120  # neither face covers the centre
    photo = np.pad(photo, ((0, 0), (0, 80), (0, 0)))
    assert Hog().find_subject(photo).box.contains(np.array([355, 150]))


@pytest.mark.parametrize("scale", [0.3, 1, 5])
def test_the_size_of_a_photo_barely_changes_its_aligned_face(astronaut, face, scale):
    aligner = Aligner("landmarks", built_in(DETECTORS, "hog"))
    other = aligner.cut(aligner.locate(rescale(astronaut[:280, 90:370], scale)))
    assert np.corrcoef(FRAME.cut(other.pixels).ravel(), FRAME.cut(face.pixels).ravel())[0, 1] > 0.9


def test_box_and_centre_cut_where_they_say(astronaut, face):
    box = Aligner("box", built_in(DETECTORS, "hog")).locate(astronaut).frame
    assert box.centre == pytest.approx(Hog().find_subject(astronaut).box.centre)
    centre = Aligner("centre", None, 110 / 512)
    assert np.array_equal(
        FRAME.cut(centre.cut(centre.locate(astronaut)).pixels), astronaut[201:311, 201:311]
    )


def test_shrinking_does_not_alias():
    stripes = np.zeros((900, 900, 3), np.uint8)
    stripes[:, ::2] = 254
    assert (
        np.abs(warp(stripes, np.array([[0.2, 0, -20], [0, 0.2, -20]]), (99, 99)) - 127.0).max() < 30
    )


def test_arcface_landmarks_fit_their_template(face):
    points = locate_landmarks(face, "arcface")
    assert np.abs(move(points, fit_similarity(points, ARCFACE_POINTS)) - ARCFACE_POINTS).max() < 6


def test_landmarks_are_found_in_a_tightly_cropped_picture(astronaut):
    true = face_in(astronaut, Hog().find_subject(astronaut))
    crop = true.frame.cut(astronaut)
    found = locate_landmarks(Face(crop, whole(crop), true.landmarks), "dlib")
    assert np.abs(found + np.array(true.frame[:2]) - true.landmarks).max() < 5


def test_strips_do_not_change_the_cnn_detectors_answer(astronaut, monkeypatch):
    whole_picture = cnn_detector.detector().detect(astronaut)
    monkeypatch.setattr(cnn_detector, "STEM_PIXELS", 1)
    monkeypatch.setattr(cnn_detector, "HEAD_CELLS", 1)
    (strips,) = cnn_detector.detector().detect(astronaut)
    assert whole_picture == [(strips[0], pytest.approx(strips[1], abs=1e-4))]


def test_the_cnn_detector_finds_what_dlibs_finds(shared):
    # dlib's own takes seconds for a small photo; benchmarks/networks.py compares all nine.
    photo = read(shared / "groups" / "2008_001322.jpg")
    theirs = dlib.cnn_face_detection_model_v1(str(CNN_DETECTOR.fetch()))(photo, 0)
    ours = cnn_detector.detector().detect(photo)
    assert len(theirs) == len(ours) > 1
    for found in theirs:
        centre = np.array([found.rect.center().x, found.rect.center().y])
        assert any(np.hypot(*(box.centre - centre)) < box.width / 5 for box, _ in ours)

"""The common corruptions, against imagecorruptions and against their own frozen output."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from references import LIBRARIES, corrupt, reference_workers

from facestress.align.face import Face, whole
from facestress.align.geometry import resize, usual_landmarks
from facestress.component import Loader
from facestress.config.conditions import SEVERITIES, read_conditions, with_suite
from facestress.errors import UserError
from facestress.extract.edgeface import EdgeFace
from facestress.manipulate.chain import apply_chains
from facestress.registry import CORRUPTIONS, SUITES

pytestmark = pytest.mark.filterwarnings("ignore")
RANDOM = [name for name in CORRUPTIONS if name.endswith("noise")]
RANDOM += ["glass_blur", "motion_blur", "elastic_transform", "spatter"]
FROZEN = Path(__file__).with_name("common_v1.json")


def plain(pixels):
    return Face(pixels, whole(pixels), usual_landmarks(whole(pixels)))


def steps_of(entries):
    return [condition.steps for condition in read_conditions(entries, Loader())]


def ours(name, face, seed=0):
    """At each of the five severities."""
    return list(apply_chains(face, steps_of({name: {"severity": list(SEVERITIES)}}), seed))


@pytest.fixture(scope="module")
def theirs():
    if not LIBRARIES.is_dir():
        pytest.skip("needs imagecorruptions, which `make test` installs")

    def at_each_severity(name, pixels, seed=0):
        calls = [(pixels, each, name, seed if each == 1 else None) for each in SEVERITIES]
        return worker.starmap(corrupt, calls)

    with reference_workers(1) as worker:
        yield at_each_severity


@pytest.fixture(scope="module")
def portrait(astronaut):
    return astronaut[10:234, 110:334].copy()


@pytest.mark.parametrize("name", [name for name in CORRUPTIONS if name not in RANDOM])
def test_a_deterministic_one_is_within_two_grey_levels_of_the_reference(name, portrait, theirs):
    for one, other in zip(ours(name, plain(portrait)), theirs(name, portrait), strict=True):
        assert np.abs(one.astype(int) - other).mean() < 2


def statistics(pictures, clean):
    """Of each severity: the shift, the size and the roughness of the change, in grey levels."""
    change = np.array(pictures, np.float32) - clean
    roughness = np.abs(np.diff(change, axis=3)) + np.abs(np.diff(change, axis=2)).swapaxes(2, 3)
    return np.array([each.mean(axis=(0, 2, 3, 4)) for each in (change, np.abs(change), roughness)])


@pytest.mark.parametrize("name", RANDOM)
def test_a_random_one_has_the_statistics_of_the_reference(name, portrait, theirs):
    seeds = range({"spatter": 60, "motion_blur": 30, "elastic_transform": 8}.get(name, 2))
    found = statistics([ours(name, plain(portrait), seed) for seed in seeds], portrait)
    expected = statistics([theirs(name, portrait, seed) for seed in seeds], portrait)
    # The reference rounds down, up to twice, where we round to the nearest level.
    assert found[0] == pytest.approx(expected[0], abs=1.2)
    assert found[1:] == pytest.approx(expected[1:], rel=0.08, abs=0.15)


def test_edgefaces_mcei_is_the_references_within_two_hundredths(crops, theirs):
    """Four faces are too few for the random ones, which `benchmarks/suite.py` compares too."""
    clean = EdgeFace().transform(crops)

    def mcei(pictures):
        faces = [replace(f, pixels=p) for f, own in zip(crops, pictures, strict=True) for p in own]
        return (EdgeFace().transform(faces) * clean.repeat(5, axis=0)).sum(axis=1).mean()

    for name in CORRUPTIONS.keys() - RANDOM:
        large = [theirs(name, cv2.resize(face.pixels, (224, 224))) for face in crops]
        small = [[resize(each, (112, 112)) for each in own] for own in large]
        assert mcei([ours(name, face) for face in crops]) == pytest.approx(mcei(small), abs=0.02)


def fingerprint(pictures):
    """Single levels, which follow the random draws, and the mean of each picture."""
    return [[*p[14::28, 14::28].reshape(-1)[::4].tolist(), round(p.mean(), 2)] for p in pictures]


@pytest.mark.parametrize("name", SUITES["common-v1"])
def test_common_v1_is_frozen(name, portrait):
    """If this fails, the change belongs in a new version. Processors differ only in rounding."""
    frozen = json.loads(FROZEN.read_text())
    assert list(frozen) == list(SUITES["common-v1"])
    difference = np.abs(
        np.subtract(fingerprint(ours(name, plain(portrait[::2, ::2].copy()))), frozen[name])
    )
    assert difference[:, -1].max() < 0.1
    assert np.quantile(difference[:, :-1], 0.95) <= 1


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_each_is_seeded_takes_any_picture_and_leaves_it_alone(name, face, astronaut):
    for each in (face, plain(astronaut[:40, :75].copy()), plain(np.zeros((9, 8, 3), np.uint8))):
        before = each.pixels.copy()
        assert {(p.shape, p.dtype) for p in ours(name, each)} == {(before.shape, before.dtype)}
        assert np.array_equal(each.pixels, before)
    first, again, other = (ours(name, face, seed)[2] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.array_equal(first, other) != (name in RANDOM)
    assert np.array_equal(*apply_chains(face, steps_of({name: {"severity": 0}}), 0), face.pixels)


def test_a_severity_means_the_same_at_any_size(portrait):
    for name in ("gaussian_blur", "pixelate", "zoom_blur"):
        usual = ours(name, plain(portrait))[3]
        large = ours(name, plain(resize(portrait, (448, 448))))[3]
        change = np.abs(usual.astype(int) - portrait).mean()
        assert np.abs(resize(large, (224, 224)).astype(int) - usual).mean() < change / 3


def test_they_chain_with_each_other_and_with_any_manipulation(face):
    chain = [
        {"contrast": {"severity": 2}},
        {"contrast": {"factor": 0.5}},
        {"pixelate": {"severity": 3}},
    ]
    expected = face
    for step in chain:
        expected = face.showing(*apply_chains(expected, steps_of(step), 0))
    (found,) = apply_chains(face, steps_of({"all": {"chain": chain}}), 0)
    assert np.array_equal(found, expected.pixels)
    assert read_conditions({"all": {"chain": chain}}, Loader())[0].parameters == (
        "contrast.severity=2 factor=0.5 pixelate.severity=3"
    )
    assert found.std() < face.pixels.std() / 2


def test_the_suite_joins_a_configs_own_conditions():
    own = read_conditions({"contrast": {"factor": 0.5}, "pixelate": {"severity": 3}}, Loader())
    joined = with_suite(own, "common-v1", Loader())
    assert [each.in_suite for each in joined] == [True] * 80 + [False]
    impostor = read_conditions({"mine": {"use": "pixelate", "severity": 3}}, Loader())
    with pytest.raises(UserError, match="has a corruption of that name"):
        with_suite([replace(impostor[0], name="spatter")], "common-v1", Loader())
    with pytest.raises(UserError, match="severity"):
        read_conditions({"pixelate": {"severity": 6}}, Loader())

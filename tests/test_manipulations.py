"""The contract that every registered manipulation keeps, and what each one means."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import norm
from support import encoded

from facestress.align.face import Face, whole
from facestress.align.geometry import FRAME, usual_landmarks
from facestress.component import Loader
from facestress.config.conditions import manipulation_settings, read_conditions
from facestress.errors import UserError
from facestress.manipulate import chain
from facestress.manipulate.level import Level
from facestress.registry import MANIPULATIONS

NAMES = [name for name in MANIPULATIONS if name != "dfi"]  # test_dfi.py holds its contract
RANDOM = {"occlusion", "noise", "low_light", "motion_blur", "misalignment", "corruption"}


def level_of(name):
    settings = manipulation_settings(Loader().load(MANIPULATIONS[name]).target)
    return next((key, level) for key, each in settings.items() if (level := each.marker(Level)))


def apply(name, face, seed=0, **settings):
    conditions = read_conditions({name: settings}, Loader())
    return list(chain.apply_chains(face, [each.steps for each in conditions], seed))


def plain(pixels):
    return Face(pixels, whole(pixels), usual_landmarks(whole(pixels)))


@pytest.mark.parametrize("name", NAMES)
class TestContract:
    def test_the_neutral_value_changes_nothing(self, name, face):
        key, level = level_of(name)
        assert np.array_equal(apply(name, face, **{key: level.neutral})[0], face.pixels)

    def test_worse_levels_change_more_and_leave_the_input_alone(self, name, face):
        before, level = face.pixels.copy(), level_of(name)[1]
        changes = [np.abs(p.astype(int) - before).mean() for p in apply(name, face)]
        assert np.array_equal(face.pixels, before)
        for side in (-1, 1):
            by_severity = sorted(
                (side * (v - level.neutral), c)
                for v, c in zip(level.examples, changes, strict=True)
            )
            own = [change for offset, change in by_severity if offset > 0]
            assert not own or own[0] == min(own) < own[-1]
        assert min(changes) > 0

    def test_it_is_seeded(self, name, face):
        first, again, other = (apply(name, face, seed)[-1] for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert np.array_equal(first, other) != (name in RANDOM)

    @pytest.mark.parametrize("shape", [(112, 92), (40, 75)])
    def test_it_takes_grey_colour_and_oblong_pictures(self, name, astronaut, shape):
        colour = astronaut[60 : 60 + shape[0], 180 : 180 + shape[1]].copy()
        assert all(
            (p.shape, p.dtype) == (colour.shape, np.uint8) for p in apply(name, plain(colour))
        )
        assert all(
            plain(p).channels == 1 for p in apply(name, plain(colour[..., [1, 1, 1]].copy()))
        )

    @pytest.mark.parametrize("value", [-1000, 1e6, "much", True])
    def test_a_bad_value_is_refused_by_name(self, name, face, value):
        key, _ = level_of(name)
        with pytest.raises(UserError, match=f"manipulations.{name}.{key}: .* is not allowed"):
            apply(name, face, **{key: value})


def test_a_picture_gets_the_same_pixels_in_any_batch_and_beside_any_conditions(study):
    study.config["algorithms"] = ["pca"]
    study.config["manipulations"] = {n: {level_of(n)[0]: level_of(n)[1].examples[1]} for n in NAMES}
    study.compute()
    everyone = study.arrays("manipulate/*", "pixels")
    study.config["manipulations"] = dict(reversed(study.config["manipulations"].items()))
    study.config["protocol"]["probes_per_person"] = 1
    study.compute()
    few = {k: v for k, v in study.arrays("manipulate/*", "pixels").items() if k not in everyone}
    assert len(few) == len(NAMES)
    for (_, all_pixels), (_, some) in zip(
        sorted(everyone.items()), sorted(few.items()), strict=True
    ):
        assert np.array_equal(all_pixels[5::6], some)


def test_occlusion_is_a_square_of_coarse_noise_inside_the_frame(face):
    for seed in range(20):
        (pixels,) = apply("occlusion", face, seed, size=20)
        rows, columns = np.nonzero((pixels != face.pixels).any(axis=2))
        assert (np.ptp(rows) + 1, np.ptp(columns) + 1) == (44, 44)
        assert FRAME.contains(np.array([[columns.min(), rows.min()], [columns.max(), rows.max()]]))
        patch = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        assert len(np.unique(patch, axis=0)) == 20


@pytest.mark.parametrize(("k", "bulges"), [(0.0003, True), (-0.0003, False)])
def test_positive_k_bends_a_grid_into_a_barrel(k, bulges):
    grid = np.zeros((201, 201, 3), np.uint8)
    grid[:, 159:162] = 255  # a straight line, 60 pixels right of the centre
    (bent,) = apply("radial", plain(grid), k=k)
    middle, end = (np.average(np.arange(201), weights=bent[row, :, 0]) - 100 for row in (100, 40))
    assert (middle > end + 1) if bulges else (middle < end - 1)
    assert middle / (1 - k * (middle / 4.02) ** 2) == pytest.approx(60, abs=0.2)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("radial", {"k": [0.0003, 0.01]}), ("rotation", {}), ("misalignment", {})],
)
def test_a_geometric_manipulation_brings_no_fill_into_the_picture(name, settings):
    flat = np.full((112, 92, 3), 200, np.uint8)
    assert all(np.array_equal(pixels, flat) for pixels in apply(name, plain(flat), **settings))


def test_blur_is_scipys_mean_filter(astronaut):
    pixels = astronaut[:150, 150:300].copy()
    expected = ndimage.uniform_filter(pixels.astype(float), (15, 15, 1))
    assert np.abs(apply("blur", plain(pixels), window=5)[0] - expected).max() <= 1


def test_noise_is_gaussian_and_independent_between_channels():
    flat = np.full((200, 200, 3), (120, 128, 136), np.uint8)
    offsets = (apply("noise", plain(flat), sigma=12.5)[0].astype(int) - flat).reshape(-1, 3)
    cuts = np.arange(-40, 41, 5)
    assert [(offsets <= cut).mean() for cut in cuts] == pytest.approx(
        norm.cdf(cuts + 0.5, scale=12.5), abs=0.005
    )
    assert np.corrcoef(offsets.T) == pytest.approx(np.eye(3), abs=0.02)


def test_parameters_mean_what_they_say(face):
    grey = plain(np.full((200, 200, 3), 118, np.uint8))  # 18% of white
    assert apply("noise", grey, sigma=20)[0].std() == pytest.approx(20, rel=0.02)
    assert (apply("corruption", grey, percent=30)[0] != 118).mean() == pytest.approx(0.3, abs=0.01)
    assert apply("exposure", grey, stops=1)[0].mean() == pytest.approx(162, abs=1)
    dim, dark = apply("low_light", grey, stops=[2, 4])
    assert (dim.mean(), dark.std() / dim.std()) == pytest.approx((118, 2), rel=0.05)
    assert np.array_equal(
        apply("rotation", plain(face.pixels), degrees=180)[0], face.pixels[::-1, ::-1]
    )
    dot = np.zeros((100, 100, 3), np.uint8)
    dot[50, 50] = 255
    streak = apply("motion_blur", plain(dot), length=10.5, angle=0)[0][..., 0]
    assert (np.count_nonzero(streak), np.count_nonzero(streak[50])) == (21, 21)
    disc = apply("defocus", plain(dot), radius=2)[0][..., 0]
    assert np.sum(disc > disc.max() / 2) == pytest.approx(np.pi * 16, rel=0.15)
    moved = ndimage.center_of_mass(apply("misalignment", plain(dot), shift=5)[0][..., 0])
    assert np.hypot(*np.subtract(moved, 50)) == pytest.approx(10, abs=0.1)


def test_the_mask_and_the_glasses_follow_the_landmarks(face):
    shifted = Face(face.pixels, face.frame, face.landmarks + np.array([20, -15]))
    points = tuple(shifted.landmarks.round().astype(int).T[::-1])
    assert (apply("sunglasses", shifted, opacity=1)[0][points][:, 0] == 12).tolist() == [
        True
    ] * 4 + [False]
    assert (apply("mask", shifted, cover=1)[0][points] == 225).all(axis=1).tolist() == [
        False
    ] * 4 + [True]


def test_chains_share_their_first_steps_and_stay_small_between_them(face, monkeypatch):
    seen, original = [], chain._apply
    monkeypatch.setattr(
        chain, "_apply", lambda f, s, r: seen.append((s.name, f.size[0])) or original(f, s, r)
    )
    steps = [
        {"resolution": {"face_pixels": 22}},
        {"noise": {"sigma": 9}},
        {"jpeg": {"quality": [50, 9]}},
    ]
    both = apply("cctv", face, chain=steps)
    assert seen == [("resolution", 180), ("noise", 36), ("jpeg", 36), ("jpeg", 36)]
    assert np.array_equal(
        both[1], apply("cctv", face, chain=[*steps[:2], {"jpeg": {"quality": 9}}])[0]
    )


def test_photo_stage_keeps_every_probe_however_few_faces_are_found(study):
    study.config["datasets"]["faces"] |= {"align": "landmarks", "detector": "hog"}
    study.config["protocol"]["strangers"] = 2
    study.config["manipulations"] = {"exposure": {"stops": [0, -12], "stage": "photo"}}
    blank = sorted((study.folder / "photos").iterdir())
    for level, person in enumerate(blank):
        (person / "9.png").write_bytes(encoded(np.full((112, 92), 30 * level, np.uint8)))
    clean, neutral, black = study.compute()["results"][:3]
    assert clean["probes"] == neutral["probes"] == black["probes"] == black["not_detected"] == 20
    assert (clean["accuracy"], clean["not_detected"]) == (
        neutral["accuracy"],
        neutral["not_detected"],
    )
    assert clean["not_detected"] >= 4
    assert (
        sum(clean[key] for key in ("identified", "not_detected", "rejected", "wrong_person")) == 20
    )


def test_a_degraded_gallery_is_enrolled_from_manipulated_pictures(study):
    study.config["manipulations"] = {"rotation": {"degrees": 180, "gallery": [False, True]}}
    clean, probes_only, both = study.compute()["results"][:3]
    assert probes_only["accuracy"] < both["accuracy"] == clean["accuracy"]

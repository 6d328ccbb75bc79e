"""The suite's scores, their intervals, and its part of the report."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from skimage.metrics import structural_similarity
from sklearn.metrics import roc_curve
from support import Study

import facestress
from facestress.aggregate.comparisons import CANNOT_TELL, paired
from facestress.aggregate.statistics import Estimate, Sample
from facestress.aggregate.suite.tables import Score
from facestress.arrays import unit_rows
from facestress.protocols.verification import all_pairs
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.suite import error_by_trial, trials_of
from facestress.registry import CORRUPTIONS

BANDS = {"low": (1, 2, 3), "high": (4, 5), "all": (1, 2, 3, 4, 5)}
CORNER = """
class Corner:
    def transform(self, faces):
        return [face.pixels[0, :2, 0] + 1.0 for face in faces]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    config = {
        "datasets": {
            "orl": {"source": "orl-sample", "max_images": 3, "pairs": "all", "identification": True}
        },
        "protocol": {"train_per_person": 2},
        "suite": "common-v1",
        "algorithms": {
            "fine": {"extractor": "pixels", "size": 16},
            "coarse": {"extractor": "corner.py:Corner"},
            "pca": {"size": 8},  # which does not verify all pairs
        },
        "manipulations": {"contrast": {"factor": 0.5}},
    }
    folder = tmp_path_factory.mktemp("suite")
    (folder / "corner.py").write_text(CORNER)
    return Study(folder, config).run(report=True)


def test_the_suite_from_the_config_to_the_report(study):
    results = facestress.load(study.results)

    def error(condition):
        pairs = results.pairs("orl", "fine", condition)
        false, true, _ = roc_curve(pairs["same"], -pairs["distance"], drop_intermediate=False)
        return 1 - true[false <= 0.01].max()

    def cosine(condition):
        changed = results.features("orl", "fine", condition)
        clean = results.features("orl", "fine").loc[changed.index]
        return (unit_rows(changed.to_numpy()) * unit_rows(clean.to_numpy())).sum(axis=1).mean()

    labels = {s: [f"{name} severity={s}" for name in CORRUPTIONS] for s in BANDS["all"]}
    means = {s: np.mean([(error(c), cosine(c)) for c in own], axis=0) for s, own in labels.items()}
    cells = results.table().query("algorithm == 'fine'")
    rows = results.table("suite").set_index(["algorithm", "severities"])
    for band, severities in BANDS.items():
        row, (mvce, mcei) = rows.loc["fine", band], np.mean([means[s] for s in severities], axis=0)
        own = cells[cells["parameters"].isin([f"severity={s}" for s in severities])]
        expected = [mvce, mvce - error("none"), mcei, 1 - own["accuracy"].mean()]
        for column, value in zip(["mvce", "rmvce", "mcei", "rank1_error"], expected, strict=True):
            assert row[column] == pytest.approx(value, abs=1e-4)
            assert row[f"{column}_low"] < row[column] < row[f"{column}_high"]
    assert rows.loc[("fine", "all"), "better_than"] == "coarse"
    assert rows.loc[("coarse", "all"), "worse_than"] == "fine"

    blur = results.table("suite_conditions").query(
        "algorithm == 'fine' and manipulation == 'gaussian_blur'"
    )
    assert blur["ssim"].is_monotonic_decreasing and blur["psnr"].is_monotonic_decreasing
    photos = results.features("orl", "fine", "gaussian_blur severity=5").index
    similarities = [
        structural_similarity(
            *(results.picture("orl", photo, c) for c in ("none", "gaussian_blur severity=5")),
            channel_axis=2,
        )
        for photo in photos
    ]
    assert blur["ssim"].iloc[-1] == pytest.approx(np.mean(similarities), abs=0.03)

    page = (study.results / "report.html").read_text()
    best = rows.loc["fine", "all"]
    assert f"fine ranks first in mVCE with {best['mvce']:.2%}" in page
    assert page.count('class="card"') == 17
    assert "<h4>contrast severity</h4>" in page and "<h4>contrast factor</h4>" in page

    assert pd.isna(rows.loc[("pca", "all"), ["mvce", "mcei"]]).all()
    assert "fine" in "".join(rows.loc[("pca", "all"), "better_than":"cannot_tell_from"])
    assert "ranks first in rank-1 error" in page

    study.config["algorithms"]["mine"] = {"extractor": "pixels", "size": 6}
    stages = Counter(name.partition("/")[0] for name in study.run().built)
    assert stages.keys() == {"extract", "classify", "verify"}
    assert stages["classify"] == stages["verify"] == 82


def test_a_fusion_runs_the_suite_without_its_members(tmp_path):
    config = {
        "datasets": {"orl": {"source": "orl-sample", "max_images": 2, "algorithms": ["both"]}},
        "protocol": {"train_per_person": 1},
        "suite": "common-v1",
        "algorithms": {
            "one": {"extractor": "pixels", "size": 8},
            "other": {"extractor": "pixels", "size": 8, "metric": "euclidean"},
            "both": {"fuse": ["one", "other"]},
        },
    }
    rows = Study(tmp_path, config).compute()["suite"]
    assert [(row["algorithm"], 0 < row["rank1_error"] < 1) for row in rows] == [("both", True)] * 3


def test_no_errors_get_a_narrow_interval_and_too_few_impostors_get_none():
    people = Sample(np.arange(300) // 3)
    dust = np.tile([0.1, 0.2, -0.3], 100) * np.random.default_rng(0).random(100).repeat(3)
    assert people.proportion(dust + 1e-19 + np.tile([1, -1], 150)) == people.proportion(
        np.zeros(300)
    )
    score = Score("mvce", "verification", people, {}, is_rate=True, is_shown=False)
    assert score.estimate(np.zeros(300)) == Estimate(0, 0, 1)
    (row,) = score.comparisons({"a": np.zeros(300), "b": np.ones(300)})
    assert (row["difference"], row["verdict"]) == (-1, CANNOT_TELL)


def degraded(rng, clean, spread, strength):
    """Some people suffer more than others."""
    return (clean + strength * spread * rng.normal(size=clean.shape)).astype(np.float32)


def population(rng, people, photos):
    person = np.arange(people).repeat(photos)
    spread = rng.uniform(0.3, 0.8, people)[person, None]
    return degraded(rng, rng.normal(size=(people, 16))[person], spread, 1), spread, person


def scores_of(gallery, probes, person, listed):
    if listed is None:
        in_gallery = np.zeros(len(person), bool)
        pairs, distances, weights = all_pairs.score_all(
            gallery, probes, person, in_gallery, "cosine", 1
        )
    else:
        pairs, weights = listed, np.ones(len(listed))
        distances = 1 - (unit_rows(gallery)[pairs[:, 0]] * unit_rows(probes)[pairs[:, 1]]).sum(1)
    same, folds = person[pairs[:, 0]] == person[pairs[:, 1]], np.zeros(len(pairs), int)
    scores = -distances.astype(float)
    return PairScores(scores, folds, same, weights, pairs, person, person, 0, listed is None)


def pair_list(people, photos):
    """Each photo with the next of its own person, and with that of the next person."""
    rows = np.arange(people * photos)
    own = rows - rows % photos + (rows + 1) % photos
    return np.column_stack([np.tile(rows, 2), np.append(own, (own + photos) % len(rows))])


@pytest.mark.parametrize(("people", "photos", "is_list"), [(200, 3, True), (40, 4, False)])
def test_mvces_interval_covers_90_percent_and_equals_are_seldom_told_apart(people, photos, is_list):
    rng, strengths = np.random.default_rng(0), (0.5, 1, 1.5)

    def errors(clean, spread, person, listed):
        cells = [
            scores_of(clean, degraded(rng, clean, spread, s), person, listed) for s in strengths
        ]
        return np.mean(list(map(error_by_trial, cells)), axis=0), trials_of(cells[0])

    truth = errors(*population(rng, 40_000, 3), pair_list(40_000, 3))[0].mean()
    covered, told_apart = [], []
    for _ in range(200):
        drawn = *population(rng, people, photos), pair_list(people, photos) if is_list else None
        (one, sample), (other, _) = errors(*drawn), errors(*drawn)
        estimate = sample.proportion(one)
        covered.append(estimate.low <= truth <= estimate.high)
        told_apart += [
            row["verdict"] != CANNOT_TELL for row in paired({"a": one, "b": other}, sample)
        ]
    assert np.mean(covered) >= 0.9
    assert np.mean(told_apart) <= 0.08

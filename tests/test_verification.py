"""All pairs, the field's numbers, and their intervals."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from support import Study

import facestress
from facestress.arrays import unit_rows
from facestress.protocols.verification import all_pairs
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.tables import tar


def scored(gallery, probes, person, in_gallery=None, metric="cosine"):
    in_gallery = np.zeros(len(person), bool) if in_gallery is None else in_gallery
    pairs, distances, weights = all_pairs.score_all(gallery, probes, person, in_gallery, metric, 2)
    same, folds = person[pairs[:, 0]] == person[pairs[:, 1]], person[pairs[:, 1]] % 10
    return PairScores(
        -distances.astype(float), folds, same, weights, pairs, person, person, 0, True
    )


def faces(rng, counts, length=16):
    """People who differ in how much their photos vary."""
    person = np.arange(len(counts)).repeat(counts)
    spread = rng.uniform(0.35, 0.9, len(counts))[person, None]
    rows = rng.normal(size=(len(counts), length))[person] + spread * rng.normal(
        size=(len(person), length)
    )
    return rows.astype(np.float32), person


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("photos", [5, 150, 151])
def test_each_pair_is_scored_once_and_each_photo_is_a_probe_in_half(metric, photos):
    rng = np.random.default_rng(0)
    (gallery, probes), person = rng.normal(size=(2, photos, 8)).astype("f4"), np.arange(photos) // 3
    probes[1] = np.nan
    pairs = scored(gallery, probes, person, metric=metric)
    assert (
        len({frozenset(pair) for pair in pairs.pair.tolist()})
        == len(pairs.pair)
        == photos * (photos - 1) // 2
    )
    assert np.ptp(np.bincount(pairs.pair[:, 1], minlength=photos)) <= 1
    expected = np.nan_to_num(cdist(gallery, probes, metric), nan=np.inf)[tuple(pairs.pair.T)]
    assert -pairs.scores == pytest.approx(expected, abs=1e-4)
    by_role = scored(gallery, probes, person, np.arange(photos) % 3 == 0).pair
    assert len(by_role) == -(-photos // 3) * (photos * 2 // 3)
    assert (by_role % 3 == 0).tolist() == [[True, False]] * len(by_role)


def test_millions_of_pairs_give_scikit_learns_numbers_from_a_tenth_of_them():
    rows, person = faces(np.random.default_rng(0), [5] * 500)
    pairs, upper = scored(rows, rows, person), np.triu_indices(2500, 1)
    truth, scores = (person[:, None] == person)[upper], (unit_rows(rows) @ unit_rows(rows).T)[upper]
    false, true, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert (len(pairs.scores) < len(scores) / 10, pairs.weight.sum()) == (
        True,
        pytest.approx(len(scores)),
    )
    for far, tolerance in ((1e-5, 0), (1e-4, 0), (1e-2, 0), (0.1, 0.002)):
        assert tar(pairs, far)["tar"] == pytest.approx(
            true[false <= far].max(), abs=tolerance + 1e-9
        )
    assert pairs.sorted.area_under_curve() == pytest.approx(metrics.auc(false, true), abs=1e-4)
    assert pairs.sorted.equal_error_rate() == pytest.approx(
        false[np.argmax(false >= 1 - true)], abs=1e-3
    )


@pytest.mark.parametrize(
    ("counts", "far"),
    [([6] * 30, 0.01), ([4] * 80, 0.001), ([10] * 25, 0.001), ([40, 20, 10] + [3] * 50, 0.01)],
)
def test_intervals_cover_90_percent_with_repeated_people(counts, far):
    rng = np.random.default_rng(1)
    rows = unit_rows(faces(rng, [2] * 400_000)[0])
    impostors = np.sum(rows[2::2] * rows[1:-1:2], axis=1) - 1
    genuine = np.sum(rows[::2] * rows[1::2], axis=1) - 1
    threshold = np.quantile(impostors, 1 - far)
    true_tar, covered = np.mean(genuine > threshold), []
    for _ in range(200):
        rows, person = faces(rng, counts)
        pairs = scored(rows, rows, person)
        row, (accepted, false) = tar(pairs, far), pairs.rates(pairs.scores > threshold)
        covered.append(
            [
                row["tar_low"] <= true_tar <= row["tar_high"],
                accepted.low <= true_tar <= accepted.high,
                false.low <= far <= false.high,
            ]
        )
    assert np.mean(covered, axis=0).min() >= 0.9, np.mean(covered, axis=0)


def test_all_pairs_of_real_faces_from_the_config_to_the_report(shared, tmp_path):
    files = sorted((shared / "orl").glob("*/[1-5].pgm"))
    rows = [f"{file},{file.parent.name},{file.stem},{len(file.parent.name)}\n" for file in files]
    (tmp_path / "m.csv").write_text("path,person,shot,digits\n" + "".join(rows))
    config = {
        "datasets": {
            "orl": {
                "source": "m.csv",
                "pairs": "all",
                "align": "none",
                "slices": ["shot", "digits"],
            }
        },
        "algorithms": {
            "raw": {"extractor": "pixels", "size": 16},
            "own": {"extractor": "pixels", "size": 8, "normalise": "own"},
            "pca": None,
        },
        "manipulations": {
            "occlusion": {"size": [2, 45]},
            "both": {"use": "noise", "sigma": 120, "gallery": True},
        },
        "report": {"fmr": [0.01, 0.001]},
        "target": {"tar": 0.25, "far": 0.06},
    }
    study = Study(tmp_path, config).run(report=True)
    results = facestress.load(tmp_path)
    assert results.table("left_out")["name"].tolist() == ["pca"]
    tars, frozen = (
        results.table(name).query("algorithm == 'raw'") for name in ("tar", "verification")
    )
    for condition, at in (
        ("none", 0),
        ("occlusion size=45", 4),
        ("both sigma=120 gallery=true", 6),
    ):
        pairs = results.pairs("orl", "raw", condition, fmr=0.01)
        sides = [
            results.features("orl", "raw", each)
            for each in (condition if at == 6 else "none", condition)
        ]
        first, second = (
            unit_rows(side.loc[pairs[key]].to_numpy())
            for side, key in zip(sides, ("first", "second"), strict=True)
        )
        assert pairs["distance"].to_numpy() == pytest.approx(
            1 - np.sum(first * second, axis=1), abs=1e-5
        )
        false, true, _ = metrics.roc_curve(
            pairs["same"], -pairs["distance"], drop_intermediate=False
        )
        assert tars["tar"][at : at + 2].tolist() == pytest.approx(
            [true[false <= far].max() for far in (0.01, 0.001)]
        )
        row = frozen.iloc[at]
        assert (row["pairs"], row["auc"]) == (19_900, pytest.approx(metrics.auc(false, true)))
        assert 1 - np.interp(row["eer"], false, true) == pytest.approx(row["eer"], abs=0.003)
        assert row["fnmr"] == pytest.approx(1 - pairs["matched"][pairs["same"]].mean())
    assert frozen["fnmr"].iloc[4] > 1 - tars["tar"].iloc[4]
    assert (set(tars["threshold_from"]), set(frozen["threshold_from"])) == (
        {"this condition"},
        {"clean pictures"},
    )

    pairs = results.pairs("orl", "raw", fmr=0.01)
    slices = results.table("slices").query(
        "algorithm == 'raw' and manipulation == 'none' and aimed_fmr == 0.01"
    )
    fifth = pairs[pairs["second"].str.endswith("5.pgm") & ~pairs["same"]]
    assert slices["fmr"].iloc[4] == pytest.approx(fifth["matched"].mean())
    assert slices.query("column == 'digits'")["pairs"].tolist() == [45 * 44 // 2, 155 * 154 // 2]
    limit = (
        results.table("limits").query("algorithm == 'raw' and manipulation == 'occlusion'").iloc[0]
    )
    assert (limit["verdict"], limit["limit"], limit["fails_at"]) == ("meets", 2, 45)
    assert limit["threshold"] == pytest.approx(
        np.sort(pairs["distance"][~pairs["same"]])[389], rel=1e-6
    )

    def compute_deployed_tar(algorithm, condition="none"):
        threshold = results.table("limits").query("algorithm == @algorithm")["threshold"].iloc[0]
        genuine = results.pairs("orl", algorithm, condition).query("same")
        return np.mean(genuine["distance"] < threshold)

    assert results.table("comparisons")["difference"][0] == pytest.approx(
        compute_deployed_tar("raw") - compute_deployed_tar("own")
    )
    occluded = np.mean([compute_deployed_tar("raw", f"occlusion size={x}") for x in (2, 45)])
    mean = (occluded + compute_deployed_tar("raw", "both sigma=120 gallery=true")) / 2
    assert results.table("robustness")["robustness"][0] == pytest.approx(mean)
    page = (study.results / "report.html").read_text()
    for words in (
        "TAR at a FAR of 0.1%",
        "<b>false non-match:</b>",
        "is right and",
        "threshold to deploy",
    ):
        assert words in page

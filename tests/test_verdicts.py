"""The metric and the threshold that a study is judged by."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from support import Study, command

import facestress
from facestress.classify.knn import NearestNeighbours
from facestress.classify.mean import NearestMean
from facestress.classify.preparation import Preparation
from facestress.classify.recogniser import Recogniser
from facestress.protocols.identification.outcomes import Outcomes
from facestress.protocols.verification.pair_scores import PairScores
from facestress.protocols.verification.tables import at_fixed_thresholds

PLUGINS = """
import zlib
import numpy as np

class Untrained:
    def transform(self, faces):
        seeds = [zlib.crc32(face.pixels.tobytes()) for face in faces]
        return np.array([np.random.default_rng(seed).normal(size=16) for seed in seeds])

class Constant:
    def transform(self, faces):
        return np.full((len(faces), 7), 0.3)

def erase(face, rng):
    return np.full_like(face.pixels, 90)
"""


def make_study(directory, dataset, **config):
    (directory / "plugins.py").write_text(PLUGINS)
    return Study(directory, {"datasets": {"orl": dataset}} | config)


def write_unbalanced_list(path):
    """20 genuine and 380 impostor pairs of ORL."""
    subjects = range(1, 21)
    lines = [f"s{a}/1.pgm s{b}/2.pgm {int(a == b)}" for a in subjects for b in subjects]
    path.write_text("\n".join(lines))


def test_target_fails_when_no_face_is_detected(shared, tmp_path):
    write_unbalanced_list(tmp_path / "pairs.txt")
    study = make_study(
        tmp_path,
        {"source": str(shared / "orl"), "pairs": "pairs.txt", "detector": "yunet"},
        algorithms={"edgeface": {"variant": "xxs"}},
        manipulations={"resolution": {"face_pixels": [2], "stage": "photo"}},
        target={"identified": 0.7},
    )
    tables = study.compute()
    assert tables["verification"][1]["not_detected"] == 400
    assert [(row["verdict"], row["identified"]) for row in tables["limits"]] == [
        ("meets", 1),
        ("fails", 0),
    ]
    assert (tables["robustness"][0]["robustness"], tables["verification"][1]["accuracy"]) == (
        0,
        0.5,
    )


def test_untrained_network_has_chance_accuracy_and_misses_the_target(tmp_path):
    study = make_study(
        tmp_path,
        {"source": "orl-sample", "pairs": "all"},
        algorithms={"untrained": {"extractor": "plugins.py:Untrained"}},
        target={"identified": 0.3},
    )
    tables = study.compute()
    (row,), pairs = tables["verification"], facestress.load(tmp_path).pairs("orl", "untrained")
    assert row["accuracy"] == pytest.approx(
        balanced_accuracy_score(pairs["same"], pairs["matched"])
    )
    assert row["ci_low"] < 0.5 < row["ci_high"] < 0.65
    assert tables["limits"][0]["verdict"] == "fails"
    command("export", "paper", cwd=tmp_path)
    exported = (tmp_path / "paper" / "orl-verification-verification.tex").read_text()
    assert f"${100 * row['accuracy']:.1f}$" in exported


@pytest.mark.parametrize("genuine_count", [30, 300, 570])
def test_accuracy_equals_balanced_accuracy_at_any_class_ratio(genuine_count):
    rng, is_genuine = np.random.default_rng(0), np.arange(600) < genuine_count
    images = np.arange(1200).reshape(-1, 2)
    subjects = np.where(is_genuine[:, None], images[:, :1], images).ravel()
    scores, folds = rng.normal(size=600) + 2 * is_genuine, np.arange(600) % 10
    pairs = PairScores(
        scores, folds, is_genuine, np.ones(600), images, subjects, subjects, 0, False
    )
    (row,) = at_fixed_thresholds(pairs, pairs, [0.01])
    assert row["accuracy"] == pytest.approx(
        balanced_accuracy_score(is_genuine, pairs.matched(pairs))
    )
    assert row["accuracy"] == pytest.approx(0.841, abs=0.07)  # the normal CDF at 1


@pytest.mark.parametrize("target", [{"tar": 0.2, "far": 0.09}, {"identified": 0.2}])
def test_condition_that_matches_everyone_fails_and_ranks_low(tmp_path, target):
    study = make_study(
        tmp_path,
        {"source": "orl-sample", "pairs": "all"},
        algorithms={"raw": {"extractor": "pixels", "size": 16}},
        manipulations={"erase": {"use": "plugins.py:erase", "gallery": True}},
        target=target,
    )
    tables = study.compute()
    assert tables["verification"][1]["fmr"] == 1
    assert (tables["limits"][1]["verdict"], tables["robustness"][0]["robustness"]) == ("fails", 0)
    assert tables["limits"][1]["identified"] == tables["limits"][1]["strangers_accepted"]


def test_each_row_has_one_threshold_and_one_interval(tmp_path):
    algorithms = {"raw": {"extractor": "pixels", "size": 16}}
    tables = make_study(
        tmp_path, {"source": "orl-sample", "pairs": "all"}, algorithms=algorithms
    ).compute()
    row, tar = tables["verification"][0], tables["tar"][0]
    distances = facestress.load(tmp_path).pairs("orl", "raw").query("same")["distance"]
    assert row["fnmr"] == pytest.approx((distances >= row["fmr_threshold"]).mean())
    assert (row["metric_low"], row["metric_high"]) == (tar["tar_low"], tar["tar_high"])


@pytest.mark.parametrize("visitor_count", [1, 2])
def test_few_visitors_reject_no_enrolled_probe(visitor_count):
    subjects = np.arange(10 + visitor_count).repeat(3)
    is_visitor = subjects >= 10
    fields = {"row": np.arange(len(subjects)), "repeat": 0 * subjects, "person": subjects}
    fields |= {"stranger": is_visitor, "confidence": np.where(is_visitor, 0.2, 0.8)}
    outcomes = Outcomes(**dict.fromkeys(Outcomes.__dataclass_fields__) | fields)
    assert (outcomes.confidence > outcomes.thresholds(0.01)).sum() == 30


def test_door_study_is_compared_and_explained_at_the_threshold_to_deploy(tmp_path):
    study = make_study(
        tmp_path,
        {"source": "orl-sample", "slices": ["person"]},
        protocol={"train_per_person": 2, "strangers": 8},
        algorithms={"pca": None, "raw": {"extractor": "pixels", "size": 12}},
        manipulations={"occlusion": {"size": [15]}},
        target={"identified": 0.5, "strangers_accepted": 0.6},
    ).run(report=True)
    results, rates = facestress.load(tmp_path), {}
    limits = results.table("limits").drop_duplicates("algorithm").set_index("algorithm")
    assert limits["threshold_unit"].tolist() == [
        "1 / (1 + Euclidean distance)",
        "cosine similarity",
    ]
    for row in results.table("results").itertuples():
        condition = f"{row.manipulation} {row.parameters}".strip()
        probes = results.probes("orl", row.algorithm, condition).query("not stranger")
        is_named = probes["score"] > limits["threshold"][row.algorithm]
        is_right = probes["rank"] == 1
        expected = [(is_named & is_right).sum(), (is_named & ~is_right).sum(), (~is_named).sum()]
        assert [row.identified, row.wrong_person, row.rejected] == expected
        assert (row.threshold, row.aimed_fpir) == (limits["threshold"][row.algorithm], 0.2)
        assert row.accuracy == pytest.approx(is_right.mean())
        rates[row.algorithm, row.manipulation] = (is_named & is_right).mean()
    assert results.table("results")["wrong_person"].sum() > 0
    assert results.table("comparisons")["difference"].tolist() == pytest.approx(
        [rates["pca", name] - rates["raw", name] for name in ("none", "occlusion")]
    )
    assert results.table("robustness")["robustness"].tolist() == pytest.approx(
        [rates["pca", "occlusion"], rates["raw", "occlusion"]]
    )
    for name in ("open_set", "slices", "robustness", "comparisons", "score_comparisons"):
        rows = results.table(name).set_index("algorithm")[["threshold", "threshold_unit"]]
        assert rows.equals(limits.loc[rows.index, rows.columns]), name
    assert (
        "ranks first in mean open-set identification rate"
        in (study.results / "report.html").read_text()
    )
    chart = (study.results / "figures" / "orl-accuracy-occlusion.svg").read_text()
    assert "open-set identification rate" in chart


def test_constant_embeddings_identify_nobody(study):
    (study.folder / "plugins.py").write_text(PLUGINS)
    entry = {"extractor": "plugins.py:Constant", "classifier": ["knn", "mean", "tree"]}
    study.config |= {"algorithms": {"constant": entry}, "manipulations": {}}
    assert [row["accuracy"] for row in study.compute()["results"]] == [0, 0, 0]
    probes = facestress.load(study.folder).probes("faces", "constant(classifier=knn)")
    assert probes["predicted"].value_counts().max() < len(probes) / 2


@pytest.mark.parametrize(
    "classifier", [NearestMean, NearestNeighbours, lambda: NearestNeighbours(3)]
)
def test_subjects_with_identical_galleries_tie_whatever_their_image_counts(classifier):
    vectors = np.random.default_rng(0).normal(size=(2, 33)).astype(np.float32)
    labels = np.array([0, 1, 1, 1, 2, 2, 2])
    model = Recogniser(Preparation(), classifier, vectors[labels // 2], labels)
    assert model.answer(vectors[[0, 0, 1]]).compute_ranks(np.arange(3)).tolist() == [2, 2, 1]

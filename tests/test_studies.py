"""The figures that users will quote, on real faces."""

import h5py
import numpy as np
import pytest
from sklearn.metrics import top_k_accuracy_score
from support import Study

from facestress.errors import UserError

PUBLISHED = {"pca": 0.0903, "src": 0.629, "src_pca": 0.429, "src_combined": 0.3452, "svm": 0.1742}


def test_the_statistical_methods_reach_the_reports_figures(shared, tmp_path):
    config = {
        "datasets": {"lfw": {"source": str(shared / "lfw"), "min_images": 20, "max_images": 20}},
        "protocol": {"train_per_person": 15, "probes_per_person": 5},
        "algorithms": [*PUBLISHED, "src_robust"],
        "manipulations": {"occlusion": {"size": [10, 20]}},
    }
    study = Study(tmp_path, config)
    tables = study.compute()
    accuracy = {(row["algorithm"], row["parameters"]): row["accuracy"] for row in tables["results"]}
    assert {(row["people"], row["probes"]) for row in tables["results"]} == {(62, 310)}
    assert all(accuracy[name, ""] >= published for name, published in PUBLISHED.items())
    assert accuracy["src", ""] >= 0.75
    assert accuracy["src", "size=10"] >= 0.60
    assert accuracy["src_robust", "size=20"] >= 0.55

    verdicts = {
        (r["algorithm"], r["against"]): r["verdict"]
        for r in tables["comparisons"]
        if not r["parameters"]
    }
    assert (verdicts["pca", "src"], verdicts["src", "svm"]) == ("worse", "better")
    with h5py.File(tmp_path / study.plan.grids[0].cells[0].repeats[0].path) as cell:
        top_5 = top_k_accuracy_score(np.arange(62).repeat(5), cell["scores"][:], k=5)
    assert tables["cmc"][0]["rank_5"] == pytest.approx(top_5)


def test_dlib_resnet_on_the_reports_protocol_and_on_lfws_pairs(shared, tmp_path):
    lfw = {"source": str(shared / "lfw"), "min_images": 20, "pairs": str(shared / "lfw_pairs.txt")}
    config = {
        "datasets": {"lfw": lfw},
        "protocol": {"train_per_person": 15},
        "algorithms": ["dlib_resnet"],
    }
    tables = Study(tmp_path, config).compute()
    (identified,), (verified,) = tables["results"], tables["verification"]
    assert (identified["probes"], verified["pairs"]) == (2092, 1200)
    assert identified["accuracy"] >= 0.995
    assert verified["accuracy"] >= 0.98


def test_the_best_classifier_reaches_the_articles_figure_on_olivetti(shared, tmp_path):
    config = {
        "datasets": {"olivetti": {"source": str(shared / "olivettifaces.mat")}},
        "protocol": {"train_per_person": 7, "split": "random", "repeats": 10},
        "algorithms": {"pca_lda": {"size": 64}},
    }
    (row,) = Study(tmp_path, config).compute()["results"]
    assert (row["probes"], row["repeats"]) == (1200, 10)
    assert row["accuracy"] >= 0.93


def test_a_target_for_strangers_needs_strangers(tmp_path):
    config = {
        "datasets": {"orl": {"source": "orl-sample"}},
        "algorithms": ["pca"],
        "target": {"identified": 0.9, "strangers_accepted": 0.01},
    }
    with pytest.raises(UserError, match=r"Set protocol\.strangers"):
        Study(tmp_path, config).compute()


def test_limits_name_the_worst_level_that_meets_the_target(tmp_path):
    config = {
        "datasets": {"orl": {"source": "orl-sample"}},
        "protocol": {"train_per_person": 4},
        "algorithms": ["src"],
        "manipulations": {
            "resolution": {"face_pixels": [2, 40, 24]},
            "rotation": {"degrees": [-90, 1, 90]},
        },
        "target": {"identified": 0.6},
    }
    study = Study(tmp_path, config)
    assert [row["summary"] for row in study.compute()["limits"]] == [
        "meets the target",
        "meets the target down to 24-pixel faces",
        "no level tried meets the target",
        "meets the target up to a tilt of 1 degrees",
    ]
    config["protocol"]["strangers"] = 5
    config["target"] = {"identified": 0.1, "strangers_accepted": 0.01}
    tables = study.compute()
    assert tables["limits"][0]["verdict"] != "meets"  # 45 photos cannot show 1%
    assert {row["sample"] for row in tables["open_set"]} == {"too small"}

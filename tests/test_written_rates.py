"""The rates in the written tables, against plain computations that share no code with ours."""

import html
import re
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from support import Study, encoded

DARKEN = (
    "def darken(face, rng, *, rows: int):\n    face.pixels[:rows] = 0\n    return face.pixels\n"
)
FLIP = "def flip(face, rng):\n    return face.pixels[:, ::-1].copy()\n"


def write_pairs(path, folds, each):
    """LFW's layout for ORL's people. Gives each fold's pairs as (person, photo, person, photo)."""
    rng, pairs, lines = np.random.default_rng(0), [], [f"{len(folds)} {each}"]
    for people in folds:
        genuine = [(p, i, j) for p in people for i, j in combinations(range(10), 2)]
        impostors = [
            (p, q, i, j) for p, q in combinations(people, 2) for i, j in np.ndindex(10, 10)
        ]
        same, other = (
            rng.choice(each_kind, each, replace=False) for each_kind in (genuine, impostors)
        )
        lines += [f"s{p + 1} {i + 1} {j + 1}" for p, i, j in same]
        lines += [f"s{p + 1} {i + 1} s{q + 1} {j + 1}" for p, q, i, j in other]
        pairs.append([(p, i, p, j) for p, i, j in same] + [(p, i, q, j) for p, q, i, j in other])
    path.write_text("\n".join(lines))
    return np.array(pairs)


def orl_study(shared, folder, **dataset):
    """`pca` on whole pictures, clean and under manipulations that a test can repeat exactly."""
    (folder / "own.py").write_text(DARKEN + FLIP)
    config = {
        "datasets": {"orl": {"source": str(shared / "orl"), "align": "none", **dataset}},
        "algorithms": {"pca": {"size": 92}},
        "manipulations": {
            "darken": {"use": "own.py:darken", "rows": [4, 12]},
            "flip": {"use": "own.py:flip"},
        },
    }
    return Study(folder, config)


@pytest.fixture(scope="module")
def pictures(shared):
    """(conditions, people, photos, pixels), in the order of `orl_study`'s conditions."""
    files = [[shared / "orl" / f"s{p}" / f"{i}.pgm" for i in range(1, 11)] for p in range(1, 41)]
    clean = np.array([[Image.open(file) for file in own] for own in files]) / 255
    darkened = [clean * (np.arange(112) >= rows)[:, None] for rows in (4, 12)]
    return np.reshape([clean, *darkened, clean[..., ::-1]], (4, 40, 10, -1))


def eigenfaces(training):
    mean = training.mean(axis=0)
    model = PCA(len(training) - 1, svd_solver="full").fit(normalize(training - mean))
    return lambda rows: model.transform(normalize(rows - mean))


def cut_at(impostor_distances, rate):
    """The distance that a new impostor falls below with a chance of at most `rate`."""
    return np.sort(impostor_distances)[max(int(rate * (len(impostor_distances) + 1)), 1) - 1]


def test_fmr_and_fnmr(shared, pictures, tmp_path):
    folds = np.arange(40).reshape(4, 10)
    pairs = write_pairs(tmp_path / "pairs.txt", folds, 400)
    distances = np.empty((4, 4, 800))  # conditions, folds, pairs
    for fold, (people, (p, i, q, j)) in enumerate(zip(folds, pairs.swapaxes(1, 2), strict=True)):
        project = eigenfaces(np.delete(pictures[0], people, axis=0).reshape(300, -1))
        seen = project(pictures.reshape(1600, -1)).reshape(4, 40, 10, -1)
        distances[:, fold] = np.linalg.norm(seen[0, p, i] - seen[:, q, j], axis=-1)
    cuts = [cut_at(np.delete(distances[0, :, 400:], f, axis=0).ravel(), 0.01) for f in range(4)]
    matched = distances < np.array(cuts)[:, None]
    matched[..., :400] = distances[..., :400] < cut_at(distances[0, :, 400:].ravel(), 0.01)

    rows = orl_study(shared, tmp_path, pairs="pairs.txt").run().table("verification")
    for row, own in zip(rows, matched, strict=True):
        assert float(row["fmr"]) == pytest.approx(own[:, 400:].mean())
        assert float(row["fnmr"]) == pytest.approx(1 - own[:, :400].mean())
    assert float(rows[0]["fmr"]) < 0.02


@pytest.mark.parametrize("sizes", [(10, 10, 10, 10), (30, 10)], ids=["equal", "unequal"])
def test_fitted_preparations_keep_the_aimed_false_match_rate(shared, tmp_path, sizes):
    people = np.random.default_rng(0).permutation(40)
    write_pairs(tmp_path / "pairs.txt", np.split(people, np.cumsum(sizes)[:-1]), 400)
    config = {
        "datasets": {"orl": {"source": str(shared / "orl"), "align": "none", "pairs": "pairs.txt"}},
        "algorithms": {"pca": None, "dlib_resnet": {"components": 40, "whiten": True}},
    }
    pca, whitened = Study(tmp_path, config).compute()["verification"]
    assert max(pca["fmr"], whitened["fmr"]) < 0.03
    assert pca["accuracy"] > 0.8
    assert whitened["accuracy"] > 0.93


def test_fpir_fnir_and_the_robustness_score(shared, pictures, tmp_path):
    study = orl_study(shared, tmp_path)
    study.config |= {"protocol": {"train_per_person": 3, "strangers": 15}, "report": {"fpir": 0.05}}
    study.run()
    (held_out,) = study.arrays("ingest/*", "stranger").values()
    strangers, enrolled = np.flatnonzero(held_out[::10]), np.flatnonzero(~held_out[::10])
    project = eigenfaces(pictures[0, enrolled, :3].reshape(75, -1))
    seen = project(pictures.reshape(1600, -1))
    gallery = seen.reshape(4, 40, 10, -1)[0, enrolled, :3].reshape(75, -1)
    distances = cdist(seen, gallery).reshape(4, 40, 10, 75)
    nearest, answer = distances.min(axis=-1), enrolled[distances.argmin(axis=-1) // 3]
    right = (answer == np.arange(40)[:, None])[:, enrolled, 3:]
    cuts = np.array(
        [cut_at(nearest[0, strangers[np.arange(15) % 5 != f]].ravel(), 0.05) for f in range(5)]
    )
    accepted = nearest[:, strangers] < cuts[np.arange(15) % 5, None]
    identified = right & (nearest[:, enrolled, 3:] < cut_at(nearest[0, strangers].ravel(), 0.05))

    for at, (rates, counts) in enumerate(zip(study.table("open_set"), study.table(), strict=True)):
        assert float(rates["fpir"]) == pytest.approx(accepted[at].mean())
        assert float(rates["fnir"]) == pytest.approx(1 - identified[at].mean())
        assert int(counts["identified"]) == identified[at].sum()
    clean, score = right[0].mean(), (right[1:3].mean() + right[3].mean()) / 2
    (row,) = study.table("robustness")
    assert [float(row[key]) for key in ("robustness", "drop", "normalised_drop")] == pytest.approx(
        [score, clean - score, 1 - score / clean]
    )


def test_one_person_with_most_photos_decides_no_comparison(lfw, tmp_path):
    others = [files[:4] for files in lfw.values() if 4 <= len(files) < 20][:20]
    for files in [max(lfw.values(), key=len)[:500], *others]:
        (folder := tmp_path / "photos" / files[0].parent.name).mkdir(parents=True)
        for file in files:
            (folder / file.name).symlink_to(file)
    config = {"datasets": {"d": {"source": "photos"}}, "algorithms": ["pca", "src"]}
    (row,) = Study(tmp_path, config).compute()["comparisons"]
    assert row["verdict"] == "cannot tell"
    assert row["ci_low"] < 0 < row["ci_high"]


def test_every_training_size_enrols_the_same_people(study):
    first, *_ = sorted((study.folder / "photos").iterdir())
    for number in (5, 6):
        (first / f"{number}.pgm").unlink()
    study.config |= {"protocol": {"train_per_person": [2, 5]}, "manipulations": {}}
    tables = study.compute()
    assert {row["people"] for row in tables["results"]} == {5}
    assert [(row["name"], row["reason"]) for row in tables["left_out"]] == [
        (first.name, "has 4 usable photos, and needs 6 at train_per_person 5")
    ]


def test_training_sizes_that_still_differ_in_people_are_not_joined(study):
    def joining_lines():
        figure = (
            study.run(report=True).results / "figures" / "faces-training-size.svg"
        ).read_text()
        return len(
            re.findall(r'clip-path="[^"]*" style="fill: none; stroke: #0072b2; [^"]*1\.1', figure)
        )

    study.config |= {"protocol": {"train_per_person": [2, 5]}, "manipulations": {}}
    assert joining_lines() == 1
    first, *_ = sorted((study.folder / "photos").iterdir())
    shutil.copy(first / "1.pgm", first / "6.pgm")
    assert joining_lines() == 0


def test_the_probes_of_someone_who_failed_to_enrol_have_their_own_count(study):
    study.config["datasets"]["faces"] |= {"align": "landmarks", "detector": "hog"}
    study.config |= {"protocol": {"train_per_person": 1}, "algorithms": ["dlib_resnet"]}
    study.config["manipulations"] = {}
    first, *_ = sorted((study.folder / "photos").iterdir())
    (first / "1.pgm").write_bytes(encoded(np.full((112, 92), 90, np.uint8)))
    (row,) = study.compute()["results"]
    assert (row["wrong_person"], row["probes"], row["not_enrolled"]) == (0, 30, 5)
    assert row["identified"] + row["not_detected"] == 25


def page_text(study):
    page = (study.run(report=True).results / "report.html").read_text()
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("How this")[0])).split())


def test_identified_and_rank_1_accuracy_are_never_called_by_each_others_name(study):
    study.config["protocol"]["strangers"] = 2
    study.config |= {"algorithms": ["pca"], "target": {"identified": 0.5}}
    text = page_text(study)
    assert f"pca has a rank-1 accuracy of {float(study.table()[0]['accuracy']):.1%}" in text
    assert "The target is a rank-1 accuracy of at least 50%" in text
    assert not re.search("identifie[sd] ", text.replace("not identified", ""))
    study.config["target"]["strangers_accepted"] = 0.3
    assert "which aims at accepting 10% of strangers" in page_text(study)


def test_the_default_study_gives_its_real_reason_for_naming_no_trend(tmp_path):
    config = {
        "datasets": {"orl": {"source": "orl-sample"}},
        "protocol": {"train_per_person": 5},
        "algorithms": ["pca", "src", "src_pca", "svm"],
        "manipulations": {"occlusion": {"size": 30}},
    }
    study = Study(tmp_path, config)
    text = page_text(study)
    clean = [row for row in study.table("comparisons") if row["manipulation"] == "none"]
    assert {row["verdict"] for row in clean} == {"cannot tell"}
    assert "No two algorithms can be told apart on clean pictures" in text
    assert "(slope" not in text

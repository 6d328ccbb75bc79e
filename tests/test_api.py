"""facestress.run, facestress.load and Results, and pictures that are replayed."""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import CHECKOUT, command, read

import facestress
from facestress.align.face import Face, whole
from facestress.extract.pixels import Pixels
from facestress.registry import MANIPULATIONS

OCCLUDED = "occlusion size=30"


@pytest.fixture
def large(monkeypatch):
    """Makes any study count as too large to keep its pictures."""
    monkeypatch.setattr("facestress.plan.planner.SMALL_STUDY", 0)


def test_the_readmes_example_runs(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.S)
    assert len(list(filter(None, example.splitlines()))) == 5
    shutil.copy(CHECKOUT / "config.yaml", tmp_path)
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)


def test_a_dict_runs_from_any_folder_inside_an_event_loop_as_in_a_notebook(study, capsys):
    study.config["manipulations"]["occlusion"]["size"] = np.arange(30, 31)
    study.config["datasets"]["faces"]["source"] = Path("photos")

    async def cell():
        return facestress.run(study.config, directory=study.folder, cores=1, report=False)

    here, results = Path.cwd(), asyncio.run(cell())
    assert (Path.cwd(), results.path) == (here, study.results)
    assert "built 9 of 9" in capsys.readouterr().err
    assert {path.name for path in study.folder.iterdir()} == {"photos", "results", ".snakemake"}
    assert list(results.table("results")["accuracy"]) == [
        float(r["accuracy"]) for r in study.table()
    ]
    assert (results.datasets, results.algorithms("faces")) == (["faces"], ["pca", "src"])
    assert results.conditions("faces") == ["none", OCCLUDED]


def test_a_failed_run_raises_its_cause_alone(study, capsys):
    study.config["algorithms"] = ["pcaa"]
    with pytest.raises(facestress.UserError, match="Did you mean 'pca'"):
        facestress.run(study.save(), quiet=True)
    study.config |= {"algorithms": ["pca_lda"], "protocol": {"train_per_person": 1}}
    with pytest.raises(facestress.UserError, match=r"(?s)\ACannot fit.*train_per_person\.\Z"):
        facestress.run(study.save(), quiet=True)
    assert not capsys.readouterr().err
    with pytest.raises(facestress.UserError, match="holds no finished study"):
        facestress.load(study.results)


def test_results_agree_with_the_table_and_the_photos_after_the_folder_has_moved(study, large):
    study.config["protocol"] |= {"split": "random", "repeats": 2, "train_per_person": [2, 3]}
    rows = study.compute()["results"]
    photo = "s1/4.pgm"
    clean = read(study.folder / "photos" / photo)
    results = facestress.load(shutil.move(study.results, study.folder.with_name("elsewhere")))
    shutil.rmtree(study.folder)
    for row in rows:
        condition = f"{row['manipulation']} {row['parameters']}".strip()
        probes = results.probes("faces", row["algorithm"], condition, row["train_per_person"])
        assert len(probes) == row["probes"]
        assert (probes["predicted"] == probes["person"]).mean() == pytest.approx(row["accuracy"])
        assert ((probes["rank"] == 1) == (probes["predicted"] == probes["person"])).all()
    assert np.array_equal(results.picture("faces", photo), clean)
    occluded = results.picture("faces", photo, OCCLUDED)
    assert 0.2 < np.mean(occluded != clean) < 0.4
    assert np.array_equal(
        results.features("faces", "pca", condition=OCCLUDED).loc[photo],
        Pixels().transform([Face(occluded, whole(occluded), None)])[0],
    )
    for ask, message in (
        (lambda: results.table("result"), "Did you mean 'results'"),
        (lambda: results.features("face", "pca"), "Did you mean 'faces'"),
        (lambda: results.probes("faces", "pca", "occlusion 30"), f"Did you mean '{OCCLUDED}'"),
        (lambda: results.probes("faces", "pca", train_per_person=9), "Choose from: 2, 3"),
        (lambda: results.picture("faces", "s1/4", OCCLUDED), "like 's1/4.pgm'"),
    ):
        with pytest.raises(facestress.UserError, match=message):
            ask()


@pytest.mark.parametrize("name", ["007", "NA", "=sum", "固有顔"])
def test_names_stay_as_the_user_wrote_them(study, name):
    study.config["datasets"] = {name: study.config["datasets"]["faces"]}
    study.config["algorithms"] = {name: {"use": "pca"}}
    study.config["manipulations"] = {name: {"use": "occlusion", "size": 30}}
    assert {row["algorithm"] for row in study.compute()["results"]} == {name}
    assert len(facestress.load(study.folder).features(name, name, f"{name} size=30")) == 36


def test_every_replayed_manipulation_gives_the_stored_pixels_and_cells(study, large):
    study.config["manipulations"] = {name: None for name in MANIPULATIONS if name != "dfi"}
    study.config["manipulations"]["both"] = {
        "chain": [{"mask": {"cover": 1}}, {"noise": {"sigma": 9}}]
    }
    study.config["algorithms"] = ["pca"]
    study.config["protocol"]["probes_per_person"] = 3
    study.compute()
    results = facestress.load(study.results)
    conditions = results.conditions("faces")

    def seen():
        pictures = [results.picture("faces", "s1/6.pgm", each) for each in conditions]
        return np.array(pictures), np.array(
            [results.features("faces", "pca", each) for each in conditions[1:]]
        )

    replayed, cells = seen(), study.artifacts("classify/*")
    assert results.picture("faces", "s1/1.pgm", "noise sigma=10").shape == (112, 92, 3)  # no probe
    for path in study.artifacts("manipulate/*"):
        with h5py.File(path) as file:
            assert ("pixels" in file, len(file["sample"])) == (False, 12)
    study.config["keep_pictures"] = True
    study.compute()
    assert (
        len(study.arrays("manipulate/*[0-9]-????????????????.h5", "pixels")) == len(conditions) - 1
    )
    assert all(map(np.array_equal, seen(), replayed, strict=True))
    assert study.artifacts("classify/*") == cells


def test_inspect_shows_any_photo_of_a_replayed_condition(study, large):
    study.compute()
    (file,) = study.artifacts("manipulate/*")
    assert "sample: (12, 112, 92, 3)" in command("inspect", file, cwd=study.folder)
    command("inspect", file, "--photo", "s1/2.pgm", "--sheet", study.folder / "one.png")
    assert Image.open(study.folder / "one.png").width < 200


def test_a_replay_that_no_longer_gives_the_same_pixels_is_refused(study, large, monkeypatch):
    study.compute()
    monkeypatch.setattr(
        "facestress.manipulate.occlusion.occlusion", lambda face, rng, size: face.pixels
    )
    with pytest.raises(facestress.UserError, match="gives other pixels"):
        facestress.load(study.results).picture("faces", "s1/1.pgm", OCCLUDED)


def test_a_users_own_manipulation_is_stored_and_never_replayed(study, large):
    (study.folder / "mine.py").write_text("def half(face, rng):\n    return face.pixels // 2\n")
    study.config["manipulations"] = {"half": {"use": "mine.py:half"}}
    study.compute()
    (pixels,) = study.arrays("manipulate/*", "pixels").values()
    assert len(pixels) == 36


def test_results_stay_those_of_their_own_run(study):
    study.compute()
    first = facestress.Results(str(study.results))
    study.config["algorithms"] = ["svm"]
    with pytest.raises(facestress.UserError, match="stopped the run before its tables"):
        facestress.run(study.config, directory=study.folder, options=["-n"])
    study.compute()
    assert set(first.table()["algorithm"]) == {"pca", "src"}
    assert len(first.probes("faces", "src")) == 24
    command("prune", cwd=study.folder)
    with pytest.raises(facestress.UserError, match="has been pruned"):
        first.probes("faces", "src")

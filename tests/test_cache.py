"""Change one thing, and see exactly what the real workflow does again."""

import ast
import os
import re
import shutil

import numpy as np
import pytest
from support import CHECKOUT, command

EVERY_STAGE = ["aggregate", "align", "classify", "extract", "ingest", "manipulate"]


@pytest.fixture
def done(study):
    assert study.run().jobs == EVERY_STAGE
    return study


def test_a_value_added_removed_and_put_back(done):
    first = done.table()
    done.config["manipulations"]["occlusion"]["size"] = [30, 40]
    assert done.run().jobs == ["aggregate", "classify", "extract", "manipulate"]
    assert done.built == [
        "classify/pixels-knn-train2-occlusion_size=40",
        "classify/pixels-sparse-train2-occlusion_size=40",
        "extract/pixels-occlusion_size=40",
        "manipulate/occlusion_size=40",
    ]
    both = done.table()
    assert both == done.fresh().table()
    for sizes, expected in (([30], first), ([30.0, 40], both)):
        done.config["manipulations"]["occlusion"]["size"] = sizes
        assert (done.run().jobs, done.built) == (["aggregate"], [])
        assert done.table() == expected


def test_an_algorithm_and_a_training_size_added(done):
    done.config["algorithms"]["svm"] = None
    assert done.run().jobs == ["aggregate", "classify"]
    assert done.built == [
        "classify/pixels-svm-train2-none",
        "classify/pixels-svm-train2-occlusion_size=30",
    ]
    done.config["protocol"]["train_per_person"] = [2, 3]
    assert done.run().jobs == ["aggregate", "classify"]
    assert len(done.built) == 6
    assert all("-train3-" in name for name in done.built)
    assert done.table() == done.fresh().table()


def test_two_settings_swapped(study):
    study.config["algorithms"]["pca"] = {"k": 1, "components": 3}
    before = study.run().table()
    study.config["algorithms"]["pca"] = {"k": 3, "components": 1}
    assert study.run().jobs == ["aggregate", "classify"]
    assert study.built == [
        "classify/pixels-knn-train2-none",
        "classify/pixels-knn-train2-occlusion_size=30",
    ]
    assert study.table()[0]["accuracy"] != before[0]["accuracy"]
    assert study.table() == study.fresh().table()


def test_a_photo_added_or_replaced_by_an_older_one(done, orl):
    person = sorted((done.folder / "photos").iterdir())[0]
    strangers = list(orl.values())[-1]
    shutil.copy(strangers[0], person / "7.pgm")
    assert done.run().jobs == EVERY_STAGE
    assert done.table()[0]["probes"] == "25"
    before = done.table()
    (person / "6.pgm").write_bytes(strangers[1].read_bytes())  # of the very same size
    os.utime(person / "6.pgm", (1e9, 1e9))
    assert done.run().jobs == EVERY_STAGE
    assert done.table() != before
    assert done.table() == done.fresh().table()


@pytest.fixture
def copy(study, tmp_path):
    """A copy of the checkout, which the study then runs."""
    copy = tmp_path / "checkout"
    for part in ("src", "workflow", "profiles"):
        shutil.copytree(CHECKOUT / part, copy / part)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    study.env["PYTHONPATH"] = str(copy / "src")
    return copy


def test_code_that_a_stage_reaches_through_a_setting_edited(study, copy):
    people = sorted(folder.name for folder in (study.folder / "photos").iterdir())
    pairs = [f"{people[n]} 1 2\n{people[n]} 3 {people[n + 1]} 4\n" for n in (0, 2, 4)]
    (study.folder / "pairs.txt").write_text("".join(pairs))
    study.config["datasets"]["faces"]["pairs"] = "pairs.txt"
    study.config["algorithms"] = {"plain": {"extractor": "pixels"}}
    study.run()
    source = copy / "src" / "facestress" / "ingest" / "pairs.py"
    source.write_text(source.read_text() + "EDITED = True\n")
    assert study.run().built.count("manipulate/occlusion_size=30") == 1


def test_comments_docstrings_formatting_and_plumbing_rebuild_nothing(study, copy):
    (study.folder / "mine.py").write_text(
        "import helper\ndef dim(face, rng):\n return face.pixels // helper.N\n"
    )
    (study.folder / "helper.py").write_text("N = 2\n")
    study.config["manipulations"]["dim"] = {"use": "mine.py:dim"}
    study.config["algorithms"]["dlib_resnet"] = None
    study.run(report=True)
    for file in [*copy.rglob("*.py"), *study.folder.glob("*.py")]:
        reformatted = ast.unparse(ast.parse(file.read_text()))
        reworded = re.sub(r'\A(""".*?""")?', '"""New words."""\n', reformatted, flags=re.S)
        file.write_text(f"# A comment.\n{reworded}\n# Another.\n")
    for file in [copy / "Snakefile", *copy.rglob("*.smk")]:
        file.write_text(f"# A comment on lineno.\n{file.read_text()}")
    for name in ("errors.py", "progress.py", "storage/locks.py"):
        with (copy / "src" / "facestress" / name).open("a") as file:
            file.write("EDITED = True\n")
    assert (study.run(report=True).jobs, study.built) == ([], [])


@pytest.mark.parametrize("reading", ["helper.__doc__", "open('helper.py').read()[3:5]"])
def test_a_docstring_that_a_users_code_reads_counts(study, reading):
    source = f"import helper\ndef paint(face, rng):\n return face.pixels * 0 + int({reading})\n"
    (study.folder / "mine.py").write_text(source)
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint"}}
    for level in (10, 20):
        (study.folder / "helper.py").write_text(f'"""{level}"""')
        study.compute()
    assert {each.max() for each in study.arrays("manipulate/*", "pixels").values()} == {10, 20}


def test_one_algorithms_source_edited(study, copy):
    before = study.run().table()
    # The solver is a module that the classifier imports, not the classifier's own.
    solver = copy / "src" / "facestress" / "classify" / "l1.py"
    solver.write_text(solver.read_text().replace("return solutions", "return -solutions"))
    assert study.run().jobs == ["aggregate", "classify"]
    assert study.built == [
        "classify/pixels-sparse-train2-none",
        "classify/pixels-sparse-train2-occlusion_size=30",
    ]
    assert study.table() != before
    assert study.table() == study.fresh().table()


def test_nothing_reruns_for_lost_records_or_new_dates(done):
    before = done.table()
    shutil.rmtree(done.folder / ".snakemake")
    for path in [*done.artifacts("study-*"), *(done.folder / "photos").rglob("*.pgm")]:
        path.touch()
    assert (done.run().jobs, done.built, done.table()) == ([], [], before)
    shutil.rmtree(done.folder / ".snakemake")
    done.config["protocol"]["seed"] = 1
    assert done.run().jobs == ["aggregate", "classify", "extract", "manipulate"]
    assert done.table() == done.fresh().table()


def test_one_core_and_two_give_the_same_scores(study):
    study.config["datasets"]["faces"] = {"source": "orl-sample"}
    study.config["algorithms"] = ["pca", "src", "src_pca", "src_combined", "src_robust", "svm"]
    one = study.run("--cores", "1").arrays("*-train2-*", "scores")
    two = study.fresh("--cores", "2").arrays("*-train2-*", "scores")
    assert one.keys() == two.keys()
    assert len(one) == 12
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_forceall_builds_everything_again(done):
    assert len(done.run("--forceall").built) == len(done.artifacts())


def test_prune_removes_unused_artifacts_and_nothing_else(done):
    old = next(iter(done.artifacts("occlusion*")))
    mine = [old.with_name("notes.txt"), old.with_name("copy.h5"), old.with_name(f"x-{'0' * 16}.h5")]
    mine.append(done.results / "artifacts" / "keep" / "this" / old.name)
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(old, path)
    done.config["manipulations"]["occlusion"]["size"] = [10]
    done.run()
    assert "Would remove 4 files" in command("prune", "--dry-run", cwd=done.folder)
    assert old.exists()
    assert "Removed 4 files" in command("prune", cwd=done.folder)
    assert not old.exists()
    assert all(path.exists() for path in mine)
    assert done.run().jobs == []


def test_entries_that_share_a_source_share_artifacts_but_not_their_settings(study):
    other = study.config["datasets"]["faces"] | {"protocol": {"seed": 5, "probes_per_person": 2}}
    study.config["datasets"]["other"] = other
    study.compute()
    assert len(study.artifacts("align/*")) == 1
    together = study.arrays("manipulate/*", "pixels")
    shutil.rmtree(study.results)
    del study.config["datasets"]["faces"]
    study.compute()
    ((name, alone),) = study.arrays("manipulate/*", "pixels").items()
    assert len(together) == 2
    assert np.array_equal(together[name], alone)


def test_the_order_of_pythons_sets_changes_no_digest(study):
    study.env["PYTHONHASHSEED"] = "1"
    assert study.run(report=True).built
    study.env["PYTHONHASHSEED"] = "2"
    assert study.run(report=True).jobs == []

"""facestress replaces only what it wrote, and only as it wrote it."""

import os
import time

import pytest
from support import command, table


def test_a_first_run_names_the_users_files_and_touches_none(study):
    names = ["limits.csv", "groups.csv", "training.csv", "results.csv", "report.html"]
    study.results.mkdir()
    for name in names:
        (study.results / name).write_text("person,group\ns1,day\n")
    study.config["datasets"]["faces"]["groups"] = "results/groups.csv"
    study.run(report=True, fails=True)
    assert all(str(study.results / name) in study.output for name in names)
    assert {(study.results / name).read_text() for name in names} == {"person,group\ns1,day\n"}
    assert not study.artifacts()


def test_edited_results_and_the_users_figures_stay(study):
    figures = study.run(report=True).results / "figures"
    (figures / "mine.png").write_text("mine")
    for path in (
        study.results / "results.csv",
        study.results / "report.html",
        figures / "faces-cmc.svg",
    ):
        path.write_text("edited")
    assert study.run(report=True).jobs == []
    study.run("--forcerun", "aggregate", fails=True)
    study.config["algorithms"]["svm"] = None
    study.run(report=True, fails=True)
    for path in (
        study.results / "results.csv",
        study.results / "report.html",
        figures / "faces-cmc.svg",
    ):
        assert (path.read_text(), str(path) in study.output) == ("edited", True)
        path.unlink()
    assert len(study.run(report=True).table()) == 6
    assert (figures / "mine.png").read_text() == "mine"


def test_a_folder_without_the_list_of_written_files_goes_on_working(study):
    """The first release kept only stamps."""
    written = study.run(report=True).results / ".published" / "written.txt"
    figures = list((study.results / "figures").iterdir())
    written.with_name("figures.txt").write_text("\n".join(path.name for path in figures))
    for path in figures:  # as after a slow copy
        os.utime(path, (time.time() + 30,) * 2)
    written.unlink()
    (study.results / "artifacts" / "index.csv").unlink()
    (study.results / "failures.csv").unlink()
    study.config["algorithms"]["svm"] = None
    assert len(study.run(report=True).table()) == 6
    assert len(table(study.results / "from-0.1.0" / "results.csv")) == 4
    written.unlink()
    written.with_name("figures.txt").unlink()
    os.utime(study.results / "cmc.csv", (time.time() + 60,) * 2)
    del study.config["algorithms"]["svm"]
    assert "cmc.csv" in study.run(fails=True).output


@pytest.mark.parametrize("name", ["sheet.png", "sheet.jpg"])
def test_a_contact_sheet_replaces_no_other_file(study, name):
    study.compute()
    (pictures,) = study.artifacts("manipulate/*")
    for _ in range(2):
        command("inspect", pictures, "--sheet", study.folder / name)
    (study.folder / name).write_text("mine")
    assert "exists" in command("inspect", pictures, "--sheet", study.folder / name, fails=True)
    assert (study.folder / name).read_text() == "mine"

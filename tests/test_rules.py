"""The rules act as a Snakemake user expects."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT, command, table

STAGES = ["ingest", "align", "manipulate", "extract", "classify", "aggregate", "report"]
PAINT = """
import numpy as np
from pathlib import Path
def paint(face, rng, level: Path):
    return np.full_like(face.pixels, int(level.read_text()))
"""


@pytest.fixture
def done(study):
    return study.run(report=True)


def snakemake(study, *arguments):
    """Plain Snakemake, with the Snakefile in the study's folder and no profile."""
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"],
        cwd=study.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout
    return done.stdout


def folders(study):
    return {name.partition("/")[0] for name in study.built}


def test_the_rule_graph_is_the_method_before_and_after_a_run(study):
    for _ in range(2):
        graph = command("run", "--rulegraph", cwd=study.save().parent)
        names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
        edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
        assert edges == {*zip(STAGES, [*STAGES[1:], "all"], strict=True), ("aggregate", "all")}
        study.run(report=True)
    assert "model: pixels-sparse" in command("run", "--dag", cwd=study.folder)


def test_every_job_has_a_log_and_a_failure_leaves_its_traceback_there(done):
    logs = sorted((done.results / "logs").rglob("*.log"))
    assert len(logs) == 8
    logged = "".join(log.read_text() for log in logs)
    assert all(path.name in logged for path in done.artifacts())
    done.config |= {"algorithms": ["pca_lda"], "protocol": {"train_per_person": 1}}
    done.run(fails=True)
    (log,) = done.results.glob("logs/photos/classify/pixels-lda-*")
    assert "Traceback" in log.read_text()


def test_forcing_a_rule_rebuilds_all_its_files_and_those_made_from_them(done):
    assert done.run("-R", "extract", report=True).jobs == [
        "aggregate", "all", "classify", "extract", "report",
    ]  # fmt: skip
    assert (folders(done), len(done.built)) == ({"extract", "classify"}, 6)
    assert len(done.run("-Fc1").built) == len(done.artifacts())
    assert (done.run().jobs, done.built) == ([], [])


def test_until_stops_there_and_the_next_run_goes_on(study):
    assert folders(study.run("--until", "align")) == {"ingest", "align"}
    assert folders(study.run()) == {"manipulate", "extract", "classify"}
    assert folders(study.run("-R", "extract", "--until", "extract")) == {"extract"}
    assert (folders(study.run()), len(study.built)) == ({"classify"}, 4)


def test_one_artifact_can_be_asked_for_or_forced(done):
    cell = list(done.artifacts("pixels-knn-*"))[-1]
    name = str(cell.relative_to(done.folder))
    cell.unlink()
    command("run", name, cwd=done.folder)
    assert cell.exists()
    assert done.run("-R", name).built == [f"classify/{cell.stem[:-17]}"]


def test_resources_and_threads_can_be_set_by_rule(study):
    options = ["--set-resources", "extract:mem_mb=1234", "--set-threads", "align=2", "-c2"]
    jobs = study.run("-n", *options).output
    assert re.search(r"rule extract:\n(    .*\n)*    resources: .*mem_mb=1234", jobs)
    assert re.search(r"rule align:\n(    .*\n)*    threads: 2", jobs)
    assert "wildcards: dataset=photos, model=pixels," in jobs


def test_config_values_and_a_second_file_are_laid_over_the_config(study):
    (study.folder / "more.yaml").write_text("manipulations: {radial: {k: 1e-4}}")
    study.run(
        "--configfile=config.yaml", "--configfiles", "config.yaml", "more.yaml",
        "--config", "algorithms=[svm]", "protocol={train_per_person: [3]}",
    )  # fmt: skip
    assert [(r["algorithm"], r["parameters"], r["train_per_person"]) for r in study.table()] == [
        ("svm", parameters, "3") for parameters in ("", "size=30", "k=0.0001")
    ]
    assert "Did you mean 'protocol'" in study.run("--config", "protokol=1", fails=True).output


def test_lint_passes_and_snakemakes_report_holds_the_results(done):
    assert "good condition" in command("run", "--lint", cwd=done.folder)
    command("run", "--report", "run.html", cwd=done.folder)
    page = (done.folder / "run.html").read_text()
    assert all(name in page for name in ["results.csv", "report.html", *STAGES])


@pytest.mark.parametrize("option", ["-n", "--dag", "-nF"])
@pytest.mark.parametrize("source", ["photos", "photos.zip", "lfw"])
def test_a_dry_run_writes_and_downloads_nothing(study, tmp_path, source, option):
    shutil.make_archive(study.folder / "photos", "zip", study.folder / "photos")
    study.config["datasets"]["faces"]["source"] = source
    study.config["algorithms"]["sface"] = None
    study.env["FACESTRESS_CACHE"] = str(tmp_path / "cache")
    study.save()
    before = set(tmp_path.rglob("*"))
    assert ("classify" in study.run(option).output) == (source != "lfw")
    assert ("has yet to be downloaded" in study.output) == (source == "lfw")
    assert {path for path in tmp_path.rglob("*") if ".snakemake" not in path.parts} == before


def test_a_forced_dry_run_gives_up_no_file(done):
    assert "classify" in done.run("-nF").output
    assert done.run().jobs == []


def test_two_modules_with_prefixes_keep_their_own_results(study):
    study.config["protocol"]["train_per_person"] = [3]
    (study.folder / "Snakefile").write_text(f"""
rule everything:
    input: "a/results/report.html", "b/results/results.csv"

module fs:
    snakefile: "{CHECKOUT / "Snakefile"}"
    prefix: "a"

use rule * from fs as fs_*

module other:
    snakefile: "{CHECKOUT / "Snakefile"}"
    prefix: "b"
    config: {json.dumps(study.config | {"algorithms": ["svm"], "manipulations": {}})}

use rule * from other as other_*
use rule extract from other as other_extract with:
    priority: 5
""")
    expected = study.run().table()
    shutil.rmtree(study.results)
    snakemake(study, "everything")
    assert table(study.folder / "a" / "results" / "results.csv") == expected
    assert [row["algorithm"] for row in table(study.folder / "b/results/results.csv")] == ["svm"]
    assert not study.results.exists()
    assert "Nothing to be done" in snakemake(study, "everything")
    cells = sorted(study.folder.glob("a/results/artifacts/*/classify/*"))
    before = [cell.stat().st_mtime_ns for cell in cells]
    assert "other_" not in snakemake(study, "everything", "-R", "fs_classify")
    assert all(cell.stat().st_mtime_ns > date for cell, date in zip(cells, before, strict=True))


def test_a_file_that_the_users_own_rule_makes_is_waited_for_and_followed(study):
    (study.folder / "mine.py").write_text(PAINT)
    study.config["algorithms"] = ["pca"]
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint", "level": "trained/w.txt"}}
    study.save()
    (study.folder / "workflow.yaml").write_text(json.dumps({"robustness": study.config}))
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/snakemake.md").read_text(), re.S)
    train = 'input: "data.txt"\n    output: "trained/w.txt"\n    shell: "cp {input} {output}"'
    text = re.sub(r'output: "runs.*\n.*', train, example[1]).replace("report.html", "results.csv")
    (study.folder / "Snakefile").write_text(text)
    study.results = study.folder / "robustness" / "results"
    for count, level in enumerate((10, 20), 1):
        (study.folder / "data.txt").write_text(str(level))
        assert "rule train" in snakemake(study, "-n")
        snakemake(study, *["--force-use-threads"] * (count == 2))  # jobs as processes, then threads
        painted = {pixels.max() for pixels in study.arrays("manipulate/*", "pixels").values()}
        assert (len(painted), max(painted)) == (count, level)
    assert "Nothing to be done" in snakemake(study)


def test_the_importers_own_config_is_not_taken_for_the_studys(study):
    study.save()
    (study.folder / "Snakefile").write_text(f'include: "{CHECKOUT / "Snakefile"}"')
    assert "rule classify" in snakemake(study, "all", "-n", "--config", "epochs=3")


def test_forcing_one_artifact_spares_what_it_does_not_need(study):
    study.config["datasets"]["orl"] = {"source": "orl-sample", "max_images": 3}
    study.run()
    (photos,) = study.artifacts("photos/ingest/*")
    others = study.artifacts("orl*/*/*.h5")
    command("run", photos.relative_to(study.folder), "-F", cwd=study.folder)
    assert "align" in study.run().jobs
    assert others and study.artifacts("orl*/*/*.h5") == others

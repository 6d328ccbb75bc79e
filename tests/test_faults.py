"""Crashes, full disks, damage, and two runs at once."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from support import command

from facestress.errors import UserError
from facestress.storage.results import ResultsFolder
from facestress.workflow.lock import lock_results


def test_kill_9_at_every_stage_then_the_results_of_an_undisturbed_run(study):
    study.config["datasets"]["faces"] = {"source": "orl-sample"}
    study.config["manipulations"] = ["occlusion"]
    study.save()
    killed = 0
    for sign in ("ingest", "align", "manipulate", "extract", "classify", "figures"):
        with subprocess.Popen(
            [sys.executable, "-m", "facestress", "run"], cwd=study.folder, stderr=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not any(study.results.glob(f"**/{sign}/*")):
                time.sleep(0.002)
            process.kill()
        killed += process.returncode == -signal.SIGKILL
    assert killed == 6
    assert study.run(report=True).table() == study.fresh().table()
    assert (study.results / "report.html").read_text().endswith("</html>")
    assert not list(study.results.rglob("*.facestress-tmp"))
    next(iter(study.artifacts())).with_name(f".a.h5.{'0' * 12}.facestress-tmp").touch()
    command("prune", cwd=study.folder)
    assert not list((study.results / "artifacts").rglob(".*"))


def test_a_write_that_fails_leaves_no_artifact_and_no_traceback(study):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    study.run(fails=True, preexec_fn=small_files_only)
    assert "File too large" in study.output
    assert [path.parent.name for path in study.artifacts("*.h5*")] == ["ingest"]
    assert study.run().table() == study.fresh().table()


@pytest.mark.parametrize("damage", ["truncated", "flipped", "swapped"])
def test_a_damaged_artifact_is_named_and_then_rebuilt(study, damage):
    expected = study.compute()["results"]
    features, other = study.artifacts("pixels-[os]*.h5").keys() & study.artifacts("extract/*")
    content = bytearray(features.read_bytes())
    if damage == "flipped":
        content[len(content) // 2] ^= 0xFF
    features.write_bytes(
        {"truncated": content[:5000], "swapped": other.read_bytes()}.get(damage, content)
    )
    for cell in study.artifacts("classify/*"):
        cell.unlink()
    with pytest.raises(UserError, match=f"{features.name} was damaged"):
        study.compute()
    assert study.compute()["results"] == expected


def test_an_artifact_that_only_the_report_finds_damaged_is_rebuilt(study):
    (pictures,) = study.run().artifacts("manipulate/*")
    os.truncate(pictures, 5000)
    assert f"{pictures.name} was damaged" in study.run(report=True, fails=True).output
    assert study.run(report=True).built == ["manipulate/occlusion_size=30"]
    assert "report" in study.jobs


def test_a_deleted_table_or_figure_comes_back(study):
    study.run(report=True)
    for path in (study.results / "figures" / "faces-cmc.svg", study.results / "cmc.csv"):
        before = path.read_bytes()
        path.unlink()
        assert study.run(report=True).built == []
        assert path.read_bytes() == before


def test_a_second_run_in_the_folder_is_refused(study):
    with contextlib.chdir(study.folder), lock_results(ResultsFolder()):
        assert "Another facestress run" in study.run(fails=True).output
        assert "Another facestress run" in command("prune", cwd=study.folder, fails=True)
        assert not study.artifacts()


def test_a_fault_inside_a_job_is_told_plainly(study):
    study.config["algorithms"] = ["pca_lda"]
    study.config["protocol"]["train_per_person"] = 1
    assert "Cannot fit pixels-lda-train1" in study.run(fails=True).output
    assert 'File "' not in study.output

"""Machines with no locks, no SLURM or a wrong clock, and users who press Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
import tomllib

import pytest
from packaging.requirements import Requirement
from support import CHECKOUT, command

from facestress.cli import study as commands
from facestress.errors import UserError

NO_LOCKS = """
import fcntl
def flock(*_):
    raise OSError(37, "No locks available")
fcntl.flock = flock
"""
SLOW = """
import pathlib, time
def wait(face, rng):
    if pathlib.Path("slow").exists():
        print("waiting", flush=True)
        time.sleep(60)
    return face.pixels
"""


def slow_run(study):
    """A run that has reached a job of a minute."""
    (study.folder / "slow.py").write_text(SLOW)
    (study.folder / "slow").touch()
    study.config["manipulations"] = {"wait": {"use": "slow.py:wait"}}
    study.save()
    process = subprocess.Popen(
        [sys.executable, "-m", "facestress", "run"], cwd=study.folder, env=study.env, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    assert any(line == "waiting\n" for line in process.stdout)
    (study.folder / "slow").unlink()
    return process


def test_ctrl_c_does_not_wait_for_the_job(study):
    with slow_run(study) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=20) == 130
        rest = process.stdout.read()
    assert rest.splitlines()[-1].startswith("Stopped.")
    assert "Traceback" not in rest
    assert not list(study.results.rglob("*.facestress-tmp"))
    assert "ingest" not in study.run().jobs


def test_without_locks_a_run_still_excludes_others_and_survives_a_kill(study, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_LOCKS)
    study.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), study.env.get("PYTHONPATH", "")])
    with slow_run(study) as process:
        try:
            assert "Another facestress command holds" in study.run(fails=True).output
        finally:
            process.kill()
    assert len(study.run().table()) == 4
    assert not (study.results / ".lock.held").exists()


def test_files_dated_in_the_future_stop_no_run(study):
    for path in study.run(report=True).results.rglob("*"):
        os.utime(path, (time.time() + 300,) * 2)
    study.config["algorithms"]["svm"] = None
    assert study.run(report=True).jobs == ["aggregate", "all", "classify", "report"]
    assert len(study.table()) == 6


def test_slurm_is_an_extra_and_its_absence_is_explained(study, monkeypatch):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    assert not any("slurm" in name for name in project["dependencies"])
    monkeypatch.setitem(sys.modules, "snakemake_executor_plugin_slurm", None)
    with pytest.raises(UserError, match=r"the extra facestress\[slurm\]"):
        commands.run(study.save(), study.folder, slurm=True, forwarded=[])


def test_the_floor_of_pillow_reads_avif():
    """Before 11.3, asking Pillow for AVIF made it fail on TIFF, BMP and GIF too."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    (pillow,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "pillow")
    assert "11.2.1" not in pillow.specifier


def test_a_run_in_another_folder_leaves_this_folders_unfinished_files(study, tmp_path):
    being_written = tmp_path / "results" / f".a.h5.{'0' * 12}.facestress-tmp"
    being_written.parent.mkdir()
    being_written.touch()
    command("run", "-d", study.save().parent, "results/results.csv", cwd=tmp_path)
    assert being_written.exists()

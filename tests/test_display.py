"""The display in a terminal, and its time left."""

import contextlib
import os
import pty
import subprocess
import sys
from types import SimpleNamespace

import pytest
from rich.text import Text

from facestress.workflow.tracker import Tracker


def in_terminal(study, *arguments):
    ours, its = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "facestress", "run", "results/results.csv", *arguments],
        cwd=study.save().parent, env=study.env | {"TERM": "xterm"}, stdout=its, stderr=its,
    )  # fmt: skip
    os.close(its)
    output = b""
    with os.fdopen(ours, "rb", 0) as terminal, contextlib.suppress(OSError):  # raised at its end
        while part := terminal.read(4096):
            output += part
    return process.wait(), Text.from_ansi(output.decode().replace("\r", "")).plain


def test_a_terminal_gets_the_stages_in_order_and_the_log_gets_the_jobs(study):
    status, shown = in_terminal(study)
    assert (status, "jobid" in shown, "Results: " in shown) == (0, False, True)
    last = [line.split() for line in shown[shown.rindex("ingest") :].splitlines()[:6]]
    assert [words[0] for words in last] == [
        "ingest",
        "align",
        "manipulate",
        "extract",
        "classify",
        "aggregate",
    ]
    assert {words[-1] for words in last} == {"done"}
    assert "Finished jobid" in next(study.folder.glob(".snakemake/log/*.log")).read_text()
    assert "jobid" in in_terminal(study, "--printshellcmds", "--force")[1]


def test_a_failure_shows_its_cause_in_a_terminal(study):
    (study.folder / "mine.py").write_text("def bad(face, rng):\n    raise ValueError('[b] it')\n")
    study.config["manipulations"] = {"bad": {"use": "mine.py:bad"}}
    status, shown = in_terminal(study)
    assert status and "[b] it" in shown and "Complete log" in shown


class Task(SimpleNamespace):
    __hash__ = object.__hash__


def test_the_time_left_follows_the_measured_speed_of_each_model():
    now = [0]
    tasks = [
        Task(
            stage=Task(name="extract"),
            model=model,
            cost=Task(seconds=1000),
            artifact=Task(sources=[]),
        )
        for model in ("slow", "slow", "fast", "fast")
    ]
    tracker = Tracker(tasks, lambda: now[0])
    assert tracker.seconds_left(2) == 2000
    with tracker.building(tasks[2:3], 2):
        now[0] += 50
    with tracker.building(tasks[:1], 2):
        now[0] += 750
        tracker.advance(0.5)
        assert tracker.share_done("extract") == 1500 / 4000
        assert tracker.seconds_left(2) == pytest.approx(3 * 750 + 50, rel=0.02)

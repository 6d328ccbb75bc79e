"""Helpers for running the product as users do."""

import collections
import contextlib
import csv
import functools
import io
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
import snakemake.cli
import snakemake.report.html_reporter  # noqa: F401  (here once, and not in every forked run)
import yaml
from launcher import launch
from PIL import Image

import facestress
from facestress.config.study import read_study
from facestress.errors import UserError
from facestress.ingest.photos import decode
from facestress.plan.plan import make_plan

CHECKOUT = Path(__file__).parents[1]
SHARED = CHECKOUT.parent / "shared" / "data"


def read(path):
    return decode(Path(path).read_bytes())


def encoded(picture, kind="PNG", **options):
    content = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(content, kind, **options)
    return content.getvalue()


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def command(*arguments, cwd=None, fails=False, **options):
    """Run `facestress`, and give all that it printed."""
    done = subprocess.run(
        [sys.executable, "-m", "facestress", *map(str, arguments)],
        cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options,
    )  # fmt: skip
    return _checked(done.returncode, done.stdout, fails)


def _checked(status, output, fails):
    assert bool(status) == fails, output
    assert "Traceback" not in output, output
    return output


def forked_run(folder, *arguments):
    """`facestress run` in a copy of this process, which has the libraries and any patches."""
    arguments = ["run", *arguments, "--cores", "2"]
    return launch(arguments, folder, dict(os.environ), multiprocessing.get_context("fork"))


class Study:
    def __init__(self, folder, config):
        self.folder, self.config, self.env = Path(folder), config, dict(os.environ)
        self.results = self.folder / "results"

    def save(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))
        return path

    def run(self, *arguments, report=False, fails=False, **options):
        """Run the real workflow. Sets `jobs` to the stages run, and `built` to the files made."""
        self.save()
        before = self.artifacts()
        target = [] if report else ["results/results.csv"]
        arguments = ["run", *target, *map(str, arguments)]
        # These need an interpreter of their own.
        if options or {"PYTHONPATH", "PYTHONHASHSEED"} & self.env.keys():
            self.output = command(*arguments, cwd=self.folder, fails=fails, env=self.env, **options)
        else:
            self.output = _checked(*launch(arguments, self.folder, self.env), fails)
        rules = re.findall(r"Finished jobid: \d+ \(Rule: ([a-z]+)", self.output)
        self.jobs = sorted(set(rules))
        self.built = sorted(
            f"{path.parent.name}/{path.stem[:-17]}"
            for path, status in self.artifacts().items()
            if before.get(path) != status
        )
        return self

    def compute(self):
        """Run the workflow up to its tables, and give them. A fault is raised as a UserError."""
        status, self.output = forked_run(self.save().parent, "results/results.csv")
        if status:
            assert "Traceback" not in self.output, self.output
            raise UserError(self.output.partition("Error: ")[2])
        results = facestress.load(self.results)
        tables = {name: results.table(name).to_dict("records") for name in results.tables}
        return collections.defaultdict(list, tables)

    @property
    def plan(self):
        with contextlib.chdir(self.folder):
            return make_plan(read_study(self.folder / "config.yaml"))

    def artifacts(self, pattern="*.h5"):
        paths = sorted((self.results / "artifacts").rglob(pattern))
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}

    def arrays(self, pattern, name):
        found = {}
        for path in self.artifacts(pattern):
            with h5py.File(path) as file:
                found[path.name] = file[name][:]
        return found

    def table(self, name="results"):
        return table(self.results / f"{name}.csv")

    def fresh(self, *arguments):
        """The same study, run from nothing in another folder."""
        folder = self.folder.with_name("fresh")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("results", ".snakemake"))
        twin = Study(folder, self.config)
        twin.env = self.env
        return twin.run(*arguments)


def in_browser(page, scratch):
    """The page's document after Chromium has loaded it."""
    browser = shutil.which("chromium") or pytest.skip("needs chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={scratch / 'browser'}"]
    return subprocess.run(
        [browser, *flags, page.as_uri()], capture_output=True, text=True, check=True, timeout=120
    ).stdout


def run_program(*arguments, cwd):
    if not shutil.which(arguments[0]):
        pytest.skip(f"needs {arguments[0]}")
    done = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def in_child_process(test):
    """For a test that runs autograd. A process that has run it cannot fork a study that does."""

    @functools.wraps(test)
    def run(**fixtures):
        process = multiprocessing.get_context("fork").Process(target=test, kwargs=fixtures)
        process.start()
        process.join()
        assert process.exitcode == 0, "the traceback is in the captured stderr"

    return run

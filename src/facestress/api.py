"""Run a study from Python, and read its results."""

import os
import re
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from facestress.config.source import ConfigSource
from facestress.errors import UserError
from facestress.results import Results

__all__ = ["Results", "load", "run"]

PathLike = str | os.PathLike[str]


def run(
    config: PathLike | Mapping[str, Any] = "config.yaml",
    *,
    directory: PathLike | None = None,
    cores: int | None = None,
    report: bool = True,
    options: Sequence[str] = (),
    quiet: bool = False,
) -> Results:
    """Run a study, building only what is missing, and give its results.

    It runs `facestress run` in a process of its own, so it works in a notebook, and leaves the
    caller's working directory and threads as they are.

    Args:
        config: A config file, or a dict with the same keys. A dict's paths start from `directory`.
        directory: The folder that gets `results`. By default that of the config file, or the
            working directory for a dict.
        cores: How many to use. By default all.
        report: Whether to draw the figures and the report, after the tables.
        options: More options of the command, such as `["--slurm"]` or `["-R", "extract"]`.
        quiet: Whether to hide the progress.

    Raises:
        UserError: The run failed, or `options` stopped it before the tables. The message names
            the cause.

    Example:
        >>> config = {"datasets": {"orl": {"source": "orl-sample"}}, "algorithms": ["pca"]}
        >>> facestress.run(config, directory="study").table("results")
    """
    if isinstance(options, str):
        raise UserError(f"`options` must be a list, such as {options.split()}.")
    with ExitStack() as stack:
        if isinstance(config, Mapping):
            folder = _absolute(directory or Path())
            file = stack.enter_context(_as_file(config, folder))
        else:
            file = _absolute(config)
            folder = _absolute(directory) if directory else file.parent
        arguments = [] if report else ["results/results.csv"]
        arguments += [f"--configfile={file}", f"--directory={folder}"]
        arguments += [] if cores is None else [f"--cores={cores}"]
        status, output = _command([*arguments, *options], quiet)
    if status:
        cause = _cause_in(output)
        raise UserError(cause.removeprefix(f"{file}: ") if isinstance(config, Mapping) else cause)
    if not re.search("^Results: ", output, re.M):  # the folder may hold an earlier study's
        raise UserError("The options stopped the run before its tables, so it has no results.")
    return load(folder / "results")


def load(path: PathLike = "results") -> Results:
    """Open a finished study: its `results` folder, or the folder that holds that."""
    folder = _absolute(path)
    return Results(folder / "results" if (folder / "results").is_dir() else folder)


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().absolute()


@contextmanager
def _as_file(config: Mapping[str, Any], folder: Path) -> Iterator[Path]:
    """A hidden file in the study's folder, since a config's paths start from where it lies."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f".config-{secrets.token_hex(4)}.yaml"
    file.write_text(ConfigSource.of(config).text, encoding="utf-8")
    try:
        yield file
    finally:
        file.unlink()


def _command(arguments: list[str], quiet: bool) -> tuple[int, str]:
    """Its exit status, and all that it printed."""
    # With -P, a user's own random.py or facestress.py in the working directory is not imported.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "facestress", "run", *arguments]
    lines = []
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if not quiet:
                    sys.stderr.write(line)
        except KeyboardInterrupt:  # a notebook interrupts this process alone
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    return process.returncode, "".join(lines)


def _cause_in(output: str) -> str:
    if explained := re.search(r"^(?:Error|[\w. -]+: error): (.*?)(\n\n|\Z)", output, re.M | re.S):
        return explained[1].strip()
    return "\n".join(["The run failed.", *output.splitlines()[-30:]])

"""The things that a plug-in can use, and the state of each."""

import contextlib
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from facestress.engine.behaviour import behaviour_hash
from facestress.engine.fingerprint import versions_of
from facestress.storage.contents import hash_content
from facestress.storage.hashes import hash_files
from facestress.storage.results import ResultsFolder
from facestress.storage.system_files import is_system_file

MOST_FILES = 10_000  # in a larger folder, only the files that are opened count by their content
NAMED_KINDS = ("library", "variable")  # the other kinds are paths


class Use(NamedTuple):
    """One thing that a plug-in used. The kinds are:

    source: a module that it ran. Only its behaviour counts.
    file: a file that it opened.
    mention: a file that its source, or a text that it read, names.
    setting: a file or folder that a setting names. It counts only for components with that setting.
    listing: a folder that it listed.
    library: a package that it imports.
    variable: an environment variable that it read or names. Only a hash of the value is stored.
    created: a file that it made. It counts from the state in which the job left it.
    output: a file that it appended to or wrote over. It never counts.
    restless: a named file that has changed during a job before, as a compiled library's log does.
    """

    kind: Literal[
        "source",
        "file",
        "mention",
        "setting",
        "listing",
        "library",
        "variable",
        "created",
        "output",
        "restless",
    ]
    name: str  # an absolute path, or the name of a library's module or of a variable


def state_of(use: Use, results: ResultsFolder) -> Any:
    """A file's hash, a folder's hashes by name, or a library's versions. None if it is absent."""
    if use.kind == "library":
        return " ".join(f"{name} {version}" for name, version in versions_of(use.name))
    path = Path(use.name)
    with contextlib.suppress(OSError, ValueError, SyntaxError):
        if use.kind == "source":
            return behaviour_hash(path.read_bytes())
        if use.kind == "listing":
            return _listing(path, results)
        if use.kind == "setting" and path.is_dir() and not _holds_results(path, results):
            found = (file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
            names = [str(file.relative_to(path)) for file in islice(found, MOST_FILES + 1)]
            return hash_files(path, names) if len(names) <= MOST_FILES else None
        if use.kind not in ("output", "restless") and path.is_file():
            return hash_content(path)
    return None


def _listing(folder: Path, results: ResultsFolder) -> dict[str, str]:
    """With the files' hashes, since a compiled library may open them unseen."""
    ours = ("__pycache__", results.root.name)
    children = [c for c in folder.iterdir() if c.name not in ours and not is_system_file(c.name)]
    names = dict.fromkeys((child.name for child in children), "")
    if (
        _holds_results(folder, results) or len(names) > MOST_FILES
    ):  # the config and logs change all the time
        return names
    return names | hash_files(folder, [child.name for child in children if child.is_file()])


def _holds_results(folder: Path, results: ResultsFolder) -> bool:
    return results.root.resolve().is_relative_to(folder.resolve())

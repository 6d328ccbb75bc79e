"""The files that a forced run has given up, such as the artifacts of `-R extract`.

Snakemake removes one output for each job, and does not tell a cluster's node that its job was
forced. So the submitting process lists the files, and each job removes its own as it starts.
A file is listed with its date, and so leaves the list once it has been built again.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from facestress.storage.atomic import write_bytes
from facestress.storage.results import ResultsFolder


class Discards:
    def __init__(self, results: ResultsFolder) -> None:
        self._folder, self._file = results.artifacts, results.records / "forced.json"
        listed = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        self._dates = {self._folder / name: date for name, date in listed.items()}

    def __contains__(self, path: Path) -> bool:
        return path in self._dates and self._dates[path] == date_of(path)

    def add(self, paths: Iterable[Path]) -> None:
        self._dates |= {path: date for path in paths if (date := date_of(path)) is not None}

    def save(self) -> None:
        dates = self._dates.items()
        listed = {p.relative_to(self._folder).as_posix(): date for p, date in dates if p in self}
        if listed:
            write_bytes(self._file, json.dumps(listed).encode())
        else:
            self._file.unlink(missing_ok=True)

    def remove(self, paths: Iterable[Path]) -> None:
        """Delete those of the files that are listed."""
        for path in paths:
            if path in self:
                path.unlink(missing_ok=True)


def date_of(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None

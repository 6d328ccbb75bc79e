"""The tables, figures and report in results/. Only those that facestress wrote are replaced.

A list holds the hash of every such file, entered before the file is written. A file with another
hash is the user's own, or one that they have edited.
"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from facestress.errors import UserError
from facestress.storage.atomic import write_bytes
from facestress.storage.hashes import hash_now, sha256
from facestress.storage.results import ResultsFolder

COPYING_SECONDS = 1  # a copied folder's files get new dates, in any order
MOST_EDITED = 3  # with more files newer than their stamps, the folder was copied
WRITTEN = "written.txt"


class Published:
    def __init__(self, results: ResultsFolder) -> None:
        self._results, self._list = results, results.records / WRITTEN
        self._lines = set(self._list.read_text().splitlines() if self._list.exists() else ())

    def files(self) -> list[Path]:
        """Those that have been written here at any time, and still exist."""
        paths = {self._results.root / line.partition("/")[2] for line in self._lines}
        return sorted(path for path in paths if path.exists())

    def figures(self) -> list[Path]:
        return [path for path in self.files() if path.parent == self._results.figures]

    def refuse_foreign(self, paths: Iterable[Path]) -> None:
        foreign = [path for path in paths if os.path.lexists(path) and not self.is_ours(path)]
        if foreign:
            raise UserError(
                "facestress needs the names of these files, but did not write them, or they have "
                "been edited since. Move or rename them, and run again:"
                + "".join(f"\n  {path.absolute()}" for path in foreign)
            )

    def write(self, path: Path, content: bytes) -> None:
        self.refuse_foreign([path])
        if (line := _line(self._results, path, sha256(content))) not in self._lines:
            self._lines.add(line)
            write_bytes(self._list, "\n".join(sorted(self._lines)).encode())
        write_bytes(path, content)

    def remove(self, paths: list[Path]) -> None:
        self.refuse_foreign(paths)
        for path in paths:
            path.unlink(missing_ok=True)

    def is_ours(self, path: Path) -> bool:
        return path.is_file() and _line(self._results, path, hash_now(path)) in self._lines


def _line(results: ResultsFolder, path: Path, checksum: str) -> str:
    return f"{checksum[:16]} results/{path.relative_to(results.root).as_posix()}"


def adopt_old_results(results: ResultsFolder) -> None:
    """Start the list in a folder from version 0.1.0, whose stamps name files but hold no hashes.

    A file that is newer than its stamp has been edited. Copying a folder loses the dates, so a
    copy of each adopted file is kept.
    """
    written, copies = results.records / WRITTEN, results.root / "from-0.1.0"
    if written.exists():
        return
    named: dict[Path, Path] = {}  # each file's stamp
    for stamp in results.records.glob("report-*"):
        named[results.report] = stamp
    for stamp in results.records.glob("aggregate-*"):
        named |= dict.fromkeys(
            (results.root / Path(name).name for name in stamp.read_text().split()), stamp
        )
    for stamp in results.records.glob("figures.txt"):
        named |= dict.fromkeys(
            (results.figures / name for name in stamp.read_text().split()), stamp
        )
    named = {path: stamp for path, stamp in named.items() if path.is_file()}
    newer = {p for p, s in named.items() if p.stat().st_mtime > s.stat().st_mtime + COPYING_SECONDS}
    edited = newer if len(newer) <= MOST_EDITED else set()
    for path in named.keys() - edited:
        if not (copy := copies / path.relative_to(results.root)).exists():
            write_bytes(copy, path.read_bytes())
    lines = [_line(results, path, "edited" if path in edited else hash_now(path)) for path in named]
    write_bytes(written, "\n".join(lines).encode())
    if named:
        print(f"Note: the earlier version's results are kept in {copies}.", file=sys.stderr)

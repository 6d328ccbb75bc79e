"""Find the file that a path in a table means, whichever system the table was written on."""

import os
import re
from functools import cache
from pathlib import Path

from facestress.ingest.names import as_text
from facestress.ingest.store import File


def parts_of(path: str) -> list[str]:
    return [part for part in re.split(r"[\\/]+", path.strip("\"' ")) if part not in ("", ".")]


def is_absolute(path: str) -> bool:
    return bool(re.match(r"[\\/]|[A-Za-z]:[\\/]", path.strip("\"' ")))


def _key(name: str) -> str:
    return as_text(name).casefold()


class FolderPaths:
    """Paths from one folder. Letter case counts only where two files differ in nothing else."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = cache(self._list)
        self._dropped: list[str] | None = None  # from the start of every absolute path

    def find(self, path: str) -> str | None:
        """The file's path from the folder, or its absolute path."""
        path = os.path.expanduser(path.strip("\"' "))  # noqa: PTH111
        parts, whole = parts_of(path), Path(path)
        if not is_absolute(path):
            return self._under(parts)
        if whole.is_absolute() and whole.is_file():
            self._dropped = self._dropped or []
            return whole.as_posix()
        if whole.is_relative_to(self._folder) or self._dropped == []:
            return None
        # It is another machine's. The first such path shows what stands for our folder there.
        keys = list(map(_key, parts))
        for start in range(1, len(parts)):
            if self._dropped in (None, keys[:start]) and (found := self._under(parts[start:])):
                self._dropped = keys[:start]
                return found
        return None

    def _under(self, parts: list[str]) -> str | None:
        found: list[str] = []
        for part in parts:
            names = [part] if part == ".." else self._entries("/".join(found)).get(_key(part), [])
            if part not in names and len(names) != 1:
                return None
            found.append(part if part in names else names[0])
        return "/".join(found) if self._folder.joinpath(*found).is_file() else None

    def _list(self, location: str) -> dict[str, list[str]]:
        entries: dict[str, list[str]] = {}
        for entry in (
            (self._folder / location).iterdir() if (self._folder / location).is_dir() else ()
        ):
            entries.setdefault(_key(entry.name), []).append(entry.name)
        return entries


class FilePaths:
    """Paths among a data set's files. A table may start them from a folder above or below."""

    def __init__(self, files: list[File]) -> None:
        self._by_end: dict[tuple[str, ...], set[File]] = {}
        self._by_whole: dict[tuple[str, ...], set[File]] = {}
        for file in files:
            for whole in (file.location, file.name):
                parts = tuple(map(_key, parts_of(whole)))
                self._by_whole.setdefault(parts, set()).add(file)
                for start in range(len(parts)):
                    self._by_end.setdefault(parts[start:], set()).add(file)

    def find(self, path: str) -> set[File]:
        """Every file that it could mean."""
        parts = tuple(map(_key, parts_of(path)))
        ends = (self._by_whole.get(parts[start:]) for start in range(1, len(parts)))
        return (
            self._by_whole.get(parts) or self._by_end.get(parts) or next(filter(None, ends), set())
        )

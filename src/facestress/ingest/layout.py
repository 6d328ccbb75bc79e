"""The folder-per-person layout."""

import os
from collections.abc import Iterable
from pathlib import Path

from facestress.errors import UserError
from facestress.ingest.names import PHOTO_NAME, as_text, natural_key, person_key
from facestress.storage.system_files import is_system_file

EXPECTED = """Expected a folder for each person:
  photos/
    Ada Lovelace/
      1.jpg
      2.jpg
    Alan Turing/
      1.jpg
      2.jpg"""
MISPLACED = "is not directly in a person's folder"
MAX_DEPTH = 6  # also ends the walk at a link that leads back up


def list_files(root: Path, prefix: str = "") -> list[str]:
    """The paths, relative to `root`, of all files but the operating system's own."""
    names = []
    with os.scandir(root / prefix) as entries:
        for entry in entries:
            if is_system_file(entry.name):
                continue
            if not entry.is_dir():
                names.append(prefix + entry.name)
            elif prefix.count("/") < MAX_DEPTH:
                names += list_files(root, f"{prefix}{entry.name}/")
    return names


def by_person(
    names: Iterable[str], where: object, fewest_people: int = 2
) -> tuple[dict[str, list[str]], list[str]]:
    """Each person's files in natural order, and the photos that lie in no person's folder."""
    paths = [name.split("/") for name in sorted(names, key=natural_key)]
    depth = _wrapping_depth(paths)
    people: dict[str, list[str]] = {}
    misplaced = []
    folders: dict[str, str] = {}
    for path in paths:
        if len(path) == depth + 2:
            folder = path[depth]
            if (first := folders.setdefault(person_key(folder), folder)) != folder:
                raise UserError(
                    f"{where} has the folders '{first}' and '{folder}', which are one name. "
                    "Join them if they are one person, or else rename one."
                )
            people.setdefault(as_text(folder), []).append("/".join(path))
        elif PHOTO_NAME.search(path[-1]):
            misplaced.append("/".join(path))
    if len(people) < fewest_people or len(misplaced) > sum(map(len, people.values())):
        example = misplaced or ["/".join(path) for path in paths]
        found = f"files such as {as_text(example[0])}" if example else "no files"
        raise UserError(f"{where} holds {found}, not two or more people's folders. {EXPECTED}")
    return people, misplaced


def _wrapping_depth(paths: list[list[str]]) -> int:
    """How many lone folders wrap the people's folders, as in most archives."""
    depth = 0
    while len({path[depth] for path in paths if len(path) > depth + 1}) == 1 and any(
        len(path) > depth + 2 for path in paths
    ):
        depth += 1
    return depth


def too_few_photos(count: int, needed: int) -> str:
    return f"has {count} usable photo{'' if count == 1 else 's'}, and needs {needed}"

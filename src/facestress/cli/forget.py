"""`facestress forget`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from facestress.attendance import gallery as galleries
from facestress.attendance.directory import Directory
from facestress.attendance.erasure import erase_faces
from facestress.attendance.evidence import read_evidence
from facestress.attendance.gallery import Person
from facestress.attendance.table import Table, find_table
from facestress.errors import UserError
from facestress.ingest.names import person_key

NOT_REACHED = (
    "their rows in tables and registers, faces that nobody has named, the original photos, "
    "and any backup"
)


def forget(ids: list[str], gallery: Path, lectures: list[Path]) -> None:
    """`ids` may hold lecture directories too."""
    with galleries.editing(gallery) as opened:
        directory = Directory(opened.people)
        paths = [
            text
            for text in ids
            if person_key(text) not in directory.by_id and find_table(Path(text)).exists()
        ]
        if not (ids := [text for text in ids if text not in paths]):
            raise UserError("Give the id of someone to forget.")
        # Every table is checked first, so that an error stops the command before any change.
        tables = {x: Table(find_table(x), read_evidence(x)) for x in [*lectures, *map(Path, paths)]}
        for path, table in tables.items():
            directory.require_same_class(table.entries.values(), gallery, path)
        people = [_find_person(text, directory, tables.values(), gallery) for text in ids]
        removed = [person for person in opened if person in people]
        with_forgotten = Directory(list(dict.fromkeys([*opened, *people])))
        keys = {path: _find_keys(people, with_forgotten, table) for path, table in tables.items()}
        opened.people = [person for person in opened if person not in removed]
    for person in removed:
        print(f"Forgot {person.label}.")
    for path in tables:
        for line in erase_faces(path, keys[path]):
            print(line)
    others = "other lecture directories" if tables else "lecture directories (see --lectures)"
    print(f"Not reached: {others}, {NOT_REACHED}.", file=sys.stderr)


def _find_person(text: str, directory: Directory, tables: Iterable[Table], gallery: Path) -> Person:
    """Someone who has already left the gallery is known by a lecture's row."""
    if person := directory.by_id.get(key := person_key(text)):
        return person
    for entry in filter(None, (table.entries.get(key) for table in tables)):
        return Person(entry.id, entry.name)
    named = " or ".join(person.id for person in directory.find(text))
    hint = f" That is the name of {named}." if named else ""
    raise UserError(f"{gallery} has nobody with the id '{text}'.{hint}")


def _find_keys(people: list[Person], directory: Directory, table: Table) -> set[str]:
    """Return these people's keys in the table, where their ids may be from before a roster."""
    keys = {key for key, entry in table.entries.items() if directory.find_entry(entry) in people}
    for person in people:
        if (key := person_key(person.id)) in table.entries.keys() - keys:
            raise UserError(
                f"The id {person.id} is {table.entries[key].name} in {table.path}, and not "
                f"{person.name}. Nothing was changed. Correct the name, or omit that lecture."
            )
    return keys

"""The groups that a user assigns to people. facestress never infers one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from facestress.errors import UserError
from facestress.ingest.names import name_key, person_key
from facestress.ingest.tables import read_records

NOT_GIVEN = "(not given)"


@dataclass(frozen=True)
class Groups:
    of_person: dict[str, str]
    unmatched: list[tuple[str, str]]  # each row that names nobody, and the reason to list for it


def read_groups(path: Path, people: Iterable[str]) -> Groups:
    """Read a table with the columns `person` and `group`."""
    by_key = {person_key(person): person for person in people}
    spellings: dict[str, str] = {}
    groups: dict[str, str] = {}
    unmatched = []
    layout = {"person": {"person", "name", "id"}, "group": {"group"}}
    for line, record in read_records(path, [layout]):
        name = record["person"]
        group = spellings.setdefault(name_key(record["group"]), record["group"] or NOT_GIVEN)
        if (person := by_key.get(person_key(name))) is None:
            reason = f"is on line {line} of {path.name}, but no folder has that name"
            unmatched.append((name or "(no name)", reason))
        elif groups.setdefault(person, group) != group:
            raise UserError(f"{path}, line {line} puts {name} in a second group.")
    if set(groups.values()) <= {NOT_GIVEN}:
        raise UserError(f"{path} names none of the data set's people. Use their folders' names.")
    return Groups({person: groups.get(person, NOT_GIVEN) for person in by_key.values()}, unmatched)

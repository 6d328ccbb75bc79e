"""Read a roster, and merge it into a gallery."""

from pathlib import Path

from facestress.attendance.gallery import Person
from facestress.attendance.names import (
    SUFFIXES,
    is_spelling_of,
    letters,
    may_be_one_person,
    sort_words,
)
from facestress.errors import UserError
from facestress.ingest.names import MANGLED_ID, as_text, name_key, person_key, without_decimals
from facestress.ingest.tables import Layout, read_records

PLAIN_ID = {"id", "student id", "person id", "studentid"}
# Moodle and Canvas keep a school's own id here, and their database's number under 'ID'.
SCHOOL_ID = {
    "id number",
    "idnumber",
    "sis user id",
    "student number",
    "student no",
    "student no.",
    "orgdefinedid",
}
NAME = {"name": {"name", "full name", "student name"}}
LAST_NAME = {"last name": {"last name", "lastname", "surname", "family name"}}
NAME_IN_PARTS = {
    "first name": {"first name", "firstname", "given name"},
} | LAST_NAME
CANVAS_NAME = {"student": {"student"}}  # written 'Lee, Ann'
CANVAS_NOBODY = {"points possible", "test student"}
WHICH_ID = "In a learning platform's export, the id is the school's own number."
LAYOUTS: list[Layout] = [
    {"id": PLAIN_ID} | NAME,
    {"id": SCHOOL_ID} | NAME,
    *({"id": ids} | name for name in (NAME_IN_PARTS, CANVAS_NAME) for ids in (SCHOOL_ID, PLAIN_ID)),
]


def read_roster(path: Path) -> list[Person]:
    people: dict[str, Person] = {}
    for line, record in read_records(path, LAYOUTS, optional={"role": {"role"}} | LAST_NAME):
        cells = {column: " ".join(as_text(text).split()) for column, text in record.items()}
        person = Person(without_decimals(cells["id"]), _name(cells), cells["role"])
        if name_key(person.name) in CANVAS_NOBODY:
            continue
        if not (person.id and person.name):
            raise UserError(f"{path}, line {line} needs both an id and a name. " + WHICH_ID)
        if MANGLED_ID.fullmatch(person.id):
            raise UserError(
                f"{path}, line {line}: the spreadsheet has turned the id into {person.id}. "
                "Format the column as text, and enter the ids again."
            )
        first = people.setdefault(person_key(person.id), person)
        if (first.name, first.role) != (person.name, person.role):
            raise UserError(f"{path}, line {line} uses the id {person.id} a second time.")
    if not people:
        raise UserError(f"{path} lists nobody below its header.")
    return list(people.values())


def _name(cells: dict[str, str]) -> str:
    if "student" in cells:
        *parts, first = map(str.strip, cells["student"].split(","))
        if len(parts) > 1 and letters(first) in SUFFIXES:  # 'King, Al, Jr.'
            return " ".join([parts[-1], *parts[:-1], first])
        return f"{first} {', '.join(parts)}".strip()
    first, last = cells.get("first name", cells.get("name", "")), cells["last name"]
    # Beside a surname, a column 'Name' may hold the first name or the whole.
    is_whole = "name" in cells and set(sort_words(last)) <= set(sort_words(first))
    return first if is_whole else f"{first} {last}".strip()


def find_reassigned(people: list[Person], roster: list[Person]) -> dict[Person, bool]:
    """Return the enrolled people whose id the roster seems to give to somebody else.

    A value is True if the old or the new name moves between ids, which no change of name explains.
    """
    old, new = ({person_key(x.id): x.name for x in source} for source in (people, roster))
    old_pairs, new_pairs = (
        {(key, sort_words(x)) for key, x in names.items()} for names in (old, new)
    )
    moved = {name for _, name in old_pairs - new_pairs} & {
        name for _, name in new_pairs - old_pairs
    }
    reassigned = {}
    for person in people:
        key = person_key(person.id)
        if not person.portraits or key not in new or person_key(person.name) == key:
            continue
        names = {sort_words(person.name), sort_words(new[key])}
        if len(names) > 1 and (names & moved or not may_be_one_person(person.name, new[key])):
            reassigned[person] = bool(names & moved)
    return reassigned


def merge_roster(people: list[Person], roster: list[Person]) -> dict[Person, str]:
    """Add the roster's people, and bring known ones up to date. Gives a line for each new name."""
    renamed = {}
    known = {person_key(person.id): person for person in people}
    listed = {person_key(entry.id) for entry in roster}
    # Someone who was enrolled without a roster has their name as their id until now.
    for key, unlisted in list(known.items()):
        entries = (
            [] if key in listed else [e for e in roster if is_spelling_of(unlisted.id, e.name)]
        )
        if len(entries) == 1 and person_key(entries[0].id) not in known:
            unlisted.id, unlisted.name = entries[0].id, entries[0].name
            known[person_key(unlisted.id)] = unlisted
    for entry in roster:
        person, name = known.get(person_key(entry.id)), name_key(entry.name)
        if person is None:
            people.append(entry)
            continue
        if name_key(person.name) not in (name, name_key(person.id)):
            renamed[person] = f"{person.id} was {person.name}, is now {entry.name}"
        person.name, person.role = entry.name, entry.role
    return renamed

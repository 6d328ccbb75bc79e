"""Find the person whom a file name or a table row stands for."""

from collections.abc import Collection
from pathlib import Path

from facestress.attendance.gallery import Person
from facestress.attendance.names import (
    letters,
    may_be_one_person,
    sort_words,
    squashed_names,
)
from facestress.attendance.table import Entry
from facestress.errors import UserError
from facestress.ingest.names import name_key, person_key


class Directory:
    """Finds people by their id, by their name, or by both together."""

    def __init__(self, people: list[Person]) -> None:
        self.by_id = {person_key(person.id): person for person in people}
        self._by_name: dict[str, list[Person]] = {}
        self._by_words: dict[tuple[str, ...], list[Person]] = {}
        self._by_squashed: dict[str, list[Person]] = {}
        for person in people:
            for words in {sort_words(person.name), sort_words(f"{person.id} {person.name}")}:
                self._by_words.setdefault(words, []).append(person)
            self._by_name.setdefault(name_key(person.name), []).append(person)
            for squashed in squashed_names(person.name):
                self._by_squashed.setdefault(squashed, []).append(person)
            for both in (f"{person.id} {person.name}", f"{person.name} {person.id}"):
                self.by_id.setdefault(name_key(both), person)

    def find(self, label: str) -> list[Person]:
        if person := self.by_id.get(person_key(label)):
            return [person]
        return self._by_name.get(name_key(label), [])

    def find_loosely(self, label: str) -> list[Person]:
        """Like `find`, but whatever the accents, the apostrophes and the order of the words."""
        return self.find(label) or self._by_words.get(sort_words(label), [])

    def find_submitter(self, name: str) -> list[Person]:
        """Who has the name that a platform wrote: 'Ann Lee', 'Lee Ann' or Canvas's 'leeann'."""
        return self.find_loosely(name) or self._by_squashed.get(letters(name), [])

    def find_entry(self, entry: Entry) -> Person | None:
        """Another class's gallery may have the same id, and a roster may have come since."""
        is_unnamed = entry.id == entry.name
        if person := self.by_id.get(person_key(entry.id)):
            return person if is_unnamed or may_be_one_person(entry.name, person.name) else None
        named = self.find_submitter(entry.name) if is_unnamed else []
        return named[0] if len(named) == 1 else None

    def require_same_class(
        self, entries: Collection[Entry], gallery: Path, lecture: object
    ) -> None:
        """Most of a table's people are in the gallery, or the reverse if many were forgotten."""
        common_count = sum(self.find_entry(entry) is not None for entry in entries)
        if 2 * common_count < min(len(entries), len(set(self.by_id.values()))):
            raise UserError(
                f"{gallery} is another class's gallery: it has {common_count} of the "
                f"{len(entries)} people of {lecture}. Give the --gallery that `attend` had."
            )

"""The register: a row for each person and a column for each lecture."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from facestress.attendance.lecture_tables import Column
from facestress.attendance.names import is_spelling_of, may_be_one_person
from facestress.attendance.statuses import STATUSES
from facestress.attendance.table import Entry
from facestress.errors import UserError
from facestress.ingest.names import as_text, natural_key

MANUAL = " (manual)"


@dataclass
class Row:
    id: str = ""
    name: str = ""
    entries: dict[Column, Entry] = field(default_factory=dict)


class Register:
    def __init__(self, lectures: list[Column]) -> None:
        """Lectures without a date come last, in the order of their names."""
        self.lectures = sorted(lectures, key=lambda c: (c.day or date.max, natural_key(c.name)))
        self.rows = self._rows()

    def _rows(self) -> list[Row]:
        rows: dict[str, Row] = {}
        later_ids = self._later_ids()
        for lecture in self.lectures:
            for key, entry in lecture.entries.items():
                is_renumbered = key in later_ids and later_ids[key] not in lecture.entries
                row = rows.setdefault(later_ids[key] if is_renumbered else key, Row())
                if not is_renumbered:
                    _name_row(row, entry, lecture)
                row.entries[lecture] = entry
        return list(rows.values())

    def _later_ids(self) -> dict[str, str]:
        """Someone who was enrolled without a roster had their name as their id until one came."""
        entries = {key: each for lecture in self.lectures for key, each in lecture.entries.items()}
        numbered = {key: each for key, each in entries.items() if each.id != each.name}
        found = {
            key: [
                later for later, other in numbered.items() if is_spelling_of(entry.id, other.name)
            ]
            for key, entry in entries.items()
            if key not in numbered
        }
        return {key: ids[0] for key, ids in found.items() if len(ids) == 1}

    def header(self) -> list[str]:
        titles = [str(each.day or each.name) for each in self.lectures]
        counts = Counter(titles)
        titles = [
            title if counts[title] == 1 else f"{each.day or ''} {as_text(str(each.path))}".strip()
            for title, each in zip(titles, self.lectures, strict=True)
        ]
        return ["id", "name", *titles, "lectures", *STATUSES, "manual"]

    def cells(self, row: Row) -> list[str | int]:
        """A lecture whose table lacks the person is blank, and in none of their totals."""
        entries = [row.entries.get(lecture) for lecture in self.lectures]
        marks = [entry.status + MANUAL * entry.is_manual if entry else "" for entry in entries]
        counts = Counter(entry.status for entry in row.entries.values())
        manual = sum(entry.is_manual for entry in row.entries.values())
        totals = [len(row.entries), *(counts[status] for status in STATUSES), manual]
        return [row.id, row.name, *marks, *totals]


def _name_row(row: Row, entry: Entry, lecture: Column) -> None:
    if row.name not in ("", row.id) and not may_be_one_person(row.name, entry.name):
        raise UserError(
            f"The id {entry.id} is {entry.name} in {lecture.path}, but {row.name} before. If they "
            "are one person, give them one name in the tables, and otherwise two ids."
        )
    row.id = max(row.id, entry.id, key=len)  # the longer spelling still has its leading zeros
    row.name = entry.name or row.name

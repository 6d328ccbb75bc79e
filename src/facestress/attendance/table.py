"""attendance.csv, as `attend` writes it and as people correct it in a spreadsheet."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from facestress.attendance.evidence import Decision, Evidence
from facestress.attendance.statuses import ABSENT, BY_FACESTRESS, EXCUSED, PRESENT, REVIEW, STATUSES
from facestress.errors import UserError
from facestress.ingest.names import MANGLED_ID, person_key, without_decimals
from facestress.ingest.tables import header_key, read_table, records_of
from facestress.storage.atomic import OWNER_ONLY, write_private
from facestress.storage.locks import locked
from facestress.storage.spreadsheets import as_csv, unescaped

TABLE, WORKBOOK = "attendance.csv", "attendance.xlsx"  # the second is the first, saved by Excel
FACE_COLUMNS = ("score", "photo", "left", "top", "width", "height")
HEADER = ["id", "name", "status", "role", *FACE_COLUMNS, "note", "date", "decided_by"]
TITLES = {column: {header_key(column)} for column in HEADER}
SPELLINGS = {header_key(status): status for status in STATUSES}
SPELLINGS |= {"p": PRESENT, "a": ABSENT, "e": EXCUSED}


def find_file(directory: Path, name: str) -> Path | None:
    """Return the file with this name, or else with it in another letter case."""
    return max(directory.glob(name, case_sensitive=False), default=None)  # lower case sorts last


def find_table(directory: Path) -> Path:
    """Return the lecture's CSV file, or else its workbook."""
    return find_file(directory, TABLE) or find_file(directory, WORKBOOK) or directory / TABLE


def lock_table(directory: Path) -> AbstractContextManager[None]:
    return locked(directory / f".{TABLE}.lock", mode=OWNER_ONLY)


def face_cells(evidence: Evidence, place: int | None, person: str) -> dict[str, Any]:
    if place is None:
        return dict.fromkeys(FACE_COLUMNS, "")
    face = evidence.faces[place]
    score = dict(face.guesses).get(person, "")
    return dict(zip(FACE_COLUMNS, (score, face.photo, *face.frame), strict=True))


@dataclass(frozen=True)
class Entry:
    """One person's row."""

    line: int
    id: str
    name: str
    status: str
    is_manual: bool
    by_reviewer: bool  # whether `decided_by` says so
    face: int | None  # its place in the evidence
    note: str
    date: str
    automatic: Decision | None  # what `attend` decided, if that is known

    @property
    def label(self) -> str:
        return self.name if self.name == self.id else f"{self.name} ({self.id})"


class Table:
    def __init__(self, path: Path, evidence: Evidence) -> None:
        self.path, self._evidence = path, evidence
        self._rows, start, _ = read_table(path, [{key: TITLES[key] for key in HEADER[:3]}])
        self._header = self._rows[start][1]
        # A spreadsheet drops the zeros of an id such as 007, so those come from the evidence.
        self._ids = {person_key(each): each for each in evidence.decisions}
        self._faces = {(f.photo, *map(str, f.frame[:2])): at for at, f in enumerate(evidence.faces)}
        self.entries: dict[str, Entry] = {}  # by the key of the id
        self.face_owners: dict[int, str] = {}  # keys by face, whatever the row's status now is
        for line, record in records_of(path, self._rows[start:], TITLES):
            entry = self._entry(line, {key: unescaped(cell) for key, cell in record.items()})
            if (first := self.entries.setdefault(person_key(entry.id), entry)) is not entry:
                raise UserError(f"{path} has the id {entry.id} on lines {first.line} and {line}.")

    def _entry(self, line: int, cells: dict[str, str]) -> Entry:
        where = f"{self.path}, line {line}"
        identity = self._identity(where, without_decimals(cells["id"]), cells["name"])
        if (status := SPELLINGS.get(header_key(cells["status"]))) is None:
            raise UserError(
                f"{where}: the status '{cells['status']}' is none of {', '.join(STATUSES)}."
            )
        automatic = self._evidence.decisions.get(identity)
        # Someone who types over a status seldom changes `decided_by` too.
        if automatic:
            is_typed = status != automatic.status
        else:
            is_typed = status in (ABSENT, EXCUSED) or (status == PRESENT and not cells["score"])
        by_reviewer = header_key(cells["decided_by"]) not in ("", BY_FACESTRESS)
        face = self._faces.get(
            (cells["photo"], *map(without_decimals, (cells["left"], cells["top"])))
        )
        if face is not None and (status in (PRESENT, REVIEW) or face not in self.face_owners):
            self.face_owners[face] = person_key(identity)
        face = face if status in (PRESENT, REVIEW) else None
        return Entry(
            line,
            identity,
            cells["name"],
            status,
            is_typed or by_reviewer,
            by_reviewer,
            face,
            cells["note"],
            cells["date"],
            automatic,
        )

    def _identity(self, where: str, cell: str, name: str) -> str:
        if not cell:
            raise UserError(f"{where} has no id.")
        if MANGLED_ID.fullmatch(cell):
            raise UserError(
                f"{where}: the spreadsheet has turned the id of {name} into {cell}. "
                "Format the column as text, and enter the ids again."
            )
        return self._ids.get(person_key(cell), cell)

    def save_with(self, entry: Entry, changes: dict[str, Any]) -> None:
        """Write the table with one row changed. Columns and titles that the user added stay."""
        self._header += [
            key for key in changes if header_key(key) not in map(header_key, self._header)
        ]
        places = {header_key(title): place for place, title in enumerate(self._header)}
        rows: list[list[Any]] = []
        for line, cells in self._rows:
            row: list[Any] = [*map(_as_typed, cells), *[""] * (len(self._header) - len(cells))]
            for column, value in changes.items() if line == entry.line else ():
                row[places[header_key(column)]] = value
            rows.append(row)
        write_private(self.path, as_csv(rows[0], rows[1:]), durable=True)


def _as_typed(cell: str) -> str | Decimal:
    """A negative number must not be guarded as if it were a formula."""
    return Decimal(cell) if re.fullmatch(r"-[0-9]+(\.[0-9]+)?", cell) else cell

"""Apply a reviewer's choices. The table is read anew for each, and written before it returns."""

import threading
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from facestress.attendance.evidence import EVIDENCE
from facestress.attendance.legacy_page import migrate_lecture
from facestress.attendance.review.enrolled_faces import EnrolledFaces
from facestress.attendance.statuses import BY_FACESTRESS, BY_REVIEWER, PRESENT, REVIEW, STATUSES
from facestress.attendance.summary_page import refresh_summary_page
from facestress.attendance.table import TABLE, Entry, Table, face_cells, lock_table
from facestress.engine.discards import date_of
from facestress.errors import UserError
from facestress.ingest.names import as_text, person_key
from facestress.report.pictures import picture_url
from facestress.storage.atomic import remove_unfinished


class State(BaseModel):
    """What a person's row says."""

    model_config = ConfigDict(extra="forbid", strict=True)

    status: str
    face: int | None = None
    is_manual: bool = True
    in_gallery: bool = False  # whether the face is among the person's enrolled photos


class Choice(State):
    """All that the row should say from now on. An undo is the state that it had before."""

    id: str
    seen: State | None = None  # what the page showed when the choice was made


class Corrections:
    def __init__(self, folder: Path, gallery: Path) -> None:
        self.folder = folder.resolve()
        if not (folder / TABLE).is_file():
            raise UserError(f"{folder} has no {TABLE}. Give the --out of `facestress attend`.")
        self.evidence = migrate_lecture(folder)
        self._attended = date_of(folder / EVIDENCE)
        self._enrolled = EnrolledFaces(gallery, self.evidence, self.folder.name)
        self._one_at_a_time = threading.Lock()
        entries = self._table().entries.values()
        self._enrolled.require_same_class(entries)
        # A name may have been taken back in a spreadsheet meanwhile.
        self._enrolled.withdraw(entries)
        self._refresh_page()

    def pictures(self) -> dict[str, Any]:
        """What the page shows that no choice changes."""
        return {
            "title": as_text(f"{self.folder.name} {self.evidence.day or ''}".strip()),
            "faces": [face.model_dump() for face in self.evidence.faces],
            "portraits": list(self._encode_portraits(self._table().entries.values()).items()),
        }

    def _encode_portraits(self, entries: Iterable[Entry]) -> dict[str, str]:
        return {
            entry.id: self.evidence.portraits.get(entry.id)
            or picture_url(person.portraits[0].thumbnail)
            for entry in entries
            if (person := self._enrolled.person_of(entry)) and person.portraits
        }

    def _refresh_page(self) -> None:
        entries = self._table().entries
        portraits = self._encode_portraits(x for x in entries.values() if x.face is not None)
        if self.evidence.decisions:
            evidence = self.evidence.model_copy(
                update={"portraits": self.evidence.portraits | portraits}
            )
            refresh_summary_page(self.folder, entries, evidence)

    def rows(self) -> list[dict[str, Any]]:
        return [
            asdict(entry)
            | {"automatic": entry.automatic and entry.automatic.model_dump()}
            | self._state(entry).model_dump()
            for entry in self._table().entries.values()
        ]

    def choose(self, choice: Choice) -> None:
        with self._one_at_a_time, lock_table(self.folder):
            table = self._table()
            entry = self._checked(choice, table)
            # In this order, a kill never leaves a face in the gallery that the table disowns.
            self._enrolled.keep_only(entry, choice.face if choice.in_gallery else None)
            remove_unfinished(self.folder, TABLE)
            table.save_with(entry, self._cells(choice, entry))
            if choice.in_gallery and choice.face is not None:
                self._enrolled.add(entry, choice.face)
            self._refresh_page()

    def _state(self, entry: Entry) -> State:
        in_gallery = entry.face in self._enrolled.faces_of(entry)
        return State(
            status=entry.status, face=entry.face, is_manual=entry.is_manual, in_gallery=in_gallery
        )

    def _checked(self, choice: Choice, table: Table) -> Entry:
        if not (entry := table.entries.get(person_key(choice.id))):
            raise UserError(f"{TABLE} has nobody with the id {choice.id}.")
        if choice.seen not in (None, self._state(entry)):
            raise UserError(f"{entry.name}'s row was changed elsewhere. Look at it again.")
        if choice.status not in STATUSES:
            raise UserError(f"'{choice.status}' is not a status.")
        if choice.face is not None:
            if choice.status not in (PRESENT, REVIEW) or not 0 <= choice.face < len(
                self.evidence.faces
            ):
                raise UserError("That face cannot go with that status.")
            for other in table.entries.values():
                if other.face == choice.face and other is not entry:
                    raise UserError(f"That face is taken for {other.name}. Reject it there first.")
        if choice.in_gallery:
            if choice.face is None or choice.status != PRESENT:
                raise UserError("Only a confirmed face can join the gallery.")
            if fault := self.evidence.faces[choice.face].fault:
                raise UserError(f"The photo {fault}, so it cannot join the gallery.")
            if not self._enrolled.person_of(entry):
                raise UserError(f"{entry.name} is not in {self._enrolled.path}.")
        return entry

    def _cells(self, choice: Choice, entry: Entry) -> dict[str, Any]:
        cells = {
            "status": choice.status,
            "decided_by": BY_REVIEWER if choice.is_manual else BY_FACESTRESS,
        }
        if self.evidence.faces:
            cells |= face_cells(self.evidence, choice.face, entry.id)
        # Any other note is the user's own.
        if entry.automatic and entry.note in ("", entry.automatic.note):
            cells["note"] = "" if choice.is_manual else entry.automatic.note
        return cells

    def _table(self) -> Table:
        if date_of(self.folder / EVIDENCE) != self._attended:
            raise UserError(
                "The lecture was attended anew, or a face erased. Restart `facestress review`."
            )
        return Table(self.folder / TABLE, self.evidence)

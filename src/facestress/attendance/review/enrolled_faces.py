"""The faces of one lecture that a reviewer has added to the gallery."""

import base64
from collections.abc import Collection, Iterable
from pathlib import Path

from facestress.attendance import gallery as galleries
from facestress.attendance.directory import Directory
from facestress.attendance.evidence import Evidence
from facestress.attendance.faces import face_of_thumbnail
from facestress.attendance.gallery import Person, Portrait
from facestress.attendance.statuses import PRESENT
from facestress.attendance.table import Entry
from facestress.engine.discards import date_of
from facestress.ingest.names import as_text
from facestress.ingest.photos import decode


class EnrolledFaces:
    """A face is known by its place in the evidence, and in the gallery by its thumbnail's hash."""

    def __init__(self, path: Path, evidence: Evidence, lecture: str) -> None:
        self.path, self._source = path, as_text(galleries.LECTURE_SOURCE_PREFIX + lecture)
        self._thumbnails = [face.thumbnail for face in evidence.faces]
        self._checksums = [face.checksum for face in evidence.faces]
        self._lecture = lecture
        self._load()

    def _load(self) -> None:
        self._changed, self._directory = (
            date_of(self.path),
            Directory(galleries.load(self.path).people),
        )

    def person_of(self, entry: Entry) -> Person | None:
        if date_of(self.path) != self._changed:
            self._load()
        return self._directory.find_entry(entry)

    def require_same_class(self, entries: Collection[Entry]) -> None:
        self._directory.require_same_class(entries, self.path, self._lecture)

    def faces_of(self, entry: Entry) -> set[int]:
        person = self.person_of(entry)
        own = {portrait.sha256 for portrait in person.portraits} if person else set()
        return {face for face, checksum in enumerate(self._checksums) if checksum in own}

    def withdraw(self, entries: Iterable[Entry]) -> None:
        """Take out the faces of those whom the table no longer marks present."""
        for entry in entries:
            if entry.status != PRESENT:
                self.keep_only(entry, None)

    def keep_only(self, entry: Entry, face: int | None) -> None:
        if unwanted := {self._checksums[each] for each in self.faces_of(entry) - {face}}:
            with galleries.editing(self.path) as gallery:
                for person in gallery:
                    person.portraits = [p for p in person.portraits if p.sha256 not in unwanted]
            self._load()

    def add(self, entry: Entry, face: int) -> None:
        owner, checksum = self.person_of(entry), self._checksums[face]
        if not owner or face in self.faces_of(entry):
            return
        thumbnail = decode(base64.b64decode(self._thumbnails[face].partition(",")[2]))
        with galleries.editing(self.path) as gallery:
            (descriptor,) = gallery.model.describe([face_of_thumbnail(thumbnail)])
            for person in gallery:  # one face is never two people's
                person.portraits = [each for each in person.portraits if each.sha256 != checksum]
                if person.id == owner.id:
                    person.portraits.append(Portrait(checksum, descriptor, thumbnail, self._source))
        self._load()

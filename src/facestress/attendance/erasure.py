"""Remove faces from a lecture's directory, and a lecture's faces from a gallery."""

from collections.abc import Collection, Iterator
from itertools import filterfalse
from pathlib import Path

from facestress.attendance.evidence import EVIDENCE, Evidence
from facestress.attendance.gallery import LECTURE_SOURCE_PREFIX, Gallery, Person, Portrait
from facestress.attendance.legacy_page import migrate_lecture
from facestress.attendance.shots import ANNOTATED, has_annotation_mark
from facestress.attendance.summary_page import (
    PAGE,
    is_page_unmodified,
    refresh_summary_page,
)
from facestress.attendance.table import Table, find_table, lock_table
from facestress.ingest.names import person_key
from facestress.storage.atomic import remove_unfinished, write_private


def erase_faces(directory: Path, id_keys: Collection[str]) -> Iterator[str]:
    """Erase the faces of the people with these keys, and yield a line for each result."""
    with lock_table(directory):
        evidence, table_path = migrate_lecture(directory), find_table(directory)
        matched = {
            x.face: person_key(key) for key, x in evidence.decisions.items() if x.face is not None
        }
        owners = matched | Table(table_path, evidence).face_owners  # corrections take precedence
        indices = {index for index, key in owners.items() if key in id_keys}
        # Other appearances of a person are not recorded, so every annotated copy is deleted.
        is_shown = indices or not evidence.decisions or any(x in id_keys for x in matched.values())
        copies = sorted(directory.glob(f"*{ANNOTATED}")) if is_shown else []
        deleted = list(filter(has_annotation_mark, copies))
        for path in deleted:
            path.unlink()
        for name in (EVIDENCE, PAGE):
            remove_unfinished(directory, name)
        erased = evidence.drop_faces(indices)
        erased.portraits = {
            k: x for k, x in erased.portraits.items() if person_key(k) not in id_keys
        }
        refresh_summary_page(directory, Table(table_path, erased).entries, erased)
        if erased != evidence:
            write_private(directory / EVIDENCE, erased.model_dump_json().encode(), durable=True)
    yield f"{directory}: faces erased: {len(indices)}; annotated photos deleted: {len(deleted)}."
    edited = [path for path in copies if path not in deleted]
    for path in edited + ([] if is_page_unmodified(directory) else [directory / PAGE]):
        yield f"{path} may show them, but may have been edited. Delete it yourself."


def remove_lecture_faces(gallery: Gallery, directory: Path, evidence: Evidence) -> list[Person]:
    """Remove the faces that a reviewer enrolled from this lecture, and return their owners.

    Another lecture from the same photo has equal faces. Its own stay, if it is beside this one.
    """
    checksums, directory = {face.checksum for face in evidence.faces}, directory.resolve()

    def is_from_lecture(portrait: Portrait) -> bool:
        if portrait.sha256 not in checksums:
            return False
        source = directory.parent / portrait.source.removeprefix(LECTURE_SOURCE_PREFIX)
        return source == directory or not (source / EVIDENCE).exists()

    owners = [person for person in gallery if any(map(is_from_lecture, person.portraits))]
    for person in owners:
        person.portraits = list(filterfalse(is_from_lecture, person.portraits))
    return owners

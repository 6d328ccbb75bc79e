"""attendance.html: a lecture's table with its faces, to read and to print."""

from collections.abc import Mapping
from pathlib import Path

from facestress.attendance.evidence import Evidence
from facestress.attendance.statuses import PRESENT, REVIEW, STATUSES
from facestress.attendance.table import Entry
from facestress.ingest.names import as_text
from facestress.report.page import render_page
from facestress.storage.atomic import write_private
from facestress.storage.hashes import sha256

PAGE = "attendance.html"
CHECKSUM_START = b"\n<!-- sha256 "


def render_summary_page(directory: Path, entries: Mapping[str, Entry], evidence: Evidence) -> bytes:
    def get_score(entry: Entry) -> float | None:
        return (
            None if entry.face is None else dict(evidence.faces[entry.face].guesses).get(entry.id)
        )

    by_status = {key: [x for x in entries.values() if x.status == key] for key in STATUSES}
    for status in (PRESENT, REVIEW):
        by_status[status].sort(key=lambda entry: (entry.is_manual, get_score(entry) or 0))
    named_indices = {entry.face for entry in entries.values()}
    page = render_page(
        "attendance/attendance.html.jinja",
        name=as_text(directory.resolve().name),
        day=next((entry.date for entry in entries.values() if entry.date), evidence.day),
        evidence=evidence,
        by_status=by_status,
        get_score=get_score,
        unknown=[face for index, face in enumerate(evidence.faces) if index not in named_indices],
    )
    return append_checksum(page)


def refresh_summary_page(directory: Path, entries: Mapping[str, Entry], evidence: Evidence) -> None:
    """Bring the page up to date with `entries`, unless the user has edited or deleted it."""
    if (directory / PAGE).exists() and is_page_unmodified(directory):
        content = render_summary_page(directory, entries, evidence)
        if content != (directory / PAGE).read_bytes():
            write_private(directory / PAGE, content)


def is_page_unmodified(directory: Path) -> bool:
    if not (path := directory / PAGE).exists():
        return True
    content = path.read_bytes()
    return content == append_checksum(content.rpartition(CHECKSUM_START)[0])


def append_checksum(page: bytes) -> bytes:
    return page + CHECKSUM_START + sha256(page).encode() + b" -->\n"

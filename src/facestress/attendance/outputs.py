"""The files that `attend` writes."""

from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np

from facestress.arrays import Array
from facestress.attendance.annotation import annotate
from facestress.attendance.evidence import EVIDENCE, Decision, Evidence, ShownFace
from facestress.attendance.lecture import SHOTS_AT_ONCE, Lecture, Sighting, View
from facestress.attendance.statuses import BY_FACESTRESS, NOT_ENROLLED, NOT_SEEN, PRESENT, REVIEW
from facestress.attendance.summary_page import PAGE, render_summary_page
from facestress.attendance.table import HEADER, TABLE, Entry, face_cells
from facestress.ingest.names import as_text, person_key
from facestress.parallel import map_ordered
from facestress.report.pictures import picture_url
from facestress.storage.spreadsheets import as_csv

GUESSES = 8


def lecture_outputs(
    lecture: Lecture, views: list[View], day: date | None, directory: Path, threads: int
) -> dict[str, bytes]:
    """By name, with the table last. Of a video, only frames that show a listed face are kept."""
    listed = [each for _, _, each in lecture.entries() if each] + lecture.unknown
    shown = {each.view for each in listed}
    views = [view for view in views if view in shown or not view.shot.is_frame]

    def copy(view: View) -> bytes:
        return annotate(view, [each for each in lecture.sightings if each.view is view])

    copies = map_ordered(copy, views, min(threads, SHOTS_AT_ONCE), "annotating")
    evidence = _evidence(lecture, listed, day)
    return dict(zip((view.shot.copy for view in views), copies, strict=True)) | {
        PAGE: render_summary_page(directory, _list_entries(lecture, evidence), evidence),
        EVIDENCE: evidence.model_dump_json().encode(),
        TABLE: _table(lecture, evidence),
    }


def summary(lecture: Lecture) -> str:
    counts = Counter(status for _, status, _ in lecture.entries())
    faces = counts[PRESENT] + counts[REVIEW] + len(lecture.unknown)
    return (
        f"{counts[PRESENT]} present, {counts[REVIEW]} to review, {counts[NOT_SEEN]} not seen, "
        f"{counts[NOT_ENROLLED]} not enrolled. Unknown faces: {len(lecture.unknown)} of {faces}."
    )


def _evidence(lecture: Lecture, listed: list[Sighting], day: date | None) -> Evidence:
    def shown(each: Sighting) -> ShownFace:
        left, top, side, _ = (max(round(value), 0) for value in each.face.frame)
        likeliest = np.argsort(-each.scores)[:GUESSES]
        return ShownFace(
            photo=each.view.shot.label,
            annotated=as_text(each.view.shot.copy),
            size=each.view.size,
            frame=(left, top, side, side),
            thumbnail=each.face.thumbnail,
            guesses=[
                (lecture.enrolled[at].id, round(float(each.scores[at]), 3)) for at in likeliest
            ],
            fault=each.face.fault,
        )

    decisions = {
        person.id: Decision(status=status, face=listed.index(each), note=each.match.reason)
        if each
        else Decision(status=status)
        for person, status, each in lecture.entries()
    }
    portraits = {
        person.id: picture_url(_find_nearest_portrait(each))
        for person, _, each in lecture.entries()
        if each
    }
    return Evidence(
        day=day,
        faces=list(map(shown, listed)),
        decisions=decisions,
        portraits=portraits,
        threshold=lecture.scorer.threshold(lecture.strangers),
        strangers=lecture.strangers,
    )


def _table(lecture: Lecture, evidence: Evidence) -> bytes:
    rows = []
    for person in lecture.people:
        decision = evidence.decisions[person.id]
        cells = {"id": person.id, "name": person.name, "role": person.role} | {
            "status": decision.status,
            "note": decision.note,
            "date": str(evidence.day or ""),
            "decided_by": BY_FACESTRESS,
            **face_cells(evidence, decision.face, person.id),
        }
        rows.append([cells[column] for column in HEADER])
    return as_csv(HEADER, rows)


def _find_nearest_portrait(sighting: Sighting) -> Array:
    distances = np.linalg.norm(sighting.person.descriptors - sighting.face.descriptor, axis=1)
    return sighting.person.portraits[distances.argmin()].thumbnail


def _list_entries(lecture: Lecture, evidence: Evidence) -> dict[str, Entry]:
    """Return the rows as `Table` will read them."""
    day, entries = str(evidence.day or ""), {}
    for line, person in enumerate(lecture.people, 2):
        decision = evidence.decisions[person.id]
        entries[person_key(person.id)] = Entry(
            line, person.id, person.name, decision.status, is_manual=False, by_reviewer=False,
            face=decision.face, note=decision.note, date=day, automatic=decision,
        )  # fmt: skip
    return entries

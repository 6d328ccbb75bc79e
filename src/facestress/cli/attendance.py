"""`facestress attend`."""

import shlex
import sys
from contextlib import suppress
from datetime import date as Date
from pathlib import Path

from facestress.attendance import gallery as galleries
from facestress.attendance import outputs
from facestress.attendance.erasure import remove_lecture_faces
from facestress.attendance.evidence import EVIDENCE, Evidence, read_evidence
from facestress.attendance.lecture import Lecture, look_at
from facestress.attendance.shots import has_annotation_mark, lecture_date, lecture_files, shots_of
from facestress.attendance.summary_page import PAGE
from facestress.attendance.table import TABLE, WORKBOOK, find_file
from facestress.device import Choice, choose_device
from facestress.errors import UserError
from facestress.parallel import confine_libraries, usable_threads
from facestress.storage.atomic import write_private


def attend(
    photos: list[Path],
    gallery: Path,
    out: Path,
    date: Date | None,
    strangers: float,
    overwrite: bool,
    device: Choice,
) -> None:
    if not 1e-4 <= strangers <= 0.2:
        raise UserError("--strangers is a share from 0.0001 to 0.2: 0.01 means 1%.")
    confine_libraries()
    choose_device(device)
    opened, files = galleries.load(gallery), lecture_files(photos)
    inputs = [*files, gallery]
    _refuse_existing([out / name for name in (TABLE, PAGE, EVIDENCE)], overwrite, inputs)
    if workbook := find_file(out, WORKBOOK):
        raise UserError(
            f"{workbook} holds corrections that would count for this lecture too. "
            "Move it away, or choose another --out."
        )
    replaced = Evidence()
    with suppress(UserError):  # --overwrite also replaces a damaged lecture
        replaced = read_evidence(out)
    withdrawn = remove_lecture_faces(opened, out, replaced)
    lecture = Lecture(opened, strangers)
    if not (day := date or lecture_date(files)):
        print("Note: the photos do not say when they were taken. See --date.", file=sys.stderr)

    views = look_at(shots_of(files), opened.model, usable_threads())
    for view in views:
        if not (view.faces or view.shot.is_frame):
            print(f"Note: no face was found in {view.shot.label}.", file=sys.stderr)
    lecture.judge(views)
    contents = outputs.lecture_outputs(lecture, views, day, out, usable_threads())
    _refuse_existing([out / name for name in contents], overwrite, inputs)
    if withdrawn:
        with galleries.editing(gallery) as current:
            remove_lecture_faces(current, out, replaced)
        names = ", ".join(person.label for person in withdrawn)
        print(f"Faces of the replaced lecture have left the gallery: {names}.")
    for name in {face.annotated for face in replaced.faces} - contents.keys():
        if (path := out / Path(name).name).is_file() and has_annotation_mark(path):
            path.unlink()
    for name, content in contents.items():
        write_private(out / name, content)
    print(outputs.summary(lecture))
    print(f"Table: {out / TABLE}\nPage:  {out / PAGE}")
    print(
        "To correct it:", shlex.join(["facestress", "review", str(out), "--gallery", str(gallery)])
    )


def _refuse_existing(outputs: list[Path], overwrite: bool, inputs: list[Path]) -> None:
    for path in filter(Path.exists, outputs):
        if any(map(path.samefile, inputs)):
            raise UserError(f"{path} is an input, and would be written over. Choose another --out.")
        if not overwrite:
            raise UserError(
                f"{path} exists already, and may hold corrections. Choose another --out for this "
                "lecture, or give --overwrite to replace it."
            )

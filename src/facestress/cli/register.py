"""`facestress register`."""

import sys
from pathlib import Path

from facestress.attendance.lecture_tables import read_lecture
from facestress.attendance.register import Register
from facestress.attendance.statuses import REVIEW
from facestress.attendance.table import TABLE, WORKBOOK
from facestress.errors import UserError
from facestress.storage.atomic import write_bytes
from facestress.storage.hashes import hash_now, sha256
from facestress.storage.spreadsheets import as_csv


def register(lectures: list[Path], out: Path, overwrite: bool) -> None:
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"--out must end in .csv or .xlsx, but is {out}.")
    if out.name in (TABLE, WORKBOOK):
        raise UserError(f"{out.name} is the name of one lecture's table. Choose another --out.")
    written = out.with_name(f".{out.name}.sha256")  # by which an untouched register is known
    is_ours = out.exists() and written.exists() and written.read_text() == hash_now(out)
    if out.exists() and not (is_ours or overwrite):
        raise UserError(
            f"{out} exists, and has been edited or is not a register. Corrections belong in the "
            "lectures' tables. Choose another --out, or give --overwrite."
        )
    term = Register(list(map(read_lecture, _distinct(lectures, out if is_ours else None))))
    if out.exists() and any(out.samefile(each.path) for each in term.lectures):
        raise UserError(f"{out} is an input, and would be written over. Choose another --out.")
    if out.suffix.lower() == ".xlsx":
        from facestress.attendance.register_sheet import as_workbook

        content = as_workbook(term)
    else:
        content = as_csv(term.header(), map(term.cells, term.rows))
    write_bytes(out, content)
    write_bytes(written, sha256(content).encode())
    for lecture in term.lectures:
        if count := sum(entry.status == REVIEW for entry in lecture.entries.values()):
            print(
                f"Note: {lecture.path} has {count} still to review, counted as neither present "
                "nor absent.",
                file=sys.stderr,
            )
    print(f"{out}: {len(term.rows)} people, {len(term.lectures)} lectures.")


def _distinct(paths: list[Path], register: Path | None) -> list[Path]:
    """Each lecture once. A wildcard may also bring in last week's register, which is left out."""
    by_lecture: dict[Path, Path] = {}
    for path in paths:
        whole = path.resolve()
        lecture = whole.parent if whole.name in (TABLE, WORKBOOK) else whole
        is_named_twice = lecture in by_lecture and by_lecture[lecture].resolve() != whole
        by_lecture[lecture] = lecture if is_named_twice else path
    return [path for key, path in by_lecture.items() if not register or key != register.resolve()]

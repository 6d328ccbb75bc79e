"""Read a lecture's corrected table, from its CSV file and its workbook."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from facestress.attendance.dates import readings_of
from facestress.attendance.evidence import EVIDENCE, Evidence, read_evidence
from facestress.attendance.legacy_page import migrate_lecture
from facestress.attendance.summary_page import PAGE, refresh_summary_page
from facestress.attendance.table import TABLE, WORKBOOK, Entry, Table, find_file
from facestress.engine.discards import date_of
from facestress.errors import UserError
from facestress.ingest.names import as_text
from facestress.ingest.tables import MissingHeader
from facestress.storage.system_files import is_system_file

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}


@dataclass(frozen=True, eq=False)
class Column:
    """One lecture."""

    path: Path
    name: str
    day: date | None
    entries: dict[str, Entry]


def read_lecture(path: Path) -> Column:
    """From a lecture's folder, or from one table."""
    folder = path if path.is_dir() else path.parent
    candidates = [find_file(path, name) for name in (TABLE, WORKBOOK)] if path.is_dir() else [path]
    if not (files := [file for file in candidates if file and file.exists()]):
        raise UserError(f"{path} is neither a table nor a folder with an {TABLE}.")
    is_in_lecture_directory = files[0].stem.lower() == Path(TABLE).stem
    evidence = read_evidence(folder) if is_in_lecture_directory else Evidence()
    tables = [Table(file, evidence) for file in files]
    entries = _merged(*tables) if len(tables) > 1 else tables[0].entries
    days = {day for table in tables if (day := _day_of(table, evidence))}
    if len(days) > 1:
        days.discard(evidence.day)  # which one of them has corrected
    if len(days) > 1:
        raise UserError(f"{files[0]} and {files[1]} have different dates.")
    name = folder.resolve().name if is_in_lecture_directory else path.stem
    column = Column(path, as_text(name), next(iter(days), evidence.day), entries)
    if path.is_dir():
        for other in sorted(set(path.iterdir()) - set(files)):
            _reject_uncounted_corrections(other, column, evidence)
        needs_refresh = evidence.portraits or any(entry.is_manual for entry in entries.values())
        if evidence.decisions and needs_refresh and _is_page_stale(path, files):
            with suppress(OSError):  # an archived lecture may be read-only
                refresh_summary_page(path, entries, migrate_lecture(path))
    return column


def _is_page_stale(directory: Path, tables: list[Path]) -> bool:
    """`review` writes the page after the table, and `attend` just before its evidence."""
    written = max(date_of(directory / name) or 0 for name in (PAGE, EVIDENCE))
    return len(tables) > 1 or (date_of(tables[0]) or 0) > written


def _reject_uncounted_corrections(path: Path, lecture: Column, evidence: Evidence) -> None:
    """Raise an error if `path` is another copy of the table, with corrections of its own."""
    suffix, has_table_stem = path.suffix.lower(), Path(TABLE).stem in path.name.lower()
    if suffix not in TABLE_SUFFIXES or is_system_file(path.name) or path.name.startswith("~$"):
        return
    advice = f"Save the corrections as {TABLE} or {WORKBOOK}, and move this file elsewhere."
    try:
        table = Table(path, evidence)
        day = _day_of(table, evidence)
    except MissingHeader:  # such as a roster or a register
        return
    except UserError as error:
        if has_table_stem:
            raise UserError(f"{path} may hold corrections, but: {error} {advice}") from None
        print(f"Note: any corrections in {path} are not counted: {error}", file=sys.stderr)
        return
    if day and lecture.day and day != lecture.day and not has_table_stem:
        return
    for key, entry in table.entries.items():
        counted = lecture.entries.get(key)
        if entry.is_manual and not (counted and counted.status == entry.status):
            raise UserError(
                f"{path} says that {entry.name} is {entry.status}, but is not counted. {advice}"
            )


def _merged(table: Table, workbook: Table) -> dict[str, Entry]:
    """Corrections may have been made in either."""
    entries = dict(table.entries)
    for key, theirs in workbook.entries.items():
        ours = entries.setdefault(key, theirs)
        are_both_manual = ours.is_manual and theirs.is_manual
        # `review` writes only the CSV file, so there its choice has since been undone.
        is_undone = (
            theirs.by_reviewer and table.path.stat().st_mtime > workbook.path.stat().st_mtime
        )
        if ours.status != theirs.status and (are_both_manual or is_undone or not ours.automatic):
            raise UserError(
                f"{ours.name} is {ours.status} in {table.path}, but {theirs.status} in "
                f"{workbook.path}. Make them agree, or name the one file that counts."
            )
        if theirs.is_manual:
            entries[key] = theirs
    return entries


def _day_of(table: Table, evidence: Evidence) -> date | None:
    """A spreadsheet may have respelt it. What `attend` wrote tells the day from the month."""
    texts = {entry.date: entry.line for entry in table.entries.values() if entry.date}
    if not texts:
        return None
    readings = {text: readings_of(text) for text in texts}
    days = set.intersection(*readings.values())
    if evidence.day in days or len(days) == 1:
        return evidence.day if evidence.day in days else days.pop()
    text = min(texts, key=lambda each: bool(readings[each]))
    if days:
        fault = f"'{text}' could be {' or '.join(map(str, sorted(days)))}"
    elif not readings[text]:
        fault = f"'{text}' cannot be read as a date"
    else:
        fault = f"'{text}' is not the date of every row"
    raise UserError(f"{table.path}, line {texts[text]}: {fault}. Write one date, as 2027-01-31.")

"""The rows of an .xlsx workbook, as its user sees them."""

import io
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import openpyxl

from facestress.errors import UserError
from facestress.ingest.delimited import UNCALCULATED, Line

LITERAL = r'"[^"]*"|\\.|[-/ ]'  # the parts of a number format that are shown as they are
UNSEEN = r"\[[^]]*\]|[_*].(?=[^\"]*$)"  # and those that give a colour, a locale or padding


def sheet_rows(path: Path, content: bytes, is_wanted: Callable[[list[str]], bool]) -> list[Line]:
    """The rows of the visible sheet that has a wanted row, or else of the first visible one."""
    values, formulas = (_load(path, content, data_only) for data_only in (True, False))
    _mark_uncalculated(values, formulas)
    sheets = {sheet: _rows(sheet) for sheet in values.worksheets if sheet.sheet_state == "visible"}
    found = [sheet for sheet, rows in sheets.items() if any(is_wanted(cells) for _, cells in rows)]
    if not found:
        return next(iter(sheets.values()), [])
    sheet = found[0]
    for other in found[1:]:
        if sheets[other] != sheets[sheet]:
            raise UserError(
                f"{path} has such a table in both the sheets '{sheet.title}' and '{other.title}'. "
                "Join them, or hide or delete the one that is not meant."
            )
    for line, _ in sheets[sheet]:
        if sheet.row_dimensions[line].hidden:
            raise UserError(
                f"{path}: row {line} is hidden or filtered out. Show it if it counts, "
                "or else delete it."
            )
    return sheets[sheet]


def _mark_uncalculated(values: Any, formulas: Any) -> None:
    """A program may save a formula without its result, which would then seem an empty cell."""
    for sheet in formulas.worksheets:
        for cell in (
            cell for cells in sheet.iter_rows() for cell in cells if cell.data_type == "f"
        ):
            result = values[sheet.title].cell(cell.row, cell.column)
            if result.value is None and result.data_type == "n":
                result.value = UNCALCULATED


def _load(path: Path, content: bytes, data_only: bool) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that openpyxl would not keep
            return openpyxl.load_workbook(io.BytesIO(content), data_only=data_only)
    except Exception:  # the errors of zipfile, of the XML parser and of openpyxl share no base
        raise UserError(
            f"{path} is damaged, or is not an .xlsx workbook. Save it as .xlsx or as CSV."
        ) from None


def _rows(sheet: Any) -> list[Line]:
    grid = [[_shown(cell) for cell in cells] for cells in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # a cell that spans rows belongs to each of them
        column = merged.min_col - 1
        for cells in grid[merged.min_row : merged.max_row]:
            cells[column] = grid[merged.min_row - 1][column]
    return [(line, cells) for line, cells in enumerate(grid, 1) if any(cells)]


def _shown(cell: Any) -> str:
    """The cell's text. A whole number gets the zeros and letters of a format such as "S"0000."""
    value, pattern = cell.value, re.sub(UNSEEN, "", cell.number_format.partition(";")[0])
    is_whole = type(value) in (int, float) and value >= 0 and value % 1 == 0 and value < 1e15
    if not (is_whole and "0" in pattern and re.fullmatch(f"({LITERAL}|[0#])+", pattern)):
        return "" if value is None else str(value).strip()
    parts = re.findall(f"{LITERAL}|[0#]", pattern)
    places = [at for at, part in enumerate(parts) if part in ("0", "#")]
    digits = list(f"{int(value):0{parts.count('0')}}")
    shown = [part.strip('"').removeprefix("\\") for part in parts]
    for at in reversed(places):
        shown[at] = digits.pop() if digits else ""
    first = min(places, default=0)  # digits beyond the format's own stand before its first
    return "".join(shown[:first] + digits + shown[first:]).strip()

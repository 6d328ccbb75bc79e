"""The register as a workbook."""

import io
from collections.abc import Sequence

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill

from facestress.attendance.register import MANUAL, Register
from facestress.attendance.statuses import ABSENT, EXCUSED, PRESENT, REVIEW

FILLS = {PRESENT: "DCEBF7", ABSENT: "F6D5C3", EXCUSED: "E8E8E8", REVIEW: "FFE9A0"}


def as_workbook(register: Register) -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Register", "C2"
    rows: list[Sequence[str | int]] = [register.header(), *map(register.cells, register.rows)]
    for down, values in enumerate(rows, 1):
        for across, value in enumerate(values, 1):
            if not isinstance(value, str):
                sheet.cell(down, across, value)
            elif value:
                cell = sheet.cell(down, across, ILLEGAL_CHARACTERS_RE.sub("", value))
                cell.data_type, cell.number_format = "s", "@"  # never a formula or a number
                cell.font = Font(bold=down == 1, italic=across > 2 and value.endswith(MANUAL))
                if down > 1 and across > 2 and (fill := FILLS.get(value.removesuffix(MANUAL))):
                    cell.fill = PatternFill("solid", fill)
    for cells in sheet.columns:
        longest = max(len(str(cell.value or "")) for cell in cells)
        sheet.column_dimensions[cells[0].column_letter].width = min(longest + 2, 40)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()

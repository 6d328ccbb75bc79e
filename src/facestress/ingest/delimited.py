"""The rows of a text table, with any usual separator and encoding."""

import csv
import io
import re
import sys
from pathlib import Path

import charset_normalizer

from facestress.errors import UserError

Line = tuple[int, list[str]]  # the line number, and the cells
UNCALCULATED = "(a formula that was never calculated)"  # stands for such a cell of a workbook
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the last is Excel's plain 'CSV' in western Europe
SAVE_AS_UTF8 = "Save it as UTF-8 ('CSV UTF-8') or as .xlsx."
# ="007" and '007 are how exports keep a spreadsheet from dropping the zeros.
KEPT_AS_TEXT = re.compile(r"""^="(.*)"$|^'([0-9]+)$""")
MAX_CHAOS = 0.2  # charset_normalizer's default: above it, the text is not plausible


def text_rows(path: Path, content: bytes) -> list[Line]:
    text = _decode(path, content)
    lines = io.StringIO(text + "\n").readlines()
    separator = _separator(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Line] = []
    start = 0
    try:
        for cells in reader:
            if _swallows_rows(lines[start : reader.line_num], cells, separator):
                raise csv.Error("a quote opens here and is not closed. Close it or remove it")
            rows.append((start + 1, [KEPT_AS_TEXT.sub(r"\1\2", cell) for cell in cells]))
            start = reader.line_num
    except csv.Error as error:
        raise UserError(f"{path}, line {start + 1}: {error}.") from None
    return rows


def _decode(path: Path, content: bytes) -> str:
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    reading = min(readings, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    text = str(reading).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    is_legacy = reading is not None and reading.encoding == "cp1252"
    if reading is None or "\0" in text or (is_legacy and reading.chaos > MAX_CHAOS):
        raise UserError(f"{path} is not a table in an encoding that can be read. {SAVE_AS_UTF8}")
    if is_legacy:
        cells = (cell.strip() for cell in re.split(f'[{SEPARATORS}"\n]', text))
        print(
            f"Note: {path} was read in the encoding Windows-1252. If any of these is misspelt, "
            "save the file as 'CSV UTF-8' and give it again:",
            *dict.fromkeys(cell for cell in cells if not cell.isascii()),
            sep="\n  ",
            file=sys.stderr,
        )
    return text


def _separator(text: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", text[:100_000]).splitlines()
    # Decimal commas and 'Lee, Ann' put commas in most lines, but a separator is in all of them.
    separator = max(reversed(SEPARATORS), key=lambda mark: sum(mark in line for line in unquoted))
    return separator if any(separator in line for line in unquoted) else ","


def _swallows_rows(lines: list[str], cells: list[str], separator: str) -> bool:
    """Whether a row of several lines comes from a stray quote, and not from a long remark."""
    if not any("\n" in cell for cell in cells):
        return False
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return all(line.count(separator) == len(cells) - 1 for line in lines if line.strip())

"""Tables as people save them: text or a workbook, with titles and empty rows around the data."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from facestress.errors import UserError
from facestress.ingest.delimited import SEPARATORS, UNCALCULATED, Line, text_rows
from facestress.ingest.names import name_key

Layout = Mapping[str, Collection[str]]  # for each column, the titles that it may have
Record = tuple[int, dict[str, str]]  # the line number, and the cells by column
ZIP_START, OLD_EXCEL_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class MissingHeader(UserError):
    """The file is a table, but has none of the expected layouts."""


def read_rows(path: Path, is_wanted: Callable[[list[str]], bool]) -> list[Line]:
    """All rows that are not empty. In a workbook, a wanted row marks the sheet to read.

    The content tells the kind of file, since exports call text .xls.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if content.startswith(OLD_EXCEL_START):
        raise UserError(
            f"{path} is an old .xls workbook, or has a password. Save it as .xlsx, without one."
        )
    if content.startswith(ZIP_START):
        from facestress.ingest.workbooks import sheet_rows

        return sheet_rows(path, content, is_wanted)
    stripped = [(line, [c.strip() for c in cells]) for line, cells in text_rows(path, content)]
    return [(line, cells) for line, cells in stripped if any(cells)]


def header_key(cell: str) -> str:
    return name_key(cell.replace("-", " "))


def read_records(path: Path, layouts: list[Layout], optional: Layout | None = None) -> list[Record]:
    """The rows below the header, by the columns of the first layout that the header fits."""
    rows, start, layout = read_table(path, layouts)
    return records_of(path, rows[start:], {**layout, **(optional or {})})


def read_table(path: Path, layouts: list[Layout]) -> tuple[list[Line], int, Layout]:
    """All rows, the header's place among them, and the first layout that the header fits."""

    def layout_of(cells: list[str]) -> Layout | None:
        titles = set(map(header_key, cells))
        fitting = (each for each in layouts if not any(map(titles.isdisjoint, each.values())))
        return next(fitting, None)

    rows = read_rows(path, lambda cells: layout_of(cells) is not None)
    for start, (_, cells) in enumerate(rows):
        if layout := layout_of(cells):
            return rows, start, layout
    widest = max((cells for _, cells in rows[:20]), key=lambda c: sum(map(bool, c)), default=[])
    found = ", ".join(f"'{cell[:40]}'" for cell in widest[:30] if cell)
    raise MissingHeader(
        f"{path} needs a header row with the columns {' and '.join(layouts[0])}. "
        + (f"It has {found}." if found else "It is empty.")
    )


def records_of(path: Path, rows: list[Line], columns: Layout) -> list[Record]:
    """The first of the rows is the header."""
    (header_line, titles), *below = rows
    header = [header_key(cell) for cell in titles]
    places = {}
    for column, allowed in columns.items():
        found = [place for place, title in enumerate(header) if title in allowed]
        if len(found) > 1:
            raise UserError(
                f"{path}, line {header_line}: the columns '{titles[found[0]]}' and "
                f"'{titles[found[1]]}' could both be the {column}. Keep one."
            )
        places[column] = found[0] if found else len(header)
    width = max(place for place, title in enumerate(header, 1) if title)
    records = []
    for line, cells in below:
        if any(cells[len(header) :]):
            raise UserError(
                f"{path}, line {line} has more cells than the header. "
                "Put quotes around text that holds the separator."
            )
        padded = cells + [""] * (len(header) + 1)
        record = {column: padded[place] for column, place in places.items()}
        for column, cell in record.items():
            _check_cell(f"{path}, line {line}: the {column}", cell)
        is_header_again = [header_key(cell) for cell in cells[:width]] == header[:width]
        if any(record.values()) and not is_header_again:
            records.append((line, record))
    return records


def _check_cell(where: str, cell: str) -> None:
    if cell == UNCALCULATED:
        raise UserError(
            f"{where} is a formula that has not been calculated. "
            "Open the file in a spreadsheet program, and save it."
        )
    if any(mark in cell.partition("\n")[2] for mark in SEPARATORS):
        raise UserError(f"{where} runs on into the next rows. Close its quote, or remove it.")

"""Yes-or-no attributes of photos, from LFW's official scores or from a table."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError, suggest
from facestress.ingest.delimited import Line
from facestress.ingest.names import name_key, person_key, photo_number, without_extension
from facestress.ingest.tables import header_key, read_rows

IMAGE_TITLES = {"image", "file", "filename", "file name", "photo", "path"}
WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0, "": 0}


@dataclass(frozen=True)
class Attributes:
    path: Path
    titles: list[str]
    values: Array  # (photos, attributes) bool
    places: dict[tuple[str, str | int | None], int]

    def column(self, title: str) -> int:
        if header_key(title) not in self.titles:
            raise UserError(
                f"{self.path} has no attribute '{title}'. {suggest(title, self.titles)}"
            )
        return self.titles.index(header_key(title))

    def of(self, photo: str) -> Array | None:
        """The attributes of the photo named `person/file`, if the table has them."""
        person, file = _key(photo)
        for key in ((person, file), ("", file), (person, photo_number(photo))):
            if key in self.places:
                return self.values[self.places[key]]
        return None


def _key(photo: str) -> tuple[str, str]:
    *folders, file = photo.replace("\\", "/").split("/")
    return person_key(folders[-1]) if folders else "", name_key(without_extension(file))


def read_attributes(path: Path) -> Attributes:
    header, rows = _header_and_rows(path)
    naming = [header.index("person"), header.index("imagenum")] if "imagenum" in header else []
    naming = naming or [next(i for i, title in enumerate(header) if title in IMAGE_TITLES)]
    # A column of nothing but text, such as remarks, is no attribute.
    columns = [
        i
        for i, title in enumerate(header)
        if title
        and i not in naming
        and any(_parse(c[i]) is not None for _, c in rows if c[i:] and c[i])
    ]
    if not columns:
        raise UserError(f"{path} has no column of numbers, or of yes and no, below its header.")
    places: dict[tuple[str, str | int | None], int] = {}
    scores = np.empty((len(rows), len(columns)))
    for place, (line, cells) in enumerate(rows):
        if any(cells[len(header) :]) or len(cells) <= max(columns + naming):
            raise UserError(f"{path}, line {line} has {len(cells)} cells, not {len(header)}.")
        first, last = cells[naming[0]], cells[naming[-1]]
        key = (
            _key(first) if len(naming) == 1 else (person_key(first), int(_number(path, line, last)))
        )
        scores[place] = [_number(path, line, cells[i]) for i in columns]
        if (scores[places.setdefault(key, place)] != scores[place]).any():
            raise UserError(f"{path}, line {line} gives {first} other values than a line above.")
    titles = [header[i] for i in columns]
    if "male" in titles and "female" not in titles:
        male = scores[:, titles.index("male")]
        scores = np.column_stack([scores, 1 - male if np.isin(male, (0, 1)).all() else -male])
        titles.append("female")
    return Attributes(path, titles, _confident(scores), places)


def _header_and_rows(path: Path) -> tuple[list[str], list[Line]]:
    rows = read_rows(path, lambda cells: bool(_as_header(cells)))
    for start, (_, cells) in enumerate(rows):
        if header := _as_header(cells):
            return header, [row for row in rows[start + 1 :] if row[1] != cells]
    raise UserError(f"{path} needs a header row: 'image', and then a column for each attribute.")


def _as_header(cells: list[str]) -> list[str]:
    """The row's titles, or none if it is no header."""
    # The official file's header starts with a cell '#' that its rows lack.
    header = [header_key(cell) for cell in (cells[1:] if cells[0] == "#" else cells)]
    named = IMAGE_TITLES & set(header) or {"person", "imagenum"} <= set(header)
    return header if named and sum(map(bool, header)) > 1 else []


def _parse(cell: str) -> float | None:
    with suppress(ValueError):
        if math.isfinite(value := float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))):
            return value
    return WORDS.get(cell.lower())


def _number(path: Path, line: int, cell: str) -> float:
    if (value := _parse(cell)) is None:
        raise UserError(f"{path}, line {line}: '{cell}' is not a number, yes or no.")
    return value


def _confident(scores: Array) -> Array:
    """True for the upper two thirds of each column's positive scores. In a 0/1 column, all 1s."""
    cuts = [
        np.quantile(column[column > 0], 1 / 3) if (column > 0).any() else 1 for column in scores.T
    ]
    return scores >= cuts

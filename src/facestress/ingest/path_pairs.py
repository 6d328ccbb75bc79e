"""Lines of two paths and a label, which a fold may follow."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from facestress.errors import UserError
from facestress.ingest.delimited import Line
from facestress.ingest.names import PHOTO_NAME, without_decimals
from facestress.ingest.paths import FilePaths, parts_of
from facestress.ingest.store import File, Store

LABELS = dict.fromkeys(["1", "true", "yes", "same", "genuine"], True)
LABELS |= dict.fromkeys(["0", "-1", "false", "no", "different", "impostor"], False)
LAYOUT = "Expected two paths, and then 1 for one person or 0 for two."
# What the titles of a table's columns may say.
SAME = re.compile(r"(is)?(same|genuine|match(ed)?|label|target)(person|identity|id)?")
OPPOSITE = re.compile(r"diff|mismatch|impost|non|not")
SECOND = re.compile(r"2|second|probe")


class Pair(NamedTuple):
    first: str
    second: str
    same: bool
    fold: int  # 0 if none is given
    line: int


class Places(NamedTuple):
    """Where a line has each of its fields."""

    first: int
    second: int
    label: int
    fold: int | None = None


class PathPairs:
    def __init__(self, path: Path, store: Store, may_pair_with_itself: bool = False) -> None:
        self._path, self._paths = path, FilePaths(store.files())
        self._may_pair_with_itself = may_pair_with_itself
        self._spellings: dict[File, list[str]] = {}

    def is_pair(self, cells: list[str]) -> bool:
        return len(self._places_of_paths(self._fields(cells))) >= 2

    def read(self, rows: list[Line]) -> Iterator[Pair]:
        start = next(at for at, (_, cells) in enumerate(rows) if self._is_data(cells))
        header = [title.lower() for title in self._fields(rows[start - 1][1])] if start else []
        places = self._places(rows[start][0], self._fields(rows[start][1]), header)
        for line, cells in rows[start:]:
            fields = self._fields(cells)
            if not fields[0].startswith("#") and [field.lower() for field in fields] != header:
                yield self._pair(line, fields, places)

    def _pair(self, line: int, fields: list[str], places: Places) -> Pair:
        where, padded = (
            f"{self._path}, line {line}",
            fields + [""] * (1 + max(filter(None, places))),
        )
        label = without_decimals(padded[places.label]).lower()
        if label not in LABELS:
            raise UserError(f"{where}: cannot read '{' '.join(fields)}'. {LAYOUT}")
        first, second = (self._find(where, padded[place]) for place in places[:2])
        if first == second and not self._may_pair_with_itself:
            raise UserError(f"{where} pairs a photo with itself. Remove the line.")
        fold = "0" if places.fold is None else without_decimals(padded[places.fold])
        if not fold.isdecimal():
            raise UserError(f"{where}: the fold '{fold}' is not a number.")
        return Pair(first, second, LABELS[label], int(fold), line)

    def _is_data(self, cells: list[str]) -> bool:
        """Also true for a pair with a mistyped path, which must not pass for a title."""
        fields = self._fields(cells)
        has_label = any(field.lower() in LABELS for field in fields)
        is_comment = fields[0].startswith("#")
        return not is_comment and len(self._places_of_paths(fields)) >= (1 if has_label else 2)

    def _fields(self, cells: list[str]) -> list[str]:
        """A line without separators is divided at its spaces, but not within a path."""
        filled = [cell for cell in cells if cell]
        if len(filled) != 1:
            return cells if filled else [""]
        words = re.findall(r'"[^"]*"|\S+', filled[0])
        fields: list[str] = []
        while words:
            is_label = len(fields) != 1 and words[0].lower() in LABELS
            ends = (n for n in range(1, len(words) + 1) if self._is_path(" ".join(words[:n])))
            end = 1 if is_label else next(ends, 1)
            fields.append(" ".join(words[:end]))
            words = words[end:]
        return fields

    def _is_path(self, text: str) -> bool:
        return bool(
            PHOTO_NAME.search(text.strip('"')) or (not text.isdecimal() and self._paths.find(text))
        )

    def _places_of_paths(self, fields: list[str]) -> list[int]:
        return [place for place, field in enumerate(fields) if self._is_path(field)]

    def _places(self, line: int, fields: list[str], header: list[str]) -> Places:
        """From the first pair, and from the line above it if that holds titles."""
        paths = self._places_of_paths(fields)
        others = [at for at, field in enumerate(fields) if field and at not in paths]
        has_titles = len(header) > max(paths + others) and not any(map(self._is_path, header))
        titles = [re.sub(r"[\W_]", "", title) for title in header] if has_titles else []
        labels, folds = others[:1], others[1:]
        if titles:
            folds = [at for at in others if "fold" in titles[at]]
            rest = [at for at in others if at not in folds and not OPPOSITE.search(titles[at])]
            labels = [at for at in rest if SAME.fullmatch(titles[at])] or rest
        # Without titles, only a number after the label can be told for a fold.
        is_clear = bool(titles) or len(others) == 1 or others == [2, 3]
        if len(paths) != 2 or len(labels) != 1 or len(folds) > 1 or not is_clear:
            raise UserError(
                f"{self._path}, line {line}: cannot read '{' '.join(fields)}'. {LAYOUT} "
                "In a table, title that column `same`."
            )
        is_swapped = (
            titles and SECOND.search(titles[paths[0]]) and not SECOND.search(titles[paths[1]])
        )
        first, second = reversed(paths) if is_swapped else paths
        return Places(first, second, labels[0], *folds)

    def _find(self, where: str, path: str) -> str:
        files = self._paths.find(path)
        if len(files) != 1:
            raise UserError(
                f"{where}: the data set has {len(files) or 'no'} photos that {path} could mean."
            )
        (file,) = files
        # gallery/1.jpg and probe/1.jpg must not both be taken for a lone 1.jpg.
        parts = [part.casefold() for part in reversed(parts_of(path))]
        earlier = self._spellings.setdefault(file, parts)
        if any(one != other for one, other in zip(earlier, parts, strict=False)):
            raise UserError(
                f"{where}: {path} and {'/'.join(reversed(earlier))} could both be only {file.name}."
            )
        return file.name

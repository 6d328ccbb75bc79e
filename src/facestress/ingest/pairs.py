"""Lists of verification pairs: in the layout of LFW's pairs.txt, or as two paths and a label."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facestress.arrays import Array
from facestress.engine.artifact import digest_of
from facestress.errors import UserError
from facestress.ingest.delimited import Line
from facestress.ingest.folds import assign_blocks, assign_folds, remove_repeats
from facestress.ingest.insightface import PAIRS
from facestress.ingest.names import person_key, photo_number, without_decimals
from facestress.ingest.path_pairs import Pair, PathPairs
from facestress.ingest.photo_table import Photos
from facestress.ingest.store import Store, contents_while_planning
from facestress.ingest.tables import read_rows

LAYOUT = (
    "Expected 'name 1 2' for one person, 'name 1 other_name 2' for two, or 'path path 1' and "
    "'path path 0'."
)


@dataclass(frozen=True, eq=False)
class Pairs:
    first: list[str]  # names of files; the second of a pair is the probe
    second: list[str]
    same: list[bool]
    fold: list[int]
    person_of: dict[str, str]  # by the file's name
    # Only if the source has no names. A person is then a set of images that genuine pairs link.
    blocks: list[int] | None = None
    lists_paths: bool = False
    repeat_count: int = 0  # of the lines that were omitted

    @classmethod
    def from_lines(
        cls, path: Path, lines: list[Pair], person_of: dict[str, str], has_names: bool = True
    ) -> Pairs:
        pairs = remove_repeats(lines)
        return cls(
            first=[pair.first for pair in pairs],
            second=[pair.second for pair in pairs],
            same=[pair.same for pair in pairs],
            fold=assign_folds(path, pairs, person_of),
            person_of=person_of,
            blocks=None if has_names else assign_blocks(pairs),
            repeat_count=len(lines) - len(pairs),
        )

    @property
    def has_names(self) -> bool:
        return self.blocks is None

    def recipe(self) -> str:
        columns = [self.first, self.second, self.same, self.fold, self.person_of]
        return digest_of(columns if self.has_names else [*columns, self.blocks])

    def rows(self, photos: Photos) -> Array:
        """The rows of the probes."""
        return np.flatnonzero(np.isin(photos.name, self.second))


def read_pairs(path: Path, store: Store) -> Pairs:
    people, by_path = set(map(person_key, store.people)), PathPairs(path, store)
    rows = read_rows(path, lambda cells: _starts_a_pair(cells, people) or by_path.is_pair(cells))
    if any(by_path.is_pair(cells) for _, cells in rows[:50]):
        return _from_paths(path, _without_contradictions(path, by_path.read(rows)), store)
    if store.lacks_names:
        raise UserError(f"{path} has no line of two paths and a 0 or 1, and {store.lacks_names}")
    return _in_lfws_layout(path, rows, store)


def pairs_of_bin(path: Path, store: Store) -> Pairs:
    ((_, content),) = contents_while_planning(store.people[PAIRS])
    rows = [(number, line.split()) for number, line in enumerate(content.decode().splitlines(), 1)]
    return _from_paths(path, [*PathPairs(path, store, may_pair_with_itself=True).read(rows)], store)


def _without_contradictions(path: Path, pairs: Iterable[Pair]) -> list[Pair]:
    first_with: dict[frozenset[str], Pair] = {}
    for pair in (pairs := list(pairs)):
        if (first := first_with.setdefault(frozenset(pair[:2]), pair)).same != pair.same:
            raise UserError(
                f"{path} gives one pair both labels, on lines {first.line} and {pair.line}."
            )
    return pairs


def _from_paths(path: Path, pairs: list[Pair], store: Store) -> Pairs:
    first, second, same, _, _ = map(list, zip(*pairs, strict=True))
    _require_both_labels(path, same)
    person_of = _people_of(store, {*first, *second})
    has_names = not store.lacks_names and _agree_with_names(path, pairs, person_of, store)
    if not has_names:
        person_of = _linked(first, second, same)
    return replace(Pairs.from_lines(path, pairs, person_of, has_names), lists_paths=True)


def _agree_with_names(
    path: Path, pairs: list[Pair], person_of: dict[str, str], store: Store
) -> bool:
    """Folders such as frontal and profile are not people, and contradict about half of the labels.

    If few labels disagree, or nearly all, the fault is in the labels.
    """
    odd = [pair for pair in pairs if (person_of[pair.first] == person_of[pair.second]) != pair.same]
    are_names_stated = bool(store.files()[0].columns)
    if odd and (are_names_stated or not 0.2 < len(odd) / len(pairs) < 0.8):
        raise UserError(
            f"{path}, line {odd[0].line} says that {odd[0].first} and {odd[0].second} are "
            f"{'one person' if odd[0].same else 'two people'}, but their names say otherwise. "
            f"So do {len(odd):,} of its {len(pairs):,} lines. A label of 1 means one person."
        )
    return not odd


def _people_of(store: Store, names: set[str]) -> dict[str, str]:
    return {f.name: person for person, own in store.people.items() for f in own if f.name in names}


def _linked(first: list[str], second: list[str], same: list[bool]) -> dict[str, str]:
    """For each photo, the first of all those that a chain of genuine pairs links it to."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(sorted({*first, *second}))
    for one, other, is_same in zip(first, second, same, strict=True):
        if is_same:
            linked.merge(one, other)
    return {name: person for own in linked.subsets() for person in [min(own)] for name in own}


def _in_lfws_layout(path: Path, rows: list[Line], store: Store) -> Pairs:
    files: dict[tuple[str, int | None], list[str]] = {}
    for person, own_files in store.people.items():
        for file in own_files:
            files.setdefault((person_key(person), photo_number(file.name)), []).append(file.name)

    def find(line: int, person: str, number: str) -> str:
        names = files.get((person_key(person), int(number)), [])
        if len(names) != 1:
            raise UserError(
                f"{path}, line {line}: the data set has {len(names) or 'no'} photos of {person} "
                f"whose name ends in the number {number}."
            )
        return names[0]

    people = {person for person, _ in files}
    counts: list[int] = []
    pairs: list[tuple[str, str]] = []
    for line, cells in rows:
        cells = [without_decimals(cell) for cell in cells if cell]
        cells = cells[0].split() if len(cells) == 1 else cells
        numeric = [cell.isascii() and cell.isdigit() for cell in cells]
        if len(cells) == 3 and numeric[1] and numeric[2]:
            pairs.append((find(line, cells[0], cells[1]), find(line, cells[0], cells[2])))
        elif len(cells) == 4 and numeric[1] and numeric[3]:
            pairs.append((find(line, cells[0], cells[1]), find(line, cells[2], cells[3])))
        elif not pairs and len(cells) <= 2 and all(numeric):
            counts = [int(cell) for cell in cells]
        elif cells[0].startswith("#"):
            continue
        elif not pairs and person_key(cells[0]) not in people:
            counts = []  # a title: the counts stand right above the pairs
        else:
            raise UserError(f"{path}, line {line}: cannot read '{' '.join(cells)}'. {LAYOUT}")
        if pairs and pairs[-1][0] == pairs[-1][1]:
            raise UserError(f"{path}, line {line} pairs a photo with itself. Remove the line.")
    person_of = _people_of(store, {name for pair in pairs for name in pair})
    same = [person_of[one] == person_of[other] for one, other in pairs]
    _require_both_labels(path, same)
    fields = zip(pairs, same, _read_folds(path, counts, len(pairs)), strict=True)
    lines = [Pair(*names, is_same, fold, line=0) for names, is_same, fold in fields]
    return Pairs.from_lines(path, lines, person_of)


def _require_both_labels(path: Path, labels: list[bool]) -> None:
    if len(set(labels)) < 2:
        raise UserError(f"{path} needs pairs of one person and pairs of two. {LAYOUT}")


def _starts_a_pair(cells: list[str], people: set[str]) -> bool:
    words = [cell for cell in cells if cell] or [""]
    return bool(people & {person_key(words[0]), person_key(words[0].partition(" ")[0])})


def _read_folds(path: Path, counts: list[int], pair_count: int) -> list[int]:
    """Return each pair's fold by the header's `counts`, or zeros if they state no folds."""
    fold_count = counts[0] if len(counts) == 2 else 1
    if counts and pair_count != (promised := 2 * fold_count * counts[-1]):
        raise UserError(
            f"{path} has {pair_count} pairs, but the counts that open it promise {promised}. "
            "Correct that line or remove it."
        )
    return [index * fold_count // pair_count for index in range(pair_count)]

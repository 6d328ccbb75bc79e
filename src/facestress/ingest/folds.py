"""Assign the pairs of a list to cross-validation folds, and find its repeated pairs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError
from facestress.ingest.path_pairs import Pair
from facestress.randomness import draw

DEFAULT_FOLDS = 10
MIN_BLOCK_COUNT = 3  # two folds leave one degree of freedom for their variance
MAX_PROTOCOL_REPEAT_FRACTION = 0.05  # CFP-FF and CPLFW repeat 1 to 2% of their pairs


def remove_repeats(pairs: list[Pair]) -> list[Pair]:
    """Keep the first line of each pair, in either order of its images.

    A list with the form of a published protocol stays whole, so that its accuracy equals the
    published one: it is balanced, has its own folds, and has few repeats.
    """
    first_lines: dict[frozenset[str], Pair] = {}
    for pair in pairs:
        first_lines.setdefault(frozenset(pair[:2]), pair)
    distinct = list(first_lines.values())
    is_balanced = 2 * sum(pair.same for pair in pairs) == len(pairs)
    has_few_repeats = len(distinct) >= (1 - MAX_PROTOCOL_REPEAT_FRACTION) * len(pairs)
    if is_balanced and has_few_repeats and find_listed_folds(pairs) is not None:
        return pairs
    if {pair.fold for pair in distinct} == {pair.fold for pair in pairs}:
        return distinct
    return [pair._replace(fold=0) for pair in distinct]  # some folds held nothing but repeats


def find_listed_folds(pairs: list[Pair]) -> Array | None:
    """Return the stated folds, or the consecutive tenths if each of those is balanced."""
    fold_numbers, folds = np.unique([pair.fold for pair in pairs], return_inverse=True)
    if len(fold_numbers) > 1:
        return folds
    labels, (fold_size, remainder) = (
        [pair.same for pair in pairs],
        divmod(len(pairs), DEFAULT_FOLDS),
    )
    if not remainder and (np.reshape(labels, (DEFAULT_FOLDS, -1)).mean(axis=1) == 0.5).all():
        return np.arange(len(pairs)) // fold_size
    return None


def assign_folds(path: Path, pairs: list[Pair], person_of: dict[str, str]) -> list[int]:
    """Return each pair's fold. `person_of` lists the images in the order of the data set."""
    if (folds := find_listed_folds(pairs)) is not None:
        return folds.tolist()
    subjects = [person_of[name] for name in _find_exhaustive_probes(pairs, list(person_of))]
    fold_of = folds_of(person_of.values())
    if len({fold_of[subject] for subject in subjects}) < 2:
        subjects = [person_of[pair.first] for pair in pairs]
        fold_of = folds_of(subjects)
    if len(set(subjects)) < 2:
        raise UserError(f"{path} needs pairs that start with two or more different people.")
    return [fold_of[subject] for subject in subjects]


def _find_exhaustive_probes(pairs: list[Pair], names: list[str]) -> list[str]:
    """For a list of every pair of its images, return each pair's probe under `pairs: all`."""
    first_names, second_names = ({pair[side] for pair in pairs} for side in (0, 1))
    if first_names.isdisjoint(second_names) and len(pairs) == len(first_names) * len(second_names):
        return [pair.second for pair in pairs]
    if 2 * len(pairs) != len(names) * (len(names) - 1):
        return []
    index_of = {name: index for index, name in enumerate(names)}
    indices = (sorted((index_of[pair.first], index_of[pair.second])) for pair in pairs)
    return [names[later if (later - earlier) % 2 else earlier] for earlier, later in indices]


def assign_blocks(pairs: list[Pair]) -> list[int]:
    """Return clusters of pairs that are likely to hold whole subjects, for a list without names.

    They are the list's own folds, or else the consecutive tenths of each class.
    """
    folds = find_listed_folds(pairs)
    if folds is not None and folds.max() + 1 >= MIN_BLOCK_COUNT:
        return folds.tolist()
    labels, blocks = np.array([pair.same for pair in pairs]), np.zeros(len(pairs), int)
    for mask in (labels, ~labels):
        blocks[mask] = DEFAULT_FOLDS * np.arange(mask.sum()) // mask.sum()
    return blocks.tolist()


def folds_of(people: Iterable[str]) -> dict[str, int]:
    return {person: at % DEFAULT_FOLDS for at, person in enumerate(sorted(set(people), key=draw))}

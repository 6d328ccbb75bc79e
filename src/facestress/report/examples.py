"""The faces that a report shows."""

from functools import lru_cache
from itertools import permutations

import numpy as np

from facestress.arrays import Array
from facestress.config.conditions import CLEAN, Condition, families
from facestress.config.values import show
from facestress.ingest.photos import decode
from facestress.manipulate.replay import open_pictures
from facestress.plan.grid import Grid
from facestress.report.pictures import Tile
from facestress.report.wording import format_parameters

CROP = "the crop"
LEVELS_SHOWN = 5
ERRORS_SHOWN = 4


@lru_cache(maxsize=256)  # algorithms tend to fail on the same photos
def picture(grid: Grid, condition: Condition, row: int) -> Array:
    with open_pictures(grid.pictures[condition]) as pictures:
        return pictures.read(np.array([row]))[0].face.pixels


def enrolled_under(condition: Condition) -> Condition:
    return condition if condition.gallery else CLEAN


def examples(grid: Grid, row: int, name: str) -> dict[str, list[Tile]]:
    """One probe: how it is cropped, and how each manipulation leaves it."""
    with open_pictures(grid.pictures[CLEAN]) as pictures:
        face = pictures.read(np.array([row]))[0].face
    with grid.photos.settings["store"].open() as read:
        photo = decode(read(name))
    tight = face.frame.cut(face.pixels)
    strips = {CROP: [(photo, "photo"), (face.pixels, "aligned"), (tight, "face frame")]}
    for family, conditions in families(grid.experiment.conditions).items():
        # Spread evenly from the first to the last, which is often the most severe.
        places = np.unique(np.linspace(0, len(conditions) - 1, LEVELS_SHOWN).round().astype(int))
        shown = [conditions[place] for place in places]
        strips[family] = [(face.pixels, "clean")]
        is_one_sweep = len({each.series for each in conditions}) == 1 and conditions[0].setting
        for each in shown:
            caption = show(each.value) if is_one_sweep else format_parameters(each)
            strips[family].append((picture(grid, each, row), caption))
    return strips


def contests(right: dict[str, Array]) -> list[tuple[str, str, Array]]:
    """The titles of the trials that one of the best algorithms gets right and another wrong.

    Each comes with the algorithm that is wrong, and with those trials.
    """
    best = sorted(right, key=lambda name: -right[name].sum())[:3]
    found = [
        (one, other, np.flatnonzero(right[one] & ~right[other]))
        for one, other in permutations(best, 2)
    ]
    return [
        (f"{one} is right and {other} wrong: {len(trials):,} on clean pictures", other, trials)
        for one, other, trials in found
        if len(trials)
    ]

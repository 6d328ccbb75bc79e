"""Which photos enrol a person and which are probes."""

from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.ingest.photo_table import Photos
from facestress.ingest.store import GALLERY
from facestress.plan.costs import Amount


@dataclass(frozen=True)
class FixedProbes:
    """The same probes for every training size and repeat: each person's last, or a random few."""

    per_person: int
    seed: int | None

    def of_person(self, photos: Photos, rows: Array) -> Array:
        order = rows if self.seed is None else photos.shuffled(rows, "probes", self.seed)
        return order[-self.per_person :]

    def rows(self, photos: Photos) -> Array:
        chosen = [self.of_person(photos, rows) for rows in photos.rows_by_person()]
        return np.sort(np.concatenate(chosen))


@dataclass(frozen=True)
class Split:
    train_per_person: int
    seed: int | None = None  # None takes each person's first photos
    repeat: int = 0
    fixed: FixedProbes | None = None
    least_photos: int = 0  # what the study's largest training size needs, if that rules anyone out

    @property
    def photos_needed(self) -> int:
        needed = self.train_per_person + (self.fixed.per_person if self.fixed else 1)
        return max(needed, self.least_photos)

    def gallery_size(self, amount: Amount) -> int:
        return self.train_per_person * amount.people

    def divide(self, photos: Photos) -> tuple[Array, Array]:
        """The gallery's rows and the probes' rows. People with too few photos are in neither."""
        gallery, probes = [np.array([], int)], [np.array([], int)]
        for rows in photos.rows_by_person():
            fixed = self.fixed.of_person(photos, rows) if self.fixed else None
            if photos.stranger[rows[0]]:
                probes.append(rows if fixed is None else fixed)
            elif len(rows) >= self.photos_needed:
                order = rows if fixed is None else np.setdiff1d(rows, fixed)
                if self.seed is not None:
                    order = photos.shuffled(order, "gallery", self.seed, self.repeat)
                gallery.append(order[: self.train_per_person])
                probes.append(order[self.train_per_person :] if fixed is None else fixed)
        return np.sort(np.concatenate(gallery)), np.sort(np.concatenate(probes))


@dataclass(frozen=True)
class RoleSplit:
    """The source's own roles. People may have different numbers of gallery photos."""

    photos_needed = 0
    fixed = True

    def rows(self, photos: Photos) -> Array:
        """The probes' rows."""
        return np.flatnonzero(photos.role != GALLERY)

    def divide(self, photos: Photos) -> tuple[Array, Array]:
        return np.flatnonzero(photos.role == GALLERY), self.rows(photos)

    def gallery_size(self, amount: Amount) -> int:
        return amount.photos - amount.probes

"""Choose the pool photos whose features give an edit its direction."""

from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.dfi.attributes import Attributes
from facestress.errors import UserError

GENDERS = ("male", "female")


@dataclass(frozen=True)
class Pool:
    titles: list[str]
    values: Array  # (photos, attributes) bool
    sides: list[Array]  # which photos show the source attribute alone, and the target alone

    @classmethod
    def of(cls, table: Attributes, names: Array, source: str, target: str) -> Pool:
        blank = np.zeros(len(table.titles), bool)
        rows = [table.of(name) for name in names]
        values = np.array([blank if row is None else row for row in rows]).reshape(-1, len(blank))
        has_source, has_target = values[:, table.column(source)], values[:, table.column(target)]
        return cls(table.titles, values, [has_source & ~has_target, has_target & ~has_source])

    def usable_groups(self, k: int, edit: list[str]) -> dict[str, list[Array]]:
        """The source and target photos of each gender that has k of both, most targets first."""
        members = {g: self.values[:, self.titles.index(g)] for g in GENDERS if g in self.titles}
        if not members or {name.lower() for name in edit} & set(GENDERS):
            members = {"any gender": np.ones(len(self.values), bool)}
        groups = {
            gender: [np.flatnonzero(side & inside) for side in self.sides]
            for gender, inside in members.items()
        }
        usable = {gender: sides for gender, sides in groups.items() if min(map(len, sides)) >= k}
        if not usable:
            counts = "; ".join(
                f"{gender}: {len(sources)} '{edit[0]}' and {len(targets)} '{edit[1]}'"
                for gender, (sources, targets) in groups.items()
            )
            raise UserError(
                f"dfi needs k = {k} photos of each attribute, in one gender, of people outside "
                f"the study. The pool has {counts}. Lower k, or name a larger pool."
            )
        return dict(sorted(usable.items(), key=lambda group: -len(group[1][1])))

    def weights(
        self, probe: dict[str, bool] | None, groups: dict[str, list[Array]], k: int
    ) -> Array:
        """The weight of each pool photo in the probe's direction: target mean minus source mean."""
        same_gender = [sides for gender, sides in groups.items() if probe and probe.get(gender)]
        weights = np.zeros(len(self.values), np.float32)
        for sign, rows in zip(
            (-1, 1), same_gender[0] if same_gender else next(iter(groups.values())), strict=True
        ):
            if probe:
                known = [title in probe for title in self.titles]
                wanted = [probe[title] for title in self.titles if title in probe]
                distances = (self.values[rows][:, known] != wanted).sum(axis=1)
                rows = rows[np.argsort(distances, kind="stable")[:k]]
            weights[rows] = sign / len(rows)
        return weights

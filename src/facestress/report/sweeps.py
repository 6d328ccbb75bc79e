"""A manipulation's conditions as curves, and all manipulations at a glance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from facestress.config.conditions import CLEAN, Condition
from facestress.config.values import show
from facestress.report.page_tables import Table, percent
from facestress.report.view import DatasetTables
from facestress.report.wording import format_level, format_name, format_series

MOST_SERIES = 12  # of one manipulation; the tables have the rest


@dataclass(frozen=True)
class Sweep:
    """Conditions that differ in one setting alone."""

    view: DatasetTables
    family: str
    conditions: list[Condition]
    has_siblings: bool  # whether the manipulation has other sweeps

    @property
    def title(self) -> str:
        return f"{self.family} {self.conditions[0].series}" if self.has_siblings else self.family

    @property
    def name(self) -> str:
        return f"{self.view.prefix}accuracy-{self.title}"

    @property
    def display_title(self) -> str:
        series = format_series(self.conditions[0]) if self.has_siblings else ""
        return format_name(self.family) + (f" ({series})" if series else "")

    @property
    def caption(self) -> str:
        series = format_series(self.conditions[0])
        subject = format_name(self.family) + (f" ({series})" if series else "")
        return f"{self.view.title} under {subject}, with 95% intervals."

    @property
    def axis_label(self) -> str:
        first = self.conditions[0]
        return (first.level.axis_label if first.level else "") or format_name(first.setting)

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.conditions[0].value, int | float)

    @cached_property
    def steps(self) -> list[Condition]:
        """Its conditions and the clean one: away from neutral, on both sides if there are two."""
        steps, level = [CLEAN, *self.conditions], self.conditions[0].level
        if level:
            falling = all(condition.value <= level.neutral for condition in self.conditions)
            steps.sort(key=lambda c: level.neutral if c is CLEAN else c.value, reverse=falling)
        return steps

    @property
    def labels(self) -> list[str]:
        return [
            "clean" if c is CLEAN else show(c.value) if c.setting else c.name for c in self.steps
        ]

    def table(self, ranked: Sequence[str]) -> Table:
        texts = [
            {
                row["algorithm"]: percent(row, "accuracy")
                for row in self.view.under(c).to_dict("records")
            }
            for c in self.steps
        ]
        rows = [[name, *(column[name] for column in texts)] for name in ranked]
        header = [
            format_level(step) or label for step, label in zip(self.steps, self.labels, strict=True)
        ]
        return Table(self.name, self.caption, ["algorithm", *header], rows, len(rows))


def sweeps(view: DatasetTables) -> Iterator[Sweep]:
    for family, conditions in view.families.items():
        all_series: dict[str, list[Condition]] = {}
        for condition in conditions:
            all_series.setdefault(condition.series, []).append(condition)
        for series in list(all_series.values())[:MOST_SERIES]:
            yield Sweep(view, family, series, len(all_series) > 1)


@dataclass(frozen=True)
class Overview:
    view: DatasetTables
    name: str
    caption: str
    means: pd.DataFrame  # a row for each algorithm, a column for each manipulation

    def table(self) -> Table:
        """Its longer side runs down the page."""
        means = self.means.rename(columns=format_name)
        means = means if len(means) > len(means.columns) else means.T
        rows = [[str(name), *(f"{100 * x:.1f}" for x in row)] for name, row in means.iterrows()]
        return Table(self.name, self.caption, ["", *means.columns], rows, len(rows))


def overview(view: DatasetTables, ranked: Sequence[str]) -> Overview:
    columns = [(CLEAN.name, [CLEAN])]
    for family, conditions in view.families.items():
        columns.append((family, [each for each in conditions if not each.is_control] or conditions))
    means = [np.mean([view.under(each)["accuracy"] for each in own], axis=0) for _, own in columns]
    table = pd.DataFrame(means, [title for title, _ in columns], view.algorithms).T
    caption = f"{view.title}, in percent: the mean over each manipulation's levels."
    return Overview(view, f"{view.prefix}overview", caption, table.loc[list(ranked)])

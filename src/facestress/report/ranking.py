"""The algorithms from best to worst, and which of them the sample can tell apart."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from facestress.aggregate.comparisons import CANNOT_TELL
from facestress.aggregate.statistics import Estimate
from facestress.config.conditions import CLEAN
from facestress.report.page_tables import Table, percent
from facestress.report.view import DatasetTables

Column = tuple[str, str, int]  # a score's name, the prefix of its interval's columns, its decimals
NAMED = 4  # in a list; beyond that, algorithms are counted, or given by their places


@dataclass(frozen=True)
class Ranking:
    summary: str
    table: Table  # its columns: place, algorithm, the score that ranks, and others
    scores: dict[str, Estimate]  # by algorithm, the best first

    @property
    def order(self) -> list[str]:
        return list(self.scores)


def protocol_ranking(view: DatasetTables) -> Ranking:
    """By the robustness score, or on clean pictures if nothing is manipulated."""
    name = f"{view.prefix}ranking"
    if view["robustness"].empty:
        rows = view.under(CLEAN).sort_values("accuracy", ascending=False, kind="stable")
        compared = view.clean("comparisons") if len(rows) > 1 else pd.DataFrame()
        caption = f"{view.title} on clean pictures."
        return ranking_of(name, caption, view.measure, rows, ("accuracy", "ci_", 1), {}, compared)
    rows = view["robustness"].sort_values("robustness", ascending=False, kind="stable")
    compared = of_score(view["score_comparisons"], "robustness", "")
    caption = f"The robustness score, which is the mean {view.measure} under manipulation."
    clean = {"clean": [f"{value:.1%}" for value in rows["clean_accuracy"]]}
    return ranking_of(
        name, caption, f"mean {view.measure}", rows, ("robustness", "ci_", 1), clean, compared
    )


def select_best(rows: pd.DataFrame, column: str, ranked: list[str]) -> Any:
    """Return the row with the highest value. Of equal ones, it is the first in the ranking."""
    return max(rows.to_dict("records"), key=lambda x: (x[column], -ranked.index(x["algorithm"])))


def describe_significance(name: str, view: DatasetTables) -> str:
    """Return what the paired tests say of the algorithm that leads on clean images."""
    if len(view.algorithms) < 2:
        return ""
    if tied_names := level_with(name, view.clean("comparisons")):
        return f" None scores higher, but this sample cannot tell it from {listed(tied_names)}."
    return " It is ahead of every other algorithm by more than chance explains."


def listed(names: list[str]) -> str:
    if len(names) > NAMED:
        names = [*names[: NAMED - 1], f"{len(names) - NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def level_with(algorithm: str, compared: pd.DataFrame) -> list[str]:
    """The algorithms that the paired tests cannot tell from this one."""
    if compared.empty:
        return []
    pairs = compared[compared["verdict"] == CANNOT_TELL]
    return [
        *pairs["algorithm"][pairs["against"] == algorithm],
        *pairs["against"][pairs["algorithm"] == algorithm],
    ]


def ranking_of(
    name: str,
    caption: str,
    title: str,
    rows: pd.DataFrame,
    column: Column,
    more: dict[str, list[str]],
    compared: pd.DataFrame,
) -> Ranking:
    """`rows` are in order, and `more` has further columns as text."""
    records: dict[str, Any] = {row["algorithm"]: row for row in rows.to_dict("records")}
    order, (score, prefix, _) = list(records), column
    level = {each: sorted(level_with(each, compared), key=order.index) for each in order}
    columns = {
        "place": [str(place) for place in range(1, len(order) + 1)],
        "algorithm": order,
        title: [percent(row, *column) for row in records.values()],
        **more,
    }
    if len(order) > NAMED:
        places = [[order.index(rival) + 1 for rival in rivals] for rivals in level.values()]
        columns["cannot be told from places"] = [_as_ranges(own) or "no other" for own in places]
    elif len(order) > 1:
        columns["cannot be told from"] = [
            ", ".join(rivals) or "no other" for rivals in level.values()
        ]
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return Ranking(
        _summary(title, records[order[0]], column, level),
        Table(name, f"{caption} Brackets hold 95% intervals.", list(columns), cells, len(cells)),
        {
            each: Estimate(row[score], row[f"{prefix}low"], row[f"{prefix}high"])
            for each, row in records.items()
        },
    )


def _summary(title: str, best: Any, column: Column, level: dict[str, list[str]]) -> str:
    name, score = best["algorithm"], percent(best, *column)
    if len(level) == 1:
        return f"The {title} of {name} is {score}."
    standing = (
        f"but this sample cannot tell it from {listed(level[name])}"
        if level[name]
        else "ahead of every other algorithm by more than chance explains"
    )
    summary = f"{name} ranks first in {title} with {score}, {standing}."
    if len(level) > 2:
        pairs = len(level) * (len(level) - 1) // 2
        apart = pairs - sum(map(len, level.values())) // 2
        summary += f" Paired tests tell apart {apart} of the {pairs} pairs of algorithms."
    return summary


def _as_ranges(numbers: list[int]) -> str:
    """[1, 2, 3, 5] as '1 to 3, 5'."""
    starts = [number for number in numbers if number - 1 not in numbers]
    ends = [number for number in numbers if number + 1 not in numbers]
    return ", ".join(
        str(start) if start == end else f"{start}{', ' if end == start + 1 else ' to '}{end}"
        for start, end in zip(starts, ends, strict=True)
    )


def of_score(rows: pd.DataFrame, score: str, severities: str) -> pd.DataFrame:
    """Of the table of score comparisons."""
    return (
        rows[(rows["score"] == score) & (rows["severities"] == severities)] if len(rows) else rows
    )

"""What a study says of the user's target, as sentences and tables."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from facestress.aggregate.comparisons import CANNOT_TELL
from facestress.aggregate.limits import FAILS, MEETS
from facestress.config.conditions import CLEAN, Condition, families
from facestress.report.page_tables import Table, drop_empty_columns, percent
from facestress.report.ranking import listed
from facestress.report.view import DatasetTables
from facestress.report.wording import (
    fix_plurals,
    format_condition,
    format_level,
    format_name,
    format_series,
)

RATE_COLUMNS = ("identified", "strangers_accepted")
VERDICT_PHRASES = {
    MEETS: "it is met by {}",
    CANNOT_TELL: "the sample is too small to tell for {}",
    FAILS: "it is missed by {}",
}


@dataclass(frozen=True)
class Verdicts:
    view: DatasetTables
    target: str  # in words
    method: str  # how the threshold is set, if there is one
    rate_titles: tuple[str, ...]  # of the first one or two RATE_COLUMNS
    scope: str = ""  # such as the training size, between commas

    @property
    def pipeline(self) -> str:
        return str(self.view["limits"]["pipeline"].iloc[0])

    @property
    def sample_warning(self) -> str:
        if (self.view["limits"]["sample"] != "too small").all():
            return ""
        return "The threshold is provisional: the sample has too few impostors for that rate."

    def format_summary(self) -> str:
        names = self.view.clean("limits").groupby("verdict")["algorithm"].agg(list)
        clauses = [
            phrase.format(listed(names[verdict]))
            for verdict, phrase in VERDICT_PHRASES.items()
            if verdict in names
        ]
        sentence = (
            f"The target is {self.target}. On clean pictures{self.scope} {'; '.join(clauses)}."
        )
        return f"{sentence} {self.sample_warning}".strip()

    def build_clean_table(self) -> Table:
        """An algorithm that fails on clean images has no threshold to deploy."""
        has_threshold = len(self.rate_titles) > 1

        def format_threshold(row: Any) -> str:
            if not has_threshold or row["verdict"] == FAILS:
                return "do not deploy" if has_threshold else ""
            side = "below" if row["threshold_unit"].endswith(" distance") else "above"
            return f"{row['threshold_unit']} {side} {row['threshold']:.4f}"

        rows = [
            [row["algorithm"], row["verdict"], format_threshold(row), *self._format_rates(row)]
            for row in self._sort_by_verdict(self.view.clean("limits"))
        ]
        header = ["algorithm", "verdict", "threshold to deploy", *self.rate_titles]
        scope = self.scope or ","
        title = f"The verdict on clean pictures{scope} for a target of {self.target}"
        return self._make_table(
            "verdict", title, header, rows, f"{self.method} {self.sample_warning}"
        )

    def build_limit_table(self) -> Table:
        """Omit the algorithms that fail under every condition."""
        records = self._sort_by_verdict(self.view["limits"])
        non_failing_names = {row["algorithm"] for row in records if row["verdict"] != FAILS}
        conditions = {(each.name, each.parameters): each for each in self.view.conditions}
        rows = []
        for row in records:
            if row["algorithm"] in non_failing_names and row["manipulation"] != CLEAN.name:
                condition = conditions[row["manipulation"], row["parameters"]]
                failing = "" if pd.isna(row["fails_at"]) else f"{row['fails_at']:g}"
                rows.append(
                    [
                        row["algorithm"],
                        self._format_sweep_name(condition),
                        fix_plurals(row["summary"]),
                        failing and format_level(condition, failing),
                    ]
                )
        header = ["algorithm", "manipulation", "verdict", "fails at"]
        note = (
            "A level meets it only if the whole 95% interval does, there and at every milder one."
        )
        return self._make_table("limits", "How far the target holds", header, rows, note)

    def build_level_table(self, family: str) -> Table:
        levels = self.view["levels"]
        keys = {(each.name, each.parameters) for each in families(self.view.conditions)[family]}
        is_in_family = [
            x in keys for x in zip(levels["manipulation"], levels["parameters"], strict=True)
        ]
        rows = [
            [row["algorithm"], row["level"], *self._format_rates(row), row["verdict"]]
            for row in self._sort_by_verdict(self.view.format_conditions(levels[is_in_family]))
        ]
        header = ["algorithm", "level", *self.rate_titles, "verdict"]
        title = f"Each level of {format_name(family)}, for a target of {self.target}"
        return self._make_table(f"levels-{family}", title, header, rows)

    def _format_sweep_name(self, condition: Condition) -> str:
        family, conditions = next(
            item for item in families(self.view.conditions).items() if condition in item[1]
        )
        if not (level := condition.level):
            return format_condition(condition)
        details = [format_series(condition)] * (len({each.series for each in conditions}) > 1)
        values = [each.value for each in conditions]
        if min(values) < level.neutral < max(values):
            side = "above" if condition.value > level.neutral else "below"
            details.insert(0, f"{side} {level.neutral:g}")
        detail = ", ".join(filter(None, details))
        return format_name(family) + (f" ({detail})" if detail else "")

    def _sort_by_verdict(self, rows: pd.DataFrame) -> list[Any]:
        """Sort by the algorithm's clean verdict: those that meet the target come first."""
        clean = self.view.clean("limits").set_index("algorithm")["verdict"]
        rank = {name: {MEETS: 0, FAILS: 2}.get(verdict, 1) for name, verdict in clean.items()}
        return sorted(rows.to_dict("records"), key=lambda row: rank[row["algorithm"]])

    def _format_rates(self, row: Any) -> list[str]:
        return [percent(row, key, f"{key}_") for key in RATE_COLUMNS[: len(self.rate_titles)]]

    def _make_table(
        self, name: str, title: str, header: list[str], rows: list[list[str]], note: str = ""
    ) -> Table:
        header, rows = drop_empty_columns(header, rows)
        return Table(self.view.prefix + name, f"{title}.", header, rows, len(rows), note.strip())

"""The suite's part of the report: its rankings, its tables and its errors by severity."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from facestress.config.conditions import CLEAN, SEVERITIES
from facestress.report.canvas import Chart, Palette, percent_axis, small_panel
from facestress.report.page_tables import Table, percent
from facestress.report.ranking import Ranking, of_score, ranking_of
from facestress.report.wording import format_name

SCORES = {"mvce": "mVCE", "rmvce": "RmVCE", "mcei": "mCEI", "rank1_error": "rank-1 error"}
BY_CONDITION = {"vce": "VCE", "rank1_error": "rank-1 error", "cei": "CEI"}
ERROR_BEHIND = {"mvce": "vce", "rank1_error": "rank1_error"}
BANDS = {"low": "1 to 3", "high": "4 and 5", "all": "all"}
MEANINGS = {
    "mvce": "mVCE is the mean of 1 \N{MINUS SIGN} TAR at a FAR of 1%, with the threshold set in "
    "each condition; lower is better.",
    "rmvce": "RmVCE is mVCE less the clean error.",
    "mcei": "mCEI is the mean cosine between clean and corrupted descriptors. Each network has its "
    "own scale of cosines, so it does not rank them.",
    "rank1_error": "The rank-1 error is the mean over the conditions; lower is better.",
}


class SuiteContents:
    def __init__(self, dataset: str, tables: dict[str, pd.DataFrame]) -> None:
        self._scores, self._conditions, self._compared = (
            rows[rows["dataset"] == dataset] if len(rows) else rows
            for rows in map(tables.__getitem__, ("suite", "suite_conditions", "score_comparisons"))
        )
        self.name = self._scores["suite"].iloc[0]
        self._errors = _present(self._scores, ERROR_BEHIND)

    def rankings(self) -> list[Ranking]:
        return [self._ranking(score) for score in self._errors]

    def method(self) -> str:
        return (
            f"The suite {self.name} has 16 corruptions of ImageNet-C (Hendrycks and Dietterich, "
            "2019) at five severities, applied as if the face crop were 224 pixels wide. Its "
            "scores follow DecordFace, but from our own pictures and random draws. "
        ) + " ".join(MEANINGS[score] for score in _present(self._scores, SCORES))

    def tables(self) -> list[Table]:
        return [self._all_scores(), self._picture_quality(), self._by_condition()]

    def charts(self, palette: Palette) -> Iterator[Chart]:
        for score in self._errors:
            order, column = self._ranking(score).order, ERROR_BEHIND[score]
            means = self._conditions.groupby(["algorithm", "severity"])[column].mean()
            figure, axes = small_panel()
            for name in order:
                axes.plot(means[name], **palette.leading(order)[name])
            percent_axis(axes, SCORES[score])
            axes.autoscale(axis="y")
            axes.set_xticks([0, *SEVERITIES], ["clean", *map(str, SEVERITIES)])
            axes.set_xlabel("severity")
            palette.leading(order).legend(figure, order)
            caption = f"The {SCORES[score]} over the corruptions of {self.name}, by severity."
            yield Chart(f"suite-{score}-by-severity", caption, figure)

    def _ranking(self, score: str) -> Ranking:
        bands = {
            band: own.set_index("algorithm") for band, own in self._scores.groupby("severities")
        }
        rows = bands["all"].dropna(subset=score).sort_values(score, kind="stable")
        clean = self._conditions[self._conditions["manipulation"] == CLEAN.name]
        columns = {
            "clean": clean.set_index("algorithm")[ERROR_BEHIND[score]],
            "low": bands["low"][score],
            "high": bands["high"][score],
        }
        more = {name: [f"{x:.2%}" for x in own[rows.index]] for name, own in columns.items()}
        caption = (
            f"The suite {self.name}. {MEANINGS[score]} Low is severities 1 to 3, high 4 and 5."
        )
        if score == "mvce" and rows["sample"].iloc[0] == "too small":
            caption += " The sample has too few impostors to show that FAR."
        column, compared = (score, f"{score}_", 2), of_score(self._compared, score, "all")
        name, title = f"suite-{score}", SCORES[score]
        return ranking_of(name, caption, title, rows.reset_index(), column, more, compared)

    def _all_scores(self) -> Table:
        scores = _present(self._scores, SCORES)
        rows = [
            [
                row["algorithm"],
                BANDS[row["severities"]],
                *(percent(row, s, f"{s}_", 2) for s in scores),
            ]
            for row in self._scores.to_dict("records")
        ]
        header = ["algorithm", "severities", *(SCORES[score] for score in scores)]
        note = " ".join(MEANINGS[score] for score in scores)
        return Table("suite", f"All scores of {self.name}", header, rows, len(rows), note)

    def _picture_quality(self) -> Table:
        corrupted = self._conditions[self._conditions["severity"] > 0]
        rows = [
            [
                format_name(str(name)),
                *(f"{ssim:.2f} / {psnr:.0f}" for ssim, psnr in own[["ssim", "psnr"]].values),
            ]
            for name, own in corrupted.drop_duplicates(["manipulation", "severity"]).groupby(
                "manipulation", sort=False
            )
        ]
        title = "SSIM / PSNR in dB of the face crop, by corruption and severity"
        return Table("suite_quality", title, ["corruption", *map(str, SEVERITIES)], rows, len(rows))

    def _by_condition(self) -> Table:
        rates = _present(self._conditions, BY_CONDITION)

        def cells(row: Any) -> list[str]:
            place = [row["algorithm"], format_name(row["manipulation"]), str(row["severity"])]
            return [*place, *(percent(row, key, f"{key}_") for key in rates)]

        header = ["algorithm", "corruption", "severity", *(BY_CONDITION[key] for key in rates)]
        rows = list(map(cells, self._conditions.to_dict("records")))
        return Table(
            "suite_conditions", "The suite, by corruption and severity", header, rows, len(rows)
        )


def _present(rows: pd.DataFrame, columns: dict[str, str]) -> list[str]:
    return [column for column in columns if column in rows and rows[column].notna().any()]

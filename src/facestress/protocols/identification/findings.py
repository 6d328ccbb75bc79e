"""What the tables say, in plain sentences."""

from collections.abc import Iterator
from typing import Any

from facestress.config.conditions import CLEAN
from facestress.protocols.identification.view import View
from facestress.report.page_tables import percent
from facestress.report.ranking import describe_significance, select_best
from facestress.report.section import sample_caveat
from facestress.report.wording import format_condition, format_count, format_name


def findings(view: View, ranked: list[str]) -> Iterator[str]:
    yield from _clean(view, ranked)
    yield from _robustness(view, ranked[0])
    for find in (_trend, _detection, _enrolment):
        yield from find(view)
    yield from _open_set(view, ranked[0])


def _describe_value(view: View, row: Any) -> str:
    article = "an" if view.measure[0] in "aeiou" else "a"
    return f"{article} {view.measure} of {percent(row, 'accuracy')}"


def _clean(view: View, ranked: list[str]) -> Iterator[str]:
    best = select_best(view.under(CLEAN), "accuracy", ranked)
    name = best["algorithm"]
    splits = f" over {best['repeats']} splits" if best["repeats"] > 1 else ""
    sentence = (
        f"On clean pictures, {name} has {_describe_value(view, best)} on "
        f"{format_count(best['probes'], 'probe')} of "
        f"{format_count(best['people'], 'person', 'people')}{splits}."
    )
    yield sentence + describe_significance(name, view)


def _robustness(view: View, name: str) -> Iterator[str]:
    if view["robustness"].empty:
        return
    conditions = [
        c.condition for c in view.cells if c.algorithm.label == name and not c.condition.is_control
    ]
    place = view.algorithms.index(name)
    worst = min(conditions[1:], key=lambda each: view.under(each)["accuracy"].iloc[place])
    row = view.under(worst).iloc[place]
    if row["accuracy"] < view.under(CLEAN)["accuracy"].iloc[place]:
        value = _describe_value(view, row)
        yield f"{name} does worst under {format_condition(worst)}, with {value}."


def _trend(view: View) -> Iterator[str]:
    if len(view["robustness"]) > 2 and not view.has_distinct_algorithms:
        yield (
            "No two algorithms can be told apart on clean pictures, so this study cannot say "
            "whether stronger ones lose more under manipulation."
        )
    if not (trend := view.trend("normalised_drop")):
        return
    slope = trend.slope
    answer = "This study cannot tell whether stronger algorithms lose a larger or a smaller"
    if slope.low > 0:
        answer = "Manipulation evens out these algorithms: stronger ones lose a larger"
    elif slope.high < 0:
        answer = "Manipulation widens the gaps: stronger algorithms lose a smaller"
    yield (
        f"{answer} share of their accuracy "
        f"(slope {slope.value:.2f}, {slope.low:.2f} to {slope.high:.2f})."
    )


def _detection(view: View) -> Iterator[str]:
    rows = view.format_conditions(view["results"])
    worst = rows.loc[rows["not_detected"].idxmax()]
    if worst["not_detected"]:
        is_clean = worst["manipulation"] == format_name(CLEAN.name)
        where = f"under {worst['manipulation']}, {worst['level']}".removesuffix(", ")
        yield (
            f"No face was found in as many as {worst['not_detected']:,} of {worst['probes']:,} "
            f"probes ({'on clean pictures' if is_clean else where}). "
            "They count as errors."
        )


def _enrolment(view: View) -> Iterator[str]:
    if count := view["results"]["not_enrolled"].max():
        yield (
            f"As many as {count:,} probes are of people who could not be enrolled, because no face "
            "was found in their gallery photos. They count as errors."
        )


def _open_set(view: View, name: str) -> Iterator[str]:
    if len(view["open_set"]):
        clean = view.clean("open_set")
        best = clean[clean["algorithm"] == name].iloc[0]
        yield (
            f"At a threshold aimed at accepting {100 * best['aimed_fpir']:.3g}% of strangers, "
            f"{best['algorithm']} accepts {percent(best, 'fpir', 'fpir_')} of them and fails to "
            f"identify {percent(best, 'fnir', 'fnir_')} of the enrolled.{sample_caveat(best)}"
        )

"""Conditions in a reader's words, in place of the config's keys."""

import re

from facestress.config.conditions import CLEAN, Condition
from facestress.config.values import show
from facestress.plugins.docstrings import get_summary_line

PHRASE_START = re.compile(r"^(up to|down to|as far as) ")
PLACEMENTS = {"stage=photo": "before detection", "gallery=true": "gallery too"}
UNIT_NOTE = "A unit is a fiftieth of the face's width."


def format_name(name: str) -> str:
    return "clean" if name == CLEAN.name else name.replace("_", " ")


def format_level(condition: Condition, value: str | None = None) -> str:
    """Return '16-pixel faces' for face_pixels=16. `value` overrides the level."""
    value = value or show(condition.value)
    if not condition.level:
        return f"{format_name(condition.setting)} {value}" if condition.setting else ""
    return fix_plurals(PHRASE_START.sub("", condition.level.phrase).format(value))


def fix_plurals(text: str) -> str:
    return re.sub(r"(?<![\d.])(?<!or )1 (unit|stop)s", r"1 \1", text)


def _split_settings(text: str) -> list[str]:
    return re.split(r" (?=[\w.]+=)", text) if text else []


def format_series(condition: Condition) -> str:
    """Return the settings other than the level that differ within the condition's family."""
    settings = _split_settings(condition.series)
    return ", ".join(PLACEMENTS.get(x) or format_name(x.replace("=", " ", 1)) for x in settings)


def format_settings(conditions: list[Condition]) -> str:
    """Return every stated setting of a family's conditions, with all of its values."""
    settings = [_split_settings(condition.parameters) for condition in conditions]
    parts = []
    for column in zip(*([x for x in row if x not in PLACEMENTS] for row in settings), strict=True):
        key = column[0].partition("=")[0]
        values = [setting.partition("=")[2] for setting in column]
        *others, last = dict.fromkeys(values)
        text = f"{', '.join(others)} or {last}" if others else last
        is_level = key == conditions[0].setting and values == [show(x.value) for x in conditions]
        parts.append(
            format_level(conditions[0], text) if is_level else f"{format_name(key)} {text}"
        )
    for setting, words in PLACEMENTS.items():
        if count := sum(setting in row for row in settings):
            parts.append(words if count == len(settings) else f"{words}, and not")
    return "; ".join(parts)


def format_parameters(condition: Condition) -> str:
    return ", ".join(filter(None, [format_level(condition), format_series(condition)]))


def format_condition(condition: Condition) -> str:
    parameters = format_parameters(condition)
    return format_name(condition.name) + (f" ({parameters})" if parameters else "")


def describe_manipulation(condition: Condition) -> str:
    """Return the summary line of each step's docstring. Backticks mark its settings."""
    lines = [get_summary_line(step.target) for step in condition.steps]
    text = " Then: ".join(filter(None, lines))
    return (
        f"{text} {UNIT_NOTE}"
        if re.search(r"\bunits?\b", f"{text} {format_level(condition)}")
        else text
    )


def format_count(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"

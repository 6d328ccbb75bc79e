"""Marks the setting that says how strong a manipulation is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    neutral: float  # changes nothing; the further a value is from it, the worse the picture
    examples: tuple[float, ...]  # swept when a config gives no value
    phrase: str  # completes "meets the target ...", with {} for the value
    axis_label: str = ""  # with its unit; the default is the setting's name

"""`facestress list`."""

from typing import Any

from facestress.align.models import FIVE_POINTS, SIXTY_EIGHT_POINTS
from facestress.classify.preparation import Preparation
from facestress.component import Loader
from facestress.config.conditions import manipulation_settings
from facestress.config.values import Setting, settings_of, show, show_settings
from facestress.ingest.builtin import NAMES
from facestress.manipulate.level import Level
from facestress.plugins.docstrings import get_summary_line
from facestress.registry import (
    ALGORITHMS,
    CLASSIFIERS,
    CORRUPTIONS,
    DETECTORS,
    EXTRACTORS,
    MANIPULATIONS,
    SUITES,
)
from facestress.workflow.locations import presets


def show_catalogue() -> None:
    print("Algorithms")
    for name, settings in ALGORITHMS.items():
        print(f"  {name:16}{show_settings(settings.items())}")
    print(f"  {'any of them':16}{_settings(settings_of(Preparation))}")
    parts = {"Detectors": DETECTORS, "Extractors": EXTRACTORS, "Classifiers": CLASSIFIERS}
    for title, names in parts.items():
        print(f"\n{title}")
        for name, reference in names.items():
            target = Loader().load(reference).target
            _describe(name, target, settings_of(target))
    print("\nManipulations (each also takes stage=aligned|photo and gallery=false|true)")
    for name, reference in MANIPULATIONS.items():
        target = Loader().load(reference).target
        _describe(name, target, manipulation_settings(target))
    print("\nCommon corruptions (each takes severity=1 to 5, stage and gallery)")
    print("  Without `severity`, contrast and motion_blur mean the manipulations above.")
    for name, reference in CORRUPTIONS.items():
        _describe(name, Loader().load(reference).target, {})
    print("\nLandmarks, for detectors that give none")
    for weights in (FIVE_POINTS, SIXTY_EIGHT_POINTS):
        print(f"  {weights.name}, licence: {weights.licence}")
    print(f"\nData sets: {', '.join(NAMES)}\nSuites: {', '.join(SUITES)}")
    print(f"Presets: {', '.join(presets())}")


def _describe(name: str, target: Any, settings: dict[str, Setting]) -> None:
    lines = [get_summary_line(target), _settings(settings)]
    if hasattr(target, "downloads") and not any(each.required for each in settings.values()):
        lines += [f"weights: {each.name}, licence: {each.licence}" for each in target().downloads]
    lines += [
        f"weights: {x.name}, licence: {x.licence}" for x in getattr(target, "weights", None) or ()
    ]
    print(f"  {name:15} " + f"\n  {'':16}".join(filter(None, lines)))


def _settings(settings: dict[str, Setting]) -> str:
    def default(setting: Setting) -> str:
        if level := setting.marker(Level):
            return show(level.examples)
        return "?" if setting.required else show(setting.default)

    return " ".join(f"{name}={default(setting)}" for name, setting in settings.items())

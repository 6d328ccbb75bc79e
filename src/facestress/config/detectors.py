"""A data set's `detector`, with a list of them spread into an axis."""

from typing import Any

from facestress.component import Component, Loader
from facestress.config.lookup import component, look_up
from facestress.config.values import (
    axes_of,
    combinations,
    refuse_unknown,
    settings_of,
    show_settings,
    shown_apart,
)
from facestress.errors import UserError
from facestress.registry import DETECTORS


def read_detectors(given: Any, where: str, loader: Loader) -> dict[str, Component]:
    """Each variant by its label. An entry is a name, or a name with its settings under it."""
    entries: list[tuple[Any, Any]] = []
    for entry in given if isinstance(given, list) else [given]:
        entries += entry.items() if isinstance(entry, dict) else [(entry, None)]
    if not entries or not all(isinstance(stated, dict | None) for _, stated in entries):
        raise UserError(
            f"{where}: give a name, a list of names, or settings as in {{yunet: {{score: 0.8}}}}."
        )
    detectors = {}
    for name, stated in entries:
        found, place = look_up(name, DETECTORS, where, loader), f"{where}.{name}"
        if found.plugin and isinstance(found.target, type):
            raise UserError(f"{where}: {name} must be a function that takes a photo.")
        settings = settings_of(found.target, skip=bool(found.plugin))
        refuse_unknown(stated or {}, settings, place)
        axes = axes_of(settings, stated or {}, place, loader.folder)
        for chosen in combinations(axes, place):
            shown = [(key, shown_apart(chosen[key], axes[key])) for key in stated or {}]
            label = f"{name} {show_settings(shown)}".strip()
            detectors[label] = component(name, found, chosen)
    return detectors

"""Find the class or function behind a name in the config."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from facestress.component import Component, Found, Loader
from facestress.config.values import settings_of, shown_apart
from facestress.errors import UserError, suggest
from facestress.plugins.plugin import blame_user_code


def look_up(name: Any, builtin: dict[str, str], where: str, loader: Loader) -> Found:
    if not isinstance(name, str) or (name not in builtin and ".py:" not in name):
        raise UserError(
            f"{where}: unknown name '{name}'. {suggest(name, builtin)} "
            "Your own is written as file.py:name."
        )
    try:
        return loader.load(builtin.get(name, name))
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


def component(name: str, found: Found, settings: dict[str, Any]) -> Component:
    return Component(name.rpartition(":")[2], found.target, settings, found.module, found.plugin)


def extractor_component(
    name: str,
    found: Found,
    settings: dict[str, Any],
    variants: list[dict[str, Any]],
    where: str,
    loader: Loader,
) -> Component:
    """An extractor, with the code that its settings name loaded, and named for its files."""
    loaded = dict(settings)
    for key, setting in settings_of(found.target).items():
        if setting.names_code and (reference := settings[key]):
            if ".py:" not in reference:
                raise UserError(f"{where}.{key}: write it as file.py:name, not '{reference}'.")
            module, target, plugin = look_up(reference, {}, f"{where}.{key}", loader)
            loaded[key] = Component(reference, target, {}, module, plugin)
    files = [
        shown_apart(value, [each[key] for each in variants])
        if len({each[key] for each in variants}) > 1
        else _from_folder(value, loader.folder)
        for key, value in settings.items()
        if isinstance(value, Path)
    ]
    detail = "_".join(str(Path(file).with_suffix("")) for file in files)
    return replace(component(name, found, loaded), detail=detail)


def _from_folder(file: Path, folder: Path) -> str:
    """The path from the config's folder, or else the file with its own folder."""
    start = folder.resolve() if file.is_relative_to(folder.resolve()) else file.parent.parent
    return str(file.relative_to(start))


def try_out(make: Any, where: str) -> Any:
    """Construct something, so that it can refuse settings that are wrong only together."""
    try:
        return make()
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    except Exception as error:
        raise (blame_user_code(error) or error) from None

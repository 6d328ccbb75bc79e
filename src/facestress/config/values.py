"""Check values against type annotations, and word what is wrong with them."""

import inspect
import itertools
import json
import math
import pathlib
from annotationlib import Format, get_annotations
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from facestress.component import Component
from facestress.errors import UserError, suggest

MAX_CELLS = 100_000


def show(value: Any) -> str:
    """A value as a config would have it. 10 and 10.0 look alike."""
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    if isinstance(value, float):
        return repr(value + 0.0).removesuffix(".0")
    if isinstance(value, tuple | list):
        return f"[{','.join(map(show, value))}]"
    return value.name if isinstance(value, Path | Component) else str(value)


def shown_apart(value: Any, among: Iterable[Any]) -> Any:
    """A file as its name, with as many of its folders as tell it from the others of an axis."""
    if not isinstance(value, Path):
        return value
    others = [other.parts for other in among if isinstance(other, Path) and other != value]
    length = 1
    while any(parts[-length:] == value.parts[-length:] for parts in others):
        length += 1
    return Path(*value.parts[-length:]).as_posix()


def show_settings(settings: Iterable[tuple[str, Any]]) -> str:
    return " ".join(f"{key}={show(value)}" for key, value in settings)


def complaint(where: str, value: Any, messages: list[str]) -> UserError:
    wishes = dict.fromkeys(message.partition("should ")[2] or message for message in messages)
    given = repr(value) if isinstance(value, str) else show(value)
    return UserError(f"{where}: {given} is not allowed. It should {', or '.join(wishes)}.")


@dataclass(frozen=True)
class Setting:
    annotation: Any
    default: Any

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def names_code(self) -> bool:
        """Whether the config gives it as file.py:name, and the component gets what that names."""
        return Component in get_args(self.annotation)

    def marker(self, kind: Any) -> Any:
        """The object of this kind in its `Annotated` type, if there is one."""
        return next((item for item in get_args(self.annotation) if isinstance(item, kind)), None)

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        try:
            return TypeAdapter(str | None if self.names_code else self.annotation)
        except PydanticUserError:  # a user's own type, which only their code can check
            return TypeAdapter(Any)

    def check(self, value: Any, where: str, folder: Path) -> Any:
        """The value in the annotated type. Going through JSON lets lists pass for tuples."""
        try:
            checked = self._adapter.validate_json(json.dumps(value), strict=True)
        except ValidationError as error:
            raise complaint(where, value, [detail["msg"] for detail in error.errors()]) from None
        return checked + 0.0 if isinstance(checked, float) else _located(checked, where, folder)

    def default_value(self, where: str, folder: Path) -> Any:
        """The default as `check` would give it, so that stating it changes no digest."""
        if type(self.default) is int and float in get_args(self.annotation)[:1]:
            return float(self.default)
        if isinstance(self.default, str | Path):
            with suppress(UserError):
                if isinstance(path := self.check(str(self.default), where, folder), Path):
                    return path
        return self.default

    def axis(self, value: Any, where: str, folder: Path) -> list[Any]:
        """The values to try: those in a list, unless the setting itself takes a list."""
        if not isinstance(value, list):
            return [self.check(value, where, folder)]
        if self.annotation is not Any:
            with suppress(UserError):
                return [self.check(value, where, folder)]
        if not value:
            raise UserError(f"{where}: the list is empty. Give one or more values.")
        checked = [self.check(item, where, folder) for item in value]
        return list({repr(item): item for item in checked}.values())


def _located(value: Any, where: str, folder: Path) -> Any:
    """The value with every path in it counted from the config's folder."""
    if isinstance(value, Path):
        path = (folder / value.expanduser()).resolve()
        if not path.exists():
            raise UserError(f"{where}: {path} does not exist.")
        return path
    if type(value) in (list, tuple):
        return type(value)(_located(item, where, folder) for item in value)
    if type(value) is dict:
        return {key: _located(item, where, folder) for key, item in value.items()}
    return value


@cache
def settings_of(target: Any, skip: int = 0) -> dict[str, Setting]:
    """The parameters of a function or a constructor, after the first `skip`."""
    function = inspect.unwrap(target.__init__ if inspect.isclass(target) else target)
    parameters = inspect.signature(target, annotation_format=Format.FORWARDREF).parameters
    return {
        name: Setting(_annotation(function, name), parameter.default)
        for name, parameter in list(parameters.items())[skip:]
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


def _annotation(function: Any, name: str) -> Any:
    """Resolved alone, since another of a user's annotations may exist only for type checkers."""
    given = get_annotations(function, format=Format.FORWARDREF).get(name, Any)
    known = {"Path": Path, "pathlib": pathlib} | getattr(function, "__globals__", {})
    try:
        alone = SimpleNamespace(__annotations__={name: given})
        return get_type_hints(alone, known, include_extras=True)[name]
    except NameError, AttributeError, TypeError:
        return Any


def refuse_unknown(given: Iterable[str], known: Iterable[str], where: str) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            raise UserError(f"{where}: unknown key '{key}'. {suggest(key, known)}")


def axes_of(
    settings: Mapping[str, Setting], given: Mapping[str, Any], where: str, folder: Path
) -> dict[str, list[Any]]:
    """The checked values of each setting: those given, or else its default."""
    axes = {}
    for name, setting in settings.items():
        if name in given:
            axes[name] = setting.axis(given[name], f"{where}.{name}", folder)
        elif setting.required:
            raise UserError(f"{where}: '{name}' is missing. Give it a value.")
        else:
            axes[name] = [setting.default_value(f"{where}.{name}", folder)]
    return axes


def combinations(axes: Mapping[Any, list[Any]], where: str) -> list[dict[Any, Any]]:
    check_cells(math.prod(map(len, axes.values())), where)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def check_cells(count: int, where: str) -> None:
    if count > MAX_CELLS:
        raise UserError(
            f"{where} makes {count:,} cells or more; the limit is {MAX_CELLS:,}. "
            "Shorten the lists, or split the study."
        )

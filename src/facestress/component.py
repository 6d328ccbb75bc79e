"""A detector, manipulation, extractor or classifier together with its settings."""

import contextlib
import importlib
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from facestress.device import Runtime
from facestress.engine.artifact import slug
from facestress.engine.behaviour import imports_of
from facestress.engine.fingerprint import DISTRIBUTIONS, Code
from facestress.errors import UserError, suggest
from facestress.plugins.plugin import Plugin
from facestress.storage.results import ResultsFolder

_IMPORTING = threading.Lock()


class Found(NamedTuple):
    module: ModuleType
    target: Any  # a class or a function
    plugin: Plugin | None


@dataclass(frozen=True, eq=False)
class Component:
    name: str
    target: Any
    settings: dict[str, Any]
    module: ModuleType
    plugin: Plugin | None = None
    detail: str = ""  # tells it from others of its name, in file names only

    def create(self) -> Any:
        if self.plugin is None:
            return self.target(**self.settings)
        with self.plugin.running(self._settings_files):
            return self.target(**self.settings)

    @contextlib.contextmanager
    def working(self, alone: bool = False) -> Iterator[None]:
        """Put this around the work of a job. `alone` gives a user's code one thread at a time."""
        if self.plugin is None:
            yield
            return
        with self.plugin.running(self._settings_files, alone):
            yield
        self.plugin.save_ledger()

    @property
    def is_users(self) -> bool:
        return self.plugin is not None

    @property
    def short_name(self) -> str:
        """For file names, in which a hyphen separates the parts."""
        name = slug(self.name, 24)
        return (f"{name}_{slug(self.detail, 30)}" if self.detail else name).replace("-", "_")

    @cached_property
    def downloads(self) -> tuple[Any, ...]:
        """The published weights that a built-in declares."""
        return self._declared("downloads") or ()

    @cached_property
    def landmarks(self) -> str | None:
        """The arrangement of landmarks that it needs, if any."""
        asks = getattr(self.module, "NEEDS_LANDMARKS", False)
        return "dlib" if asks else self._declared("landmarks")

    @cached_property
    def uses_gpu(self) -> bool:
        """Whether an extractor would use a GPU. A user's own does, unless it says otherwise."""
        return bool(getattr(self.target if self.is_users else self.create(), "uses_gpu", True))

    @cached_property
    def runtime(self) -> Runtime | None:
        """The library whose device decides an extractor's rounding, if there is one."""
        return self._declared("runtime") or ("torch" if self.uses_gpu else None)

    @cached_property
    def job_key(self) -> str:
        """Differs between users' models, so that one that fails takes no other's job with it."""
        has_files = any(isinstance(value, Path) for value in self.settings.values())
        if not (self.is_users or has_files):
            return self.short_name
        return f"{self.short_name} {self.module.__name__} {self.settings}"

    def _declared(self, name: str) -> Any:
        is_declared = not self.is_users and hasattr(self.target, name)
        return getattr(self.create(), name) if is_declared else None

    @cached_property
    def _settings_files(self) -> frozenset[str]:
        return self.plugin.name_files(self.settings) if self.plugin else frozenset()

    def import_libraries(self) -> None:
        """Import now what its functions would: threads that do so side by side can fail."""
        with _IMPORTING:
            for name, level in imports_of(Path(str(self.module.__file__)).read_bytes()):
                if not level and name.partition(".")[0] in DISTRIBUTIONS:
                    with contextlib.suppress(ImportError):
                        importlib.import_module(name.rpartition(".")[0] or name)

    def recipe(self) -> dict[str, Any]:
        recipe = {"name": self.name, "code": Code(Path(str(self.module.__file__)))}
        if self.plugin:
            return recipe | self._plugins_recipe
        target = self.target.__name__
        return recipe | {"target": target, "settings": self.settings, "weights": self.downloads}

    @cached_property
    def _plugins_recipe(self) -> dict[str, Any]:
        assert self.plugin
        return self.plugin.recipe(self.settings, self._settings_files)


class Loader:
    """Loads the components of one config. Each of the user's files runs once."""

    def __init__(self, folder: Path = Path(), results: ResultsFolder | None = None) -> None:
        self.folder, self.results = folder, results or ResultsFolder()
        self.plugins: dict[Path, Plugin] = {}

    def load(self, reference: str) -> Found:
        """What `package.module:name` or `file.py:name` refers to."""
        place, _, name = reference.rpartition(":")
        plugin = self._plugin(place) if place.endswith(".py") else None
        module = plugin.module if plugin else importlib.import_module(place)
        if not callable(getattr(module, name, None)):
            defined = [
                key
                for key, value in vars(module).items()
                if getattr(value, "__module__", None) == module.__name__
            ]
            raise UserError(f"{place} has no class or function '{name}'. {suggest(name, defined)}")
        return Found(module, getattr(module, name), plugin)

    def _plugin(self, file: str) -> Plugin:
        path = (self.folder / Path(file).expanduser()).resolve()
        if path not in self.plugins:
            self.plugins[path] = Plugin(path, self.results)
        return self.plugins[path]


def built_in(registry: dict[str, str], name: str, **settings: Any) -> Component:
    found = Loader().load(registry[name])
    return Component(name, found.target, settings, found.module)


def components_in(values: Iterable[Any]) -> Iterator[Component]:
    """The components among these values, and within them at any depth."""
    for value in values:
        if isinstance(value, Component):
            yield value
            yield from components_in(value.settings.values())
        elif isinstance(value, tuple):
            yield from components_in(value)
        elif is_dataclass(value):
            yield from components_in(getattr(value, field.name) for field in fields(value))

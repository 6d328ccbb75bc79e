"""A user's own Python file, loaded."""

import atexit
import gc
import importlib
import json
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from facestress.engine.artifact import canonical, digest_of
from facestress.engine.fingerprint import Code
from facestress.errors import UserError
from facestress.plugins.environment import observe_reads
from facestress.plugins.imports import Imports
from facestress.plugins.ledger import Ledger, portable
from facestress.plugins.states import Use
from facestress.plugins.watch import EVENTS, Watch, this_thread, unwatched
from facestress.plugins.workers import prepare_for_workers
from facestress.storage.hashes import sha256
from facestress.storage.results import ResultsFolder

MODULE_PREFIX = "facestress_user_"


class Plugin:
    def __init__(self, path: Path, results: ResultsFolder) -> None:
        if not path.is_file():
            raise UserError(f"{path} does not exist. Paths start from the config's folder.")
        self.ledger = Ledger(results)
        self.watch = Watch(path, self.ledger)
        self._one_thread = threading.RLock()
        self.module = ModuleType(MODULE_PREFIX + sha256(bytes(path))[:16])
        self.module.__file__ = str(path)
        sys.modules[self.module.__name__] = self.module
        importlib.invalidate_caches()
        try:
            code = compile(self.watch.read_entry(path), path, "exec", dont_inherit=True)
            self.imports = Imports(path, self.watch.see_import)
            with self.running():
                exec(code, vars(self.module))
        except Exception as error:
            if isinstance(error, ImportError) and "no known parent package" in str(error):
                raise UserError(
                    f"{path} is part of a package. Import what you need from that package in a "
                    "file beside it, and name that file."
                ) from None
            raise blame_user_code(error) or UserError(f"{path}: {error}") from None
        # An edit of the source that has run so far starts a new ledger.
        sources = {
            portable(file): self.ledger.first_states.get(Use("source", str(file)))
            for file in self.watch.sources
        }
        self.key = digest_of([portable(path), sources, Code(path)])
        self._starts = self.watch.starts | self.watch.folders
        self.ledger.open(self.key)

    @contextmanager
    def running(
        self, settings_files: frozenset[str] = frozenset(), alone: bool = False
    ) -> Iterator[None]:
        """Put this around every call into the file. `alone` keeps other such callers waiting."""
        with (
            self._one_thread if alone else nullcontext(),
            _turns.of(self),
            this_thread(settings_files),
        ):
            yield

    def name_files(self, settings: dict[str, Any]) -> frozenset[str]:
        """Note the files that settings could name, and give their paths."""
        texts = list(_texts(settings))
        paths = {
            os.path.abspath(s / os.path.expanduser(text)) for s in self._starts for text in texts
        }
        with unwatched():
            for path in paths:
                self.ledger.note(Use("setting", path))
        return frozenset(paths)

    def save_ledger(self) -> None:
        """Call this before anything that the plug-in computed is stored."""
        with unwatched():
            for module in list(self.imports.modules.values()):  # compiled ones are never opened
                if (file := vars(module).get("__file__")) and not file.endswith(".py"):
                    self.ledger.note(Use("file", os.path.abspath(file)))
            self.ledger.save()

    def recipe(self, settings: dict[str, Any], settings_files: frozenset[str]) -> dict[str, Any]:
        """The ledger stands for the content of any path among the settings."""
        plain = json.loads(json.dumps(settings, default=_path_or_recipe))
        return {
            "settings": plain,
            "ledger": self.key,
            "changed": self.ledger.changes(settings_files),
        }


def _path_or_recipe(value: Any) -> Any:
    return portable(value) if isinstance(value, Path) else canonical(value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        if "\0" not in (text := os.fspath(value)) and text:
            yield text
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


class _Turns:
    """Lets any number of threads run one plug-in, while other plug-ins wait."""

    def __init__(self) -> None:
        self.current: Plugin | None = None
        self._last: Plugin | None = None
        self._callers = 0
        self._freed = threading.Condition()

    @contextmanager
    def of(self, plugin: Plugin) -> Iterator[None]:
        with self._freed:
            self._freed.wait_for(lambda: self.current in (None, plugin))
            if self.current is None:
                _start_watching()
                if self._last not in (None, plugin):
                    _end_joblibs_workers()
                self._last = plugin
                plugin.imports.install()
            self.current, self._callers = plugin, self._callers + 1
        try:
            yield
        finally:
            with self._freed:
                self._callers -= 1
                if not self._callers:
                    self.current = None
                    plugin.imports.uninstall()
                    self._freed.notify_all()


_turns = _Turns()


def _end_joblibs_workers() -> None:
    """joblib keeps its worker processes, and with them another plug-in's modules."""
    if loky := sys.modules.get("joblib.externals.loky"):
        loky.get_reusable_executor(reuse=True).shutdown()


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in EVENTS and (plugin := _turns.current):
        plugin.watch.see(event, arguments, sys._getframe().f_back)


def _note_variable(name: str) -> None:
    if plugin := _turns.current:
        plugin.watch.note_variables([name])


@cache
def _start_watching() -> None:
    observe_reads(_note_variable)
    sys.addaudithook(_audit)  # for good, so only once there is a plug-in
    prepare_for_workers()
    atexit.unregister(gc.freeze)  # only the last collection closes the files that it leaves open


def blame_user_code(error: BaseException) -> UserError | None:
    """The error with its place in the user's own file, if it came through one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").startswith(MODULE_PREFIX):
            place = f"{frame.f_code.co_filename}, line {line}"
            return UserError(f"{place}: {type(error).__name__}: {error}")
    return None

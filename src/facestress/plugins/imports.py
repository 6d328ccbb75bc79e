"""Give each plug-in the modules and the search path of a program that runs alone."""

import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from pathlib import Path
from types import FrameType, ModuleType

from facestress.engine.behaviour import imports_of
from facestress.engine.fingerprint import DISTRIBUTIONS, PACKAGE, files_of

OURS = (f"{PACKAGE}{os.sep}", f"{sysconfig.get_path('stdlib')}{os.sep}", "<frozen")


def is_library(file: str) -> bool:
    """Whether the file belongs to facestress, to Python or to an installed package."""
    return file.startswith(OURS) or "site-packages" in file or "dist-packages" in file


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def is_importlib(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("importlib", "_frozen_importlib"))


class Imports:
    """Python has one table of modules, so a plug-in's own are in it only while the plug-in runs."""

    def __init__(self, entry: Path, on_import: Callable[[str, Iterable[str]], None]) -> None:
        """`on_import` gets each module that the user's code asks for, and the folders searched."""
        self._entry, self._on_import = entry, on_import
        self._path = [*sys.path, str(entry.parent), os.getcwd()]
        self.modules: dict[str, ModuleType] = {}
        # A neighbour goes before a package of its name even if Snakemake has imported that.
        named = {name.partition(".")[0] for name, _ in imports_of(entry.read_bytes())}
        named -= {entry.stem, *sys.stdlib_module_names, *DISTRIBUTIONS}
        self._neighbours = [name for name in named if files_of(name, entry.parent)]

    def install(self) -> None:
        self._hidden = {n: sys.modules.pop(n) for n in self._neighbours if n in sys.modules}
        self._outer_path, self._outer_modules = sys.path[:], set(sys.modules)
        sys.path[:] = self._path
        sys.modules.update(self.modules)
        sys.meta_path = [self, *sys.meta_path]  # a new list, since other threads may be walking it

    def uninstall(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        added = set(sys.modules) - self._outer_modules
        users_modules = [name for name in added if _is_users(name, sys.modules.get(name))]
        self.modules = {name: sys.modules.pop(name) for name in users_modules}
        sys.modules.update(self._hidden)
        self._path, sys.path[:] = sys.path[:], self._outer_path

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        """For the user's own imports, the plug-in's folder goes before installed packages.

        It is not simply put first on the path, where a file such as profile.py would break
        the libraries.
        """
        if name in sys.stdlib_module_names:
            return None
        importer = next(frame for frame in callers(sys._getframe(1)) if not is_importlib(frame))
        if is_library(importer.f_code.co_filename):
            return None
        self._on_import(name, path or [each for each in sys.path if each not in self._outer_path])
        if path:
            return None
        # Folders that the plug-in has put at the front of the path go first of all.
        inserted = takewhile(lambda each: each not in self._outer_path, sys.path)
        spec = PathFinder.find_spec(name, [*inserted, str(self._entry.parent)])
        # A file timm.py that imports timm means the library, and so does a bare folder of data.
        return spec if spec and spec.origin not in (None, importer.f_code.co_filename) else None


def _is_users(name: str, module: ModuleType | None) -> bool:
    spec = getattr(module, "__dict__", {}).get("__spec__")
    if spec is None:
        return False
    places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    if not places or any(map(is_library, places)):
        return False
    # A library that was built in place cannot be imported a second time.
    return name.partition(".")[0] not in DISTRIBUTIONS

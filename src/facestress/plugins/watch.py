"""See which files a running plug-in opens, through Python's audit events."""

import ast
import contextlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, Literal

from facestress.engine.behaviour import imports_of, reads_docstrings
from facestress.engine.fingerprint import PACKAGE, files_of
from facestress.plugins import mentions
from facestress.plugins.environment import REFERENCE, VOLATILE_VARIABLES, find_variable_names
from facestress.plugins.imports import callers, is_importlib, is_library
from facestress.plugins.ledger import Ledger
from facestress.plugins.states import Use
from facestress.storage.hashes import cache_folder

LISTING = {"os.listdir", "os.scandir"}
# For these events, the place of the argument that names files.
NAMING = {"sqlite3.connect": 0, "ctypes.dlopen": 0, "os.system": 0, "subprocess.Popen": 1}
EVENTS = {"open", "os.rename", *LISTING, *NAMING}
WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
SYSTEM_FOLDERS = ("/proc", "/sys", "/etc", "/dev/fd")  # these differ between a cluster's nodes
SETTINGS_FILES = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt", ".csv")
LARGEST_SETTINGS_FILE = 2**20


class _Thread(threading.local):
    settings_files: frozenset[str] | None = None  # of the component that it is running, if any
    is_noting = False


_thread = _Thread()


@contextlib.contextmanager
def this_thread(settings_files: frozenset[str]) -> Iterator[None]:
    """Take what this thread opens for the plug-in's. The settings' files are noted already."""
    before, _thread.settings_files = _thread.settings_files, settings_files
    try:
        yield
    finally:
        _thread.settings_files = before


@contextlib.contextmanager
def unwatched() -> Iterator[None]:
    """Hashing a file opens it, which is not the plug-in's doing."""
    before, _thread.is_noting = _thread.is_noting, True
    try:
        yield
    finally:
        _thread.is_noting = before


class Watch:
    def __init__(self, entry: Path, ledger: Ledger) -> None:
        self._ledger, self._process = ledger, os.getpid()
        self.starts = {entry.parent, Path.cwd()}  # where a relative name may be counted from
        self.folders: set[Path] = set()  # those that the sources name
        self.sources: list[Path] = []
        self._scanned: set[str] = set()
        self._reads_docstrings = False
        results = ledger.results
        self._never_listed = (results.root.absolute(), results.figures.absolute())
        ours = [results.artifacts, results.records, results.logs]
        ours += [Path(".snakemake"), cache_folder() / "hashes"]
        self._ignored = tuple(
            f"{each}{os.sep}" for each in (*SYSTEM_FOLDERS, *map(Path.absolute, ours))
        )

    def see(self, event: str, arguments: tuple[Any, ...], cause: FrameType | None) -> None:
        """Take one of the EVENTS, from any thread."""
        if _thread.is_noting or (_thread.settings_files is None and _is_our_thread(cause)):
            return
        with unwatched():
            if event == "open":
                self._see_opening(arguments[0], arguments[2], cause)
            elif event == "os.rename":
                if path := self._path(arguments[1]):
                    self._ledger.note_writing(path, appends=False)
            elif _is_importing_a_library(cause):
                return
            elif event in NAMING:
                for path in self._paths(_words(arguments[NAMING[event]])):
                    if os.path.isfile(path):
                        self._note_file(path)
            elif not (cause and is_importlib(cause)):
                self._see_listing(arguments[0] or ".")
            if os.getpid() != self._process:  # a forked worker, which may end at any moment
                self._ledger.save()

    def note_variables(self, names: Iterable[str]) -> None:
        with unwatched():
            for name in names:
                if not VOLATILE_VARIABLES.fullmatch(name):
                    self._ledger.note(Use("variable", name))
            if os.getpid() != self._process:
                self._ledger.save()

    def read_entry(self, entry: Path) -> bytes:
        """The content of the file that the config names, which is run and not imported."""
        with unwatched():
            self._note_file(str(entry), "source")
            return entry.read_bytes()

    def see_import(self, name: str, folders: Iterable[str]) -> None:
        """A module that is not in these folders now may be put there later."""
        places = [os.path.join(folder, name.rpartition(".")[2]) for folder in folders]
        with unwatched():
            for path in self._paths(
                f"{at}{end}" for at in places for end in (".py", "/__init__.py")
            ):
                self._ledger.note(Use("mention", path))

    def _see_opening(self, given: Any, flags: int, cause: FrameType | None) -> None:
        if not (path := self._path(given)):
            return
        if "__pycache__" in path:
            # Bytecode counts as current after an edit that keeps the size and the date.
            # When it cannot be opened, Python compiles the source.
            raise FileNotFoundError(f"{path}: a plug-in's modules are run from their source")
        if flags & WRITING:
            self._ledger.note_writing(path, appends=bool(flags & os.O_APPEND))
        elif not _is_importing_a_library(cause):
            is_imported = cause and is_importlib(cause) and path.endswith(".py")
            self._note_file(path, "source" if is_imported else "file")

    def _see_listing(self, given: Any) -> None:
        if (path := self._path(given)) and Path(path) not in self._never_listed:
            self._ledger.note(Use("listing", path))

    def _note_file(self, path: str, kind: Literal["file", "source"] = "file") -> None:
        if path not in (_thread.settings_files or ()):
            self._ledger.note(Use(kind, path))
        if path in self._scanned:
            return
        self._scanned.add(path)
        file = Path(path)
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if file.suffix == ".py":
                self._note_source(file)
            elif file.suffix in SETTINGS_FILES and file.stat().st_size < LARGEST_SETTINGS_FILE:
                content = file.read_text(errors="replace")
                self.note_variables(REFERENCE.findall(content))
                texts = mentions.texts_in_data(content)
                named = mentions.named_files(texts, self.starts | {file.parent}, self.folders)
                self._note_mentions(filter(os.path.isfile, named))

    def _note_source(self, file: Path) -> None:
        source, starts = file.read_bytes(), self.starts | {file.parent}
        self.sources.append(file)
        self._reads_docstrings |= reads_docstrings(source)
        # Such code may read any other file's docstrings, so every byte of them all counts.
        for each in self.sources if self._reads_docstrings else ():
            self._ledger.note(Use("file", str(each)))
        texts = set(mentions.texts_in_source(ast.parse(source)))
        self.note_variables(find_variable_names(texts, source))
        self.folders |= mentions.named_folders(texts, starts)
        self._note_mentions(mentions.named_files(texts, starts, self.folders))
        for module, level in imports_of(source):
            top = module.partition(".")[0]
            if not level and top not in sys.stdlib_module_names and top != PACKAGE.name:
                self._ledger.note(Use("library", top))
                # A script that runs as a command imports its neighbours unseen.
                for neighbour in files_of(module, file.parent):
                    self._note_file(str(neighbour), "source")

    def _note_mentions(self, files: Iterable[Path]) -> None:
        for path in self._paths(files):
            # The study's own config and logs change all the time, and no library opens a source.
            if not (path.endswith((".log", ".py")) or path == os.path.abspath("config.yaml")):
                self._ledger.note(Use("mention", path))

    def _paths(self, given: Iterable[Any]) -> list[str]:
        return [path for path in map(self._path, given) if path]

    def _path(self, given: Any) -> str | None:
        """The absolute path, if it is one that could be the user's."""
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        path = os.path.abspath(os.fsdecode(given))
        return None if is_library(path) or (path + os.sep).startswith(self._ignored) else path


def _words(command: Any) -> list[str]:
    """The arguments of a command, and the words of any that a shell would split."""
    given = command if isinstance(command, list | tuple) else [command]
    whole = [os.fsdecode(word) for word in given if word]
    return whole + [part.strip("'\"") for word in whole for part in word.split()]


def _is_our_thread(frame: FrameType | None) -> bool:
    """Whether facestress or Snakemake started this thread, and not the plug-in."""
    modules = (str(caller.f_globals.get("__name__")) for caller in callers(frame))
    return any(name.partition(".")[0] in (PACKAGE.name, "snakemake") for name in modules)


def _is_importing_a_library(frame: FrameType | None) -> bool:
    """What a library reads as it starts, such as its list of fonts, is not the plug-in's."""
    for caller in callers(frame):
        if not is_library(caller.f_code.co_filename):
            return False
        if caller.f_code.co_name == "<module>":
            return True
    return False

"""What a plug-in has ever used, and the state in which it first met each thing.

A digest is needed before a job runs, but what a plug-in opens is known only afterwards. So the
recipe holds those things that now differ from their first state. A new entry changes no digest:
nothing that was built before it had used that thing.
"""

import contextlib
import json
import os
import secrets
import threading
from pathlib import Path
from typing import Any

from facestress.engine.artifact import digest_of
from facestress.plugins.environment import hash_variable
from facestress.plugins.states import NAMED_KINDS, Use, state_of
from facestress.storage.results import ResultsFolder

_TOKEN = secrets.token_hex(4)
COMPARED = ("source", "file", "mention", "setting", "listing", "library")


class Ledger:
    def __init__(self, results: ResultsFolder) -> None:
        self.results = results
        self.first_states: dict[Use, Any] = {}  # each thing's state when this process first met it
        self.folder: Path | None = None
        self._environment = dict(os.environ)  # before the plug-in sets any variable
        self._stored: dict[Use, list[Any]] = {}
        self._planned: dict[Use, Any] = {}  # the stored things' states when the run was planned
        self._created_before: set[str] = set()
        self._unsaved: list[Use] = []
        self._lock = threading.RLock()
        if hasattr(os, "fork"):  # another thread may hold the lock at that moment
            os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.RLock()

    def open(self, key: str) -> None:
        """Read what earlier runs have stored, and note the state that each thing has now."""
        self.folder = (self.results.artifacts / "_plugins" / key).absolute()
        for file in self.folder.glob("*.jsonl"):
            for line in file.read_bytes().splitlines():
                with contextlib.suppress(ValueError):  # the last line of a killed job
                    kind, name, state = json.loads(line)
                    name = name if kind in NAMED_KINDS else os.path.abspath(name)
                    self._stored.setdefault(Use(kind, name), []).append(state)
        self._planned = {
            use: self._read_state(use) for use in self._stored if use.kind != "setting"
        }
        self._created_before = {use.name for use in self._stored if use.kind == "created"}

    def note(self, use: Use) -> None:
        """Note a use before it happens."""
        with self._lock:
            if use not in self.first_states:
                self.first_states[use] = self._read_state(use)
                self._unsaved.append(use)

    def note_writing(self, path: str, appends: bool) -> None:
        is_new = Use("created", path) in self.first_states or not os.path.lexists(path)
        self.note(Use("created" if is_new and not appends else "output", path))

    def save(self) -> None:
        with self._lock:
            new = [
                use for use in self._unsaved if use not in self._stored and use.kind != "created"
            ]
            self._unsaved = []
            self._store({use: self.first_states[use] for use in new})

    def changes(self, settings_files: frozenset[str]) -> dict[str, Any]:
        """What differed from its first state when the run was planned."""
        outputs, written = self._names("output"), self._names("output", "created")
        stored = {
            use: firsts
            for use, firsts in self._stored.items()
            if use.name not in outputs and (use.kind != "setting" or use.name in settings_files)
        }
        used = {use.name for use in stored if use.kind in COMPARED}
        changes = {}
        for use, firsts in stored.items():
            now = _without(written, use, self._planned.get(use, self.first_states.get(use)))
            if use.kind == "created":
                is_used = not used.isdisjoint([use.name, *map(str, Path(use.name).parents)])
                is_changed = is_used and now not in firsts
            else:
                differs = any(_without(written, use, first) != now for first in firsts)
                is_changed = differs and use.name not in written
            if is_changed:
                shown = digest_of(now) if isinstance(now, dict) else now
                changes[f"{use.kind} {_portable(use)}"] = shown
        return changes

    def finish_job(self) -> list[str]:
        """The things that have changed since they were planned or used, so that no result holds."""
        with self._lock:
            created = [use for use in self.first_states if use.kind == "created"]
            left = {
                use: state_of(use, self.results)
                for use in created
                if use.name not in self._created_before
            }
            self._store(
                {use: s for use, s in left.items() if s and s not in self._stored.get(use, ())}
            )
            written, restless = self._names("output", "created"), self._names("restless")
            edited = []
            for use in self.first_states.keys() | self._planned.keys():
                if use.kind not in COMPARED or use.name in written:
                    continue
                now = _without(written, use, state_of(use, self.results))
                befores = [
                    _without(written, use, at[use])
                    for at in (self.first_states, self._planned)
                    if use in at
                ]
                if all(before == now for before in befores):
                    continue
                # A file that is named but never opened may be a compiled library's output, so
                # its change is no error. It changes the next run's digest instead.
                if use.kind in ("mention", "setting"):
                    if use.name in restless or all(_only_adds(b, now) for b in befores):
                        continue
                    self._store({Use("restless", use.name): None})
                edited.append(use.name)
            return edited

    def _read_state(self, use: Use) -> Any:
        if use.kind == "variable":
            return hash_variable(use.name, self._environment)
        return state_of(use, self.results)

    def _names(self, *kinds: str) -> set[str]:
        return {use.name for use in (*self._stored, *self.first_states) if use.kind in kinds}

    def _store(self, states: dict[Use, Any]) -> None:
        if not (states and self.folder):
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        # A file for each process, so that a cluster's jobs need no lock.
        with (self.folder / f"{_TOKEN}-{os.getpid()}.jsonl").open("a") as file:
            for use, state in states.items():
                self._stored.setdefault(use, []).append(state)
                print(json.dumps([use.kind, _portable(use), state]), file=file)


def portable(path: Path) -> str:
    """The path from the study's folder if it lies inside, so that the folder can be moved."""
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(path)


def _portable(use: Use) -> str:
    return use.name if use.kind in NAMED_KINDS else portable(Path(use.name))


def _without(written: set[str], use: Use, state: Any) -> Any:
    """A folder's state without the files that the plug-in wrote. An empty one is as none."""
    if not isinstance(state, dict):
        return state
    return {k: v for k, v in state.items() if os.path.join(use.name, k) not in written} or None


def _only_adds(before: Any, now: Any) -> bool:
    if isinstance(before, dict) and isinstance(now, dict):
        return before.items() <= now.items()
    return before is None

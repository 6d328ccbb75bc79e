"""Reuse work photo by photo.

A stage that treats each photo alone stores a key beside each row: a hash of all that it read of
that photo. Artifacts with the same `method` give the same row for the same key, so a new one copies
the rows that earlier ones hold, and computes only the rest. A folder for each method lists them.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from facestress.arrays import Array, chunks
from facestress.device import RUNTIMES, chosen_device
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.engine.listings import earlier_files
from facestress.errors import UserError
from facestress.parallel import map_ordered

KEY_BYTES = 16
Rows = dict[str, Array]  # arrays that have one row for each photo


class UnequalRows(ValueError):
    """The rows of one array differ in length. The argument lists the lengths."""


def key_of(*parts: Any) -> bytes:
    """A hash of arrays, numbers, text and other keys."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, str | bytes):
            hashed.update(ascii(part if isinstance(part, bytes) else str(part)).encode())
        else:
            array = np.ascontiguousarray(part)
            hashed.update(f"{array.dtype.str}{array.shape}".encode())
            hashed.update(array.data)
    return hashed.digest()[:KEY_BYTES]


def as_array(keys: Sequence[bytes]) -> Array:
    return np.frombuffer(b"".join(keys), np.uint8).reshape(-1, KEY_BYTES)


def write_by_photo(
    artifacts: list[Artifact],
    keys: list[bytes],
    compute: Callable[[list[Artifact], Array], list[Rows]],
    batch_size: int,
    threads: int,
    columns: dict[str, Array],
    attrs: dict[str, Any] | None = None,
    verify: Callable[[Rows, Rows], None] | None = None,
) -> None:
    """Write artifacts that have a row for each key.

    `compute` gets some of the artifacts and the places of a batch of keys, and gives each
    artifact's rows. `columns` and `attrs` are stored as they are, and never reused. Where reused
    and new rows are mixed, `verify` gets one reused row, as stored and as computed again.
    """
    if artifacts[0].settings.get("device") == "auto":  # the job, not the recipe, knows the device
        device_types = [chosen_device(runtime) for runtime in RUNTIMES]
        keys = [key_of(key, *device_types) for key in keys]
    with ExitStack() as stack:
        alike: dict[tuple[int, ...], list[_Filler]] = {}
        for artifact in artifacts:
            filler = _Filler(artifact, keys, stack)
            alike.setdefault(filler.missing, []).append(filler)
        for missing, fillers in alike.items():
            batches = [np.array(missing[part]) for part in chunks(len(missing), batch_size)]
            work = partial(compute, [filler.artifact for filler in fillers])
            reused = np.setdiff1d(range(len(keys)), missing)[-1:]
            batches += [reused] if verify and missing and len(reused) else []
            computed = map_ordered(work, batches, threads, fillers[0].artifact.name)
            for places, results in zip(batches, computed, strict=True):
                for filler, rows in zip(fillers, results, strict=True):
                    if verify and places is reused:
                        verify(filler.read_earlier(keys[reused[0]]), rows)
                    else:
                        filler.insert(places, rows)
            for filler in fillers:
                filler.finish(columns, attrs or {})


class _Filler:
    """Writes one artifact's rows in order: earlier ones copied, and new ones as they come."""

    def __init__(self, artifact: Artifact, keys: list[bytes], stack: ExitStack) -> None:
        self.artifact, self._keys, self._written = artifact, keys, 0
        self._earlier = _find_earlier(artifact, set(keys), stack)
        self.missing = tuple(place for place, key in enumerate(keys) if key not in self._earlier)
        self._out = stack.enter_context(hdf5.write(artifact))
        self._shapes: dict[str, tuple[int, ...]] = {}

    def insert(self, places: Array, rows: Rows) -> None:
        for run in np.split(np.arange(len(places)), np.flatnonzero(np.diff(places) > 1) + 1):
            self._copy_until(places[run[0]])
            self._append({name: array[run[0] : run[-1] + 1] for name, array in rows.items()})

    def finish(self, columns: dict[str, Array], attrs: dict[str, Any]) -> None:
        self._copy_until(len(self._keys))
        self._out.put(key=as_array(self._keys), **columns)
        reused = len(self._keys) - len(self.missing)
        self._out.attrs.update(attrs, reused=reused, by_photo=np.bytes_(" ".join(self._shapes)))

    def read_earlier(self, key: bytes) -> Rows:
        reader, index = self._earlier[key]
        names = reader.attrs["by_photo"].decode().split()
        return {name: reader.rows(name, slice(index, index + 1)) for name in names}

    def _copy_until(self, stop: int) -> None:
        for key in self._keys[self._written : stop]:
            self._append(self.read_earlier(key))

    def _append(self, rows: Rows) -> None:
        for name, array in rows.items():
            if (shape := self._shapes.setdefault(name, array.shape[1:])) != array.shape[1:]:
                raise UnequalRows(sorted([shape[-1], array.shape[-1]]))
        self._out.append(**rows)
        self._written += len(array)


def _find_earlier(
    artifact: Artifact, wanted: set[bytes], stack: ExitStack
) -> dict[bytes, tuple[hdf5.Reader, int]]:
    """Where each of the wanted keys has a row already. The files stay open on the stack."""
    found: dict[bytes, tuple[hdf5.Reader, int]] = {}
    for path in earlier_files(artifact):
        if len(found) == len(wanted):
            break
        # The rows of a file that is damaged, or that has just been deleted, are computed again.
        with suppress(UserError, FileNotFoundError), ExitStack() as opened:
            reader = opened.enter_context(hdf5.Reader(path))
            stored = enumerate(map(bytes, reader["key"]))
            new = {key: (reader, at) for at, key in stored if key in wanted and key not in found}
            if new:
                found |= new
                stack.push(opened.pop_all())
    return found

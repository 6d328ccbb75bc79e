"""Read and write artifacts. Each file has one writer, appears by rename, and holds its recipe."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, Self

import h5py
import numpy as np

from facestress.arrays import Array
from facestress.engine.artifact import Artifact
from facestress.engine.sink import Sink
from facestress.errors import UserError
from facestress.storage.atomic import replacing
from facestress.storage.hashes import sha256

RECIPE = "facestress_recipe"
CHUNK_BYTES = 2**17
DAMAGE = (OSError, KeyError, ValueError, RuntimeError)


class Writer:
    def __init__(self, file: h5py.File, sink: Sink) -> None:
        self.attrs = file.attrs
        self._file, self._sink = file, sink
        self._arrays: dict[str, h5py.Dataset] = {}
        self._waiting: dict[str, list[Array]] = {}

    def put(self, **arrays: Any) -> None:
        """Store whole arrays, or lists of numbers or of text."""
        for name, values in arrays.items():
            rows = np.asarray(values)
            if rows.dtype.kind in "UO":
                # Fixed-width text lies in the chunks, where the checksum covers it.
                encoded = np.char.encode(rows.astype(str), "utf-8")
                rows = encoded.astype(h5py.string_dtype("utf-8", max(encoded.itemsize, 1)))
            self._extend(name, rows)

    def append(self, **batches: Array) -> None:
        """Add rows of numbers. Small batches wait for more, since each call of HDF5 is slow."""
        for name, rows in batches.items():
            waiting = self._waiting.setdefault(name, [])
            waiting.append(rows)
            if len(waiting) * rows.nbytes >= CHUNK_BYTES:
                self.flush(name)

    def flush(self, *names: str) -> None:
        """Store the waiting rows of the named arrays, or else of all."""
        for name in names or list(self._waiting):
            waiting = self._waiting.pop(name)
            self._extend(name, waiting[0] if len(waiting) == 1 else np.concatenate(waiting))

    def _extend(self, name: str, rows: Array) -> None:
        if name not in self._arrays:
            shape = rows.shape[1:]
            row_bytes = rows.itemsize * int(np.prod(shape))
            chunk = (max(1, min(len(rows), CHUNK_BYTES // row_bytes)), *shape)
            self._arrays[name] = self._file.create_dataset(
                name, (0, *shape), rows.dtype, maxshape=(None, *shape), chunks=chunk,
                fletcher32=True,
            )  # fmt: skip
        stored = self._arrays[name]
        start = len(stored)
        stored.resize(start + len(rows), axis=0)
        stored[start:] = rows
        self._sink.check()


class Reader:
    """Reads an artifact. In a run a damaged one is removed, so that the next builds it again."""

    def __init__(self, source: Artifact | Path, in_run: bool = True) -> None:
        self._path = source if isinstance(source, Path) else source.path
        self._in_run = in_run
        self._arrays: dict[str, h5py.Dataset] = {}
        if not (in_run or self._path.exists()):
            raise UserError(f"{self._path} has been pruned or deleted. Run this study again.")
        with if_damaged(self._path, self._discard):
            self._file = open_file(self._path)
            self.attrs = dict(self._file.attrs)
            if in_run and not self._path.stem.endswith(sha256(self.attrs[RECIPE])[:16]):
                raise ValueError("it holds another recipe")

    def input_files(self) -> dict[str, Path]:
        """By role, wherever the results folder has been moved."""
        artifacts = self._path.absolute().parents[2]
        inputs = json.loads(self.attrs["inputs"]).items()
        return {
            role: _find_by_digest(artifacts.joinpath(*PurePath(path).parts[-3:]))
            for role, path in inputs
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __contains__(self, name: str) -> bool:
        with if_damaged(self._path, self._discard):
            return name in self._file

    def __getitem__(self, name: str) -> Array:
        return self.rows(name, slice(None))

    def rows(self, name: str, rows: slice | Array) -> Array:
        """A slice of an array, or its rows at increasing indices."""
        with if_damaged(self._path, self._discard):
            if name not in self._arrays:
                self._arrays[name] = self._file[name]
            stored = self._arrays[name]
            if isinstance(rows, slice):
                values = stored[rows]
            else:  # runs of neighbours read far faster than one scattered selection
                runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
                parts = [stored[run[0] : run[-1] + 1] if len(run) else stored[:0] for run in runs]
                values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values

    def _discard(self) -> UserError:
        if not self._in_run:
            return UserError(f"{self._path} is damaged. Delete it, and run again.")
        self._path.unlink(missing_ok=True)
        return UserError(f"{self._path} was damaged and has been removed. Run again to rebuild it.")


def _find_by_digest(path: Path) -> Path:
    """Return the artifact at `path`, or one with the same recipe that a later run named anew."""
    same_recipe = () if path.exists() else path.parent.glob(f"*-{path.name.rpartition('-')[2]}")
    return min(same_recipe, default=path)


@contextmanager
def if_damaged(path: Path, refusal: Callable[[], UserError]) -> Iterator[None]:
    """Raise the refusal in place of any of the errors that h5py gives for a damaged file."""
    try:
        yield
    except DAMAGE as error:
        if number := getattr(error, "errno", None):  # the system's, such as a lack of permission
            raise OSError(number, os.strerror(number), str(path)) from None
        raise refusal() from None


def open_file(path: Path) -> h5py.File:
    # HDF5's locks fail on some network file systems, and a finished file never changes.
    return h5py.File(path, "r", locking=False)


def load(artifact: Artifact, *names: str) -> list[Array]:
    with Reader(artifact) as reader:
        return [reader[name] for name in names]


@contextmanager
def create(path: Path) -> Iterator[Writer]:
    with Sink(path, "w+") as sink:
        with h5py.File(sink, "w", libver="v110") as file:
            yield (writer := Writer(file, sink))
            writer.flush()
        sink.check()


@contextmanager
def write(artifact: Artifact) -> Iterator[Writer]:
    with replacing(artifact.path) as temporary, create(temporary) as out:
        inputs = {role: source.path.as_posix() for role, source in artifact.inputs.items()}
        out.attrs[RECIPE] = np.bytes_(artifact.recipe_text)
        out.attrs["inputs"] = np.bytes_(json.dumps(inputs))
        yield out


def recipe_of(path: Path) -> str | None:
    """The recipe in a file, or None if the file is not a readable artifact."""
    with suppress(*DAMAGE), open_file(path) as file:
        return file.attrs[RECIPE].decode()
    return None

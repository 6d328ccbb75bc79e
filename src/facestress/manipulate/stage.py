"""The manipulate stage: many conditions in one pass over the aligned pictures."""

from contextlib import ExitStack

import numpy as np

from facestress.align.pictures import BATCH, as_arrays
from facestress.arrays import Array, chunks
from facestress.engine import hdf5
from facestress.engine.artifact import REPLAYED, Artifact, digest_of
from facestress.engine.fingerprint import Code
from facestress.engine.reuse import as_array, key_of
from facestress.ingest.photo_table import Photos
from facestress.manipulate.replay import Originals
from facestress.parallel import map_ordered

SAMPLE = 12  # the pictures that a replayed condition stores


def build(artifacts: list[Artifact], threads: int) -> None:
    """The artifacts differ only in their steps."""
    photos = Photos.load(artifacts[0].inputs["photos"])
    rows = chosen_rows(artifacts[0], photos)
    with Originals(artifacts[0].inputs, artifacts[0].settings["seed"]) as originals:
        if kept := [each for each in artifacts if each.form != REPLAYED]:
            _write_pictures(kept, originals, rows, photos.name[rows], threads)
        if replayed := [each for each in artifacts if each.form == REPLAYED]:
            _write_samples(replayed, originals, rows, photos.name[rows])


def chosen_rows(artifact: Artifact, photos: Photos) -> Array:
    """The photos to manipulate: all of them, unless the probes are fixed."""
    only = artifact.settings["only"]
    return only.rows(photos) if only else np.arange(len(photos.name))


def sample_of(rows: Array) -> Array:
    return rows[:: max(len(rows) // SAMPLE, 1)][:SAMPLE]


def batch_size(conditions: int) -> int:
    """Fewer photos at once where each becomes many pictures."""
    return max(min(4 * BATCH // conditions, BATCH), 1)


def _write_pictures(
    artifacts: list[Artifact], originals: Originals, rows: Array, names: Array, threads: int
) -> None:
    chains = [artifact.settings["steps"] for artifact in artifacts]

    keys = originals.manipulation_keys(rows)
    checksums = [_checksums(artifact, keys) for artifact in artifacts]

    def work(part: slice) -> list[dict[str, Array]]:
        batches = list(map(as_arrays, originals.manipulate(rows[part], chains)))
        for chain, arrays, checksum in zip(chains, batches, checksums, strict=True):
            if not any(step.is_users for step in chain):  # a user's keeps the hash of its pixels
                arrays["checksum"] = checksum[part]
        return batches

    with ExitStack() as stack:
        files = [stack.enter_context(hdf5.write(artifact)) for artifact in artifacts]
        parts = chunks(len(rows), batch_size(len(artifacts)))
        for batches in map_ordered(work, parts, threads, "manipulating"):
            for out, arrays in zip(files, batches, strict=True):
                out.append(**arrays)
        for out in files:
            out.put(row=rows, name=names)


def _write_samples(
    artifacts: list[Artifact], originals: Originals, rows: Array, names: Array
) -> None:
    """Store all but the pixels, of which a sample is enough."""
    places = np.searchsorted(originals.row, rows)
    unchanged = {name: originals[name][places] for name in ("frame", "landmarks", "detected")}
    keys = originals.manipulation_keys(rows)
    sample_rows = sample_of(rows)
    samples = originals.manipulate(sample_rows, [each.settings["steps"] for each in artifacts])
    for artifact, sample in zip(artifacts, samples, strict=True):
        with hdf5.write(artifact) as out:
            out.put(row=rows, name=names, **unchanged)
            out.put(checksum=_checksums(artifact, keys))
            out.put(sample_row=sample_rows, sample=[picture.face.pixels for picture in sample])


def _checksums(artifact: Artifact, keys: list[bytes]) -> Array:
    """A hash of how each picture is made, which is the same whether or not it is stored."""
    settings = artifact.settings
    making = digest_of([settings["steps"], settings["seed"], Code.of(__name__)])
    return as_array([key_of(key, making) for key in keys])

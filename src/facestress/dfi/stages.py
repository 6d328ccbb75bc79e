"""The three DFI stages: the pool's features once, the edits in shards, and their joining."""

import numpy as np

from facestress.align.pictures import BATCH, Picture, PictureReader, as_arrays
from facestress.arrays import Array, chunks, padded
from facestress.dfi.attributes import read_attributes
from facestress.dfi.editor import Editor
from facestress.dfi.pool import Pool
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import Rows, key_of, write_by_photo
from facestress.ingest.photo_table import Photos
from facestress.manipulate.stage import chosen_rows

EDIT_BATCH = 8
SCALE_SAMPLE = 64


def _editor(artifact: Artifact) -> Editor:
    return Editor(*(artifact.settings[key] for key in ("network", "size", "precision")))


def build_pool(artifact: Artifact, threads: int) -> None:
    """The features of every pool photo that has the source or the target attribute."""
    settings = artifact.settings
    editor = _editor(artifact)
    table = read_attributes(settings["attributes"])

    def describe(_: object, places: Array) -> list[Rows]:
        faces = padded([picture.face for picture in pictures.read(rows[places])], EDIT_BATCH)
        features = editor.features(editor.shrink(faces))[: len(places)]
        return [{"features": features.half().cpu().numpy()}]

    with PictureReader(artifact.inputs["pictures"]) as pictures:
        names = pictures["name"]
        sources, targets = Pool.of(table, names, *settings["edit"]).sides
        rows = pictures.row[(sources | targets) & pictures.detected]
        columns = {"row": rows, "name": names[rows]}
        write_by_photo([artifact], pictures.keys(rows), describe, EDIT_BATCH, threads, columns)


def build_scale(artifact: Artifact, threads: int) -> None:
    """Each channel's scale, from a sample of the pool. All edits and the control share it."""
    editor = _editor(artifact)
    with PictureReader(artifact.inputs["pictures"]) as pictures, hdf5.write(artifact) as out:
        rows = pictures.row[pictures.detected]
        sample = pictures.read(rows[:: max(len(rows) // SCALE_SAMPLE, 1)][:SCALE_SAMPLE])
        features = editor.features(editor.shrink([picture.face for picture in sample]))
        out.put(scale=editor.feature_scale(features.mean(dim=0).cpu().numpy()))


def build_shard(artifact: Artifact, threads: int) -> None:
    settings = artifact.settings
    photos = Photos.load(artifact.inputs["photos"])
    rows = chosen_rows(artifact, photos)[slice(*settings["part"])]
    editor = _editor(artifact)
    (scale,) = hdf5.load(artifact.inputs["scale"], "scale")
    moves = np.zeros((len(rows), len(scale)), np.float32)
    if "pool" in artifact.inputs and len(rows):
        moves = steps_along(directions(artifact, photos.name[rows]), scale, settings["step"])

    def edit(_: object, places: Array) -> list[Rows]:
        batch = pictures.read(rows[places])
        faces = padded([picture.face for picture in batch], EDIT_BATCH)
        steps = moves[padded(places.tolist(), EDIT_BATCH)]
        edited = editor.edit(faces, steps, scale, settings["iterations"])
        return [as_arrays(list(map(Picture.showing, batch, edited[: len(batch)], strict=True)))]

    with PictureReader(artifact.inputs["pictures"]) as pictures:
        parts = zip(pictures.keys(rows), pictures.detected[rows], moves, strict=True)
        keys = [key_of(face, detected, move, scale) for face, detected, move in parts]
        attrs = {"precision": np.bytes_(settings["precision"])}
        write_by_photo([artifact], keys, edit, EDIT_BATCH, threads, {"row": rows}, attrs)


def directions(shard: Artifact, probes: Array) -> Array:
    """For each probe, the mean features of its target neighbours minus its source neighbours'."""
    pool_settings, k = shard.inputs["pool"].settings, shard.settings["k"]
    table = read_attributes(path) if (path := shard.settings["attributes"]) else None
    with hdf5.Reader(shard.inputs["pool"]) as stored:
        edit = pool_settings["edit"]
        pool = Pool.of(read_attributes(pool_settings["attributes"]), stored["name"], *edit)
        groups = pool.usable_groups(k, edit)
        described = [
            dict(zip(table.titles, values, strict=True))
            if table and (values := table.of(name)) is not None
            else None
            for name in probes
        ]
        weights = np.array([pool.weights(probe, groups, k) for probe in described])
        return _mean_of(stored, weights > 0) - _mean_of(stored, weights < 0)


def _mean_of(pool: hdf5.Reader, members: Array) -> Array:
    """For each row of `members`, the mean features of the pool photos that it marks.

    Sums of float16 are exact in float64, so a probe's mean does not depend on the other probes.
    """
    used = np.flatnonzero(members.any(axis=0))
    total = sum(
        members[:, used[part]].astype(float) @ pool.rows("features", used[part]).astype(float)
        for part in chunks(len(used), BATCH)
    )
    return (total / members.sum(axis=1, keepdims=True)).astype(np.float32)


def steps_along(directions: Array, scale: Array, step: float) -> Array:
    """The method's step: a direction that is faint, such as a moustache's, is taken further.

    The same rule would shrink a strong direction, as few neighbours give, to nothing. So from a
    strength of 1 up, the move keeps its length.
    """
    strength = np.maximum(np.mean((directions * scale) ** 2, axis=1, keepdims=True), 1e-6)
    return step * directions / np.minimum(strength, np.sqrt(strength))


def join_shards(artifact: Artifact, threads: int) -> None:
    photos = Photos.load(artifact.inputs["photos"])
    with hdf5.write(artifact) as out:
        for shard in (shard for role, shard in artifact.inputs.items() if role != "photos"):
            with hdf5.Reader(shard) as stored:
                if "pixels" in stored:
                    names = ("row", "checksum", "pixels", "frame", "landmarks", "detected")
                    out.append(**{name: stored[name] for name in names})
        out.put(name=photos.name[chosen_rows(artifact, photos)])

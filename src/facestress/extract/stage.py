"""The extract stage: one feature vector for each picture that shows a face."""

import time
from functools import partial

import numpy as np

from facestress.arrays import Array, padded
from facestress.component import Component
from facestress.device import chosen_device
from facestress.engine.artifact import Artifact
from facestress.engine.reuse import Rows, UnequalRows, write_by_photo
from facestress.errors import UserError
from facestress.extract.features import LEVELS, SAME_WIDTH, validate_features
from facestress.extract.plugin import get_batch_size, require_reproducible, transform_with_plugin
from facestress.manipulate.replay import open_pictures
from facestress.parallel import per_thread

BATCH = 32


def build(artifact: Artifact, threads: int) -> None:
    component: Component = artifact.settings["extractor"]
    extractor = per_thread(component.create)  # a user's own need not be safe to share
    size = get_batch_size(component.target, component.name) or BATCH
    if component.is_users and isinstance(stated := component.settings.get("batch_size"), int):
        size = max(size, stated)
    verify = partial(require_reproducible, name=component.name) if component.is_users else None

    def describe(_: object, places: Array) -> list[Rows]:
        faces = [picture.face for picture in source.read(rows[places])]
        batch = faces if component.is_users else padded(faces, size)
        with component.working():
            start = time.perf_counter()
            if artifact.form == LEVELS:
                name, values = LEVELS, extractor().levels(batch)
            elif component.is_users:
                name, values = "features", transform_with_plugin(extractor(), batch, component.name)
            else:
                returned = extractor().transform(batch)
                name, values = "features", validate_features(returned, len(batch), component.name)
            seconds = np.full(len(faces), (time.perf_counter() - start) / len(batch), np.float32)
        return [{name: values[: len(faces)], "seconds": seconds}]

    settings = {} if component.is_users else component.settings
    attrs = {"precision": np.bytes_(settings.get("precision", "float32"))}
    attrs["device"] = np.bytes_(chosen_device(component.runtime) if component.runtime else "cpu")
    with open_pictures(artifact.inputs["pictures"], artifact.inputs.get("landmarks")) as source:
        rows = source.row[source.detected]
        columns = {"row": rows, "name": source["name"][source.detected]}
        try:
            write_by_photo(
                [artifact], source.keys(rows), describe, size, threads, columns, attrs, verify
            )
        except UnequalRows as error:
            raise UserError(f"{component.name} {SAME_WIDTH}, but gave {error}.") from None

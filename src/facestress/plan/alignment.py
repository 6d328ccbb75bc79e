"""Choose how a data set is aligned."""

import numpy as np

from facestress.align.aligner import Aligner
from facestress.align.cropped import ARCFACE_SIDE, LONGEST_SIDE, Cropped
from facestress.align.face import CENTRE_SHARE
from facestress.align.geometry import ARCFACE_POINTS, PICTURE_SIDE, fit_similarity, move
from facestress.align.yunet import WEIGHTS as YUNET_WEIGHTS
from facestress.align.yunet import YuNet
from facestress.component import Component
from facestress.config.schema import Dataset
from facestress.errors import UserError
from facestress.ingest.builtin import ALREADY_CROPPED
from facestress.ingest.photos import BadPhoto, decode, size_of
from facestress.ingest.store import Store, contents_while_planning

SAMPLE = 15
LARGEST_CROP_BYTES = 200_000  # a larger file is no 112-pixel crop, and is not read to see
# The median and the upper quartile of how far aligning would move a sample's faces, in pixels.
# Aligned LFW crops have 3 and 4, aligned profiles 6 and 9, and a detector's boxes 12 and 14.
MAX_TEMPLATE_DISTANCES = (6, 11)
TAKEN_AS_CROPS = (
    f"Its pictures are {ARCFACE_SIDE}×{ARCFACE_SIDE}, and a sample shows no face off ArcFace's "
    "template, so they are taken as aligned ArcFace crops. Set `align` if they are not."
)


def aligner_of(dataset: Dataset, detector: Component, store: Store) -> Aligner | Cropped:
    mode = dataset.align or _usual_mode(dataset, store)
    if mode in ("none", "arcface"):
        return Cropped(
            mode, is_inferred=mode == "arcface" and not (dataset.align or dataset.is_bin)
        )
    if mode == "centre":
        return Aligner(mode, None, dataset.centre_share or CENTRE_SHARE)
    return Aligner(mode, detector, subject=dataset.subject)


def estimate_image_bytes(aligner: Aligner | Cropped, store: Store) -> int:
    """Return the approximate size of one aligned image."""
    if isinstance(aligner, Aligner):
        return 3 * PICTURE_SIDE**2
    median_file = sorted(store.files(), key=lambda file: file.size)[len(store.files()) // 2]
    ((_, content),) = contents_while_planning([median_file])
    width, height = size_of(content) or (LONGEST_SIDE, LONGEST_SIDE)
    return 3 * int(np.clip(width * height, ARCFACE_SIDE**2, LONGEST_SIDE**2))


def _usual_mode(dataset: Dataset, store: Store) -> str:
    if dataset.is_bin:
        return "arcface"
    if dataset.main_source in ALREADY_CROPPED or dataset.main_source.lower().endswith(".mat"):
        return "none"
    asks_to_detect = {"detector", "subject"} & dataset.model_fields_set
    return "arcface" if not asks_to_detect and _holds_arcface_crops(store) else "landmarks"


def _holds_arcface_crops(store: Store) -> bool:
    """Judged by most of a sample, so that the align stage can name a picture of another size."""
    files = store.files()
    sample = list(dict.fromkeys(files[len(files) * place // SAMPLE] for place in range(SAMPLE)))
    small = [file for file in sample if file.size < LARGEST_CROP_BYTES]
    contents = [content for _, content in contents_while_planning(small)]
    sizes, crop_size = list(map(size_of, contents)), (ARCFACE_SIDE, ARCFACE_SIDE)
    if sizes.count(crop_size) <= (len(sample) - sizes.count(None)) / 2:
        return False
    crops = [content for content, size in zip(contents, sizes, strict=True) if size == crop_size]
    try:
        YUNET_WEIGHTS.fetch()
    except UserError as error:
        advice = "YuNet checks whether the 112×112 images are aligned. Set `align` to skip that."
        raise type(error)(f"{error}\n{advice}") from None
    distances = [d for content in crops if (d := _measure_template_distance(content)) is not None]
    # Without a detected face, detecting would fail on every image.
    return not distances or all(np.quantile(distances, [0.5, 0.75]) <= MAX_TEMPLATE_DISTANCES)


def _measure_template_distance(content: bytes) -> float | None:
    """Return how far aligning would move the face's points, or None without a face."""
    try:
        face = YuNet().find_subject(decode(content))
    except BadPhoto:
        return None
    if face is None or face.points is None:
        return None
    moves = move(face.points, fit_similarity(face.points, ARCFACE_POINTS)) - face.points
    return float(np.sqrt(np.mean(np.sum(moves**2, axis=1))))

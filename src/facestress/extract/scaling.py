"""Detect a grossly wrong `mean` and `std`, by how well a model separates some bundled faces."""

from dataclasses import replace

import numpy as np

from facestress.align.face import Face
from facestress.align.geometry import as_dlib, frame_of
from facestress.arrays import Array, chunks, unit_rows
from facestress.errors import UserError
from facestress.extract.crop import Input, Triple
from facestress.extract.validation import TRIAL_BATCH_SIZE, ValidatedModel
from facestress.extract.vgg16_imagenet import MEAN, STD
from facestress.ingest.builtin import orl_sample
from facestress.ingest.photos import decode

# (mean, std), in RGB order.
COMMON_SCALINGS: list[tuple[Triple, Triple]] = [
    ((127.5,) * 3, (127.5,) * 3),
    ((0,) * 3, (1,) * 3),
    ((0,) * 3, (255,) * 3),
    ((127.5,) * 3, (1,) * 3),
    (MEAN, STD),
]
# The ORL images, by subject, whose five points lie within four pixels of ORL_POINTS.
TRIAL_IMAGES = {
    "s11": (1, 3, 10), "s12": (1, 6, 7), "s18": (5, 6, 8), "s22": (1, 5, 8),
    "s24": (2, 9, 10), "s26": (1, 3, 6), "s27": (6, 8, 9), "s33": (7, 9, 10),
}  # fmt: skip
ORL_POINTS = np.array([[28, 53], [62, 54], [45, 72], [30, 85], [59, 87]], float)
# For each of a subject's images: the RGB gain, the gain's horizontal slope, and an offset. Only a
# trained network that gets its own scaling matches faces across these.
LIGHTINGS = [((0.54, 0.4, 0.32), -0.5, 0), ((1, 1, 1), 0, 0), ((0.42, 0.48, 0.6), 0.5, 100)]
# 1 - AUC is 0 for EdgeFace and dlib's ResNet, and 0.4 or more if they are misscaled or untrained.
MAX_TRAINED_ERROR, MIN_ERROR_GAP = 0.1, 0.2


def validate_scaling(model: ValidatedModel) -> None:
    """Raise a UserError if one of the usual scalings is far better than the configured one."""
    if model.port.dtype == "uint8":
        return
    faces, crop = _load_trial_faces(model.crop), model.crop
    configured_error = _compute_rank_error(model, crop, faces)
    if configured_error < MIN_ERROR_GAP:
        return
    scalings = COMMON_SCALINGS
    if crop.channels == "bgr":
        scalings = [(mean[::-1], std[::-1]) for mean, std in scalings]
    crops = [replace(crop, mean=mean, std=std) for mean, std in scalings]
    errors = {each: _compute_rank_error(model, each, faces) for each in crops if each != crop}
    best = min(errors, key=errors.__getitem__)
    if errors[best] <= min(MAX_TRAINED_ERROR, configured_error - MIN_ERROR_GAP):
        raise UserError(
            f"{model.runner.name}: with {_format_scaling(crop)} its AUC on trial faces "
            f"is {1 - configured_error:.2f}, but with {_format_scaling(best)} it is "
            f"{1 - errors[best]:.2f}. Set the values that it was trained with, which are probably "
            "those. The input is (level from 0 to 255 - mean) / std."
        )


def _load_trial_faces(crop: Input) -> list[Face]:
    landmarks = ORL_POINTS if crop.landmarks == "arcface" else as_dlib(ORL_POINTS)
    faces = []
    with orl_sample().open() as read:
        for subject, numbers in TRIAL_IMAGES.items():
            for number, (gain, slope, offset) in zip(numbers, LIGHTINGS, strict=True):
                pixels = decode(read(f"{subject}/{number}.pgm"))
                gradient = 1 + slope * np.linspace(-1, 1, pixels.shape[1])[:, None]
                lit_pixels = np.clip(pixels * gradient * gain + offset, 0, 255).astype(np.uint8)
                faces.append(Face(lit_pixels, frame_of(as_dlib(ORL_POINTS)), landmarks))
    return faces


def _compute_rank_error(model: ValidatedModel, crop: Input, faces: list[Face]) -> float:
    """Return 1 - AUC: how often an impostor pair is at least as similar as a genuine pair."""
    batches = (crop.batch(faces[part]) for part in chunks(len(faces), TRIAL_BATCH_SIZE))
    embeddings: Array = np.concatenate(list(map(model.run, batches)), dtype=float)
    if not np.isfinite(embeddings).all():
        return 1
    embeddings = unit_rows(embeddings)
    first, second = np.triu_indices(len(faces), 1)
    similarities = np.einsum("ij,ij->i", embeddings[first], embeddings[second])
    is_genuine = first // len(LIGHTINGS) == second // len(LIGHTINGS)
    return float(np.mean(similarities[is_genuine, None] <= similarities[~is_genuine]))


def _format_scaling(crop: Input) -> str:
    mean, std = (
        f"{values[0]:g}" if len(set(values)) == 1 else f"[{', '.join(f'{v:g}' for v in values)}]"
        for values in (crop.mean, crop.std)
    )
    return f"`mean: {mean}, std: {std}`"

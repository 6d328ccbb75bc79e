"""How much each condition changes the face crop, by SSIM and PSNR on a sample of the pictures."""

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from facestress.align.pictures import PictureReader
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.manipulate.common.scale import crop_of
from facestress.manipulate.replay import open_pictures
from facestress.manipulate.stage import sample_of

SSIM_WINDOW = 7  # scikit-image's own


def build(artifact: Artifact, threads: int) -> None:
    with (
        open_pictures(artifact.inputs["pictures"]) as changed,
        PictureReader(artifact.inputs["clean"]) as clean,
    ):
        rows = sample_of(changed.row[changed.detected] if changed.detected.any() else changed.row)
        crops = [
            [crop_of(before.face).cut(each.face.pixels) for each in (before, after)]
            for before, after in zip(clean.read(rows), changed.read(rows), strict=True)
        ]
    with hdf5.write(artifact) as out:
        out.put(row=rows, ssim=[_ssim(*pair) for pair in crops], psnr=_psnr(crops))


def _ssim(before: Array, after: Array) -> float:
    if min(before.shape[:2]) < SSIM_WINDOW:
        return np.nan
    pair = (each.astype(np.float32) for each in (before, after))
    return float(structural_similarity(*pair, channel_axis=2, data_range=255))


def _psnr(crops: list[list[Array]]) -> list[float]:
    """Of all the crops together, since that of one unchanged crop would be infinite."""
    before, after = (np.concatenate([c.ravel() for c in side]) for side in zip(*crops, strict=True))
    with np.errstate(divide="ignore"):
        return [peak_signal_noise_ratio(before, after)]

"""The four kinds of noise. Each channel has its own."""

from functools import cache
from statistics import NormalDist

import numpy as np

from facestress.align.face import Face
from facestress.arrays import Array
from facestress.manipulate.common.scale import Severity, at_crop_scale
from facestress.manipulate.noise import add_noise
from facestress.manipulate.outcomes import OUTCOMES, pick_outcomes
from facestress.randomness import sixteen_bits

LEVELS = np.arange(256)[:, None]
_SHARES = (np.arange(OUTCOMES) + 0.5) / OUTCOMES


@at_crop_scale
def gaussian_noise(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Adds Gaussian noise."""
    return add_noise(face.pixels, rng, 255 * (0.08, 0.12, 0.18, 0.26, 0.38)[severity - 1])


@at_crop_scale
def shot_noise(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Counts each level in a few photons."""
    return pick_outcomes(face.pixels, _shots((60, 25, 12, 5, 3)[severity - 1]), rng)


@at_crop_scale
def impulse_noise(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Sets a share of the levels to 0 or 255."""
    half = round((0.03, 0.06, 0.09, 0.17, 0.27)[severity - 1] * 2**15)
    draws = sixteen_bits(rng, face.pixels.shape)
    kept, white = (255 * each.view(np.uint8) for each in (draws >= half, draws >= 2**16 - half))
    return face.pixels & kept | white


@at_crop_scale
def speckle_noise(face: Face, rng: np.random.Generator, *, severity: Severity) -> Array:
    """Adds Gaussian noise in proportion to each level."""
    return pick_outcomes(face.pixels, _speckles((0.15, 0.2, 0.35, 0.45, 0.6)[severity - 1]), rng)


@cache
def _shots(photons_at_white: int) -> Array:
    """Evenly spaced quantiles of each level's Poisson distribution."""
    expected = LEVELS / 255 * photons_at_white
    ratios = expected / np.arange(1, photons_at_white)  # of each count's chance to the last one's
    chances = np.cumprod(np.hstack([np.exp(-expected), ratios]), axis=1)
    counts = np.array([np.searchsorted(row, _SHARES) for row in chances.cumsum(axis=1)])
    return np.rint(255 * counts / photons_at_white).astype(np.uint8)


@cache
def _speckles(sigma: float) -> Array:
    factors = np.array(list(map(NormalDist(1, sigma).inv_cdf, _SHARES)))
    return np.rint(LEVELS * factors).clip(0, 255).astype(np.uint8)

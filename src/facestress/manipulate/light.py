"""Between the stored sRGB levels and amounts of light."""

import numpy as np

from facestress.arrays import Array

_shares = np.arange(256) / 255
LIGHT_OF_LEVEL = np.where(_shares <= 0.04045, _shares / 12.92, ((_shares + 0.055) / 1.055) ** 2.4)


def level_of(light: Array) -> Array:
    light = np.clip(light, 0, 1)
    share = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * share).astype(np.uint8)

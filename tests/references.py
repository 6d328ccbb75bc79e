"""imagecorruptions in processes of its own, since its Numba needs an older NumPy than ours."""

import sys
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

LIBRARIES = Path(sys.prefix, "references")  # `make test` fills it


def reference_workers(count):
    with patch.object(sys, "path", [str(LIBRARIES), *sys.path]):
        return get_context("spawn").Pool(count, cv2.setNumThreads, [1])


def corrupt(pixels, severity, name, seed=None):
    """Call this in one of the workers."""
    import imagecorruptions

    if seed is not None:
        np.random.seed(seed)  # noqa: NPY002  (it is what that library draws from)
    return imagecorruptions.corrupt(pixels, severity, name)

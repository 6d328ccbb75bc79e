"""The one loader of photos, for studies and for attendance."""

import io
from contextlib import suppress

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from facestress.arrays import Array
from facestress.errors import UserError
from facestress.ingest.colour import to_srgb

MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "PPM", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "JPEG2000")
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `decode` applies MAX_PIXELS, which admits today's phones


class BadPhoto(UserError):
    """The message says what is wrong with the file, without its name."""


class NotAPhoto(BadPhoto):
    pass


def decode(content: bytes) -> Array:
    """Upright 8-bit sRGB pixels, whatever the file's format, colour mode or name."""
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise BadPhoto(
                    f"has {image.width}×{image.height} pixels; the limit is {MAX_PIXELS:,}"
                )
            if image.mode == "F":
                raise BadPhoto("has floating-point pixels; save it with 8 or 16 bits")
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(to_srgb(image))
    except UnidentifiedImageError:
        raise NotAPhoto("is not a picture") from None
    except DAMAGE:
        raise BadPhoto("is truncated or damaged") from None


def size_of(content: bytes) -> tuple[int, int] | None:
    """The width and height in a file's header, or None if it is no picture."""
    with suppress(*DAMAGE), Image.open(io.BytesIO(content), formats=FORMATS) as image:
        return image.size
    return None

"""InsightFace's verification sets: a pickle of encoded crops, and of which pairs are one person."""

import codecs
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from facestress.errors import UserError
from facestress.storage.hashes import sha256

PAIRS = "pairs.txt"
FOLDS = 10
_ARRAY = np.empty(1, np.uint8)
# All that such a file may name. Each only builds bytes or an array.
ALLOWED = {
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),
    ("builtins", "bytearray"): bytearray,
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "_reconstruct"): _ARRAY.__reduce__()[0],
    ("numpy.core.multiarray", "scalar"): np.True_.__reduce__()[0],
    ("numpy.core.numeric", "_frombuffer"): _ARRAY.__reduce_ex__(5)[0],
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = module.replace("._core", ".core").replace("__builtin__", "builtins"), name
        if key not in ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which could run any code")
        return ALLOWED[key]


def bin_files(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each distinct photo, named by its first place, and then a list of the pairs."""
    images, same = _read(path)
    names: dict[str, str] = {}
    order = []
    for place, image in enumerate(images):
        if (checksum := sha256(image)) not in names:
            names[checksum] = f"{place:06}.{'png' if image[1:4] == b'PNG' else 'jpg'}"
            yield names[checksum], image
        order.append(names[checksum])
    lines = (
        f"{order[2 * at]} {order[2 * at + 1]} {int(is_same)} {FOLDS * at // len(same) + 1}\n"
        for at, is_same in enumerate(same)
    )
    yield PAIRS, "".join(lines).encode()


def _read(path: Path) -> tuple[list[bytes], list[bool]]:
    try:
        with path.open("rb") as file:
            images, same = _Unpickler(file, encoding="bytes").load()
        if any(isinstance(each, np.ndarray) and each.size != len(each) for each in images):
            raise ValueError("its pictures are raw pixels, whose order of colours is unknown")
        images, same = [memoryview(each).tobytes() for each in images], list(map(bool, same))
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise UserError(f"{path} cannot be read as InsightFace's .bin: {error}.") from None
    if len(images) != 2 * len(same) or not same:
        raise UserError(f"{path} has {len(images)} pictures for {len(same)} pairs.")
    return images, same

"""What a path stands for: a file, or an ONNX model with its weights."""

import mmap
from functools import cache
from pathlib import Path

from facestress.storage.hashes import hash_file

# How ONNX's protobuf spells the key 'location' of a tensor that lies in another file. Searching
# for it spares a parse of hundreds of megabytes, and the package that could parse them.
LOCATION = b"\x0a\x08location\x12"


def hash_content(path: Path) -> str:
    return hash_onnx(path) if _may_be_onnx(path) else hash_file(path)


def _may_be_onnx(path: Path) -> bool:
    """Whatever its name, a model starts with the field that holds its format's version."""
    with path.open("rb") as file:
        return file.read(1) == b"\x08"


def hash_onnx(path: Path) -> str:
    parts = [hash_file(file) for file in (path, *external_data(path)) if file.is_file()]
    return "+".join(parts)


def external_data(model: Path) -> list[Path]:
    """The files that an ONNX model names as holding its weights."""
    return [model.parent / name for name in _locations(model, hash_file(model))]


@cache
def _locations(model: Path, checksum: str) -> list[str]:
    if not model.stat().st_size:
        return []
    names = set()
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        at = 0
        while (found := content.find(LOCATION, at)) >= 0:
            at = found + len(LOCATION)
            low, high = content[at : at + 2].ljust(2, b"\0")
            # The length takes a second byte from 128 up.
            length, at = (low, at + 1) if low < 128 else (low - 128 + 128 * high, at + 2)
            names.add(content[at : at + length].decode(errors="replace"))
    return sorted(names)

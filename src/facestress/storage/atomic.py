"""Files that appear whole or not at all."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

UNFINISHED = re.compile(r"\.(?P<name>.+)\.[0-9a-f]{12}\.facestress-tmp")
OWNER_ONLY = 0o600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(6)}.facestress-tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_unfinished(folder: Path, name: str | None = None) -> None:
    """Remove what killed writers left: of one file, or of all. The caller holds their lock."""
    for path in folder.glob("**/.*" if name is None else ".*"):
        if (found := UNFINISHED.fullmatch(path.name)) and name in (None, found["name"]):
            path.unlink(missing_ok=True)


def write_private(path: Path, content: bytes, durable: bool = False) -> None:
    """Like `write_bytes`, for a file that only its owner can read, in such a directory if new."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_bytes(path, content, durable, OWNER_ONLY)


def write_bytes(path: Path, content: bytes, durable: bool = False, mode: int = 0o666) -> None:
    """`durable` is for what cannot be made again, and makes it outlast a power cut."""
    opener = partial(os.open, mode=mode)
    with replacing(path) as temporary, open(temporary, "wb", opener=opener) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())

"""Content hashes of files, remembered while a file's status stays the same."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from facestress.storage.atomic import write_bytes
from facestress.storage.dry_run import is_dry_run

# A file this fresh could change again within one tick of a coarse file system's clock.
SETTLING_NS = 2_000_000_000
SMALL_BYTES = 2**20  # hashing one such file takes less time than remembering the hash


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "facestress"
    return Path(os.environ.get("FACESTRESS_CACHE") or default).expanduser()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_now(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def hash_file(path: Path, algorithm: str = "sha256") -> str:
    if path.stat().st_size < SMALL_BYTES:
        return hash_now(path, algorithm)
    return hash_files(path, [""], algorithm)[""]


def hash_files(root: Path, names: Iterable[str], algorithm: str = "sha256") -> dict[str, str]:
    """Hash the files at the given paths under `root`.

    The status includes the inode and its change time, so a replacement is noticed even when it
    has the old file's size and date.
    """
    root = root.resolve()
    memo_name = f"{sha256(os.fsencode(root))[:32]}.{algorithm}"
    memo: dict[str, str] = read_memo(memo_name) or {}
    hashes, settled = {}, {}
    for name in names:
        path = root / name
        status = path.stat()
        key = (
            f"{status.st_dev} {status.st_ino} {status.st_size} "
            f"{status.st_mtime_ns} {status.st_ctime_ns} {name}"
        )
        is_settled = time.time_ns() - status.st_ctime_ns > SETTLING_NS
        hashes[name] = memo.get(key) or hash_now(path, algorithm)
        if is_settled:
            settled[key] = hashes[name]
    if settled != memo:
        write_memo(memo_name, settled)
    return hashes


def read_memo(name: str) -> Any:
    """What `write_memo` stored, or None."""
    with contextlib.suppress(OSError, ValueError):
        return json.loads((cache_folder() / "hashes" / f"{name}.json").read_bytes())
    return None


def write_memo(name: str, value: Any) -> None:
    """A memo only saves time, so a failure to write it is no error."""
    if not is_dry_run():
        with contextlib.suppress(OSError):
            write_bytes(cache_folder() / "hashes" / f"{name}.json", json.dumps(value).encode())

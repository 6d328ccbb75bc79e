"""Locks between processes, also on file systems that offer none."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from facestress.errors import UserError

UNSUPPORTED = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}
LONGEST_MARKER_WAIT = 600  # seconds; a marker from another machine may have no holder any more


@contextmanager
def locked(path: Path, wait: bool = True, mode: int = -1) -> Iterator[None]:
    """Hold the lock at `path`. Raises `Timeout` if it is taken and `wait` is not set.

    A `mode` of -1 leaves the file's permissions to the umask.
    The system frees its own lock however the holder ends. Without one, a marker file stands in,
    which a later process on the same machine clears if its holder is dead.
    """
    lock: BaseFileLock = FileLock(path, mode=mode, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(blocking=wait)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise
        lock = SoftFileLock(f"{path}.held", mode=mode, thread_local=False)
        try:
            # Clearing a dead holder's marker takes one try, and setting ours another.
            lock.acquire(timeout=LONGEST_MARKER_WAIT if wait else 1)
        except Timeout:
            raise UserError(
                f"Another facestress command holds {lock.lock_file}. Wait for it to end, or delete "
                "that file if none is running on any machine."
            ) from None
    try:
        yield
    finally:
        lock.release()

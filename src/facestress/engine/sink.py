"""The file that HDF5 writes into."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Sink(io.FileIO):
    """Keeps a failed write, as on a full disk, from HDF5, which cannot close a file after one."""

    failure: OSError | None = None

    def write(self, content: Any) -> int:
        rest = memoryview(content)
        with self._noting_failure():
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        return len(content)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_failure():
            super().truncate(size)
        return size or 0

    def check(self) -> None:
        if self.failure:
            raise OSError(
                self.failure.errno, self.failure.strerror, str(Path(str(self.name)).parent)
            )

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error

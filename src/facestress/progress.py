"""Progress bars."""

import sys
from collections.abc import Callable, Iterable, Iterator

from tqdm import tqdm

Listener = Callable[[float], None]
_listener: Listener | None = None


def send_progress_to(listener: Listener | None) -> None:
    """In place of a bar, each loop calls this with the share that it has done, on its thread."""
    global _listener
    _listener = listener


def progress[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar once the work has taken a few seconds. Log files get few updates."""
    if _listener:
        return _counted(items, total, _listener) if total else items
    interval = 0.5 if sys.stderr.isatty() else 30
    return tqdm(items, label, total, leave=False, delay=3, mininterval=interval)


def _counted[Item](items: Iterable[Item], total: int, listener: Listener) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        listener(done / total)
        yield item

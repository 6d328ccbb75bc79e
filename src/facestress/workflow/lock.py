"""One run at a time in a folder."""

from contextlib import ExitStack

from filelock import Timeout

from facestress.errors import UserError
from facestress.storage.locks import locked
from facestress.storage.results import ResultsFolder


def lock_results(results: ResultsFolder) -> ExitStack:
    """Takes the lock now. Closing what this returns frees it."""
    root = results.root.absolute()
    root.mkdir(parents=True, exist_ok=True)
    held = ExitStack()
    try:
        held.enter_context(locked(root / ".lock", wait=False))
    except Timeout:
        raise UserError(f"Another facestress run is using {root}. Wait for it to end.") from None
    return held

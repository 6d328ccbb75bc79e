"""The error that users see without a traceback."""

import difflib
import os
from collections.abc import Iterable


class UserError(Exception):
    """A fault that the user can mend. The message names the cause and the fix."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or else all of them."""
    choices = list(choices)
    if nearest := difflib.get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "Remove it."


def explained(error: BaseException) -> str | None:
    """The message for a fault that is the user's to mend. None means a fault of facestress."""
    if isinstance(error, UserError):
        return f"Error: {error}"
    if isinstance(error, OSError) and error.errno:
        path = error.filename2 or error.filename  # of a rename, the name that the user knows
        place = f"{path}: " if path else ""
        return f"Error: {place}{os.strerror(error.errno)}. Mend that and run again."
    return None

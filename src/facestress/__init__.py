"""Measure how face recognisers fail when pictures get worse."""

from typing import TYPE_CHECKING, Any

from facestress.errors import UserError

if TYPE_CHECKING:
    from facestress.api import Results, load, run

__all__ = ["Results", "UserError", "load", "run"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command does not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'facestress' has no attribute '{name}'")
    from facestress import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__

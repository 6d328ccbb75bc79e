"""Whether this process may only look: it then writes nothing and downloads nothing."""

from facestress.errors import UserError

_is_dry = False


class NotDownloaded(UserError):
    """A dry run needs a file that is yet to be fetched."""


def set_dry_run(is_dry: bool) -> None:
    global _is_dry
    _is_dry = is_dry


def is_dry_run() -> bool:
    return _is_dry

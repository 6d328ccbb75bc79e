"""The files that operating systems leave in folders."""

SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "icon\r"}


def is_system_file(name: str) -> bool:
    """Whether a file or folder of this name is one that operating systems leave behind."""
    return name.startswith(".") or name.lower() in SYSTEM_FILES

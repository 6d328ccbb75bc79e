"""Observe which environment variables a plug-in reads. Python has no audit event for that."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FrameType
from typing import Any

from facestress.engine.artifact import digest_of
from facestress.plugins.imports import OURS, callers, is_library

# These differ between shells or between a cluster's jobs, and select no model and no data.
VOLATILE_VARIABLES = re.compile(
    r"(SLURM|SBATCH|SRUN|PBS|LSB|SGE|PMIX?|OMPI|SNAKEMAKE|SSH|XDG|TERM|LC)(_.*)?"
    r"|.*_(NUM_THREADS|MAXIMUM_THREADS|VISIBLE_DEVICES)|(LOCAL_)?RANK|WORLD_SIZE"
    r"|TE?MP(DIR)?|(OLD)?PWD|PATH|HOST(NAME)?|SHLVL|DISPLAY|LANG(UAGE)?|COLUMNS|LINES|_"
)
# $NAME and ${NAME} in a command, and OmegaConf's ${oc.env:NAME}.
REFERENCE = re.compile(r"\$\{?(?:(?:oc\.)?env:)?([A-Za-z_]\w*)")
VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9_]{2,}")


def find_variable_names(strings: Iterable[str], source: bytes) -> set[str]:
    """Return the variables that string literals may name, for reads that cannot be observed.

    Where `source` uses the environment, it may filter a copy by any literal, in any letter case.
    """
    names: set[str] = set()
    for string in strings:
        names.update(REFERENCE.findall(string), filter(VARIABLE_NAME.fullmatch, [string]))
        if b"environ" in source and VARIABLE_NAME.fullmatch(string.upper()):
            names.add(f"{string.upper()}*")
    return names


def hash_variable(name: str, environment: Mapping[str, str]) -> str | None:
    """Return None if it is unset. A name that ends in _ or * is a case-insensitive prefix."""
    keys = [name]
    if name.endswith(("_", "*")):
        keys = [key for key in environment if key.upper().startswith(name.rstrip("*").upper())]
        keys = [key for key in keys if not VOLATILE_VARIABLES.fullmatch(key)]
    values = {key: environment[key] for key in keys if key in environment}
    return digest_of(values) if values else None


def observe_reads(on_read: Callable[[str], None]) -> None:
    """From now on, call `on_read` with each variable that users' code looks up by name."""
    copy_site: list[object] = [None]  # a copy of the environment looks up every name

    class ObservedEnvironment(type(os.environ)):  # type: ignore[misc]
        def __iter__(self) -> Iterator[str]:
            frame = _find_user_frame()
            copy_site[0] = frame and (frame.f_code, frame.f_lasti)
            return super().__iter__()

        def __getitem__(self, name: str) -> Any:
            frame = _find_user_frame()
            if (
                frame
                and isinstance(name, str | bytes)
                and copy_site[0] != (frame.f_code, frame.f_lasti)
            ):
                on_read(os.fsdecode(name))
            return super().__getitem__(name)

    os.environ.__class__ = ObservedEnvironment
    if os.supports_bytes_environ:
        os.environb.__class__ = ObservedEnvironment


def _find_user_frame() -> FrameType | None:
    """Return the first caller outside the standard library, if it is a user's code."""
    for frame in callers(sys._getframe(2)):
        file = frame.f_code.co_filename
        if not is_library(file):
            return frame
        if not file.startswith(OURS[1:]) or "site-packages" in file:
            break
    return None

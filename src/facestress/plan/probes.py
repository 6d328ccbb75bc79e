"""Reject a data set whose probes are all unusable, before any job starts."""

from collections.abc import Iterable
from typing import NamedTuple

from facestress.errors import UserError
from facestress.ingest.album import Album
from facestress.ingest.store import GALLERY, File, Store, contents_while_planning

MAX_LISTED_FILES = 10


class ComparableFiles(NamedTuple):
    """Files of one subject that can be compared with each other."""

    references: list[File]
    probes: list[File]


def list_comparable_files(store: Store) -> list[ComparableFiles]:
    """Without roles, any usable image of a subject may be the reference of the others."""
    if not store.has_roles:
        return [ComparableFiles([], files) for files in store.people.values()]
    comparisons = (
        ComparableFiles(
            [f for f in files if f.role == GALLERY], [f for f in files if f.role != GALLERY]
        )
        for files in store.people.values()
    )
    return [comparison for comparison in comparisons if all(comparison)]


def require_usable_probe(
    dataset_name: str, comparisons: Iterable[ComparableFiles], drops_repeats: bool = True
) -> None:
    """Screen the files as ingest will, and stop at the first usable reference and probe."""
    reasons: dict[str, str] = {}
    for references, probes in comparisons:
        album = Album(references + probes, drops_repeats)

        def read(name: str, album: Album = album) -> bytes:
            ((_, content),) = contents_while_planning([f for f in album.files if f.name == name])
            return content

        while album.wants_more(None):
            album.fill(read, len(album.usable) + 1)
            usable_names = {image.name for image in album.usable}
            has_reference = not references or any(f.name in usable_names for f in references)
            if (
                has_reference
                and len(usable_names) > 1
                and any(f.name in usable_names for f in probes)
            ):
                return
        reasons |= album.reasons
    if reasons:
        lines = [f"\n  {name} {reason}" for name, reason in reasons.items()]
        if (unlisted_count := len(lines) - MAX_LISTED_FILES) > 0:
            lines[MAX_LISTED_FILES:] = [f"\n  and {unlisted_count:,} more"]
        raise UserError(
            f"datasets.{dataset_name}: no subject has both a usable probe and a usable image to "
            f"compare it with. These files are left out:{''.join(lines)}"
        )

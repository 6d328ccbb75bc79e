"""Read everyone's files, and set aside the unusable ones, repeats and pictures under two names."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from facestress.arrays import chunks
from facestress.ingest.album import Album, Photo
from facestress.ingest.likeness import MIRRORED_OUTLINES, shortlist, survives_close_look
from facestress.ingest.photos import decode
from facestress.ingest.store import Store
from facestress.parallel import map_ordered

PHOTOS_AT_ONCE = 256


@dataclass
class Selection:
    people: dict[str, list[Photo]]
    left_out: list[tuple[str, str]]


def read_people(store: Store, limit: int | None, threads: int, distinct: bool) -> Selection:
    """Each person's first `limit` usable photos."""
    albums = [Album(files, distinct) for files in store.people.values()]
    checked: set[Photo] = set()
    with store.open() as read:
        # Leaving out a picture that two people share makes room for the next photo of each.
        while short := [album for album in albums if album.wants_more(limit)]:
            # With `ahead`, a person with many photos holds up no other thread.
            fill = partial(Album.fill, read=read, limit=limit)
            list(map_ordered(fill, short, threads, "reading", ahead=len(short)))
            if distinct:
                _leave_out_shared(albums, checked, read, threads)
    return Selection(
        {person: album.usable for person, album in zip(store.people, albums, strict=True)},
        [entry for album in albums for entry in album.reasons.items()],
    )


def _leave_out_shared(
    albums: list[Album], checked: set[Photo], read: Callable[[str], bytes], threads: int
) -> None:
    """Nothing says which of two names is the right one, so the picture leaves both."""
    photos = [photo for album in albums for photo in album.photos]
    owners = np.repeat(np.arange(len(albums)), [len(album.photos) for album in albums])
    outlines = np.array([photo.sketch.outline for photo in photos])
    new = [place for place, photo in enumerate(photos) if photo not in checked]
    first_with = {photo.digest: place for place, photo in reversed(list(enumerate(photos)))}

    def shared(places: list[int]) -> Iterator[tuple[int, int]]:
        mirrored = np.array([photos[place].sketch.mirrored().outline for place in places])
        both = outlines[places] @ outlines.T, mirrored @ outlines.T
        for place, plain, flipped in zip(places, *both, strict=True):
            likeliest = shortlist(plain, 0.9, 4) + shortlist(flipped, MIRRORED_OUTLINES, 2)
            for other in {first_with[photos[place].digest], *likeliest}:
                if owners[other] != owners[place] and _is_same(photos[place], photos[other], read):
                    yield place, other

    parts = [new[part] for part in chunks(len(new), PHOTOS_AT_ONCE)]
    for pairs in map_ordered(lambda part: list(shared(part)), parts, threads, "comparing"):
        for pair in pairs:
            for one, other in (pair, pair[::-1]):
                reason = f"is the same picture as {photos[other].name}, which is someone else's"
                albums[owners[one]].leave_out_shot(photos[one], reason)
    checked.update(photos)


def _is_same(one: Photo, other: Photo, read: Callable[[str], bytes]) -> bool:
    if one.digest == other.digest:
        return True
    is_alike = one.sketch.matches(other.sketch, may_zoom=True) or one.sketch.mirrors(other.sketch)
    return is_alike and survives_close_look(decode(read(one.name)), decode(read(other.name)))

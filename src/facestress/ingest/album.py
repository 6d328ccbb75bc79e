"""One person's photos, read as far as they are needed, with each shot counted once."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from facestress.arrays import Array
from facestress.ingest.likeness import (
    CLOSE_LOOK_SIDES,
    MIRRORED_OUTLINES,
    OUTLINE_SIDE,
    Sketch,
    shortlist,
    survives_close_look,
)
from facestress.ingest.photos import BadPhoto, decode
from facestress.ingest.store import File

# Two photos at different zooms both stay, as they do in published sets such as ORL and LFW.
# From this many, they are the frames of a hand-held burst or a video.
SMALLEST_BURST = 3


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    digest: str  # of the pixels, so that it is the same in any format and under any name
    shape: tuple[int, ...]
    sketch: Sketch


@dataclass(eq=False)
class Album:
    files: list[File]
    distinct: bool  # whether to leave out repeats of a shot
    photos: list[Photo] = field(default_factory=list)  # all that were decoded, repeats included
    reasons: dict[str, str] = field(default_factory=dict)  # why a file is left out
    _files_read: int = 0
    _shots: dict[Photo, list[Photo]] = field(default_factory=dict)  # the versions of each photo

    @property
    def usable(self) -> list[Photo]:
        return [photo for photo in self.photos if photo.name not in self.reasons]

    def wants_more(self, limit: int | None) -> bool:
        usable = self._files_read - len(self.reasons)
        return self._files_read < len(self.files) and (limit is None or usable < limit)

    def fill(self, read: Callable[[str], bytes], limit: int | None) -> None:
        """Read on until there are `limit` usable photos."""
        outlines = np.empty((len(self.files), OUTLINE_SIDE**2), np.float32)
        for place, photo in enumerate(self.photos):
            outlines[place] = photo.sketch.outline
        while self.wants_more(limit):
            name = self.files[self._files_read].name
            self._files_read += 1
            try:
                pixels = decode(read(name))
            except BadPhoto as fault:
                self.reasons[name] = str(fault)
                continue
            digest = hashlib.sha256(pixels.tobytes()).hexdigest()[:32]
            photo = Photo(name, digest, pixels.shape[:2], Sketch.of(pixels))
            self._shots[photo] = [photo]
            if self.distinct:
                earlier = outlines[: len(self.photos)]
                self._compare(photo, earlier, lambda each: decode(read(each.name)))
            outlines[len(self.photos)] = photo.sketch.outline
            self.photos.append(photo)

    def leave_out_shot(self, photo: Photo, reason: str) -> None:
        for version in self._shots[photo]:
            self.reasons.setdefault(version.name, reason)

    def _compare(self, photo: Photo, outlines: Array, load: Callable[[Photo], Array]) -> None:
        """Earlier repeats are compared too, so that a slow drift over many frames is followed."""
        places = shortlist(outlines @ photo.sketch.outline, 0.75, 3)
        places += shortlist(outlines @ photo.sketch.mirrored().outline, MIRRORED_OUTLINES, 1)
        for earlier in (self.photos[place] for place in dict.fromkeys(places)):
            is_identical = earlier.digest == photo.digest
            one, other = photo.sketch, earlier.sketch
            is_copy = is_identical or one.matches(other, may_zoom=False) or one.mirrors(other)
            if not (is_copy or one.matches(other, may_zoom=True)):
                continue
            is_sure = is_identical or max(photo.shape) <= CLOSE_LOOK_SIDES[0]
            if not (is_sure or survives_close_look(load(photo), load(earlier))):
                continue
            versions = self._shots[photo] = self._shots[earlier]
            versions.append(photo)
            if is_copy:
                first = earlier if earlier.name not in self.reasons else versions[0]
                self.reasons[photo.name] = f"is the same picture as {first.name}"
            elif len(versions) >= SMALLEST_BURST:
                for repeat in versions[1:]:
                    reason = f"is nearly the same picture as {versions[0].name}"
                    self.reasons.setdefault(repeat.name, reason)
            return

"""Follow each face through a lecture's photos, so that many photos give it no more chances."""

from collections.abc import Callable
from functools import cache

import numpy as np

from facestress.arrays import Array


def find_tracks(embeddings: list[Array], least: float) -> Array:
    """(faces, photos): for each face, the same face's number in each photo, or -1.

    `embeddings` holds each photo's. Two faces are the same if each is the other's nearest in its
    photo, and they are more alike than `least`.
    """
    starts = np.cumsum([0, *map(len, embeddings)])
    tracks = np.full((starts[-1], len(embeddings)), -1)
    for one, first in enumerate(embeddings):
        tracks[starts[one] : starts[one + 1], one] = np.arange(starts[one], starts[one + 1])
        for other, second in enumerate(embeddings[:one]):
            if len(first) and len(second):
                alike = first @ second.T
                nearest = alike.argmax(axis=1)
                is_mutual = alike.argmax(axis=0)[nearest] == np.arange(len(first))
                linked = np.flatnonzero(is_mutual & (alike.max(axis=1) > least))
                here, there = starts[one] + linked, starts[other] + nearest[linked]
                tracks[here, other], tracks[there, one] = there, here
    return tracks


def thresholds_of(
    tracks: Array, scores: Array, threshold: Callable[[float], float], strangers: float
) -> Array:
    """For each face, the score that it needs if at most that share of strangers is to pass.

    With one threshold for every frame, a stranger would sooner or later pass for someone. So half
    of the share goes to the track's mean score, and the other half is divided among its faces.
    """
    threshold = cache(threshold)
    needed = np.full(len(tracks), threshold(strangers))
    for face, track in enumerate(tracks):
        if len(seen := track[track >= 0]) > 1:
            is_steady = scores[seen, scores[face].argmax()].mean() > threshold(strangers / 2)
            needed[face] = threshold(strangers / 2 / (1 if is_steady else len(seen)))
    return needed

"""Decide who is in a photo."""

from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.attendance.statuses import PRESENT, REVIEW, UNKNOWN

CLOSE_CALL = 0.05


@dataclass(frozen=True)
class Match:
    person: int  # the likeliest, whatever the status
    score: float
    status: str
    reason: str = ""


def match_faces(scores: Array, too_small: Array, sure: Array, doubtful: Array) -> list[Match]:
    """One match for each face of a photo, given its scores as (faces, people).

    `sure` and `doubtful` are the scores that each face needs to be present, and to be reviewed.
    A face can only be its likeliest person, and a person only their likeliest face. The face that
    loses is unknown: to give it the runner-up would mark someone who is absent.
    """
    matches: dict[int, Match] = {}
    taken = set()
    best = scores.max(axis=1)
    # A face that can prove someone present goes before a small one that scores higher.
    for face in np.lexsort((-best, too_small | (best <= sure))):
        person = int(scores[face].argmax())
        score, runner_up = (
            float(scores[face, person]),
            np.delete(scores[face], person).max(initial=-1),
        )
        if person in taken or score <= doubtful[face]:
            status, reason = UNKNOWN, ""
        elif too_small[face]:
            status, reason = REVIEW, "the face is too small to judge"
        elif score <= sure[face]:
            status, reason = REVIEW, "the likeness is weak"
        elif score - runner_up < CLOSE_CALL:
            status, reason = REVIEW, "someone else is almost as likely"
        else:
            status, reason = PRESENT, ""
        if status != UNKNOWN:
            taken.add(person)
        matches[face] = Match(person, score, status, reason)
    return [matches[face] for face in range(len(scores))]

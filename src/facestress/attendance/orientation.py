"""Find which way up a photo is, when no EXIF tag says so."""

from collections.abc import Callable

import numpy as np

from facestress.align.detector import Detection
from facestress.align.face import Box, whole
from facestress.align.orientation import crop_around, turned
from facestress.align.yunet import CLOSE_UP_SIDE, YuNet
from facestress.arrays import Array

SURROUNDINGS = 2  # the side of the crop in which a face is turned, per longer side of its box
FACES_ASKED = 6
# YuNet also finds many turned faces, but scores them lower. Of 584 faces from LFW, ORL and
# PASCAL VOC, each scored highest upright, and none scored this much when turned.
SURELY_UPRIGHT = 0.9
CLEARLY_A_FACE = 0.8  # with less, the whole photo is turned and searched again


def upright(photo: Array, find: Callable[[Array], list[Detection]]) -> tuple[int, list[Detection]]:
    """The quarter turns that make the photo's faces upright, and what `find` finds then."""
    found: dict[int, list[Detection]] = {}
    best_score, best_turns = 0.0, 0
    for turns in range(4):
        found[turns] = find(view := turned(photo, turns))
        if found[turns]:
            likeliest = sorted(found[turns], key=lambda each: -each.score)[:FACES_ASKED]
            score, further = _best_turn(view, [each.box for each in likeliest])
            if score > best_score:
                best_score, best_turns = score, (turns + further) % 4
        if best_score >= CLEARLY_A_FACE:
            break
    return best_turns, found[best_turns] if best_turns in found else find(turned(photo, best_turns))


def shows_upright_face(thumbnail: Array) -> bool:
    """Version 0.1.0 enrolled turned faces too."""
    picture = whole(thumbnail)
    score, turns = _best_turn(thumbnail, [Box.square(picture.centre, 0.7 * picture.width)])
    return turns == 0 and score >= CLEARLY_A_FACE


def _best_turn(photo: Array, boxes: list[Box]) -> tuple[float, int]:
    """The faces' highest mean score, and the number of quarter turns that gives it."""
    crops = [crop_around(photo, box, CLOSE_UP_SIDE, SURROUNDINGS) for box in boxes]
    scores = []
    for turns in range(4):
        scores.append(float(np.mean([YuNet().score_of(turned(crop, turns)) for crop in crops])))
        if scores[0] >= SURELY_UPRIGHT:
            break
    return max(scores), int(np.argmax(scores))

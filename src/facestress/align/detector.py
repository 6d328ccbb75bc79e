"""What every detector gives, and the adapter for a user's own function."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from facestress.align.face import Box, whole
from facestress.align.orientation import turned
from facestress.arrays import Array
from facestress.component import Component
from facestress.errors import UserError

FRAME_PER_BOX = 0.83  # a frame's side over that of dlib's box: the median over LFW
MIN_SUBJECT_WIDTH_RATIO = 0.5  # under `auto`, of the subject's face to the largest face
SubjectRule = Literal["auto", "largest", "centre"]


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    points: Array | None = None  # (5, 2): eyes, nose tip and mouth corners, in ArcFace's order
    score: float = 1
    is_upright: bool = False  # whether the score rules out any other orientation
    face_count: int = 1  # of an image's subject: the number of faces that it was selected from


class Detector:
    """A subclass whose detections have points sets GIVES_LANDMARKS in its module."""

    frame_per_box: ClassVar[float] = FRAME_PER_BOX
    frame_drop: ClassVar[float] = 0  # how far below its box's centre a frame's lies, in widths

    def find_all(self, photo: Array) -> list[Detection]:
        raise NotImplementedError

    def find_subject(self, photo: Array, rule: SubjectRule = "auto") -> Detection | None:
        return select_subject(self.find_all(photo), photo, rule)

    def find_upright_subject(self, image: Array, rule: SubjectRule) -> tuple[int, Detection | None]:
        """Return the quarter turns that make `image` upright, and the subject after them."""
        subject = self.find_subject(image, rule)
        if (subject and subject.is_upright) or not (turns := self.propose_turns(image, subject)):
            return 0, subject
        turned_subject = self.find_subject(turned(image, turns), rule)
        if turned_subject and (subject is None or self.accepts_turn(turned_subject, subject)):
            return turns, turned_subject
        return 0, subject

    def propose_turns(self, image: Array, subject: Detection | None) -> int:
        """Return an orientation that is worth a full search, or 0. This must be cheap."""
        return 0

    def accepts_turn(self, turned_subject: Detection, subject: Detection) -> bool:
        return turned_subject.score > subject.score

    def frame_in(self, box: Box) -> Box:
        """Where an average face has its frame in one of this detector's boxes."""
        centre = box.centre + np.array([0, self.frame_drop * box.width])
        return Box.square(centre, self.frame_per_box * box.width)


def nearest_centre(found: list[Detection], photo: Array) -> Detection | None:
    centre = whole(photo).centre
    return min(found, key=lambda each: np.hypot(*(each.box.centre - centre)), default=None)


def select_subject(
    detections: list[Detection], image: Array, rule: SubjectRule
) -> Detection | None:
    """Under `auto`, return the face that covers the centre unless it is small, or the largest."""
    largest = max(detections, key=lambda face: face.box.width, default=None)
    subject = nearest_centre(detections, image) if rule == "centre" else largest
    if largest and rule == "auto":
        min_width, centre = MIN_SUBJECT_WIDTH_RATIO * largest.box.width, whole(image).centre
        central = [x for x in detections if x.box.width >= min_width and x.box.contains(centre)]
        subject = nearest_centre(central, image) or largest
    return subject and replace(subject, face_count=len(detections))


def get_top_score(detections: list[Detection]) -> float:
    return max((face.score for face in detections), default=0)


def gives_landmarks(detector: Component) -> bool:
    return bool(getattr(detector.module, "GIVES_LANDMARKS", False))


def create_detector(detector: Component) -> Detector:
    return UsersDetector(detector) if detector.is_users else detector.create()


@dataclass(frozen=True)
class UsersDetector(Detector):
    function: Component

    def find_all(self, photo: Array) -> list[Detection]:
        with self.function.working(alone=True):
            returned = self.function.target(photo.copy(), **self.function.settings)
        detections = []
        for row in self._checked(returned):
            # dlib's landmark model expects a square box.
            box = Box.square(Box(*row[:4]).centre, float(np.sqrt(row[2] * row[3])))
            detections.append(Detection(box, row[4:14].reshape(5, 2) if len(row) > 5 else None))
        return detections

    def _checked(self, returned: object) -> Array:
        name, has_points = self.function.name, gives_landmarks(self.function)
        columns = 14 if has_points else 4
        wanted = f"{name} must return a row for each face: left, top, width and height"
        wanted += ", then five points as x, y." if has_points else "."
        try:
            rows = np.asarray([] if returned is None else returned, float)
        except (ValueError, TypeError, RuntimeError) as error:
            raise UserError(f"{wanted} {error}") from None
        if not rows.size:
            return rows.reshape(0, 4)
        if rows.ndim != 2 or rows.shape[1] not in (columns, columns + 1):  # a score may follow
            hint = "" if has_points else " To give points too, set GIVES_LANDMARKS = True."
            raise UserError(f"{wanted} It gave the shape {rows.shape}.{hint}")
        if not np.isfinite(rows).all() or (rows[:, 2:4] < 2).any():
            raise UserError(f"{wanted} They must be finite, and in pixels, but it gave {rows[0]}.")
        if has_points and (np.ptp(rows[:, 4:14].reshape(-1, 5, 2), axis=1).max(axis=1) < 1).any():
            raise UserError(f"{wanted} The points must be in pixels, but it gave {rows[0]}.")
        return rows

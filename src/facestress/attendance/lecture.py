"""Take the attendance of one lecture from its pictures."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from facestress.align.face import Box
from facestress.arrays import Array
from facestress.attendance.faces import SMALLEST_TO_JUDGE, Found, check_quality, find_all
from facestress.attendance.gallery import Gallery, Person
from facestress.attendance.matching import Match, match_faces
from facestress.attendance.models import Model
from facestress.attendance.scoring import Scorer
from facestress.attendance.shots import Shot
from facestress.attendance.statuses import NOT_ENROLLED, NOT_SEEN, PRESENT, UNKNOWN
from facestress.attendance.tracks import find_tracks, thresholds_of
from facestress.errors import UserError
from facestress.ingest.photos import BadPhoto
from facestress.parallel import map_ordered
from facestress.report.pictures import picture_url

SHOTS_AT_ONCE = 4  # each may take half a gigabyte
REVIEWED_STRANGERS = 0.3
LINKED_STRANGERS = 0.01  # how often a face may be taken for another in the next photo


@dataclass(frozen=True, eq=False)
class SeenFace:
    frame: Box
    detector_score: float
    descriptor: Array
    thumbnail: str  # a data URL, since a video's thousands of faces would fill the memory as pixels
    fault: str  # why it is not good enough to enrol, if so

    @property
    def clarity(self) -> float:
        """Higher for a large, frontal face."""
        return self.frame.width * self.detector_score**2


@dataclass(frozen=True, eq=False)
class View:
    """What one shot shows."""

    shot: Shot
    turns: int  # the quarter turns that make it upright
    size: tuple[int, int]  # once it is upright
    faces: list[SeenFace]


@dataclass(frozen=True, eq=False)
class Sighting:
    view: View
    face: SeenFace
    match: Match
    person: Person  # the likeliest
    scores: Array  # for each enrolled person


def look_at(shots: Iterable[Shot], model: Model, threads: int) -> list[View]:
    def look(shot: Shot) -> View:
        photo = shot.pixels()
        turns, found = find_all(photo, each)
        loading.result()
        descriptors = model.describe([face.aligned for face in found], each)
        size = np.rot90(photo, turns).shape[1::-1]
        seen = list(map(_seen, found, descriptors, strict=True))
        return View(shot, turns, (size[0], size[1]), seen)

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(model.load)  # which takes as long as the search of a large photo
        shots = list(shots)  # videos are decoded here
        side_by_side = min(len(shots), threads, SHOTS_AT_ONCE)
        each = threads // side_by_side
        return list(map_ordered(look, shots, side_by_side, "looking"))


def _seen(found: Found, descriptor: Array) -> SeenFace:
    fault = ""
    try:
        check_quality(found.frame.width, found.aligned)
    except BadPhoto as error:
        fault = str(error)
    return SeenFace(found.frame, found.score, descriptor, picture_url(found.thumbnail), fault)


class Lecture:
    def __init__(self, gallery: Gallery, strangers: float) -> None:
        self.people, self.strangers = gallery.people, strangers
        self.enrolled = [person for person in gallery if person.portraits]
        if not self.enrolled:
            raise UserError("Nobody in the gallery has a photo. Enrol some first.")
        self.scorer = Scorer(gallery.model, [person.descriptors for person in self.enrolled])
        self.sightings: list[Sighting] = []
        self.unknown: list[Sighting] = []  # the clearest sighting of each face that has no name

    def judge(self, views: list[View]) -> None:
        """Each shot is matched by itself, at thresholds that allow for the others."""
        scorer, faces = self.scorer, [face for view in views for face in view.faces]
        descriptors = np.reshape([face.descriptor for face in faces], (-1, scorer.model.length))
        ends = np.cumsum([len(view.faces) for view in views])
        by_view = np.split(np.arange(len(faces)), ends[:-1])
        embeddings, scores = scorer.model.embed(descriptors), scorer.scores(descriptors)
        least = scorer.threshold(LINKED_STRANGERS)
        tracks = find_tracks([embeddings[part] for part in by_view], least)
        sure = thresholds_of(tracks, scores, scorer.threshold, self.strangers)
        doubtful = thresholds_of(tracks, scores, scorer.usual_threshold, REVIEWED_STRANGERS)
        too_small = np.array([face.frame.width < SMALLEST_TO_JUDGE for face in faces], bool)
        for view, part in zip(views, by_view, strict=True):
            matches = match_faces(scores[part], too_small[part], sure[part], doubtful[part])
            self.sightings += [
                Sighting(view, faces[at], match, self.enrolled[match.person], scores[at])
                for at, match in zip(part, matches, strict=True)
            ]
        self.unknown = self._without_a_name(tracks)

    def _without_a_name(self, tracks: Array) -> list[Sighting]:
        """One sighting for each track that is no person's. A weaker claim to a name is one too."""
        named = {sighting for _, _, sighting in self.entries()}
        order = sorted(
            range(len(tracks)),
            key=lambda at: (self.sightings[at] not in named, -self.sightings[at].face.clarity),
        )
        covered: set[int] = set()
        unknown = []
        for at in order:
            sighting, track = self.sightings[at], set(tracks[at].tolist()) - {-1}
            is_new = len(track & covered) < len(track) / 2
            if is_new and sighting not in named and sighting.match.status != PRESENT:
                unknown.append(sighting)
            covered |= track
        return unknown

    def entries(self) -> list[tuple[Person, str, Sighting | None]]:
        """Everyone on the roster, with their status and their best sighting in any shot."""

        def merit(each: Sighting) -> tuple[bool, float]:
            return each.match.status == PRESENT, each.match.score

        named = [each for each in self.sightings if each.match.status != UNKNOWN]
        best = {each.person: each for each in sorted(named, key=merit)}
        return [
            (person, best[person].match.status, best[person])
            if person in best
            else (person, NOT_SEEN if person.portraits else NOT_ENROLLED, None)
            for person in self.people
        ]

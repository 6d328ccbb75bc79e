"""Bring the people of a folder into a gallery."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from facestress.attendance.directory import Directory
from facestress.attendance.gallery import Gallery, Person
from facestress.attendance.identity import SameFace, are_one_face
from facestress.attendance.labels import Label, by_label, without_lone_folder
from facestress.attendance.portraits import (
    Photos,
    is_same_picture,
    no_photos,
    opened,
    read_portraits,
)
from facestress.attendance.scoring import Scorer
from facestress.errors import UserError
from facestress.ingest.names import name_key, person_key


@dataclass
class Outcome:
    enrolled: dict[Person, str] = field(default_factory=dict)
    refused: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unlike: list[Person] = field(default_factory=list)  # whose new photos show another face


def enrol(gallery: Gallery, source: Path, threads: int, may_add: bool, replace: bool) -> Outcome:
    """A person's usable photos in the source join the ones they had. Nobody else changes.

    `may_add` lets a name that matches nobody become a new person. With `replace`, the photos take
    the place of the person's stored ones, whatever those look like.
    """
    model, people = gallery.model, gallery.people
    stored = {each.sha256: each for person in people for each in person.portraits if not replace}
    directory = Directory(people)
    with opened(source) as files:
        by_name, refused = read_portraits(files, model, stored, threads)
    if not by_name and (files or not people):
        raise no_photos(source)
    if source.is_file() and len(by_name) == 1:
        by_name = without_lone_folder(by_name, directory, model)
    labelled = by_label(by_name, directory, model, may_add)
    _refuse_one_persons_folder(source, labelled, gallery)
    outcome = Outcome(refused=refused)
    if chosen := _by_person(labelled, gallery, may_add, outcome):
        cohort = [person.portraits or list(chosen.get(person, {}).values()) for person in people]
        same_face = SameFace(model, list(filter(None, cohort)))
        agreed = {
            person: _agreeing(person, photos, same_face, replace, outcome)
            for person, photos in chosen.items()
        }
        for person, photos in (agreed if replace else _without_shared(agreed, outcome)).items():
            _store(person, photos, replace, outcome)
    if known := [person for person in people if person.portraits]:
        for one, other in Scorer(model, [person.descriptors for person in known]).lookalikes():
            outcome.notes.append(
                f"{known[one].label} and {known[other].label} seem to be the same face."
            )
    return outcome


def _refuse_one_persons_folder(
    folder: Path, labelled: dict[Label, Photos], gallery: Gallery
) -> None:
    """Its photos 1.jpg and 2.jpg would be taken for the people with the ids 1 and 2."""
    people, by_text = gallery.people, {label.text: photos for label, photos in labelled.items()}
    photos = {
        name: portrait for of_person in by_text.values() for name, portrait in of_person.items()
    }
    patterns = {re.sub(r"[0-9]+", "0", label) for label in by_text}
    if len(patterns) != 1 or "0" not in patterns.pop() or any("/" in name for name in photos):
        return
    words = {word for word in name_key(folder.resolve().stem).split() if not word.isdigit()}
    owners = [person for person in people if words and words <= set(name_key(person.name).split())]
    named = Directory(people).find
    # A whole class may lie in a folder called May, whatever its students' names.
    is_owners = bool(owners) and len(photos) <= 3 and any(named(n) != owners for n in by_text)
    if is_owners or (
        len(by_text) > 1 and len(photos) > 1 and are_one_face(gallery.model, [*photos.values()])
    ):
        raise UserError(
            f"{folder} seems to hold one person's photos, which would each become a person. "
            "Give the folder above it, which has a folder for each person."
        )


def _by_person(
    labelled: dict[Label, Photos], gallery: Gallery, may_add: bool, outcome: Outcome
) -> dict[Person, Photos]:
    people = gallery.people
    directory = Directory(people)
    chosen: dict[Person, Photos] = {}
    accounts = Counter(name_key(label.text) for label in labelled if label.account)
    for label, photos in labelled.items():
        text = label.text
        matches = (directory.find_submitter if label.account else directory.find_loosely)(text)
        if label.account and accounts[name_key(text)] > 1 and len(matches) < 2:
            outcome.refused.append(
                f"{text} ({label.account}) shares a name with another submitter; "
                "name their photos by the id"
            )
            continue
        if may_add and photos and matches and not (label.account or directory.find(text)):
            # Li Wei need not be Wei Li, so a loose match must have the same face.
            similar = matches
            matches = [x for x in similar if _has_same_face(x, photos, gallery)]
            if not matches and (listed := [x for x in similar if x.id != x.name]):
                outcome.refused.append(
                    f"{text} has the name of {listed[0].label}, but not the face; name it by an id"
                )
                continue
        if not matches and may_add:
            matches = [directory.by_id.setdefault(person_key(text), Person(text, text))]
            people += [person for person in matches if person not in people]
        if not matches:
            outcome.refused.append(f"{text} is not an id or a name on the roster")
        elif len(matches) > 1:
            ids = ", ".join(person.id for person in matches)
            outcome.refused.append(f"{text} could be any of {ids}; name it by the id")
        elif photos:
            chosen.setdefault(matches[0], {}).update(photos)
    return chosen


def _has_same_face(person: Person, photos: Photos, gallery: Gallery) -> bool:
    pairs = product(person.portraits, photos.values())
    return not person.portraits or any(are_one_face(gallery.model, [*pair]) for pair in pairs)


def _agreeing(
    person: Person, photos: Photos, same_face: SameFace, replace: bool, outcome: Outcome
) -> Photos:
    """Those of the photos that agree with each other, and with the person's stored face."""
    portraits = same_face.majority(list(photos.values()))
    if not portraits:
        outcome.refused.append(
            f"{', '.join(photos)} seem to show different people; keep only those of {person.label}"
        )
        return {}
    if person.portraits and not replace and not same_face.resembles(portraits, person.portraits):
        outcome.unlike.append(person)
        outcome.refused.append(
            f"{', '.join(photos)} does not look like {person.label} as enrolled; name another "
            "person's photos by their id, or give --replace if these are the right ones"
        )
        return {}
    outcome.refused += [
        f"{name} does not look like the other photos of {person.label}"
        for name, portrait in photos.items()
        if portrait not in portraits
    ]
    return {name: portrait for name, portrait in photos.items() if portrait in portraits}


def _without_shared(chosen: dict[Person, Photos], outcome: Outcome) -> dict[Person, Photos]:
    """A file under two names is taken for neither, unless one of them has it already."""
    owners = Counter(portrait.sha256 for photos in chosen.values() for portrait in photos.values())
    for person, photos in chosen.items():
        stored = {portrait.sha256 for portrait in person.portraits}
        for name, portrait in list(photos.items()):
            if owners[portrait.sha256] > 1 and portrait.sha256 not in stored:
                outcome.refused.append(f"{name} is also among another person's photos")
                del photos[name]
    return chosen


def _store(person: Person, photos: Photos, replace: bool, outcome: Outcome) -> None:
    if not photos:
        return
    before, given = person.portraits, list(photos.values())
    # A photo that is given again takes its own place.
    kept = [] if replace else [p for p in before if not any(is_same_picture(p, g) for g in given)]
    person.portraits = kept + given
    count = len(person.portraits)
    line = f"{person.label}: {count} photo{'s' * (count > 1)}"
    if before:
        line += (
            f", in place of {len(before)}" if replace else f", {count - len(before)} of them new"
        )
    outcome.enrolled[person] = line

"""The ingest stage: choose the photos that take part, and say why the others do not."""

from typing import Any

import numpy as np

from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError
from facestress.ingest.layout import too_few_photos
from facestress.ingest.screening import Selection, read_people
from facestress.randomness import draw

# The settings of a selection that keeps everyone, and leaves out only repeats.
EVERY_SHOT = {"min_images": 0, "max_images": None, "strangers": 0, "seed": None}


def held_out_of(people: list[str], too_few: set[str], settings: dict[str, Any]) -> set[str]:
    """The strangers. Those with too few photos go first, since they cost the gallery nothing."""
    in_turn = sorted(people, key=lambda name: (name not in too_few, draw(settings["seed"], name)))
    return set(in_turn[: settings["strangers"]])


def build_selection(artifact: Artifact, threads: int) -> None:
    """The people to enrol and the strangers."""
    settings = artifact.settings
    most = settings["max_images"]
    limit = most and max(most, settings["min_images"])
    chosen = read_people(settings["store"], limit, threads, distinct=True)
    given = settings["store"].strangers()
    own = {name: photos for name, photos in chosen.people.items() if name not in given}
    few = [name for name, photos in own.items() if len(photos) < settings["min_images"]]
    strangers = held_out_of([name for name in own if own[name]], set(few), settings) | given
    for name in few:
        if name not in strangers:
            reason = too_few_photos(len(chosen.people.pop(name)), settings["min_images"])
            chosen.left_out.append((name, reason))
    if len(chosen.people) - len(strangers) < 2:
        reasons = "".join(f"\n  {name} {reason}" for name, reason in chosen.left_out[:10])
        raise UserError(f"{artifact.dataset}: fewer than two people are left to enrol.{reasons}")
    if settings["store"].has_roles:
        _require_enrolled_probe(artifact, chosen)
    chosen.people = {name: photos[:most] for name, photos in chosen.people.items()}
    write_photos(artifact, chosen, strangers)


def _require_enrolled_probe(artifact: Artifact, chosen: Selection) -> None:
    """The plan checks each subject alone, so it misses images that two subjects share."""
    roles = {file.name: file.role for file in artifact.settings["store"].files()}
    if not any(
        len({roles[image.name] for image in images}) > 1 for images in chosen.people.values()
    ):
        reasons = "".join(f"\n  {name} {reason}" for name, reason in chosen.left_out[:10])
        raise UserError(f"{artifact.dataset}: no enrolled subject has a probe left.{reasons}")


def build_all(artifact: Artifact, threads: int) -> None:
    """Every usable photo, repeats included."""
    write_photos(
        artifact, read_people(artifact.settings["store"], None, threads, distinct=False), set()
    )


def write_photos(artifact: Artifact, chosen: Selection, strangers: set[str]) -> None:
    rows = [(person, photo) for person, photos in chosen.people.items() for photo in photos]
    roles = {file.name: file.role for file in artifact.settings["store"].files()}
    with hdf5.write(artifact) as out:
        out.put(
            role=np.array([roles[photo.name] for _, photo in rows], str),
            name=np.array([photo.name for _, photo in rows], str),
            person=np.array([person for person, _ in rows], str),
            digest=np.array([photo.digest for _, photo in rows], str),
            shape=np.array([photo.shape for _, photo in rows], int).reshape(-1, 2),
            stranger=np.array([person in strangers for person, _ in rows], bool),
            left_out=np.array(chosen.left_out, str).reshape(-1, 2),
        )

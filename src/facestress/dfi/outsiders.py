"""Ingest the photos that DFI may draw on."""

from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError
from facestress.ingest.names import person_key
from facestress.ingest.screening import read_people
from facestress.ingest.stage import write_photos


def build(artifact: Artifact, threads: int) -> None:
    """The photos of people who are not in the study, under any name."""
    tables = [hdf5.load(table, "person", "digest") for table in artifact.inputs.values()]
    inside = {person_key(name) for names, _ in tables for name in names}
    pictures = {digest for _, digests in tables for digest in digests}
    store = artifact.settings["store"].only(lambda person, _: person_key(person) not in inside)
    chosen = read_people(store, None, threads, distinct=True)
    chosen.people = {
        person: photos
        for person, photos in chosen.people.items()
        if not any(photo.digest in pictures for photo in photos)
    }
    if not any(chosen.people.values()):
        raise UserError(
            f"dfi draws on people outside the study, and the pool has 0 photos of them: "
            f"{len(inside)} people are inside. Raise min_images, or name another `pool`."
        )
    write_photos(artifact, chosen, set())

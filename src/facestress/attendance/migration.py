"""Move a gallery to another model."""

from dataclasses import replace

from facestress.attendance.faces import face_of_thumbnail
from facestress.attendance.gallery import Gallery, Person
from facestress.attendance.models import Model
from facestress.parallel import map_ordered


def migrate(gallery: Gallery, model: Model, threads: int) -> None:
    """Describe every photo again from its thumbnail. None is refused, so nobody is lost."""

    def move(person: Person) -> None:
        faces = [face_of_thumbnail(portrait.thumbnail) for portrait in person.portraits]
        person.portraits = [
            replace(portrait, descriptor=descriptor)
            for portrait, descriptor in zip(person.portraits, model.describe(faces), strict=True)
        ]

    list(map_ordered(move, gallery.people, threads, "describing"))
    gallery.model = model

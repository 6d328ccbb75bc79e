"""The gallery: one HDF5 file of the enrolled people, for its owner's eyes only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from facestress.arrays import Array
from facestress.attendance.models import MODELS, Model
from facestress.engine import hdf5
from facestress.errors import UserError
from facestress.storage.atomic import OWNER_ONLY, remove_unfinished, replacing
from facestress.storage.locks import locked

FORMAT = 2
FORMAT_KEY = "facestress_gallery"
LECTURE_SOURCE_PREFIX = "lecture "  # and then the directory's name


@dataclass(frozen=True, eq=False)
class Portrait:
    sha256: str  # of the file
    descriptor: Array
    thumbnail: Array
    source: str = ""  # the name of its file, or its lecture; format 1 has none


def descriptors_of(portraits: list[Portrait]) -> Array:
    return np.array([portrait.descriptor for portrait in portraits])


@dataclass(eq=False)
class Person:
    id: str
    name: str
    role: str = ""
    portraits: list[Portrait] = field(default_factory=list)

    @property
    def descriptors(self) -> Array:
        return descriptors_of(self.portraits)

    @property
    def label(self) -> str:
        return self.name if self.name == self.id else f"{self.name} ({self.id})"


@dataclass
class Gallery:
    model: Model
    people: list[Person] = field(default_factory=list)

    def __iter__(self) -> Iterator[Person]:
        return iter(self.people)


def load(path: Path) -> Gallery:
    _check_exists(path)
    damaged = f"{path} is not a facestress gallery, or is damaged. It has been left as it is."
    with hdf5.if_damaged(path, lambda: UserError(damaged)), hdf5.open_file(path) as file:
        model = _model_of(path, file)
        columns = [file[name].asstr()[:] for name in ("id", "name", "role")]
        people = [Person(*row) for row in zip(*columns, strict=True)]
        photos = [file["sha256"].asstr()[:], file["descriptor"][:], file["thumbnail"][:]]
        if file.attrs[FORMAT_KEY] > 1:
            photos.append(file["source"].asstr()[:])
        for owner, *portrait in zip(file["owner"][:], *photos, strict=True):
            people[owner].portraits.append(Portrait(*portrait))
    return Gallery(model, people)


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise UserError(f"There is no gallery {path}. Make one with `facestress enrol`.")


def _model_of(path: Path, file: h5py.File) -> Model:
    if file.attrs[FORMAT_KEY] > FORMAT:
        raise UserError(f"{path} was written by a newer facestress. Upgrade to open it.")
    for model in MODELS.values():
        if model.tag == file.attrs["model"]:
            return model
    raise UserError(
        f"{path} was made with another model ({file.attrs['model']}), which attendance cannot "
        "run. Enrol the photos again, into a new gallery."
    )


@contextmanager
def editing(
    path: Path, create_with: Model | None = None, dry_run: bool = False
) -> Iterator[Gallery]:
    """Yield the gallery, and save it afterwards. Other commands wait their turn meanwhile."""
    path = path.resolve()
    if not create_with:
        _check_exists(path)

    def current() -> Gallery:
        return Gallery(create_with) if create_with and not path.exists() else load(path)

    if dry_run:
        yield current()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_name(f".{path.name}.lock"), mode=OWNER_ONLY):
        gallery = current()
        # A killed command's unfinished copy would keep the faces of people since forgotten.
        remove_unfinished(path.parent, path.name)
        yield gallery
        _save(path, gallery)


def _save(path: Path, gallery: Gallery) -> None:
    """Always a new file: HDF5 does not erase what is deleted from an old one."""
    people = gallery.people
    owned = [(index, each) for index, person in enumerate(people) for each in person.portraits]
    with replacing(path) as temporary:
        temporary.touch(OWNER_ONLY)
        with hdf5.create(temporary) as out:
            out.attrs.update({FORMAT_KEY: FORMAT, "model": gallery.model.tag})
            out.put(
                id=np.array([person.id for person in people], str),
                name=np.array([person.name for person in people], str),
                role=np.array([person.role for person in people], str),
                owner=np.array([index for index, _ in owned], int),
                sha256=np.array([portrait.sha256 for _, portrait in owned], str),
                source=np.array([portrait.source for _, portrait in owned], str),
                descriptor=[portrait.descriptor for _, portrait in owned],
                thumbnail=[portrait.thumbnail for _, portrait in owned],
            )
        with temporary.open("r+b") as written:  # unlike an artifact, it cannot be rebuilt
            os.fsync(written.fileno())

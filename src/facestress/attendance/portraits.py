"""Read the photos of an enrolment folder or archive."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from facestress.attendance.faces import find_portrait
from facestress.attendance.gallery import Portrait
from facestress.attendance.models import Model
from facestress.attendance.orientation import shows_upright_face
from facestress.errors import UserError
from facestress.ingest.archives import files_in
from facestress.ingest.layout import EXPECTED, MISPLACED, list_files
from facestress.ingest.names import PHOTO_NAME, as_text, natural_key, without_extension
from facestress.ingest.photos import BadPhoto, NotAPhoto, decode
from facestress.parallel import map_ordered
from facestress.storage.hashes import sha256

Photos = dict[str, Portrait]  # by the file's path in the folder


@contextmanager
def opened(source: Path) -> Iterator[dict[str, Path]]:
    """The files of a folder or an archive, by their paths in it."""
    if source.is_dir():
        yield {name: source / name for name in list_files(source)}
        return
    if not source.exists() or PHOTO_NAME.search(source.name):
        raise UserError(f"{source} is not a folder or a zip file. {EXPECTED}")
    with tempfile.TemporaryDirectory() as scratch:
        files = {}
        for number, (name, content) in enumerate(files_in(source)):
            files[name] = Path(scratch, str(number))
            files[name].write_bytes(content)
        yield _unwrapped(files)


def _unwrapped(files: dict[str, Path]) -> dict[str, Path]:
    """Without the lone folder that zipping puts around the people's folders."""
    tops = {name.partition("/")[0] for name in files}
    if len(tops) != 1 or not any(name.count("/") > 1 for name in files):
        return files
    return _unwrapped({name.partition("/")[2]: file for name, file in files.items()})


def read_portraits(
    files: dict[str, Path], model: Model, stored: dict[str, Portrait], threads: int
) -> tuple[dict[str, Photos], list[str]]:
    """The usable photos under each folder's or lone photo's name, and why others are refused.

    A file whose hash is among the `stored` is not analysed again.
    """
    names = sorted(files, key=natural_key)

    def read(name: str) -> Portrait | BadPhoto:
        if name.count("/") > 1:
            fault = BadPhoto if PHOTO_NAME.search(name) else NotAPhoto
            return fault(MISPLACED)
        try:
            content = files[name].read_bytes()
            known = stored.get(checksum := sha256(content))
            if known and shows_upright_face(known.thumbnail):
                return replace(known, source=as_text(name))
            found = find_portrait(decode(content))
        except OSError as error:
            return BadPhoto(f"cannot be read: {error.strerror}")
        except BadPhoto as fault_found:
            return fault_found
        return Portrait(
            checksum, model.describe([found.aligned])[0], found.thumbnail, as_text(name)
        )

    by_label: dict[str, Photos] = {}
    refused = []
    for name, result in zip(names, map_ordered(read, names, threads, "enrolling"), strict=True):
        if isinstance(result, NotAPhoto) and not PHOTO_NAME.search(name):
            continue  # a README, or the roster
        label = as_text(name.partition("/")[0] if "/" in name else without_extension(name))
        of_person = by_label.setdefault(label, {}) if name.count("/") < 2 else {}
        if isinstance(result, BadPhoto):
            refused.append(f"{as_text(name)} {result}")
        elif any(is_same_picture(result, other) for other in of_person.values()):
            refused.append(f"{as_text(name)} is the same picture as another of {label}")
        else:
            of_person[as_text(name)] = result
    return by_label, refused


def is_same_picture(one: Portrait, other: Portrait) -> bool:
    return one.sha256 == other.sha256 or np.allclose(one.descriptor, other.descriptor, atol=1e-4)


def no_photos(folder: Path) -> UserError:
    return UserError(
        f"{folder} holds no photos to enrol. {EXPECTED}\n"
        "or one photo for each, named like Ada Lovelace.jpg."
    )

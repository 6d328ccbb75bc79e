"""Whom a file's or a folder's name stands for, as learning platforms and people name them."""

import re
from dataclasses import dataclass

from facestress.attendance.directory import Directory
from facestress.attendance.identity import are_one_face
from facestress.attendance.models import Model
from facestress.attendance.portraits import Photos
from facestress.ingest.names import without_extension

# The numbers in both are the platform's own, and not the school's ids.
MOODLE = re.compile(r"(?P<name>.+?)_(?P<number>[0-9]+)_assignsubmission_.*")
CANVAS = re.compile(
    r"(?P<name>[^\s\d_A-Z]+)(_LATE|_late)?_(?P<number>[1-9][0-9]*)_[1-9][0-9]{2,}_.+"
)
NUMBERED = re.compile(r"(?P<name>.+?)(?:[-_ ]+|\s*\()(?P<number>0*[0-9]{1,2})\)?")
CAMERA_NAMES = {"img", "dsc", "image", "photo", "pic", "picture", "scan"}


@dataclass(frozen=True)
class Label:
    text: str
    account: str = ""  # on a platform; two of them are two people, whatever their names


def by_label(
    by_name: dict[str, Photos], directory: Directory, model: Model, may_add: bool
) -> dict[Label, Photos]:
    """Gather the photos whose names differ only in what a platform or a count has added."""
    find = directory.find_loosely
    unknown = {name: photos for name, photos in by_name.items() if not find(name)}
    counted = _counted_stems(by_name, model) if may_add else set()
    gathered: dict[Label, Photos] = {}
    for name, photos in by_name.items():
        label, is_lone = Label(name), not any("/" in path for path in photos)
        if name in unknown:
            if found := MOODLE.fullmatch(name) or (is_lone and CANVAS.fullmatch(name)):
                label = Label(found["name"], found["number"])
            elif is_lone and (stem := _stem(name)) and (stem in counted or find(stem)):
                label = Label(stem)
        gathered.setdefault(label, {}).update(photos)
    return gathered


def without_lone_folder(
    by_name: dict[str, Photos], directory: Directory, model: Model
) -> dict[str, Photos]:
    """An archive's one folder is a person's if it shows one face, and else only a wrapping."""
    ((folder, photos),) = by_name.items()
    files = {path.partition("/")[2] or path: portrait for path, portrait in photos.items()}
    names = [without_extension(file) for file in files]
    # A bare number is more often a count of photos than an id.
    names_people = any(
        CANVAS.fullmatch(n) or (not n.isdigit() and directory.find(_stem(n) or n)) for n in names
    )
    is_one_face = len(files) < 2 or are_one_face(model, [*files.values()])
    if (
        directory.find_loosely(folder)
        or MOODLE.fullmatch(folder)
        or (is_one_face and not names_people)
    ):
        return by_name
    return {name: {file: files[file]} for name, file in zip(names, files, strict=True)}


def _stem(name: str) -> str | None:
    """1042 for 1042_2."""
    found = NUMBERED.fullmatch(name)
    return found["name"] if found and found["name"].lower() not in CAMERA_NAMES else None


def _counted_stems(by_name: dict[str, Photos], model: Model) -> set[str]:
    """Without a roster, only the faces tell ann_1 and ann_2 from student_1 and student_2."""
    by_stem: dict[str, Photos] = {}
    for name, photos in by_name.items():
        if stem := _stem(name):
            by_stem.setdefault(stem, dict(by_name.get(stem, {}))).update(photos)
    several = {stem: own for stem, own in by_stem.items() if len(own) > 1}
    agreeing = {stem for stem, own in several.items() if are_one_face(model, [*own.values()])}
    if agreeing and 2 * len(agreeing) >= len(several):  # then the others are named the same way
        return set(by_stem)
    # A lone 1042_1 or Ann Lee_1 is a first photo, but student_1 may be a first student.
    firsts = {stem for stem in by_stem.keys() - several.keys() if re.search("[0-9 ]", stem)}
    return agreeing | {stem for stem in firsts if f"{stem}_1" in by_name}

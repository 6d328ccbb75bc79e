"""The pictures of a lecture: photos, folders of them, and frames of videos."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import cv2

from facestress.arrays import Array
from facestress.attendance.dates import date_in_name, date_of_photo, date_of_video
from facestress.errors import UserError
from facestress.ingest.names import PHOTO_NAME, as_text, natural_key
from facestress.ingest.photos import BadPhoto, decode
from facestress.ingest.video import is_video, sample_frames
from facestress.storage.system_files import is_system_file

ANNOTATED, MARK = "-annotated.jpg", b"Annotated by facestress"
FRAME_INTERVAL_SECONDS, MAX_FRAME_COUNT = 1, 90


@dataclass(frozen=True, eq=False)
class Shot:
    label: str  # in the table
    copy: str  # the name of its annotated copy
    content: Callable[[], bytes]
    is_frame: bool = False

    def pixels(self) -> Array:
        try:
            return decode(self.content())
        except BadPhoto as fault:  # going on without it would mark its people as not seen
            raise UserError(f"{self.label} {fault}. Nothing was written.") from None


def lecture_files(paths: list[Path]) -> list[Path]:
    """The photos and videos among the paths and directly in their folders, each once."""
    files: dict[Path, Path] = {}
    for file in (file for path in paths for file in (_files_in(path) if path.is_dir() else [path])):
        if has_annotation_mark(file) or file.name.endswith(ANNOTATED):
            print(f"Note: {file} is an annotated copy, and is passed over.", file=sys.stderr)
        else:
            files.setdefault(file.resolve(), file)
    if not files:
        raise UserError("All of these are annotated copies. Give the original photos.")
    return list(files.values())


def _files_in(folder: Path) -> list[Path]:
    """Folders within it are left alone, since they may hold portraits or other lectures."""
    entries = [entry for entry in folder.iterdir() if not is_system_file(entry.name)]
    for entry in filter(Path.is_dir, entries):
        print(f"Note: the folder {entry} is passed over.", file=sys.stderr)
    files = [e for e in entries if e.is_file() and (PHOTO_NAME.search(e.name) or is_video(e))]
    if not files:
        raise UserError(f"{folder} holds no photo or video.")
    return sorted(files, key=lambda file: natural_key(file.name))


def has_annotation_mark(path: Path) -> bool:
    with path.open("rb") as file:
        return MARK in file.read(200)


def lecture_date(files: list[Path]) -> date | None:
    """The day on which they were taken, if any of them says."""
    days: dict[date, Path] = {}
    for file in files:
        taken = date_of_video(file) if is_video(file) else date_of_photo(file.read_bytes())
        if day := taken or date_in_name(file):
            days.setdefault(day, file)
    if len(days) > 1:
        listed = "".join(f"\n  {day}: {file}" for day, file in sorted(days.items()))
        raise UserError(
            "These were taken on different days. Attend each lecture by itself, or give --date "
            f"if they are of one.{listed}"
        )
    return next(iter(days), None)


def shots_of(files: list[Path]) -> Iterator[Shot]:
    stems: set[str] = set()
    for number, file in enumerate(files, 1):
        stem = f"{number}-{file.stem}" if file.stem.casefold() in stems else file.stem
        stems.add(stem.casefold())
        label = as_text(str(file))
        if not is_video(file):
            yield Shot(label, stem + ANNOTATED, file.read_bytes)
            continue
        for seconds, frame in sample_frames(file, FRAME_INTERVAL_SECONDS, MAX_FRAME_COUNT):
            # As arrays, the frames of a 4K video would take 2 GB.
            bgr = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
            jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 97])[1].tobytes()
            copy = f"{stem}-{seconds:05.1f}s{ANNOTATED}"
            yield Shot(f"{label} at {seconds:.1f} s", copy, partial(bytes, jpeg), is_frame=True)

"""Guess what the shared stages cost, from the amount of data. The rates have room to spare."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from facestress.align.models import CNN_DETECTOR
from facestress.engine.artifact import REPLAYED
from facestress.engine.tasks import Cost, Task
from facestress.ingest.store import Store

DECODING_SECONDS, DECODING_SECONDS_PER_MB, DECODING_MEMORY_PER_MB = 0.001, 0.1, 100
LARGEST_PHOTO_MB = 30  # a larger file is barely compressed, or no photo
DETECTING_SECONDS = 0.01
LANDMARKS_SECONDS = 0.003
STEP_SECONDS = 0.0006  # of one manipulation on an aligned picture
STEP_PER_DECODING = 2  # one manipulation of a whole photo, against decoding it


@dataclass(frozen=True, eq=False)
class Amount:
    """How much a set of photos holds, at most. Ingest may leave some of them out."""

    store: Store
    photos: int
    probes: int = 0  # where they are fixed
    people: int = 0  # who are enrolled

    @cached_property
    def decoding(self) -> Cost:
        """Of one photo."""
        sizes = [min(file.size / 1e6, LARGEST_PHOTO_MB) for file in self.store.files()]
        seconds = DECODING_SECONDS + DECODING_SECONDS_PER_MB * fmean(sizes)
        return Cost(seconds, round(DECODING_MEMORY_PER_MB * max(sizes)))

    def pictures(self, only: object) -> int:
        """The number of pictures in an artifact, given its setting `only`."""
        return self.probes if only else self.photos


def ingest(task: Task) -> Cost:
    decoding = task.subject.decoding
    return Cost(task.subject.photos * decoding.seconds, decoding.memory_mb)


def align(task: Task) -> Cost:
    decoding = task.subject.decoding
    each = decoding.seconds + DETECTING_SECONDS * bool(task.downloads)
    return Cost(task.subject.photos * each, decoding.memory_mb, gpu=CNN_DETECTOR in task.downloads)


def landmarks(task: Task) -> Cost:
    return Cost(task.subject.photos * LANDMARKS_SECONDS)


def manipulate(task: Task) -> Cost:
    settings = task.artifact.settings
    count = 1 if task.artifact.form == REPLAYED else task.subject.pictures(settings["only"])
    return Cost(count * len(settings["steps"]) * STEP_SECONDS)


def manipulate_photos(task: Task) -> Cost:
    settings, decoding = task.artifact.settings, task.subject.decoding
    each = 2 * DETECTING_SECONDS + len(settings["steps"]) * STEP_PER_DECODING * decoding.seconds
    return Cost(
        task.subject.pictures(settings["only"]) * each,
        (1 + STEP_PER_DECODING) * decoding.memory_mb,
        gpu=CNN_DETECTOR in task.downloads,
    )


def extract(task: Task) -> Cost:
    extractor = task.artifact.settings["extractor"]
    pictures = task.artifact.inputs["pictures"]
    count = task.subject.pictures(pictures.settings.get("only"))
    each = getattr(extractor.target, "seconds_per_face", 0.01)
    each *= 1 + (extractor.settings.get("flip") is True)
    if pictures.form == REPLAYED:
        each += len(pictures.settings["steps"]) * STEP_SECONDS
    return Cost(count * each, base_memory_mb=2000, gpu=extractor.uses_gpu)

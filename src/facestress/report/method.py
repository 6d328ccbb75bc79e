"""A paragraph of method, with all that it takes to repeat a study."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from facestress.component import components_in
from facestress.config.conditions import Condition, families
from facestress.config.values import show_settings, shown_apart
from facestress.engine.fingerprint import library_versions
from facestress.plan.plan import Plan
from facestress.report.contents import Contents, DatasetContents
from facestress.report.wording import format_name, format_settings
from facestress.storage.downloads import Download
from facestress.storage.hashes import hash_file

HASH_LETTERS = 12
LIBRARIES = ("numpy", "opencv", "scikit-learn", "torch", "onnxruntime", "dlib")
ALIGNMENT = {
    "landmarks": "Faces were found with the detector {detector} and aligned by their landmarks",
    "box": "Faces were cut out by the box of the detector {detector}",
    "centre": "The centre of each photo was taken as its face",
    "none": "The photos were taken as cropped faces",
    "arcface": "The photos were taken as aligned ArcFace crops",
}


def method(contents: Contents) -> str:
    libraries = [
        f"{name} {v}" for name, v in library_versions().items() if name.startswith(LIBRARIES)
    ]
    sentences = [
        f"Results were computed with facestress {version('facestress')} "
        f"(Python {platform.python_version()}, {', '.join(libraries)}).",
        *(sentence for dataset in contents.datasets for sentence in _of_dataset(dataset)),
        *dict.fromkeys(dataset.suite.method() for dataset in contents.datasets if dataset.suite),
        f"The algorithms were {'; '.join(_algorithms(contents.plan))}.",
        *(f"On {each.dataset}, {each.name} failed to run." for each in contents.plan.failures),
        "Every algorithm saw the same pixels. Intervals are at the 95% level and take people as "
        "the unit of sampling where the data name them.",
    ]
    if any(len(each.order) > 1 for dataset in contents.datasets for each in dataset.rankings):
        sentences.append("Algorithms were compared by paired tests with Holm's correction.")
    if files := dict.fromkeys(_hashed_files(contents.plan)):
        sentences.append(
            f"Weights and other files, with the start of their hashes: {'; '.join(files)}."
        )
    return " ".join(sentences)


def downloads(plan: Plan) -> list[Download]:
    return list(dict.fromkeys(each for task in plan.tasks for each in task.downloads))


def _of_dataset(dataset: DatasetContents) -> Iterator[str]:
    faces, experiment = dataset.grid.faces, dataset.grid.experiment
    yield f"Data set {dataset.name}:"
    yield from (section.method for section in dataset.sections)
    for each in dataset.verdicts:
        yield f"The target was {each.target}. {each.method}".strip()
    yield ALIGNMENT[faces.aligner.mode].format(detector=experiment.detector.name) + "."
    if faces.aligner.mode in ("landmarks", "box"):
        yield f"The pipeline was: {faces.aligner.describe_pipeline()}."
    others = families(each for each in experiment.conditions if not each.in_suite)
    applied = [_in_words(name, own) for name, own in others.items()]
    if dataset.suite:
        applied.insert(0, f"the suite {dataset.suite.name}")
    if applied:
        both = any(each.gallery for each in experiment.conditions)
        where = "the probes, and where stated the gallery," if both else "only the probes"
        seed = experiment.protocol.seed
        yield f"With seed {seed}, {where} were degraded by {', '.join(applied)}."


def _in_words(family: str, conditions: list[Condition]) -> str:
    steps = [format_name(step.name) for step in conditions[0].steps]
    chain = f"{', then '.join(steps)}; " if len(steps) > 1 else ""
    details = (chain + format_settings(conditions)).removesuffix("; ")
    return format_name(family) + (f" ({details})" if details else "")


def _algorithms(plan: Plan) -> Iterator[str]:
    for each in dict.fromkeys(cell.algorithm for grid in plan.grids for cell in grid.cells):
        fixed = [(key, v) for key, v in each.given.items() if key not in getattr(each, "swept", ())]
        yield f"{each.label} with {show_settings(fixed)}" if fixed else each.label


def _hashed_files(plan: Plan) -> Iterator[str]:
    for download in downloads(plan):
        kind, _, checksum = download.recipe().rpartition(":")
        yield f"{download.name}, {kind.upper() or 'SHA-256'} {checksum[:HASH_LETTERS]}"
    settings = [value for task in plan.tasks for value in task.artifact.settings.values()]
    files: list[Any] = []
    for component in dict.fromkeys(components_in(settings)):
        files += [Path(str(component.module.__file__))] if component.is_users else []
        files += component.settings.values()
    files = [each for each in files if isinstance(each, Path) and each.is_file()]
    for file in dict.fromkeys(files):
        yield f"{shown_apart(file, files)}, SHA-256 {hash_file(file)[:HASH_LETTERS]}"

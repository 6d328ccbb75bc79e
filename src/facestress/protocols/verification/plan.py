"""Plan verification: a cell for each condition and each algorithm that can compare two photos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facestress.aggregate.sample_size import (
    Sampled,
    compute_image_limit,
    count_couples,
    sample_notes,
)
from facestress.arrays import Array
from facestress.config.algorithms import Algorithm, Fusion
from facestress.config.schema import ALL
from facestress.engine.artifact import slug
from facestress.engine.tasks import Cost, Stage, Task
from facestress.errors import UserError
from facestress.ingest.pairs import Pairs
from facestress.ingest.stage import EVERY_SHOT
from facestress.ingest.store import GALLERY
from facestress.plan import stages
from facestress.plan.costs import Amount
from facestress.plan.grid import Cell, Grid
from facestress.plan.planner import Planner
from facestress.plan.probes import ComparableFiles, list_comparable_files, require_usable_probe
from facestress.plan.strangers import with_borrowed

TABLES = ("verification", "tar", "det", "slices", "comparisons", "robustness", "limits", "levels")
MOST_PHOTOS, MOST_GENUINE_PAIRS = 100_000, 10_000_000  # for all pairs


def _all_pairs_cost(task: Task) -> Cost:
    return Cost(0.2 + 3e-8 * task.subject.photos**2, 300 + task.subject.photos // 100)


VERIFY = Stage("verify", f"{__package__}.scoring:build", lambda _: Cost(0.2), varies="probes")
VERIFY_ALL = Stage("verify", f"{__package__}.all_pairs:build", _all_pairs_cost)


@dataclass(eq=False, kw_only=True)
class VerificationGrid(Grid):
    pairs: Pairs | None  # None for all pairs

    def recipe(self) -> object:
        return [super().recipe(), self.pairs and self.pairs.has_names]


def choose_photos(planner: Planner) -> VerificationGrid | None:
    """The photos that the data set's pairs name, if it has pairs."""
    if planner.experiment.dataset.pairs == ALL:
        return _every_photo(planner)
    if not (pairs := planner.pairs):
        return None
    for kind, is_genuine in (("genuine", True), ("impostor", False)):
        if len(np.unique(np.compress(np.equal(pairs.same, is_genuine), pairs.fold))) < 2:
            raise UserError(
                f"datasets.{planner.experiment.name}.pairs needs {kind} pairs in two or more "
                "folds, since each fold's threshold comes from the others. Add pairs."
            )
    store = planner.store.only(lambda _, file: file.name in pairs.person_of)
    amount = Amount(store, len(pairs.person_of), probes=len(set(pairs.second)))
    faces = planner.photo_set(stages.INGEST_ALL, "pairs", amount, probes=pairs)
    if not faces.photos.path.exists():
        files = {file.name: file for file in store.files()}
        comparisons = (
            ComparableFiles([files[first]], [files[second]])
            for first, second, is_genuine in zip(pairs.first, pairs.second, pairs.same, strict=True)
            if is_genuine
        )
        require_usable_probe(planner.experiment.name, comparisons, drops_repeats=False)
    by_kind = [
        Counter(
            pairs.person_of[name]
            for name, same in zip(pairs.first, pairs.same, strict=True)
            if same == kind
        )
        for kind in (True, False)
    ]
    genuine, impostors = (list(counts.values()) for counts in by_kind)
    genuine_names = np.array([pairs.first, pairs.second])[:, pairs.same]
    pair_counts = np.unique_counts(genuine_names).counts
    _note_sample(planner, genuine, pair_counts, Sampled("people", "impostor pairs", impostors))
    if pairs.repeat_count:
        planner.notes.append(f"Lines that repeat a pair, and are omitted: {pairs.repeat_count:,}.")
    if not (pairs.has_names or planner.store.lacks_names):
        planner.notes.append(
            "Its pairs' labels contradict its folders, so those are not taken for people."
        )
    return VerificationGrid(experiment=planner.experiment, faces=faces, pairs=pairs)


def _every_photo(planner: Planner) -> VerificationGrid:
    """With roles, every probe meets every gallery photo. Repeats of a shot are left out."""
    experiment, store = planner.experiment, planner.store
    where, settings = f"datasets.{experiment.name}.pairs", dict(EVERY_SHOT)
    if store.lacks_names:
        raise UserError(f"{where}: `all` needs to know who is who, and {store.lacks_names}")
    if store.has_roles:
        store = with_borrowed(planner, store)
        in_gallery = [sum(file.role == GALLERY for file in own) for own in store.people.values()]
        sizes = list(map(len, store.people.values()))
        as_probes = np.subtract(sizes, in_gallery)
        genuine = (as_probes * in_gallery).tolist()
        pair_counts = np.append(np.repeat(as_probes, in_gallery), np.repeat(in_gallery, as_probes))
        couples = count_couples(np.greater(in_gallery, 0), as_probes > 0)
    else:
        stated = experiment.dataset.model_dump(exclude_unset=True)
        settings |= {key: stated[key] for key in ("min_images", "max_images") if key in stated}
        store = store.only(
            lambda person, _: len(store.people[person]) >= stated.get("min_images", 0)
        )
        sizes = [len(own[: stated.get("max_images")]) for own in store.people.values()]
        genuine = [size * (size - 1) // 2 for size in sizes]
        pair_counts = np.repeat(sizes, sizes) - 1
        couples = len(sizes) * (len(sizes) - 1) / 2
    if sum(map(bool, genuine)) < 2:
        raise UserError(f"{where}: `all` needs two or more people who have two photos to compare.")
    if sum(sizes) > MOST_PHOTOS or sum(genuine) > MOST_GENUINE_PAIRS:
        raise UserError(
            f"{where}: {sum(sizes):,} photos make {sum(genuine):,} genuine pairs; the limits are "
            f"{MOST_PHOTOS:,} and {MOST_GENUINE_PAIRS:,}. "
            + ("Use fewer." if store.has_roles else "Set max_images.")
        )
    amount = Amount(store, sum(sizes), probes=sum(sizes))
    faces = planner.photo_set(stages.INGEST_SELECTION, "pairs", amount, settings)
    if not faces.photos.path.exists():
        require_usable_probe(experiment.name, list_comparable_files(store))
    each = [couples / len(sizes)] * len(sizes)
    _note_sample(planner, genuine, pair_counts, Sampled("people", "couples", each, grows=True))
    return VerificationGrid(experiment=experiment, faces=faces, pairs=None)


def _note_sample(
    planner: Planner, genuine: Sequence[float], pair_counts: Array, impostors: Sampled
) -> None:
    """`genuine` counts the genuine pairs by subject, and `pair_counts` by image."""
    if target := planner.study.sections.target:
        max_size = compute_image_limit(pair_counts)
        planner.notes += sample_notes(
            target, Sampled("people", "genuine pairs", genuine, max_size=max_size), impostors
        )
    dataset = planner.experiment.dataset
    if dataset.strangers_from and not (dataset.pairs == ALL and planner.store.has_roles):
        planner.notes.append("`strangers_from` adds nobody to these pairs.")


def add_cells(planner: Planner, grid: VerificationGrid) -> None:
    for algorithm in grid.experiment.algorithms:
        if reason := _why_unable(algorithm, grid):
            grid.left_out.append((algorithm.label, reason))
            continue
        assert isinstance(algorithm, Algorithm)
        metric = algorithm.classifier.settings["metric"]
        model = f"{algorithm.extractor.short_name}-{metric}"
        job_key = f"{algorithm.extractor.job_key}-{metric}"
        settings = planner.preparation(algorithm) | {"metric": metric, "pairs": grid.pairs}
        for condition in grid.experiment.conditions:
            inputs = planner.scoring_inputs(grid, algorithm, condition)
            name = f"{model}-{slug(condition.label)}"
            scores = grid.faces.add(
                VERIFY if grid.pairs else VERIFY_ALL, name, settings, inputs, job_key
            )
            grid.cells.append(Cell(algorithm, condition, [scores]))
    if not grid.cells and len(planner.grids) == 1:
        listed = "".join(f"\n  {name} {reason}" for name, reason in grid.left_out[-5:])
        raise UserError(
            f"datasets.{grid.experiment.name}: no algorithm can verify its pairs.{listed}"
        )


def _why_unable(algorithm: Algorithm | Fusion, grid: VerificationGrid) -> str:
    if (
        isinstance(algorithm, Fusion)
        or algorithm.classifier.settings.get("metric") not in ("cosine", "euclidean")
        or algorithm.preparation.components == "auto"
    ):
        return "needs a gallery of people, so it cannot verify pairs"
    if algorithm.preparation.is_fitted and not grid.pairs:
        return "is fitted on people outside the pairs, and all pairs leave nobody outside"
    return ""

"""The tables that have a row for each identification cell."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from facestress.aggregate.criterion import CellScore, CellScores, Criterion
from facestress.aggregate.limits import Measured
from facestress.aggregate.rows import CELL_COLUMNS, Row, cell_key
from facestress.aggregate.sample_size import HEADROOM
from facestress.aggregate.statistics import UNKNOWN, sample_note
from facestress.arrays import Array
from facestress.config.algorithms import Algorithm, Fusion
from facestress.config.conditions import CLEAN
from facestress.config.schema import Sections
from facestress.config.values import show_settings
from facestress.engine import hdf5
from facestress.ingest.layout import too_few_photos
from facestress.ingest.photo_table import Photos
from facestress.ingest.slices import GROUP
from facestress.plan.grid import Cell
from facestress.protocols.identification.outcomes import Outcomes
from facestress.protocols.identification.participants import IdentificationGrid

CMC_RANKS = 20
GROUP_COLUMNS = (
    *CELL_COLUMNS, "train_per_person", "value", "people", "probes", "accuracy", "ci_low", "ci_high",
)  # fmt: skip


RANK_1 = Criterion("rank-1 accuracy")
SIMILARITY_UNITS = {"cosine": "cosine similarity", "euclidean": "1 / (1 + Euclidean distance)"}


def describe_unit(algorithm: Algorithm | Fusion) -> str:
    """Return what the algorithm's scores, and so its thresholds, are."""
    if isinstance(algorithm, Fusion):
        return "mean standardised score"
    classifier = algorithm.classifier
    metric = "" if classifier.is_users else classifier.settings.get("metric", "")
    return SIMILARITY_UNITS.get(metric, f"score of {classifier.name}")


class Identification:
    """One data set's outcomes."""

    def __init__(self, grid: IdentificationGrid, config: Sections) -> None:
        self.grid, self.criterion = grid, RANK_1
        if config.target and (allowed_fpir := config.target.strangers_accepted):
            self.criterion = Criterion("open-set identification rate", allowed_fpir / HEADROOM)
        # Losses and slices are at `fpir`. Only open_set.csv follows a stated `report.fpir` instead.
        self.fpir = self.criterion.deployment_rate or config.report.fpir
        is_stated = "fpir" in config.report.model_fields_set
        self._open_set_fpir = config.report.fpir if is_stated else self.fpir
        self.photos = Photos.load(grid.photos)
        self.outcomes = {cell: Outcomes.load(cell.repeats, self.photos) for cell in grid.cells}
        self._thresholds: dict[tuple[Cell, float], Array] = {}

    def get_hits(self, cell: Cell) -> Array:
        """Return which of all the cell's probes succeed under the criterion."""
        rate, right = self.criterion.deployment_rate, self.outcomes[cell].right
        return right & self.accepted(cell, rate) if rate else right

    @cached_property
    def scores(self) -> CellScores:
        scores, rate = {}, self.criterion.deployment_rate
        for clean, others in self.grid.manipulated.items():
            outcomes, unit = self.outcomes[clean], describe_unit(clean.algorithm)
            sample = outcomes.sample(outcomes.enrolled)
            threshold = outcomes.threshold_to_deploy(rate) if rate else np.nan
            for cell in (clean, *others):
                hits = self.get_hits(cell)[outcomes.enrolled]
                scores[cell] = CellScore(self.criterion, hits, sample, threshold, unit)
        return scores

    def measure(self, cell: Cell) -> Measured:
        outcomes, identified = self.outcomes[cell], self.scores[cell].compute_estimate()
        if not (rate := self.criterion.deployment_rate):
            return Measured(identified, UNKNOWN)
        return Measured(
            identified,
            outcomes.rate(self.accepted(cell, rate), outcomes.stranger),
            sample_note(outcomes.distinct(outcomes.stranger), rate),
            self.scores[cell].threshold,
        )

    def accepted(self, cell: Cell, rate: float) -> Array:
        """Which probes get a name, at thresholds that were fixed on clean pictures."""
        clean = self.grid.clean_of(cell)
        if (clean, rate) not in self._thresholds:
            self._thresholds[clean, rate] = self.outcomes[clean].thresholds(rate)
        return self.outcomes[cell].confidence > self._thresholds[clean, rate]

    def _get_threshold_columns(self, cell: Cell, rate: float) -> Row:
        clean = self.outcomes[self.grid.clean_of(cell)]
        if not clean.stranger.any():
            return {}
        return {
            "aimed_fpir": rate,
            "threshold": clean.threshold_to_deploy(rate),
            "threshold_unit": describe_unit(cell.algorithm),
        }

    def results(self) -> Iterator[Row]:
        for cell, outcomes in self.outcomes.items():
            known, accepted = outcomes.enrolled, self.accepted(cell, self.fpir)
            yield (
                cell_key(self.grid, cell)
                | {"probes": int(known.sum())}
                | self.scores[cell]
                .sample.proportion(outcomes.right[known])
                .columns("accuracy", "ci_")
                | {
                    "not_detected": int(
                        (known & ~outcomes.failed_to_enrol & ~outcomes.detected).sum()
                    ),
                    "rejected": int((outcomes.answered & ~accepted).sum()),
                    "wrong_person": int((outcomes.answered & accepted & ~outcomes.right).sum()),
                    "identified": int((accepted & outcomes.right).sum()),
                    "people": len(np.unique(outcomes.person[known])),
                    "repeats": len(cell.repeats),
                    "settings": show_settings(cell.algorithm.given.items()),
                    "not_enrolled": int(outcomes.failed_to_enrol.sum()),
                }
                | self.scores[cell].compute_metric_columns()
                | self._get_threshold_columns(cell, self.fpir)
            )

    def cmc(self) -> Iterator[Row]:
        for cell, outcomes in self.outcomes.items():
            ranks = outcomes.rank[outcomes.enrolled]
            shares = np.bincount(ranks, minlength=CMC_RANKS + 1)[1 : CMC_RANKS + 1].cumsum() / len(
                ranks
            )
            yield cell_key(self.grid, cell) | {f"rank_{i}": s for i, s in enumerate(shares, 1)}

    def open_set(self) -> Iterator[Row]:
        rate = self._open_set_fpir
        for cell, outcomes in self.outcomes.items():
            if outcomes.stranger.any():
                yield (
                    cell_key(self.grid, cell)
                    | self._open_set_rates(cell, rate)
                    | {"sample": sample_note(outcomes.distinct(outcomes.stranger), rate)}
                    | self._get_threshold_columns(cell, rate)
                )

    @cached_property
    def slices(self) -> list[Row]:
        rows = []
        for column in self.grid.columns:
            values, of_photo = column.divide(self.photos.name)
            for cell, outcomes in self.outcomes.items():
                for place in np.unique(of_photo[outcomes.row]):
                    key = cell_key(self.grid, cell) | {
                        "column": column.title,
                        "value": values[place],
                    }
                    rows.append(key | self._slice(cell, of_photo[outcomes.row] == place))
        return rows

    def _slice(self, cell: Cell, inside: Array) -> Row:
        outcomes = self.outcomes[cell]
        known = outcomes.enrolled & inside
        row = (
            {"people": len(np.unique(outcomes.person[known])), "probes": int(known.sum())}
            | outcomes.rate(outcomes.right, known).columns("accuracy", "ci_")
            | {"protocol": self.grid.protocol}
        )
        if not outcomes.stranger.any():
            return row
        rates = self._open_set_rates(cell, self.fpir, inside)
        return row | rates | self._get_threshold_columns(cell, self.fpir)

    def _open_set_rates(self, cell: Cell, rate: float, inside: Array | bool = True) -> Row:
        outcomes, accepted = self.outcomes[cell], self.accepted(cell, rate)
        strangers = outcomes.stranger & inside
        return (
            {"aimed_fpir": rate, "stranger_probes": int(strangers.sum())}
            | outcomes.rate(accepted, strangers).columns("fpir")
            | outcomes.rate(~(accepted & outcomes.right), outcomes.enrolled & inside).columns(
                "fnir"
            )
        )

    def groups(self) -> Iterator[Row]:
        """The slices of the table of groups, under names of their own."""
        for row in self.slices if self.grid.experiment.dataset.groups else ():
            if row["column"] == GROUP and row["probes"]:
                yield {GROUP if key == "value" else key: row[key] for key in GROUP_COLUMNS}

    def training(self) -> Iterator[Row]:
        """Times are one thread's seconds per split, and count the extraction of features."""
        for cell in self.grid.manipulated:
            outcomes = self.outcomes[cell]
            if not isinstance(cell.algorithm, Algorithm):
                continue
            # The median leaves out the loading of weights, which the first batch pays for.
            (seconds,) = hdf5.load(self.grid.features[cell.algorithm, CLEAN], "seconds")
            per_face = float(np.median(seconds))
            (gallery,) = hdf5.load(cell.repeats[0], "gallery_row")
            fit, test = (
                np.mean([a[f"{key}_seconds"] for a in outcomes.attrs]) for key in ("fit", "test")
            )
            on_gallery = Outcomes.load(cell.training, self.photos) if cell.training else None
            yield {
                "dataset": self.grid.name,
                "algorithm": cell.algorithm.label,
                "train_per_person": cell.train_per_person,
                "training_accuracy": float(on_gallery.right.mean()) if on_gallery else np.nan,
                "train_seconds": round(fit + per_face * len(gallery), 3),
                "test_seconds": round(test + per_face * len(outcomes.row) / len(cell.repeats), 3),
            }

    def left_out(self) -> Iterator[Row]:
        """The people with too few usable photos. Sizes that need equally many list them once."""
        photos, splits = self.photos, sorted(self.grid.splits.items())
        counts = np.bincount(photos.person_number)
        firsts = np.cumsum(counts) - counts
        for needed, size in {repeats[0].photos_needed: size for size, repeats in splits}.items():
            for row in firsts[(counts < needed) & ~photos.stranger[firsts]]:
                reason = too_few_photos(counts[photos.person_number[row]], needed)
                yield {
                    "dataset": self.grid.name,
                    "name": str(photos.person[row]),
                    "reason": f"{reason} at train_per_person {size}",
                }


_loaded: dict[IdentificationGrid, Identification] = {}


def load_identification(grid: IdentificationGrid, config: Sections) -> Identification:
    """The report usually follows the tables in one process, and reads the same outcomes."""
    if grid not in _loaded:
        _loaded[grid] = Identification(grid, config)
    return _loaded[grid]

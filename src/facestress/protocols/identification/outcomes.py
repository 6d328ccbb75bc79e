"""What happened to each probe of a cell, over all its repeats."""

from dataclasses import dataclass

import numpy as np

from facestress.aggregate.sample_size import compute_image_limit
from facestress.aggregate.statistics import Estimate, Sample
from facestress.aggregate.thresholds import threshold_for
from facestress.arrays import Array
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.ingest.photo_table import Photos

THRESHOLD_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Outcomes:
    row: Array
    repeat: Array
    person: Array  # as integers
    stranger: Array
    detected: Array
    rank: Array
    nearest: Array  # the row of the gallery photo that the probe was taken for
    confidence: Array  # the best score; minus infinity where no face was found
    attrs: list[dict[str, float]]
    failed_to_enrol: Array  # no face was found in any gallery photo of the probe's person
    has_one_reference: Array  # the probe's subject has exactly one gallery image

    @classmethod
    def load(cls, repeats: list[Artifact], photos: Photos) -> Outcomes:
        parts, attrs, reference_counts = [], [], []
        for repeat, artifact in enumerate(repeats):
            with hdf5.Reader(artifact) as cell:
                rows, nearest = cell["row"], cell["nearest"]
                parts.append(
                    (rows, np.full(len(rows), repeat), cell["rank"], nearest, cell["confidence"])
                )
                in_gallery = photos.person_number[cell["gallery_row"]]
                counts = np.bincount(in_gallery, minlength=photos.person_number.max() + 1)
                reference_counts.append(counts[photos.person_number[rows]])
                attrs.append(
                    {key: cell.attrs[key] for key in cell.attrs if key.endswith("_seconds")}
                )
        row, repeats_of, rank, nearest, confidence = map(np.concatenate, zip(*parts, strict=True))
        person, stranger = photos.person_number[row], photos.stranger[row]
        reference_count = np.concatenate(reference_counts)
        return cls(
            row, repeats_of, person, stranger, nearest >= 0, rank, nearest, confidence, attrs,
            (reference_count == 0) & ~stranger, reference_count == 1,
        )  # fmt: skip

    @property
    def enrolled(self) -> Array:
        return ~self.stranger

    @property
    def answered(self) -> Array:
        """The probes that could have been named rightly."""
        return self.enrolled & self.detected & ~self.failed_to_enrol

    @property
    def right(self) -> Array:
        return self.rank == 1

    def distinct(self, among: Array) -> int:
        return len(np.unique(self.row[among]))

    def sample(self, among: Array) -> Sample:
        """The probes of a subject with one gallery image all fail if that image is unusable."""
        first_indices = np.flatnonzero(among)[np.unique(self.row[among], return_index=True)[1]]
        probe_count = len(first_indices)
        dependent = first_indices[self.has_one_reference[first_indices]]
        # Each of the other probes counts as a trial with a gallery image of its own.
        unshared = np.ones(2 * probe_count - len(dependent))
        max_size = compute_image_limit(np.append(unshared, np.bincount(self.person[dependent])))
        return Sample(self.person[among], min(probe_count, max_size))

    def rate(self, hits: Array, among: Array) -> Estimate:
        return self.sample(among).proportion(hits[among])

    def threshold_to_deploy(self, rate: float) -> float:
        """From all the strangers, for people who are in none of the folds. Repeats are averaged."""
        return float(np.mean(self._compute_repeat_thresholds(rate)))

    def _compute_repeat_thresholds(self, rate: float) -> Array:
        by_repeat = (self.stranger & (self.repeat == each) for each in np.unique(self.repeat))
        return np.array(
            [
                threshold_for(self.confidence[mask], rate) if mask.any() else -np.inf
                for mask in by_repeat
            ]
        )

    def thresholds(self, rate: float) -> Array:
        """For each probe, a threshold that lets in `rate` of strangers, set on other people.

        The strangers are cross-validated, and the enrolled subjects get the threshold to deploy.
        So does a fold that leaves no stranger to set a threshold on.
        """
        thresholds = self._compute_repeat_thresholds(rate)[self.repeat]
        fold = np.full(len(self.row), -1)
        stranger_ids = np.unique(self.person[self.stranger], return_inverse=True)[1]
        fold[self.stranger] = stranger_ids % THRESHOLD_FOLDS
        for repeat in np.unique(self.repeat):
            in_repeat = self.repeat == repeat
            for held_out in range(THRESHOLD_FOLDS):
                others = self.confidence[in_repeat & self.stranger & (fold != held_out)]
                if len(others):
                    thresholds[in_repeat & (fold == held_out)] = threshold_for(others, rate)
        return thresholds

"""The detection table: what the detector saw in each set of clean images."""

from collections.abc import Iterator

from facestress.aggregate.rows import Row
from facestress.align.aligner import Aligner
from facestress.engine import hdf5
from facestress.plan.grid import Grid


def count_detections(grid: Grid) -> Iterator[Row]:
    aligner = grid.faces.aligner
    if isinstance(aligner, Aligner) and aligner.detector:
        face_counts, turns = hdf5.load(grid.faces.aligned, "face_count", "turns")
        yield {
            "dataset": grid.name,
            "protocol": grid.protocol,
            "images": len(face_counts),
            "not_detected": int((face_counts == 0).sum()),
            "several_faces": int((face_counts > 1).sum()),
            "turned": int((turns > 0).sum()),
            "pipeline": aligner.describe_pipeline(),
        }


def format_detection_notes(row: Row) -> Iterator[str]:
    """Yield a sentence for each decision of the detector that a user may want to check."""
    images = f"of the {row['images']:,} images for {row['protocol']}"
    if count := row["several_faces"]:
        yield (
            f"Several faces were found in {count:,} {images}. The key 'subject' chooses "
            "the one that is scored."
        )
    if count := row["turned"]:
        yield f"Sideways or inverted, and turned upright: {count:,} {images}."

"""For each method, a folder whose empty files name the artifacts that it has built."""

from pathlib import Path

from facestress.engine.artifact import Artifact
from facestress.engine.discards import date_of
from facestress.storage.results import ResultsFolder

FOLDER = "_methods"


def add_listing(artifact: Artifact) -> None:
    if artifact.method:
        folder = artifact.results.artifacts / FOLDER / artifact.method
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "+".join(artifact.path.with_suffix("").parts[-3:])).touch()


def listings(artifact: Artifact) -> list[Path]:
    """Those of the artifact's method, newest first."""
    if not artifact.method:
        return []
    found = (artifact.results.artifacts / FOLDER / artifact.method).glob("*+*+*")
    return sorted(found, key=lambda listing: date_of(listing) or 0, reverse=True)


def earlier_files(artifact: Artifact) -> list[Path]:
    return [_listed_file(listing) for listing in listings(artifact)]


def remove_dead_listings(results: ResultsFolder) -> None:
    for listing in results.artifacts.glob(f"{FOLDER}/*/*+*+*"):
        if not _listed_file(listing).exists():
            listing.unlink()


def _listed_file(listing: Path) -> Path:
    return listing.parents[2].joinpath(*f"{listing.name}.h5".split("+"))

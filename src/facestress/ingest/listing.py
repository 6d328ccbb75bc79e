"""The files of a folder or an archive, before anything says whose they are."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from facestress.engine.artifact import Artifact
from facestress.engine.fingerprint import Code
from facestress.ingest import archives
from facestress.ingest.layout import MISPLACED, by_person, list_files
from facestress.ingest.names import as_text
from facestress.ingest.store import File, Store, store_of
from facestress.storage.hashes import hash_files
from facestress.storage.results import ResultsFolder


@dataclass(frozen=True)
class Listing:
    path: Path
    locations: list[str]
    files: Callable[[list[str]], list[File]]  # hashing is left until they are known to be wanted


def list_source(path: Path, results: ResultsFolder) -> Listing:
    """An archive is unpacked here and now, since the plan depends on its files."""
    if path.is_dir():
        # With the config among the people's folders, the results lie there too.
        root = results.root.resolve()
        ours = (f"{root.relative_to(path).as_posix()}/",) if path in root.parents else ()
        return folder_listing(path, [n for n in list_files(path) if not n.startswith(ours)])
    code = Code.of(archives.__name__)
    unpacked = Artifact(results, "unpack", "archives", path.name, {"archive": path}, code=code)
    contents = archives.contents_of(unpacked)
    return Listing(path, list(contents), lambda ns: [File(unpacked, n, *contents[n]) for n in ns])


def folder_listing(path: Path, locations: list[str]) -> Listing:
    def files(names: list[str]) -> list[File]:
        hashes = hash_files(path, names)
        return [File(path, name, hashes[name], (path / name).stat().st_size) for name in names]

    return Listing(path, locations, files)


def by_folder(listing: Listing, fewest_people: int = 2) -> Store:
    people, misplaced = by_person(listing.locations, listing.path, fewest_people)
    owners = [person for person, own in people.items() for _ in own]
    files = listing.files([location for own in people.values() for location in own])
    return store_of(zip(owners, files, strict=True), [(as_text(n), MISPLACED) for n in misplaced])

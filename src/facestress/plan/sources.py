"""Turn a data set's source, whatever its form, into one table of photos."""

from dataclasses import replace
from pathlib import Path

from facestress.config.schema import Dataset
from facestress.config.study import Study
from facestress.errors import UserError, suggest
from facestress.ingest import builtin
from facestress.ingest.layout import EXPECTED
from facestress.ingest.listing import Listing, by_folder, list_source
from facestress.ingest.manifest import TABLE_NAME, read_manifest
from facestress.ingest.names import PHOTO_NAME, person_key
from facestress.ingest.pattern import by_pattern
from facestress.ingest.store import GALLERY, PROBE, Store, store_of, unnamed_store


def open_source(study: Study, name: str) -> Store:
    store = _open(study, study.sections.datasets[name], f"datasets.{name}")
    roles = {file.role for file in store.files()}
    if roles in ({GALLERY}, {PROBE}):
        raise UserError(
            f"datasets.{name}: every photo has the role {roles.pop()}. Give both roles."
        )
    in_gallery = {file.sha256: file for file in store.files() if file.role == GALLERY}
    for file in store.files():
        if file.role == PROBE and (twin := in_gallery.get(file.sha256)):
            raise UserError(
                f"datasets.{name}: one photo is in both roles, as the gallery's {twin.location} "
                f"and the probe {file.location}. Remove one."
            )
    return store


def _open(study: Study, dataset: Dataset, where: str) -> Store:
    if isinstance(dataset.source, dict):
        return _by_role(study, dataset.source, dataset.pattern, where)
    if dataset.source == builtin.ORL_SAMPLE:
        return builtin.orl_sample()
    path = _located(study, dataset.source, where)
    if path.is_file() and TABLE_NAME.search(path.name):
        if dataset.pattern:
            raise UserError(f"{where}: a manifest names the people itself. Remove `pattern`.")
        return read_manifest(path)
    listing = list_source(path, study.results)
    if dataset.is_bin:
        return unnamed_store(listing.files(listing.locations), f"{path} does not say who is who.")
    if dataset.pattern:
        return by_pattern(listing, dataset.pattern, f"{where}.pattern")
    try:
        return by_folder(listing)
    except UserError as error:
        cause = f"{error}\nOr give a `pattern` for the files' names, or a manifest."
        photos = (
            listing.files([*filter(PHOTO_NAME.search, listing.locations)]) if dataset.pairs else []
        )
        if not photos:
            raise UserError(cause) from None
        return unnamed_store(photos, cause)  # a list of paths needs no names


def _located(study: Study, source: str, where: str) -> Path:
    path = (
        builtin.DOWNLOADS[source].fetch() if source in builtin.DOWNLOADS else study.locate(source)
    )
    if not path.exists():
        raise UserError(
            f"{where}.source: {path} does not exist, and '{source}' is not a built-in "
            f"name. {suggest(source, builtin.NAMES)} Paths start from the config's folder.\n"
            + EXPECTED
        )
    return path


def _by_role(study: Study, folders: dict[str, str], pattern: str | None, where: str) -> Store:
    listings = {
        role: list_source(_located(study, folders[role], where), study.results) for role in folders
    }
    if pattern:
        probes = by_pattern(listings[PROBE], pattern, f"{where}.pattern")
    else:
        probes = by_folder(listings[PROBE], fewest_people=1)
    parts = {GALLERY: _gallery(listings[GALLERY], pattern, probes), PROBE: probes}
    labelled = [
        (person, replace(file, role=role))
        for role, part in parts.items()
        for person, files in part.people.items()
        for file in files
    ]
    return store_of(labelled, [each for part in parts.values() for each in part.passed_over])


def _gallery(listing: Listing, pattern: str | None, probes: Store) -> Store:
    """It may be laid out in another way than the probes. Its names must match theirs."""
    readings, failures = [], []
    folders = {name.rpartition("/")[0] for name in listing.locations if PHOTO_NAME.search(name)}
    if_loose = ["{person}", "{person}_*"] if len(folders) == 1 else []
    for each in [*filter(None, [pattern]), None, *if_loose]:
        try:
            readings.append(
                by_pattern(listing, each, "the gallery") if each else by_folder(listing)
            )
        except UserError as error:
            failures.append(error)
    if not readings:
        raise failures[0]
    known = set(map(person_key, probes.people))
    return max(
        readings, key=lambda store: len(store.only(lambda p, _: person_key(p) in known).files())
    )

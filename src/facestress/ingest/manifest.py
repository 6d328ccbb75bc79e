"""A manifest: a table with a row for each photo."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from facestress.errors import UserError
from facestress.ingest.listing import folder_listing
from facestress.ingest.names import MANGLED_ID, without_decimals
from facestress.ingest.paths import FolderPaths
from facestress.ingest.store import GALLERY, PROBE, Store, store_of
from facestress.ingest.tables import Layout, header_key, read_table, records_of

TABLE_NAME = re.compile(r"\.(csv|tsv|txt|xlsx|xls|ods)$", re.I)
OTHER_PATHS = {"file", "filename", "file name", "filepath", "file path", "image", "image path"}
OTHER_PERSONS = {"identity", "subject", "subject id", "person id"}
LAYOUTS: list[Layout] = [
    {"path": paths, "person": persons}
    for paths in ({"path"}, OTHER_PATHS)
    for persons in ({"person"}, OTHER_PERSONS)
]
ROLES = dict.fromkeys(["gallery", "enrol", "enroll", "enrolment", "enrollment"], GALLERY)
ROLES |= dict.fromkeys(["probe", "probes", "query"], PROBE)
ROLE_TITLES = {"set", "split", "subset", "partition"}


def role_of(text: str, where: str) -> str:
    if not text:
        raise UserError(f"{where}: the role is blank. Write {GALLERY} or {PROBE}.")
    if header_key(text) not in ROLES:
        raise UserError(f"{where}: the role '{text}' is neither {GALLERY} nor {PROBE}.")
    return ROLES[header_key(text)]


def read_manifest(path: Path) -> Store:
    """Its paths start from its own folder."""
    rows, start, layout = read_table(path, LAYOUTS)
    titles = {title: {title} for title in map(header_key, rows[start][1]) if title}
    records = records_of(path, rows[start:], {**titles, **layout})
    role_column = _role_column([record for _, record in records], titles)
    first_with: dict[str, tuple[int, dict[str, str]]] = {}
    paths, kept = FolderPaths(path.parent), []
    for line, record in records:
        where = f"{path}, line {line}"
        record["person"] = person = without_decimals(" ".join(record["person"].split()))
        if not (person and record["path"]):
            raise UserError(f"{where} needs both a path and a person. Give a stranger any name.")
        if MANGLED_ID.fullmatch(person):
            raise UserError(f"{where}: the spreadsheet has turned the person into {person}.")
        record["role"] = role_of(record[role_column], where) if role_column else ""
        if not (location := paths.find(record["path"])):
            raise UserError(
                f"{where}: there is no file {record['path']}. Paths start from {path.parent}."
            )
        first_line, first = first_with.setdefault(location, (line, record))
        if first is record:
            kept.append((location, record))
        elif first != record:
            fault = (
                "in both roles" if first["role"] != record["role"] else "twice, with other labels"
            )
            raise UserError(
                f"{path} has {record['path']} {fault}: on lines {first_line} and {line}."
            )
    if not kept:
        raise UserError(f"{path} lists no photo below its header.")
    files = folder_listing(path.parent, []).files([location for location, _ in kept])
    return store_of(
        (record["person"], replace(file, role=record["role"], columns=record))
        for file, (_, record) in zip(files, kept, strict=True)
    )


def _role_column(records: list[dict[str, str]], titles: Iterable[str]) -> str | None:
    """Return the title of the column of roles, even if some of its cells are blank or wrong.

    It is the one titled role, or else one that holds both roles. One role is enough if the other
    cells are blank, or if the title is one of ROLE_TITLES.
    """
    if any(record.get("role") for record in records):
        return "role"
    invalid_counts = {}
    for title in titles:
        cells = [header_key(record[title]) for record in records]
        roles = {ROLES[cell] for cell in cells if cell in ROLES}
        invalid_cells = [cell for cell in cells if cell not in ROLES]
        is_incomplete = invalid_cells and (title in ROLE_TITLES or not any(invalid_cells))
        if len(roles) == 2 or (roles and is_incomplete):
            invalid_counts[title] = len(invalid_cells)
    return min(invalid_counts, key=invalid_counts.__getitem__, default=None)

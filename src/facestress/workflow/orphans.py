"""Artifacts of a plug-in whose ledger is lost. Nothing says which files they were made from."""

from pathlib import Path

from facestress.config.study import Study
from facestress.engine import hdf5
from facestress.storage.hashes import sha256


def find_orphans(study: Study) -> list[Path]:
    """Those artifacts, and all that were made from them."""
    lost = {p.key for p in study.plugins if p.ledger.folder and not p.ledger.folder.exists()}
    if not lost:
        return []
    files = study.results.artifacts.glob("*/*/*.h5")
    recipes = {path: hdf5.recipe_of(path) or "" for path in files}
    orphans = []
    while found := [path for path, text in recipes.items() if any(key in text for key in lost)]:
        digests = {path: sha256(recipes.pop(path).encode())[:16] for path in found}
        lost = set(digests.values())
        orphans += [path for path in found if path.stem.endswith(digests[path])]  # not a copy
    return orphans

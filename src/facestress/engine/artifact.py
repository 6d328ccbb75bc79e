"""An artifact is one HDF5 file, named by a digest of everything that decides its content."""

import json
import re
import unicodedata
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from facestress.storage.contents import hash_content
from facestress.storage.hashes import sha256
from facestress.storage.results import ResultsFolder

REPLAYED = "replayed"  # the form of an artifact whose readers compute its values from its inputs


def slug(text: str, longest: int = 80) -> str:
    """A short ASCII name that is safe in any path or shell."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_.=-]+", "_", plain.lower())[:longest].strip("_.-") or "unnamed"


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=_as_json)


def _as_json(item: Any) -> Any:
    """A file stands for its content, and an object for its `recipe()` or else its fields."""
    if isinstance(item, Path):
        return hash_content(item)
    if hasattr(item, "recipe"):
        return item.recipe()
    if is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    return re.sub(r" at 0x\w+", "", repr(item))  # such as a function that is a setting's default


def digest_of(value: Any) -> str:
    return sha256(canonical(value).encode())[:16]


@dataclass(frozen=True, eq=False)
class Artifact:
    """A stage reads nothing but `settings` and `inputs`, so the recipe cannot miss anything."""

    results: ResultsFolder
    stage: str
    dataset: str  # the name of its source
    name: str
    settings: dict[str, Any]
    inputs: dict[str, Artifact] = field(default_factory=dict)
    code: Any = None
    # For a stage that works photo by photo: a digest of all that decides a row, besides its key.
    method: str | None = None
    # A smaller way to store the same values, so it is part of the file's name but not its digest.
    form: str = ""

    def recipe_now(self) -> str:
        inputs = {role: artifact.digest for role, artifact in self.inputs.items()}
        return canonical(
            {"stage": self.stage, "settings": self.settings, "inputs": inputs, "code": self.code}
        )

    @property
    def sources(self) -> list[Artifact]:
        """The files that building it reads."""
        inputs = list(self.inputs.values())
        return inputs + [base for each in inputs if each.form == REPLAYED for base in each.sources]

    @cached_property
    def recipe_text(self) -> str:
        return self.recipe_now()

    @cached_property
    def digest(self) -> str:
        return sha256(self.recipe_text.encode())[:16]

    @cached_property
    def path(self) -> Path:
        file = "-".join(filter(None, [slug(self.name), self.form, f"{self.digest}.h5"]))
        return self.results.artifacts.joinpath(slug(self.dataset), self.stage, file)

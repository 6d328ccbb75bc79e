"""A config as the user gave it: files, changes from the command line, or a dict."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from facestress.config.reader import parse_yaml, plain_value, read_text


@dataclass(frozen=True)
class ConfigSource:
    values: Any  # not yet checked
    text: str  # as the report shows it
    folder: Path  # where its paths start
    name: str  # for messages
    file: Path | None = None  # if it is one file, with no changes laid over it

    @classmethod
    def read(cls, files: Sequence[Path], changes: Mapping[str, Any] | None = None) -> ConfigSource:
        """Later files, and then Snakemake's `--config`, are laid over the first file."""
        first, text = files[0].absolute(), read_text(files[0])
        values = parse_yaml(text, files[0])
        layers = [parse_yaml(read_text(file), file) for file in files[1:]]
        for layer in filter(None, [*layers, _typed(changes)]):
            values = _merged(values, layer)
            text = _as_yaml(values)
        if layers or changes:
            return cls(values, text, first.parent, f"{first}, with the command's changes")
        return cls(values, text, first.parent, str(first), first)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> ConfigSource:
        """A Snakefile's own `config`. Its paths start from the working directory."""
        text = _as_yaml(values)
        name = "the Snakefile's config"
        return cls(parse_yaml(text, name), text, Path.cwd(), name)

    def named_paths(self) -> set[Path]:
        """Every text in it, taken as a path. `file.py:name` stands for its file."""
        texts = {re.sub(r"(?<=\.py):\w+$", "", text) for text in _texts(self.values)}
        return {self.folder / os.path.expanduser(text) for text in texts}  # noqa: PTH111


def _merged(base: Any, layer: Any) -> Any:
    """As in Snakemake, mappings are joined key by key, and anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(layer, dict)):
        return layer
    return base | {key: _merged(base.get(key), value) for key, value in layer.items()}


def _typed(value: Any) -> Any:
    """Snakemake leaves the values inside `--config key={...}` as text."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_typed, value))
    return plain_value(value) if isinstance(value, str) else value


def _as_yaml(values: Any) -> str:
    return yaml.safe_dump(_builtin(values), sort_keys=False, allow_unicode=True)


def _builtin(value: Any) -> Any:
    """The value in the types that YAML has. A program may give paths, tuples, ranges or arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_builtin, value))
    return value if isinstance(value, bool | int | float | None) else str(value)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str) and "\0" not in value:
        yield value

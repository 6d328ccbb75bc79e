"""The record of a directory's last run: its whole config, its devices and its artifacts."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from facestress.config.reader import parse_yaml
from facestress.config.source import ConfigSource
from facestress.plan.devices import DeviceTypes
from facestress.plan.plan import Plan
from facestress.storage.atomic import write_bytes
from facestress.storage.results import ResultsFolder

RECORD_NAME = "config.json"


@dataclass(frozen=True)
class LastRun:
    source: ConfigSource  # with any changes from the command line or from Python
    devices: DeviceTypes | None
    artifact_paths: set[Path]


def save_last_run(plan: Plan) -> None:
    """Paths are stored as relative ones, so that the study can be moved."""
    source, results = plan.study.source, plan.study.results
    record = {
        "folder": os.path.relpath(source.folder.resolve()),
        "file": source.file and os.path.relpath(source.file.resolve()),
        "text": source.text,
        "devices": vars(plan.devices),
        "artifacts": sorted(p.relative_to(results.artifacts).as_posix() for p in plan.files()),
    }
    path, content = results.records / RECORD_NAME, json.dumps(record).encode()
    if not path.exists() or path.read_bytes() != content:
        write_bytes(path, content)


def load_last_run(results: ResultsFolder) -> LastRun | None:
    if not (path := results.records / RECORD_NAME).exists():
        return None
    record, name = json.loads(path.read_bytes()), "the config of the last run"
    file = Path(record["file"]).resolve() if record.get("file") else None
    text, directory = record["text"], Path(record["folder"]).resolve()
    return LastRun(
        ConfigSource(parse_yaml(text, name), text, directory, name, file),
        DeviceTypes(**record["devices"]) if "devices" in record else None,
        {results.artifacts / relative_path for relative_path in record.get("artifacts", ())},
    )

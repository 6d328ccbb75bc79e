"""A whole config, checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from facestress.component import Component, Loader
from facestress.config.algorithms import Algorithm, Fusion, read_algorithms
from facestress.config.conditions import CLEAN, Condition, read_conditions, with_suite
from facestress.config.detectors import read_detectors
from facestress.config.schema import Dataset, Protocol, Report, Sections, Target
from facestress.config.source import ConfigSource
from facestress.config.values import check_cells, complaint, refuse_unknown
from facestress.engine.fingerprint import forget_sources
from facestress.errors import UserError, suggest
from facestress.plugins.plugin import Plugin
from facestress.registry import SUITES
from facestress.storage.results import ResultsFolder

NESTED: dict[str, type[BaseModel]] = {"datasets": Dataset, "target": Target, "report": Report}


@dataclass(frozen=True, eq=False)
class Experiment:
    """One data set under one detector, and what is run on it."""

    name: str  # its key in the config
    label: str  # in the results, where it also names a detector that is one of several
    detector: Component
    dataset: Dataset
    protocol: Protocol
    algorithms: list[Algorithm | Fusion]
    conditions: list[Condition]

    @property
    def suite(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.in_suite]


@dataclass(frozen=True, eq=False)
class Study:
    source: ConfigSource
    sections: Sections
    experiments: list[Experiment]
    results: ResultsFolder
    plugins: list[Plugin]
    detectors: dict[str, dict[str, Component]]  # by data set and label

    def locate(self, path: str) -> Path:
        return (self.source.folder / Path(path).expanduser()).resolve()


def read_study(path: Path) -> Study:
    return check_study(ConfigSource.read([path]), ResultsFolder())


def check_study(source: ConfigSource, results: ResultsFolder) -> Study:
    forget_sources()  # they may have been edited since this process last read them
    loader = Loader(source.folder, results)
    try:
        sections = _validate(Sections, source.values, "")
        detectors = {
            name: read_detectors(dataset.detector, f"datasets.{name}.detector", loader)
            for name, dataset in sections.datasets.items()
        }
        experiments = _experiments(sections, detectors, loader)
    except UserError as error:
        raise UserError(f"{source.name}: {error}") from None
    return Study(source, sections, experiments, results, list(loader.plugins.values()), detectors)


def _experiments(
    sections: Sections, detectors: dict[str, dict[str, Component]], loader: Loader
) -> list[Experiment]:
    """Give each data set its protocol, algorithms and conditions. One with none is passed over."""
    _validate(Protocol, sections.protocol, "protocol")
    algorithms = read_algorithms(sections.algorithms, loader)
    conditions = read_conditions(sections.manipulations, loader)
    suites = [] if sections.suite is None else [sections.suite]
    if unknown := [name for name in suites if name not in SUITES]:
        raise UserError(f"suite: there is no suite '{unknown[0]}'. {suggest(unknown[0], SUITES)}")
    names = [*sections.manipulations, *suites]
    experiments, cells = [], 0
    for name, dataset in sections.datasets.items():
        where = f"datasets.{name}"
        protocol = _validate(Protocol, sections.protocol | dataset.protocol, f"{where}.protocol")
        refuse_unknown(dataset.algorithms or [], sections.algorithms, f"{where}.algorithms")
        refuse_unknown(dataset.manipulations or [], names, f"{where}.manipulations")
        chosen = [
            a for a in algorithms if dataset.algorithms is None or a.name in dataset.algorithms
        ]
        wanted = names if dataset.manipulations is None else dataset.manipulations
        manipulated = [condition for condition in conditions if condition.name in wanted]
        if sections.suite and sections.suite in wanted:
            manipulated = with_suite(manipulated, sections.suite, loader)
        grid = [CLEAN, *manipulated]
        splits = len(protocol.train_per_person) * protocol.repeats
        cells += len(detectors[name]) * len(chosen) * len(grid) * splits
        check_cells(cells, "the study")
        others = sections.datasets.keys() - {name}
        refuse_unknown(filter(None, [dataset.strangers_from]), others, f"{where}.strangers_from")
        for shown, detector in detectors[name].items() if chosen else ():
            label = f"{name}(detector={shown})" if len(detectors[name]) > 1 else name
            experiments.append(Experiment(name, label, detector, dataset, protocol, chosen, grid))
    if not experiments:
        raise UserError(
            "datasets: every data set has `algorithms: []`, so there is nothing to run."
        )
    return experiments


def _validate[Model: BaseModel](model: type[Model], raw: Any, prefix: str) -> Model:
    """Check a section, and put pydantic's most telling complaint in the config's own terms."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and its own message is the more useful.
        detail = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        keys = [key for key in (prefix, *detail["loc"]) if isinstance(key, str) and key]
        where, section = ".".join(keys) or "the config", ".".join(keys[:-1]) or "the config"
        if detail["type"] == "extra_forbidden":
            fields = (NESTED[keys[0]] if model is Sections and keys[:-1] else model).model_fields
            raise UserError(
                f"{section}: unknown key '{keys[-1]}'. {suggest(keys[-1], fields)}"
            ) from None
        if detail["type"] == "missing":
            raise UserError(f"{section}: '{keys[-1]}' is missing. Add it.") from None
        if detail["type"] in ("model_type", "dict_type"):
            raise UserError(f"{where} should hold keys and values, as in `key: value`.") from None
        if detail["type"] == "too_short":
            raise UserError(f"{where} is empty. Give one or more entries.") from None
        if detail["type"] == "value_error":
            raise UserError(f"{where}: {detail['ctx']['error']}.") from None
        raise complaint(where, detail["input"], [detail["msg"]]) from None

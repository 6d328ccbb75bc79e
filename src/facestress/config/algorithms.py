"""The `algorithms` section, with every list of settings spread into its variants."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from facestress.component import Component, Loader
from facestress.config.lookup import component, extractor_component, look_up, try_out
from facestress.config.values import (
    axes_of,
    combinations,
    refuse_unknown,
    settings_of,
    show_settings,
    shown_apart,
)
from facestress.errors import UserError, suggest
from facestress.registry import ALGORITHMS, CLASSIFIERS, EXTRACTORS, PREPARATION


@dataclass(frozen=True, eq=False)
class Algorithm:
    name: str  # its key in the config
    given: dict[str, Any]  # the settings that the config states
    extractor: Component
    preparation: Any  # an instance of the registry's PREPARATION
    classifier: Component
    swept: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        varied = show_settings((key, self.given[key]) for key in self.swept if key in self.given)
        return f"{self.name}({varied})" if varied else self.name


@dataclass(frozen=True, eq=False)
class Fusion:
    name: str
    given: dict[str, Any]
    members: list[Algorithm]

    @property
    def label(self) -> str:
        return self.name


def read_algorithms(entries: dict[str, Any], loader: Loader) -> list[Algorithm | Fusion]:
    variants = {
        name: _variants(name, given or {}, loader)
        for name, given in entries.items()
        if "fuse" not in (given or {})
    }
    by_label = {variant.label: variant for of_entry in variants.values() for variant in of_entry}
    algorithms: list[Algorithm | Fusion] = []
    for name, given in entries.items():
        algorithms += variants[name] if name in variants else [_fusion(name, given, by_label)]
    return algorithms


def _fusion(name: str, given: dict[str, Any], by_label: dict[str, Algorithm]) -> Fusion:
    where, members = f"algorithms.{name}", given["fuse"]
    refuse_unknown(given, ["fuse"], where)
    if name in ALGORITHMS:
        raise UserError(f"{where}: that name is a built-in algorithm's. Choose another.")
    if not isinstance(members, list) or len(members) < 2:
        raise UserError(f"{where}.fuse: list two or more algorithms.")
    for member in members:
        if str(member) not in by_label:
            raise UserError(
                f"{where}.fuse: '{member}' is not one algorithm of this config. "
                + suggest(member, by_label)
            )
    return Fusion(name, given, [by_label[str(member)] for member in members])


def _variants(name: str, given: dict[str, Any], loader: Loader) -> list[Algorithm]:
    """One algorithm for each combination of the values in an entry.

    An entry lists the settings of its extractor, its preparation and its classifier side by side.
    Each key goes to the part whose signature has it, and any list is an axis, the lists of
    extractors and classifiers included.
    """
    where = f"algorithms.{name}"
    base, preparation = _base(name, given, where), loader.load(PREPARATION).target
    kinds = {}
    for role in ("extractor", "classifier"):
        value = given.get(role, base.get(role, "knn"))
        kinds[role] = value if isinstance(value, list) and value else [value]
    variants: list[Algorithm] = []
    known = ["use", "fuse", *kinds]
    for pair in combinations(kinds, where):
        extractor = look_up(pair["extractor"], EXTRACTORS, f"{where}.extractor", loader)
        classifier = look_up(pair["classifier"], CLASSIFIERS, f"{where}.classifier", loader)
        parts = [
            settings_of(target) for target in (extractor.target, preparation, classifier.target)
        ]
        keys = [key for part in parts for key in part]
        known += keys
        if twice := [key for key in given if keys.count(key) > 1]:
            raise UserError(f"{where}.{twice[0]}: two of its parts have this setting. Rename one.")
        # A built-in's settings for its own classifier do not pass to another one.
        same = pair["classifier"] == base.get("classifier")
        inherited = {key: value for key, value in base.items() if same or key not in parts[2]}
        grids = [
            combinations(axes_of(p, inherited | given, where, loader.folder), where) for p in parts
        ]
        extractors = [
            extractor_component(pair["extractor"], extractor, chosen, grids[0], where, loader)
            for chosen in grids[0]
        ]
        preparations = [try_out(partial(preparation, **chosen), where) for chosen in grids[1]]
        classifiers = [component(pair["classifier"], classifier, chosen) for chosen in grids[2]]
        for each in extractors:
            if not hasattr(try_out(each.create, where), "transform"):
                raise UserError(f"{where}.extractor: {each.name} needs a method transform(faces).")
        for each in classifiers:
            if isinstance(each.target, type):  # a function may import much, and checks nothing
                try_out(each.create, where)
        for one in combinations({"e": extractors, "p": preparations, "c": classifiers}, where):
            values = given | pair | one["e"].settings | vars(one["p"]) | one["c"].settings
            stated = {key: values[key] for key in given if key in (*keys, *kinds, "use")}
            variants.append(Algorithm(name, stated, one["e"], one["p"], one["c"]))
    refuse_unknown(given, known, where)
    return _labelled(variants, given, where)


def _labelled(variants: list[Algorithm], given: dict[str, Any], where: str) -> list[Algorithm]:
    """Tell each variant which settings differ between them, since those go into its label."""
    swept = tuple(
        key for key in given if len({repr(v.given[key]) for v in variants if key in v.given}) > 1
    )
    files = {
        key: {v for each in variants if isinstance(v := each.given.get(key), Path)} for key in given
    }
    labelled = [
        replace(
            each, swept=swept, given={k: shown_apart(v, files[k]) for k, v in each.given.items()}
        )
        for each in variants
    ]
    if len({variant.label for variant in labelled}) < len(labelled):
        raise UserError(f"{where}: two variants would have the same name. Give each its own entry.")
    return labelled


def _base(name: str, given: dict[str, Any], where: str) -> dict[str, Any]:
    """The built-in algorithm that an entry starts from."""
    if name in ALGORITHMS:
        if given.keys() & {"use", "extractor"}:
            raise UserError(
                f"{where}: with another extractor it is not {name}. Give it a new name."
            )
        return ALGORITHMS[name]
    if "use" in given:
        if str(given["use"]) not in ALGORITHMS:
            raise UserError(f"{where}.use: unknown algorithm. {suggest(given['use'], ALGORITHMS)}")
        return ALGORITHMS[given["use"]]
    if "extractor" not in given:
        raise UserError(
            f"algorithms: unknown algorithm '{name}'. {suggest(name, ALGORITHMS)} "
            "A name of your own needs `use`, `extractor` or `fuse`."
        )
    return {}

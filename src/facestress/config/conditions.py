"""The `manipulations` section, with every list of settings spread into conditions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, runtime_checkable

from facestress.component import Component, Loader
from facestress.config.lookup import component, look_up, try_out
from facestress.config.values import (
    Setting,
    axes_of,
    combinations,
    refuse_unknown,
    settings_of,
    show_settings,
    shown_apart,
)
from facestress.errors import UserError
from facestress.registry import CORRUPTIONS, MANIPULATIONS, SUITES, manipulations_for

SEVERITIES = (1, 2, 3, 4, 5)  # of each corruption in a suite
PLACEMENT = {
    "stage": Setting(Literal["aligned", "photo"], "aligned"),
    "gallery": Setting(bool, False),
}


@runtime_checkable
class Severity(Protocol):
    """Marks the setting that says how severe a manipulation is. `manipulate.level.Level` is one."""

    neutral: float
    examples: tuple[float, ...]
    phrase: str
    axis_label: str


@dataclass(frozen=True, eq=False)
class Condition:
    name: str
    parameters: str = ""
    steps: tuple[Component, ...] = ()
    stage: str = "aligned"
    gallery: bool = False  # whether the gallery is manipulated too
    # Conditions of one name and series differ only in one setting, and so form a curve.
    series: str = ""
    setting: str = ""
    value: Any = None
    level: Severity | None = None
    in_suite: bool = False

    @property
    def family(self) -> tuple[str, str]:
        """The same for the levels of one manipulation. A suite's may share a name with another."""
        return self.name, self.setting

    @property
    def label(self) -> str:
        return f"{self.name} {self.parameters}".strip()

    @property
    def is_control(self) -> bool:
        """Whether it only shows what a method costs when it changes nothing on purpose."""
        is_alone = len(self.steps) == 1 and is_planned(self.steps[0].target)
        return is_alone and self.steps[0].create().is_control


CLEAN = Condition("none")


def is_planned(target: Any) -> bool:
    """Whether a manipulation needs stages of its own, where most are a function of one face.

    It is then a class of its settings. `planner` names the function that plans its pictures, and
    `examples` holds the values that are swept when the config gives none.
    """
    return hasattr(target, "planner")


def manipulation_settings(target: Any) -> dict[str, Setting]:
    return settings_of(target, 0 if is_planned(target) else 2)  # 2 for the face and the generator


def read_conditions(entries: dict[str, Any], loader: Loader) -> list[Condition]:
    return [
        condition
        for name, given in entries.items()
        for condition in _conditions(name, given or {}, loader)
    ]


def with_suite(conditions: list[Condition], suite: str, loader: Loader) -> list[Condition]:
    """The suite's conditions, and then those of the others that are not among them."""
    entries = {name: {"severity": list(SEVERITIES)} for name in SUITES[suite]}
    joined = {each.label: replace(each, in_suite=True) for each in read_conditions(entries, loader)}
    for condition in conditions:
        first = joined.setdefault(condition.label, condition)
        if [step.target for step in first.steps] != [step.target for step in condition.steps]:
            raise UserError(
                f"manipulations.{condition.name}: {suite} has a corruption of that name. "
                "Choose another."
            )
    return list(joined.values())


def families(conditions: Iterable[Condition]) -> dict[str, list[Condition]]:
    """The conditions of each manipulation, under its name. Namesakes get their setting too."""
    found: dict[tuple[str, str], list[Condition]] = {}
    for condition in conditions:
        if condition is not CLEAN:
            found.setdefault(condition.family, []).append(condition)
    uses = Counter(name for name, _ in found)
    return {
        name if uses[name] == 1 else f"{name} {setting}": own
        for (name, setting), own in found.items()
    }


def _conditions(name: str, given: dict[str, Any], loader: Loader) -> list[Condition]:
    """One condition for each combination of the values in an entry.

    An axis is keyed by its step's place in the chain and its setting's name. The keys of
    PLACEMENT belong to the whole chain, and take the place -1.
    """
    where = f"manipulations.{name}"
    steps = _steps(name, given, where)
    found = [look_up(use, manipulations_for(stated), place, loader) for use, stated, place in steps]
    axes: dict[tuple[int, str], list[Any]] = {}
    levels: dict[tuple[int, str], Severity] = {}
    shown = []
    for index, ((_, stated, place), (_, target, _)) in enumerate(zip(steps, found, strict=True)):
        settings = manipulation_settings(target)
        refuse_unknown(stated, [*settings, *([] if "chain" in given else PLACEMENT)], place)
        severities = {key: level for key, s in settings.items() if (level := s.marker(Severity))}
        examples = {key: list(level.examples) for key, level in severities.items()}
        stated = (target.examples if is_planned(target) else examples) | stated
        axes |= {(index, k): v for k, v in axes_of(settings, stated, place, loader.folder).items()}
        levels |= {(index, key): level for key, level in severities.items()}
        shown += [(index, key) for key in settings if key in stated]
    axes |= {(-1, key): v for key, v in axes_of(PLACEMENT, given, where, loader.folder).items()}
    # Charts run along one setting: a severity that varies, or else any setting that does.
    main = next((key for key in [*levels, *shown] if len(axes[key]) > 1), None)
    main = main or next(iter([*levels, *shown]), None)

    def title(key: tuple[int, str]) -> str:
        """Every corruption has a `severity`, so in a chain it needs its step's name."""
        is_unclear = "chain" in given and key[1] == "severity" and steps[key[0]][0] in CORRUPTIONS
        return f"{steps[key[0]][0]}.severity" if is_unclear else key[1]

    conditions = []
    for chosen in combinations(axes, where):
        chain = tuple(
            component(use, each, {key: v for (at, key), v in chosen.items() if at == index})
            for index, ((use, _, _), each) in enumerate(zip(steps, found, strict=True))
        )
        _check_planned(chain, chosen[-1, "stage"], where)
        placed = [(-1, key) for key, s in PLACEMENT.items() if chosen[-1, key] != s.default]
        others = [key for key in shown if key != main and len(axes[key]) > 1] + placed
        named = {key: shown_apart(value, axes[key]) for key, value in chosen.items()}
        conditions.append(
            Condition(
                name,
                show_settings((title(key), named[key]) for key in shown + placed),
                chain,
                chosen[-1, "stage"],
                chosen[-1, "gallery"],
                series=show_settings((title(key), named[key]) for key in others),
                setting=title(main) if main else "",
                value=named[main] if main else None,
                level=levels.get(main) if main else None,
            )
        )
    if len({condition.label for condition in conditions}) < len(conditions):
        raise UserError(f"{where}: two conditions would have the same name. Separate them.")
    return conditions


def _steps(name: str, given: dict[str, Any], where: str) -> list[tuple[Any, dict[str, Any], str]]:
    """Each step's manipulation, its stated settings, and its place in the config."""
    if name == CLEAN.name:
        raise UserError(f"{where}: the clean condition always runs. Remove this entry.")
    if name in MANIPULATIONS and given.keys() & {"use", "chain"}:
        raise UserError(f"{where}: that name is a built-in manipulation's. Choose another.")
    if "chain" not in given:
        stated = {key: value for key, value in given.items() if key != "use"}
        return [(given.get("use", name), stated, where)]
    refuse_unknown(given, ["chain", *PLACEMENT], where)
    chain = given["chain"]
    if not (isinstance(chain, list) and chain and all(map(_is_step, chain))):
        raise UserError(f"{where}.chain: give a list of steps, each like `- noise: {{sigma: 10}}`.")
    return [
        (use, stated or {}, f"{where}.chain.{use}")
        for step in chain
        for use, stated in step.items()
    ]


def _is_step(step: Any) -> bool:
    return isinstance(step, dict) and [isinstance(v, dict | None) for v in step.values()] == [True]


def _check_planned(chain: tuple[Component, ...], stage: str, where: str) -> None:
    for index, step in enumerate(chain):
        if is_planned(step.target):
            try_out(step.create, where)
            if index or stage == "photo":
                raise UserError(
                    f"{where}: {step.name} edits aligned faces, and comes first in a chain."
                )

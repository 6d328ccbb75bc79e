"""Tables and the report have fixed names, so a stamp says which plan they came from."""

from collections.abc import Iterable
from pathlib import Path

from facestress.engine.artifact import digest_of
from facestress.engine.fingerprint import PACKAGE, Code
from facestress.plan.plan import Plan
from facestress.plugins.docstrings import get_summary_line
from facestress.registry import PROTOCOLS
from facestress.storage.atomic import write_bytes


class Stamp:
    """A list of a stage's outputs, in a file that is named for all that they depend on."""

    def __init__(self, stage: str, plan: Plan) -> None:
        """`stage` is aggregate or report."""
        part = "tables" if stage == "aggregate" else "report"
        modules = [f"facestress.{stage}.stage"]
        modules += [
            f"{each}.{name}" for each in PROTOCOLS.values() for name in ("tables", "suite", part)
        ]
        recipe = [plan.study.sections.model_dump_json(), plan.grids, [*map(Code.of, modules)]]
        recipe += [plan.failures, sorted(plan.study.sections.report.model_fields_set)]
        if stage == "report":
            layout = [*PACKAGE.glob("report/*.jinja"), *PACKAGE.glob("report/*.css")]
            recipe += [plan.study.source.text, sorted(layout)]
            conditions = (each for grid in plan.grids for each in grid.experiment.conditions)
            recipe.append([get_summary_line(step.target) for x in conditions for step in x.steps])
        self._stage, self._results = stage, plan.study.results
        self._path = self._results.records / f"{stage}-{digest_of(recipe)}"

    def is_current(self) -> bool:
        if not self._path.exists():
            return False
        return all((self._results.root / name).exists() for name in self._path.read_text().split())

    def remove(self) -> None:
        """This stage's stamp, of whichever plan."""
        for old in self._results.list_stamps(self._stage):
            old.unlink()

    def write(self, outputs: Iterable[Path]) -> None:
        names = (path.relative_to(self._results.root).as_posix() for path in outputs)
        write_bytes(self._path, "\n".join(names).encode())

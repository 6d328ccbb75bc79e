"""The index: which file belongs to which data set, algorithm and condition."""

from collections.abc import Iterator

from facestress.aggregate.rows import Row
from facestress.config.conditions import CLEAN, Condition
from facestress.engine.artifact import Artifact
from facestress.plan.grid import Grid


def index(grid: Grid) -> Iterator[Row]:
    def row(
        holds: str,
        artifact: Artifact,
        condition: Condition | None = None,
        algorithm: str = "",
        split: tuple[int, int] | tuple[str, str] = ("", ""),
    ) -> Row:
        return {
            "dataset": grid.name,
            "protocol": grid.protocol,
            "holds": holds,
            "algorithm": algorithm,
            "manipulation": condition.name if condition else "",
            "parameters": condition.parameters if condition else "",
            "train_per_person": split[0] or "",
            "repeat": split[1],
            "file": artifact.path.relative_to(artifact.results.artifacts).as_posix(),
        }

    yield row("photos", grid.photos)
    for condition, pictures in ({CLEAN: grid.faces.aligned} | grid.pictures).items():
        yield row("pictures", pictures, condition)
    for (algorithm, condition), features in grid.features.items():
        yield row("features", features, condition, algorithm.label)
    for cell in grid.cells:
        for holds, artifacts in (("scores", cell.repeats), ("training scores", cell.training)):
            for repeat, scores in enumerate(artifacts):
                split = (cell.train_per_person, repeat)
                yield row(holds, scores, cell.condition, cell.algorithm.label, split)

"""Plan identification: a cell for each algorithm, training size and condition."""

from facestress.config.algorithms import Algorithm, Fusion
from facestress.config.conditions import CLEAN, Condition
from facestress.engine.artifact import Artifact
from facestress.engine.tasks import Stage
from facestress.plan.grid import Cell
from facestress.plan.planner import Planner
from facestress.protocols.identification import costs
from facestress.protocols.identification.participants import IdentificationGrid, plan_participants
from facestress.protocols.identification.sample import target_notes
from facestress.protocols.identification.splits import RoleSplit, Split

TABLES = (
    "results", "cmc", "open_set", "groups", "slices", "training", "comparisons", "robustness",
    "limits", "levels",
)  # fmt: skip
CLASSIFY = Stage("classify", f"{__package__}.scoring:build", costs.classify, varies="probes")
FUSE = Stage("fuse", f"{__package__}.fusion:build", costs.fuse)

choose_photos = plan_participants


def add_cells(planner: Planner, grid: IdentificationGrid) -> None:
    def scores(
        algorithm: Algorithm | Fusion,
        size: int,
        split: Split | RoleSplit,
        condition: Condition | None,
    ) -> Artifact:
        """Without a condition, the probes are the gallery itself."""
        tail = f"train{size}-{condition.label if condition else 'gallery'}"
        if isinstance(algorithm, Fusion):
            members = [scores(member, size, split, condition) for member in algorithm.members]
            inputs = {f"member {index}": member for index, member in enumerate(members)}
            inputs["photos"] = grid.photos
            return grid.faces.add(FUSE, f"fusion-mean-{tail}", {}, inputs, algorithm.label)
        model = f"{algorithm.extractor.short_name}-{algorithm.classifier.short_name}"
        settings = {"classifier": algorithm.classifier, "split": split}
        settings |= planner.preparation(algorithm)
        inputs = planner.scoring_inputs(grid, algorithm, condition)
        job_key = f"{algorithm.extractor.job_key}-{algorithm.classifier.job_key}"
        return grid.faces.add(CLASSIFY, f"{model}-{tail}", settings, inputs, job_key)

    experiment = grid.experiment
    if target := planner.study.sections.target:
        planner.notes += target_notes(grid, target)
    for algorithm in experiment.algorithms:
        for size, splits in grid.splits.items():
            for condition in experiment.conditions:
                repeats = [scores(algorithm, size, split, condition) for split in splits]
                is_asked = condition is CLEAN and experiment.protocol.training_accuracy
                training = [scores(algorithm, size, split, None) for split in splits if is_asked]
                grid.cells.append(Cell(algorithm, condition, repeats, size, training))

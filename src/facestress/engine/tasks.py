"""Tasks: the artifacts that a plan asks for, each with the stage that builds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from facestress.engine.artifact import Artifact, canonical, digest_of
from facestress.engine.fingerprint import Code, code_behind
from facestress.storage.downloads import Download
from facestress.storage.results import ResultsFolder


@dataclass(frozen=True)
class Cost:
    """A rough guess, which sizes jobs and changes no result."""

    seconds: float  # on one core
    memory_mb: int = 0  # for each thread
    base_memory_mb: int = 1000  # for libraries and weights
    gpu: bool = False  # whether it would use one


@dataclass(frozen=True, eq=False)
class Stage:
    """One way to build artifacts."""

    name: str  # the folder of its artifacts, by which a rule finds them
    builder: str  # module:function, imported only when a job runs
    cost: Callable[[Task], Cost]
    # With this, the builder takes a list of artifacts that differ only in this setting or input.
    varies: str | None = None
    most_in_a_job: int | None = None
    # For a stage that reuses work by photo: the settings that only choose the photos, or that
    # are covered by each photo's key. All the others go into its method.
    by_photo: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Task:
    artifact: Artifact
    stage: Stage
    subject: Any  # the data that it works on, from which the stage guesses its cost
    model: str = ""  # tasks share a job only if they have one stage, subject and model
    downloads: tuple[Download, ...] = ()

    @cached_property
    def cost(self) -> Cost:
        return self.stage.cost(self)

    @cached_property
    def group(self) -> object:
        """Equal for the tasks that can share one call of their builder."""
        artifact, varies = self.artifact, self.stage.varies
        if varies is None:
            return self
        settings = {key: value for key, value in artifact.settings.items() if key != varies}
        inputs = [source for role, source in artifact.inputs.items() if role != varies]
        return self.stage, canonical(settings), *inputs


def seconds_of(tasks: list[Task]) -> float:
    return sum(task.cost.seconds for task in tasks)


@dataclass
class Tasks:
    """All tasks, each after those that it needs."""

    results: ResultsFolder
    _by_digest: dict[tuple[str, str], Task] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Task]:
        return iter(self._by_digest.values())

    def __len__(self) -> int:
        return len(self._by_digest)

    def add(
        self,
        stage: Stage,
        dataset: str,
        name: str,
        settings: dict[str, Any],
        inputs: dict[str, Artifact],
        subject: Any,
        model: str = "",
        downloads: tuple[Download, ...] = (),
        topic: str = "",
        form: str = "",
    ) -> Artifact:
        """The artifact with this recipe. Two requests for the same recipe share one.

        Rows are reused only within a `topic`, which spares a search of files that cannot match.
        """
        builder = stage.builder.partition(":")[0]
        # A stage calls methods of its settings, whose modules it need not import.
        code = {builder: Code.of(builder)} | code_behind(settings.values())
        method = None
        if stage.by_photo is not None:
            deciding = {key: value for key, value in settings.items() if key not in stage.by_photo}
            behind = [Code.of(builder), code_behind(deciding.values())]
            method = digest_of([stage.builder, behind, deciding, topic, form])
        artifact = Artifact(
            self.results, stage.name, dataset, name, settings, inputs, code, method, form
        )
        task = Task(artifact, stage, subject, model, downloads)
        return self._by_digest.setdefault((dataset, artifact.digest), task).artifact

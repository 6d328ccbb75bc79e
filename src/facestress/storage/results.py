"""Where everything lies in a study's results folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True)
class ResultsFolder:
    root: Path = Path("results")  # a Snakemake module's prefix moves it

    @cached_property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def index(self) -> Path:
        return self.artifacts / "index.csv"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def records(self) -> Path:
        """What facestress remembers of earlier runs."""
        return self.root / ".published"

    @property
    def figures(self) -> Path:
        return self.root / "figures"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    def get_log_path(self, artifact_path: Path) -> Path:
        """A job's log is named after its output."""
        return self.logs / artifact_path.relative_to(self.artifacts).with_suffix(".log")

    def list_stamps(self, stage: str) -> list[Path]:
        """A run removes a stage's stamp before its first job, and writes it after the stage."""
        return list(self.records.glob(f"{stage}-*"))

    def table(self, name: str) -> Path:
        return self.index if name == "index" else self.root / f"{name}.csv"

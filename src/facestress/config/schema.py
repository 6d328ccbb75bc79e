"""The fixed sections of config.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from facestress.device import Choice

ALL = "all"  # as a data set's `pairs`
Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0, lt=1)]
Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Entries = Annotated[dict[str, dict[str, Any] | None], BeforeValidator(lambda value: _named(value))]


def _named(value: Any) -> Any:
    """Accept a plain list of names, and a section with nothing under it."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value)
    return {} if value is None else value


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Protocol(Section):
    train_per_person: Annotated[list[Count], Listed, Field(min_length=1)] = [3]
    split: Literal["first", "random"] = "first"
    repeats: Count = 1
    seed: Annotated[int, Field(ge=0)] = 0
    probes_per_person: Count | None = None
    strangers: Annotated[float, Field(ge=0)] = 0
    training_accuracy: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.repeats > 1 and self.split == "first":
            raise ValueError("repeats of `split: first` would be identical. Set `split: random`")
        if self.strangers == 1 or (self.strangers > 1 and self.strangers % 1):
            raise ValueError(
                "strangers is a number of people from 2 up, or a share of them below 1"
            )
        return self


class Dataset(Section):
    source: str | dict[str, str]
    pattern: str | None = None
    align: Literal["landmarks", "box", "centre", "none", "arcface"] | None = None
    detector: Any = "hog+cnn"
    subject: Literal["auto", "largest", "centre"] = "auto"
    centre_share: Annotated[float, Field(gt=0, le=1)] | None = None
    min_images: Annotated[int, Field(ge=1)] = 2
    max_images: Annotated[int, Field(ge=2)] | None = None
    pairs: str | None = None
    attributes: str | None = None
    identification: bool | None = None
    groups: str | None = None
    slices: Annotated[list[str], Listed] = []
    strangers_from: str | None = None
    protocol: dict[str, Any] = {}
    algorithms: Annotated[list[str], Listed] | None = None
    manipulations: Annotated[list[str], Listed] | None = None

    @field_validator("source", mode="before")
    @classmethod
    def _one_or_both_roles(cls, source: Any) -> Any:
        is_by_role = isinstance(source, dict) and source.keys() == {"gallery", "probe"}
        if not all(isinstance(each, str) for each in (source.values() if is_by_role else [source])):
            raise ValueError("give a name, a path, or two as {gallery: path, probe: path}")
        return source

    @model_validator(mode="after")
    def _bin_has_its_pairs(self) -> Self:
        if self.is_bin and (self.pairs or self.pattern or self.slices or self.groups):
            raise ValueError("a .bin file has its own pairs, and no names or columns")
        return self

    @property
    def main_source(self) -> str:
        return self.source if isinstance(self.source, str) else self.source["probe"]

    @property
    def is_bin(self) -> bool:
        return self.main_source.lower().endswith(".bin")


class Target(Section):
    identified: Rate
    strangers_accepted: Rate | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_verifications_words(cls, given: Any) -> Any:
        words = {"tar": "identified", "far": "strangers_accepted"}
        if not isinstance(given, dict):
            return given
        if twice := [key for key in words if key in given and words[key] in given]:
            raise ValueError(f"`{twice[0]}` is another name for `{words[twice[0]]}`. Give one")
        if "tar" in given and not given.keys() & {"far", "strangers_accepted"}:
            raise ValueError("a `tar` means nothing without its `far`. Give both")
        return {words.get(key, key): value for key, value in given.items()}


class Report(Section):
    train_per_person: Count | None = None
    fmr: Annotated[list[Rate], Listed, Field(min_length=1)] = [0.01]
    fpir: Rate = 0.01
    extras: Annotated[list[Literal["by_algorithm", "eigenfaces", "confusion", "tsne"]], Listed] = []


class Sections(Section):
    datasets: Annotated[dict[str, Dataset], Field(min_length=1)]
    protocol: Annotated[dict[str, Any], BeforeValidator(_named)] = {}
    algorithms: Annotated[Entries, Field(min_length=1)]
    manipulations: Entries = {}
    suite: str | None = None
    target: Target | None = None
    report: Report = Report()
    device: Choice = "auto"
    gpu: bool = False
    keep_pictures: bool = False

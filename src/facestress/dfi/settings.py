"""The settings of the `dfi` manipulation."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from facestress.errors import UserError, suggest
from facestress.extract.vgg16_imagenet import IMAGENET_WEIGHTS

EDITS = {"senior": ("Youth", "Senior"), "mustache": ("No Beard", "Mustache")}
CONTROL = "control"


@dataclass(frozen=True)
class Dfi:
    """Deep Feature Interpolation: `senior`, `mustache`, `Source -> Target`, or the `control`."""

    edit: str
    k: Annotated[int, Interval(ge=1)] = 100
    step: Annotated[float, Interval(ge=0, le=20)] = 2.3
    iterations: Annotated[int, Interval(ge=1, le=5000)] = 30
    size: Annotated[int, Interval(ge=48, le=256)] = 96
    network: Literal["vgg16", "vgg19"] = "vgg16"
    precision: Literal["float32", "bfloat16"] = "float32"
    pool: str | None = None

    planner: ClassVar = "facestress.dfi.plan:plan_edit"
    examples: ClassVar = {"edit": list(EDITS)}
    weights: ClassVar = tuple(IMAGENET_WEIGHTS.values())  # for `facestress list`

    def __post_init__(self) -> None:
        if self.edit not in (*EDITS, CONTROL) and self.edit.count("->") != 1:
            raise UserError(
                f"unknown edit '{self.edit}'. {suggest(self.edit, [*EDITS, CONTROL])} "
                "Name any other as 'Source attribute -> Target attribute'."
            )

    @property
    def is_control(self) -> bool:
        return self.edit == CONTROL or self.step == 0

    @property
    def attributes(self) -> list[str]:
        """The source and the target attribute."""
        return [name.strip() for name in EDITS.get(self.edit) or self.edit.split("->")]

"""What happens to features between the extractor and the classifier. All of it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from facestress.arrays import Array, unit_rows
from facestress.classify.pca import principal_axes
from facestress.classify.triplet import tune_layer
from facestress.errors import UserError

Step = Callable[[Array], Array]


def _without_own_mean(rows: Array) -> Array:
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


@dataclass(frozen=True)
class Preparation:
    """Settings of every algorithm, in the order in which they act."""

    # Subtract the gallery's mean vector, or each vector's own mean, then scale to unit length.
    normalise: Literal["none", "gallery", "own"] = "none"
    components: Annotated[int, Interval(ge=1)] | Literal["all", "auto"] | None = None
    whiten: bool = False  # give the components equal variance
    triplet: bool = False
    margin: Annotated[float, Interval(gt=0, le=4)] = 0.2

    def __post_init__(self) -> None:
        if self.whiten and self.components is None:
            raise UserError("`whiten` acts on principal components, so set `components` too.")

    @property
    def is_fitted(self) -> bool:
        """Whether it learns anything from other photos than the one that it prepares."""
        return self.normalise == "gallery" or self.components is not None or self.triplet

    def fit(self, features: Array, labels: Array, seed: int) -> tuple[Step, Array]:
        """The fitted preparation, and the gallery's features after it."""
        steps: list[Step] = []

        def add(layer: Callable[[Array], Array | None], to_unit_length: bool) -> None:
            nonlocal features
            mean = features.mean(axis=0)
            matrix = layer(features - mean)

            def step(rows: Array) -> Array:
                rows = rows - mean if matrix is None else (rows - mean) @ matrix
                return unit_rows(rows) if to_unit_length else rows

            steps.append(step)
            features = step(features)

        def prepare(rows: Array) -> Array:
            for step in steps:
                rows = step(rows)
            return rows

        if self.normalise == "own":
            steps.append(_without_own_mean)
            features = _without_own_mean(features)
        if self.normalise == "gallery":
            add(lambda _: None, to_unit_length=True)
        if self.components is not None:
            add(self._projection, to_unit_length=False)
        if self.triplet:
            add(lambda centred: tune_layer(centred, labels, self.margin, seed), to_unit_length=True)
        return prepare, features

    def _projection(self, centred: Array) -> Array:
        axes, deviations = principal_axes(centred)
        count = self.components if isinstance(self.components, int) else len(axes)
        return (axes / deviations[:, None] if self.whiten else axes)[:count].T

"""Plan the way of one set of photos from files to features."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from facestress.align.aligner import Aligner
from facestress.align.cropped import Cropped
from facestress.align.detector import gives_landmarks
from facestress.align.models import CNN_DETECTOR, FIVE_POINTS, LANDMARK_MODELS
from facestress.component import Component
from facestress.config.conditions import Condition
from facestress.engine.artifact import REPLAYED, Artifact, slug
from facestress.engine.tasks import Stage, Tasks
from facestress.extract.features import LEVELS
from facestress.plan import stages
from facestress.plan.costs import Amount
from facestress.plan.devices import DeviceTypes
from facestress.storage.downloads import Download


@dataclass(eq=False)
class PhotoSet:
    """The photos of one ingest artifact, such as a study's or those of its pairs."""

    tasks: Tasks
    photos: Artifact
    aligner: Aligner | Cropped
    amount: Amount
    devices: DeviceTypes
    probes: Any = None  # its method `rows` chooses the photos to manipulate; None takes all
    seed: int = 0
    keeps_pictures: bool = True  # whether to store even those that are cheap to compute again
    _features: dict[tuple[Artifact, Component], Artifact] = field(default_factory=dict)

    @cached_property
    def aligned(self) -> Artifact:
        inputs = {"photos": self.photos}
        return self.add(stages.ALIGN, self.photos.name, self._aligning, inputs, "", self._weights)

    def add(
        self,
        stage: Stage,
        name: str,
        settings: dict[str, Any],
        inputs: dict[str, Artifact],
        model: str = "",
        downloads: tuple[Download, ...] = (),
        topic: str = "",
        form: str = "",
    ) -> Artifact:
        """Ask for an artifact of these photos."""
        return self.tasks.add(
            stage,
            self.photos.dataset,
            name,
            settings,
            inputs,
            self.amount,
            model,
            downloads,
            topic,
            form,
        )

    def selection(self, condition: Condition) -> Any:
        """What chooses the photos that the condition manipulates, or None for all."""
        return None if condition.gallery else self.probes

    def manipulated(
        self, condition: Condition, start: Artifact, steps: tuple[Component, ...]
    ) -> Artifact:
        """The `start` pictures after those of the condition's steps that remain."""
        if not steps:
            return start
        settings = {"steps": steps, "seed": self.seed, "only": self.selection(condition)}
        inputs = {"photos": self.photos, "pictures": start}
        # Already cropped pictures are their own photographs.
        if condition.stage == "photo" and isinstance(self.aligner, Aligner):
            stage, settings = stages.MANIPULATE_PHOTOS, settings | self._aligning
            return self.add(stage, condition.label, settings, inputs, "", self._weights)
        if any(step.landmarks for step in steps) and self._mode not in ("landmarks", "arcface"):
            inputs["landmarks"] = self._landmarks(self.aligned, "dlib", assumed=False)
        # A user's own step may be slow, or give other pixels the second time.
        is_kept = self.keeps_pictures or any(step.is_users for step in steps)
        model = start.name  # so that no other condition waits for a costly edit
        form = "" if is_kept else REPLAYED
        return self.add(stages.MANIPULATE, condition.label, settings, inputs, model, form=form)

    def features(self, pictures: Artifact, extractor: Component) -> Artifact:
        if (pictures, extractor) not in self._features:
            self._features[pictures, extractor] = self._extract(pictures, extractor)
        return self._features[pictures, extractor]

    def _extract(self, pictures: Artifact, extractor: Component) -> Artifact:
        inputs = {"pictures": pictures}
        if (kind := extractor.landmarks) and (origin := self._origin_of(kind)) != "aligned":
            # Landmarks come from the clean picture, unless the face was detected anew.
            source = pictures if "aligner" in pictures.settings else self.aligned
            inputs["landmarks"] = self._landmarks(source, kind, origin == "assumed")
        settings: dict[str, Any] = {"extractor": extractor}
        if runtime := extractor.runtime:
            settings["device"] = self.devices.resolve(runtime)
        gives_levels = not extractor.is_users and hasattr(extractor.target, LEVELS)
        form = LEVELS if gives_levels and not self.keeps_pictures else ""
        name = f"{extractor.short_name}-{slug(pictures.name)}"
        return self.add(
            stages.EXTRACT,
            name,
            settings,
            inputs,
            extractor.job_key,
            extractor.downloads,
            self._topic(pictures),
            form,
        )

    def _origin_of(self, kind: str) -> Literal["aligned", "assumed", "found"]:
        """Where a network's landmarks come from: the alignment, an average face, or a search."""
        if self._mode in ("box", "centre"):  # the network must see this placement, not a better one
            return "aligned" if kind == "dlib" else "assumed"
        if self._mode == "arcface" or self._detects_points:
            # The picture is placed by ArcFace's own points, which `as_arcface` gives back.
            return "found" if kind == "dlib" else "assumed"
        return "aligned" if kind == "dlib" and self._mode == "landmarks" else "found"

    def _landmarks(self, pictures: Artifact, kind: str, assumed: bool) -> Artifact:
        weights = () if assumed else (FIVE_POINTS, LANDMARK_MODELS[kind])
        return self.add(
            stages.LANDMARKS,
            f"{kind}-{pictures.name}",
            {"kind": kind, "assumed": assumed, "weights": weights},
            {"pictures": pictures},
            # Manipulations may need the clean landmarks, so these cannot wait for the others.
            model="clean" if pictures is self.aligned else "manipulated",
            downloads=weights,
            topic=self._topic(pictures),
        )

    def _topic(self, pictures: Artifact) -> str:
        """A name for their condition, which is the same in every set of photos."""
        return "" if pictures is self.aligned else pictures.name

    @property
    def _mode(self) -> str:
        return self.aligner.mode

    @property
    def _detector(self) -> Component | None:
        return self.aligner.detector if isinstance(self.aligner, Aligner) else None

    @property
    def _detects_points(self) -> bool:
        return bool(self._detector and gives_landmarks(self._detector))

    @property
    def _aligning(self) -> dict[str, Any]:
        device = {"device": self.devices.resolve("torch")} if CNN_DETECTOR in self._weights else {}
        return {"aligner": self.aligner, "weights": self._weights} | device

    @property
    def _weights(self) -> tuple[Download, ...]:
        if self._detector is None:
            return ()
        return (FIVE_POINTS,) * (not self._detects_points) + self._detector.downloads

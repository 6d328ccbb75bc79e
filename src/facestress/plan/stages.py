"""The stages that all protocols share."""

from facestress.engine.tasks import Cost, Stage
from facestress.plan import costs

OPEN_FILES = 24  # the manipulate stage writes all the conditions of a job in one pass

INGEST_SELECTION = Stage("ingest", "facestress.ingest.stage:build_selection", costs.ingest)
INGEST_ALL = Stage("ingest", "facestress.ingest.stage:build_all", costs.ingest)
ALIGN = Stage("align", "facestress.align.stage:build", costs.align, by_photo=())
LANDMARKS = Stage(
    "landmarks", "facestress.align.landmark_stage:build", costs.landmarks, by_photo=()
)
MANIPULATE = Stage(
    "manipulate", "facestress.manipulate.stage:build", costs.manipulate, "steps", OPEN_FILES
)
MANIPULATE_PHOTOS = Stage(
    "manipulate",
    "facestress.manipulate.photo_stage:build",
    costs.manipulate_photos,
    "steps",
    OPEN_FILES,
    by_photo=("only",),
)
EXTRACT = Stage("extract", "facestress.extract.stage:build", costs.extract, by_photo=())
QUALITY = Stage("picture_quality", "facestress.manipulate.quality_stage:build", lambda _: Cost(0.1))

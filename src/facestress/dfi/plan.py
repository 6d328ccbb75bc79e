"""Plan a DFI edit: its pool, its shards and their joining."""

from functools import cache
from pathlib import Path

from facestress.arrays import chunks
from facestress.config.conditions import Condition
from facestress.config.study import Study
from facestress.dfi import costs
from facestress.dfi.attributes import read_attributes
from facestress.dfi.settings import Dfi
from facestress.engine.artifact import Artifact
from facestress.engine.tasks import Stage
from facestress.errors import UserError, suggest
from facestress.extract.vgg16_imagenet import IMAGENET_WEIGHTS
from facestress.plan.costs import Amount, ingest
from facestress.plan.pictures import PhotoSet
from facestress.plan.planner import Planner

FACES_PER_JOB = 64

OUTSIDERS = Stage("ingest", "facestress.dfi.outsiders:build", ingest)
SCALE = Stage("dfi_scale", "facestress.dfi.stages:build_scale", costs.scale)
POOL = Stage(
    "dfi_pool", "facestress.dfi.stages:build_pool", costs.pool, by_photo=("attributes", "edit")
)
EDIT = Stage(
    "dfi_edit",
    "facestress.dfi.stages:build_shard",
    costs.edit,
    most_in_a_job=1,
    by_photo=("only", "part", "k", "step", "attributes"),
)
JOIN = Stage("manipulate", "facestress.dfi.stages:join_shards", costs.join, most_in_a_job=1)


def plan_edit(planner: Planner, faces: PhotoSet, edit: Dfi, condition: Condition) -> Artifact:
    """The artifact that holds the edited pictures."""
    pool_name = edit.pool or planner.experiment.name
    table = _attributes_of_pool(planner.study, pool_name)
    pool, weights = _outsiders(planner, pool_name), (IMAGENET_WEIGHTS[edit.network],)
    network = {
        "network": edit.network,
        "size": edit.size,
        "precision": edit.precision,
        "weights": weights,
        "device": planner.devices.resolve("torch"),
    }
    from_pool, only = {"pictures": pool.aligned}, faces.selection(condition)
    settings = network | {"iterations": edit.iterations, "only": only}
    inputs = {"photos": faces.photos, "pictures": faces.aligned}
    inputs["scale"] = pool.add(SCALE, "scale", network, from_pool, downloads=weights)
    name = "dfi-control" if edit.is_control else f"dfi-{edit.edit}"
    if not edit.is_control:
        sides = network | {"attributes": table, "edit": edit.attributes}
        inputs["pool"] = pool.add(POOL, edit.edit, sides, from_pool, downloads=weights)
        if not inputs["pool"].path.exists():  # a misspelt attribute stops the run before any job
            known = read_attributes(table)
            for attribute in edit.attributes:
                known.column(attribute)
        of_probes = _attributes_of(planner.study, planner.experiment.name)
        settings |= {"k": edit.k, "step": edit.step, "attributes": of_probes}
    shards = {
        f"shard {index:05}": faces.add(
            EDIT,
            f"{name}-{index + 1}",
            settings | {"part": (part.start, part.start + FACES_PER_JOB)},
            inputs,
            downloads=weights,
            topic=name,
        )
        for index, part in enumerate(chunks(faces.amount.pictures(only), FACES_PER_JOB))
    }
    return faces.add(JOIN, name, {"only": only}, {"photos": faces.photos} | shards)


@cache
def _outsiders(planner: Planner, dataset: str) -> PhotoSet:
    """The data set's photos of people who take part in none of the experiment's protocols.

    All protocols draw on this one pool, so a photo that two of them use is edited once.
    """
    store = planner.source(dataset)
    inside = {grid.photos.name: grid.photos for grid in planner.grids}
    amount = Amount(store, len(store.files()))
    return planner.photo_set(OUTSIDERS, "pool", amount, inputs=inside, aligned_as=dataset)


def _attributes_of(study: Study, dataset: str) -> Path | None:
    name = study.sections.datasets[dataset].attributes
    if name and not study.locate(name).is_file():
        raise UserError(f"datasets.{dataset}.attributes: {study.locate(name)} is not a file.")
    return study.locate(name) if name else None


def _attributes_of_pool(study: Study, name: str) -> Path:
    datasets = study.sections.datasets
    if name not in datasets:
        raise UserError(f"dfi.pool: '{name}' is not in `datasets`. {suggest(name, datasets)}")
    if not (table := _attributes_of(study, name)):
        raise UserError(
            f"dfi needs the attributes of its pool. Set datasets.{name}.attributes, or name "
            "another data set as `pool`."
        )
    return table

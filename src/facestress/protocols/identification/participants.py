"""Plan which of a data set's people take part, and how their photos are split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from facestress.config.schema import ALL, Protocol, Report
from facestress.config.study import Experiment
from facestress.errors import UserError
from facestress.ingest.layout import too_few_photos
from facestress.ingest.stage import EVERY_SHOT
from facestress.ingest.store import GALLERY
from facestress.plan import stages
from facestress.plan.costs import Amount
from facestress.plan.grid import Grid
from facestress.plan.planner import Planner
from facestress.plan.probes import list_comparable_files, require_usable_probe
from facestress.plan.strangers import with_borrowed
from facestress.protocols.identification.splits import FixedProbes, RoleSplit, Split


@dataclass(eq=False, kw_only=True)
class IdentificationGrid(Grid):
    # By training size, one for each repeat. With roles, the size is the most that anyone has.
    splits: Mapping[int, Sequence[Split | RoleSplit]]

    def reported_size(self, report: Report) -> int:
        """The training size that the report and the suite dwell on."""
        size = report.train_per_person
        return size if size and size in self.splits else max(self.splits)


def plan_participants(planner: Planner) -> IdentificationGrid | None:
    """A grid that has its photos and its splits, but no cells yet."""
    if not _is_asked(planner):
        return None
    if planner.store.lacks_names:
        raise UserError(planner.store.lacks_names)
    grid = (_by_roles if planner.store.has_roles else _by_protocol)(planner)
    if not grid.photos.path.exists():
        require_usable_probe(grid.experiment.name, list_comparable_files(grid.faces.amount.store))
    return grid


def _is_asked(planner: Planner) -> bool:
    """Beside pairs, there is a gallery only if the config or the source speaks of one.

    LFW's own pairs have always stood beside identification.
    """
    dataset, store = planner.experiment.dataset, planner.store
    if dataset.identification is not None:
        return dataset.identification
    if store.lacks_names:
        return False
    is_stated = "train_per_person" in planner.experiment.protocol.model_fields_set
    is_alone = dataset.pairs == ALL or bool(planner.pairs and planner.pairs.lists_paths)
    return is_stated or store.has_roles or not is_alone


def _by_roles(planner: Planner) -> IdentificationGrid:
    experiment, store = planner.experiment, with_borrowed(planner, planner.store)
    unused = experiment.protocol.model_fields_set - {"seed", "training_accuracy"}
    if unused := unused | experiment.dataset.model_fields_set & {"min_images", "max_images"}:
        planner.notes.append(
            f"Its photos have roles, so these do not apply: {', '.join(sorted(unused))}."
        )
    sizes = [sum(file.role == GALLERY for file in files) for files in store.people.values()]
    if sum(map(bool, sizes)) < 2:
        raise UserError(f"datasets.{experiment.name}: the gallery needs two or more people.")
    if not any(
        0 < size < len(files) for size, files in zip(sizes, store.people.values(), strict=True)
    ):
        raise UserError(
            f"datasets.{experiment.name}: no probe is of anyone in the gallery. The gallery has "
            f"names like '{next(name for name in store.people if name not in store.strangers())}', "
            f"and the probes like '{min(store.strangers())}'."
        )
    photos = len(store.files())
    amount = Amount(store, photos, photos - sum(sizes), sum(map(bool, sizes)))
    split = RoleSplit()
    faces = planner.photo_set(stages.INGEST_SELECTION, "study", amount, EVERY_SHOT, probes=split)
    return IdentificationGrid(experiment=experiment, faces=faces, splits={max(sizes): [split]})


def _by_protocol(planner: Planner) -> IdentificationGrid:
    experiment, store = planner.experiment, planner.store
    dataset, protocol = experiment.dataset, experiment.protocol
    least, most, share = dataset.min_images, dataset.max_images, protocol.strangers
    counts = {person: len(files) for person, files in store.people.items()}
    strangers = max(round(share * len(counts)), 2) if 0 < share < 1 else int(share)
    fixed, splits = _splits(protocol)
    _check_enough(experiment, sorted(counts.values()), splits, strangers)
    left_out = []
    if not strangers:
        store = store.only(lambda person, _: counts[person] >= least)
        left_out += [(p, too_few_photos(n, least)) for p, n in counts.items() if n < least]
    own_sizes = [min(len(files), most or len(files)) for files in store.people.values()]
    store = with_borrowed(planner, store)
    sizes = [min(len(files), most or len(files)) for files in store.people.values()]
    amount = Amount(
        store,
        photos=sum(sizes),
        probes=sum(min(size, protocol.probes_per_person or size) for size in sizes),
        people=sum(count >= least for count in counts.values()),
    )
    settings = {
        "min_images": least,
        "max_images": most,
        "strangers": strangers,
        "seed": protocol.seed if strangers else None,
    }
    return IdentificationGrid(
        experiment=experiment,
        faces=planner.photo_set(stages.INGEST_SELECTION, "study", amount, settings, probes=fixed),
        left_out=left_out,
        splits=_with_the_same_people(splits, own_sizes),
    )


def _splits(protocol: Protocol) -> tuple[FixedProbes | None, dict[int, list[Split]]]:
    shuffle = protocol.seed if protocol.split == "random" else None
    per_person = protocol.probes_per_person
    fixed = FixedProbes(per_person, shuffle) if per_person else None
    return fixed, {
        size: [Split(size, shuffle, repeat, fixed) for repeat in range(protocol.repeats)]
        for size in protocol.train_per_person
    }


def _with_the_same_people(
    splits: dict[int, list[Split]], counts: list[int]
) -> dict[int, list[Split]]:
    """Enrol at every training size only those who have enough photos for the largest.

    A split that this cannot change stays as it is, so that adding a size reruns no other.
    """
    most = splits[max(splits)][0].photos_needed
    return {
        size: [replace(split, least_photos=most) for split in repeats]
        if any(repeats[0].photos_needed <= count < most for count in counts)
        else repeats
        for size, repeats in splits.items()
    }


def _check_enough(
    experiment: Experiment, counts: list[int], splits: dict[int, list[Split]], strangers: int
) -> None:
    """`counts` are the people's numbers of files, rising."""
    name, dataset = experiment.name, experiment.dataset
    if len(counts) - strangers < 2:
        raise UserError(
            f"protocol.strangers: {name} has {len(counts)} people, too few to hold out "
            f"{strangers} and enrol two. Lower it."
        )
    if counts[-2] < dataset.min_images:
        raise UserError(
            f"datasets.{name}: min_images is {dataset.min_images}, but no two people have more "
            f"than {counts[-2]} photos. Lower it, or add photos."
        )
    second_most = min(counts[-2], dataset.max_images or counts[-2])
    for size, (split, *_) in splits.items():
        if second_most < split.photos_needed:
            raise UserError(
                f"datasets.{name}: with train_per_person {size} and its probes, a person needs "
                f"{split.photos_needed} photos. No two people have more than {second_most} "
                "(after max_images). Lower those settings, or add photos."
            )

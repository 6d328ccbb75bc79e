"""What a data set's sample cannot show, judged from its files before any is read."""

import math

from facestress.aggregate.sample_size import Sampled, sample_notes
from facestress.config.schema import Target
from facestress.errors import UserError
from facestress.ingest.stage import held_out_of
from facestress.ingest.store import GALLERY
from facestress.protocols.identification.participants import IdentificationGrid


def target_notes(grid: IdentificationGrid, target: Target) -> list[str]:
    store, settings = grid.faces.amount.store, grid.photos.settings
    size, (split, *_) = max(grid.splits.items())
    most = (None if store.has_roles else grid.experiment.protocol.probes_per_person) or math.inf
    counts = {
        name: min(len(files), settings["max_images"] or math.inf)
        for name, files in store.people.items()
    }
    own = [name for name in counts if name not in store.strangers()]
    few = {name for name in own if counts[name] < settings["min_images"]}
    held_out = held_out_of(own, few, settings)
    strangers = [min(counts[name], most) for name in held_out | store.strangers()]
    if target.strangers_accepted and not strangers:
        raise UserError(
            "target.strangers_accepted needs people to be held out. "
            "Set protocol.strangers, for instance to 0.5, or `strangers_from`."
        )
    probes = [
        min(counts[name] - (sum(f.role == GALLERY for f in store.people[name]) or size), most)
        for name in set(own) - few - held_out
        if counts[name] >= split.photos_needed
    ]
    return sample_notes(
        target,
        Sampled("enrolled people", "probes", probes),
        Sampled("strangers", "photos", strangers),
    )

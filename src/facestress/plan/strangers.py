"""Strangers: those borrowed from another data set, and those who may only be misspelt."""

import difflib
from dataclasses import replace
from itertools import islice

from facestress.align.cropped import Cropped
from facestress.errors import UserError
from facestress.ingest.names import name_key, person_key
from facestress.ingest.store import GALLERY, STRANGER, Store
from facestress.plan.planner import Planner

NAMED = 5


def with_borrowed(planner: Planner, store: Store) -> Store:
    """The store and, as strangers, the people of `strangers_from` who have no namesake in it."""
    if not (lender := planner.experiment.dataset.strangers_from):
        return store
    where, theirs = f"datasets.{planner.experiment.name}.strangers_from", planner.source(lender)
    if theirs.lacks_names:
        raise UserError(f"{where}: {theirs.lacks_names}")
    aligners = planner.aligner, planner.aligner_for(lender)
    if len({each.mode if isinstance(each, Cropped) else "photos" for each in aligners}) > 1:
        raise UserError(
            f"{where}: {lender} has `align: {aligners[1].mode}`, not `{aligners[0].mode}`. "
            "Strangers who are cropped in another way would be too easy to reject."
        )
    ours, most = (
        set(map(person_key, planner.store.people)),
        planner.study.sections.datasets[lender].max_images,
    )
    borrowed = {
        f"{lender}:{person}": [
            replace(file, name=f"{lender}:{file.name}", role=STRANGER) for file in files[:most]
        ]
        for person, files in theirs.people.items()
        if person_key(person) not in ours
    }
    return replace(store, people=store.people | borrowed)


def roles_in_words(store: Store) -> str:
    """Who is enrolled. A misspelt name would turn a person's probes into a stranger's."""
    strangers = {name_key(name): name for name in store.strangers()}
    unseen = [name for name, files in store.people.items() if files[-1].role == GALLERY]
    words = (
        f"People in the gallery: {len(store.people) - len(strangers):,}, of whom {len(unseen):,} "
        f"have no probe. Strangers among the probes: {len(strangers):,}."
    )
    alike = (
        f" Is the gallery's '{name}' the stranger '{strangers[near]}'? Then give them one name."
        for name in unseen[:200]
        for near in difflib.get_close_matches(name_key(name), strangers, n=1, cutoff=0.8)
        if not any(map(str.isdigit, near))  # ids are alike anyway
    )
    return words + "".join(islice(alike, NAMED))

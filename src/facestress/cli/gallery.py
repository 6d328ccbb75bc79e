"""`facestress enrol`, `gallery`, `migrate` and `forget`."""

import sys
from pathlib import Path

from facestress.attendance import enrolment, migration
from facestress.attendance import gallery as galleries
from facestress.attendance.gallery import Gallery
from facestress.attendance.models import DEFAULT, MODELS
from facestress.attendance.roster import find_reassigned, merge_roster, read_roster
from facestress.device import Choice, choose_device
from facestress.errors import UserError
from facestress.parallel import confine_libraries, usable_threads


def enrol(
    source: Path,
    gallery: Path,
    roster: Path | None,
    model: str | None,
    replace: bool,
    dry_run: bool,
    device: Choice,
) -> None:
    listed = read_roster(roster) if roster else []
    confine_libraries()
    choose_device(device)
    is_new, chosen = not gallery.exists(), MODELS[model or DEFAULT.name]
    if is_new and not model:
        print(
            f"Note: the new gallery uses {chosen.name}, whose licence is {chosen.weights.licence}. "
            "If that excludes you, enrol with --model dlib_resnet.",
            file=sys.stderr,
        )
    with galleries.editing(gallery, create_with=chosen, dry_run=dry_run) as opened:
        if model and opened.model is not chosen:
            raise UserError(
                f"{gallery} uses {opened.model.name}. To change that, first run: "
                f"facestress migrate {gallery} --model {model}"
            )
        before = len(opened.people)
        reassigned = find_reassigned(opened.people, listed)
        old_hashes = {person: {x.sha256 for x in person.portraits} for person in reassigned}
        renamed = merge_roster(opened.people, listed)
        outcome = enrolment.enrol(opened, source, usable_threads(), not roster, replace)
        for line in outcome.refused:
            print(f"Refused: {line}.", file=sys.stderr)
        conflicting = outcome.unlike + [
            person
            for person, has_moved in reassigned.items()
            if not (replace and person in outcome.enrolled)
            or (has_moved and any(x.sha256 in old_hashes[person] for x in person.portraits))
        ]
        if lines := [line for person, line in renamed.items() if person in conflicting]:
            raise UserError(
                f"{roster} gives ids to other people than the gallery does. Nothing was changed. "
                "Correct it, or give the new owners' photos with --replace. By this roster:\n  "
                + "\n  ".join(lines)
            )
        if outcome.refused and not outcome.enrolled:
            raise UserError("No photo could be enrolled, so the gallery is unchanged.")
    for line in outcome.enrolled.values():
        print(f"{'Would enrol' if dry_run else 'Enrolled'} {line}")
    for person in opened.people[before:] if dry_run or not is_new else ():
        if not person.portraits:
            print(f"{'Would add' if dry_run else 'Added'} {person.label}: no photo")
        elif roster and not dry_run:
            print(f"Added {person.label} from the roster")
    for person, line in renamed.items():
        kept = ", and keeps the same photos" * bool(
            person.portraits and not (replace and person in outcome.enrolled)
        )
        print(f"{'Would rename' if dry_run else 'Renamed'}: {line}{kept}.", file=sys.stderr)
    for line in outcome.notes:
        print(f"Note: {line}", file=sys.stderr)
    print(f"{gallery} {'would hold' if dry_run else 'holds'} {_contents(opened)}.")


def _contents(gallery: Gallery) -> str:
    with_photos = sum(bool(person.portraits) for person in gallery)
    return f"{len(gallery.people)} people, {with_photos} with photos"


def show(gallery: Path) -> None:
    opened = galleries.load(gallery)
    for person in opened:
        photos = [each.source or f"(hash {each.sha256[:8]})" for each in person.portraits]
        role = f", {person.role}" if person.role else ""
        print(f"{person.label}{role}: {', '.join(photos) or 'no photo'}")
    print(f"{gallery} holds {_contents(opened)}.")
    print(f"Model: {opened.model.name}, licence: {opened.model.weights.licence}")


def migrate(gallery: Path, model: str, device: Choice) -> None:
    confine_libraries()
    choose_device(device)
    if galleries.load(gallery).model is MODELS[model]:
        print(f"{gallery} uses {model} already.")
        return
    with galleries.editing(gallery) as opened:
        migration.migrate(opened, MODELS[model], usable_threads())
    print(f"{gallery} holds {_contents(opened)}.")
    print(f"Model: {model}, licence: {opened.model.weights.licence}")

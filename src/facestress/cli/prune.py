"""`facestress prune`."""

import json
import os
import re
from contextlib import ExitStack, chdir
from pathlib import Path

from facestress.config.study import Study, read_study
from facestress.engine import hdf5
from facestress.engine.listings import remove_dead_listings
from facestress.plan.plan import make_plan
from facestress.storage.atomic import UNFINISHED
from facestress.storage.dry_run import set_dry_run
from facestress.storage.hashes import sha256
from facestress.workflow.last_run import load_last_run
from facestress.workflow.locations import find_config
from facestress.workflow.lock import lock_results


def prune(configfile: Path | None, directory: Path, dry_run: bool) -> None:
    study = read_study(configfile.absolute() if configfile else find_config(directory, Path()))
    with chdir(directory), ExitStack() as held:
        set_dry_run(dry_run)
        if not dry_run:
            held.enter_context(lock_results(study.results))
        artifacts = study.results.artifacts
        used = _list_used_artifacts(study)
        files = [Path(top, name) for top, _, names in os.walk(artifacts) for name in names]
        unused = [path for path in files if path not in used and _is_ours(path, artifacts)]
        size = sum(path.stat().st_size for path in unused)
        for path in unused:
            if dry_run:
                print(path)
            else:
                path.unlink()
                study.results.get_log_path(path).unlink(missing_ok=True)
        if not dry_run:
            remove_dead_listings(study.results)
    print(f"{'Would remove' if dry_run else 'Removed'} {len(unused)} files, {size / 1e6:,.1f} MB.")


def _list_used_artifacts(study: Study) -> set[Path]:
    """Return the artifacts of the config, and those of the last run.

    That run may have had other options, environment variables or devices. It ceases to count only
    if it ran this very file, which has been edited since.
    """
    last_run, source = load_last_run(study.results), study.source
    if last_run is None:
        return make_plan(study).files()
    is_same_file = source.file and last_run.source.file == source.file.resolve()
    devices = last_run.devices
    if devices and last_run.source.values.get("device", "auto") != study.sections.device:
        devices = None
    planned = make_plan(study, devices).files()
    if is_same_file and last_run.source.values != source.values:
        return planned
    return planned | last_run.artifact_paths


def _is_ours(path: Path, artifacts: Path) -> bool:
    """An interrupted write, or an artifact under the name and in the folder that we gave it."""
    if UNFINISHED.fullmatch(path.name):
        return True
    named = re.fullmatch(r".+-([0-9a-f]{16})\.h5", path.name)
    if not named or path.is_symlink() or len(path.relative_to(artifacts).parts) != 3:
        return False
    recipe = hdf5.recipe_of(path)
    return (
        recipe is not None
        and sha256(recipe.encode()).startswith(named[1])
        and json.loads(recipe)["stage"] == path.parent.name
    )

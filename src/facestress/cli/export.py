"""`facestress export`."""

import shlex
from contextlib import chdir, suppress
from pathlib import Path

from facestress.config.study import check_study
from facestress.errors import UserError
from facestress.plan.plan import Plan, make_plan
from facestress.report import export as paper
from facestress.storage.dry_run import NotDownloaded, set_dry_run
from facestress.storage.results import ResultsFolder
from facestress.workflow.last_run import load_last_run
from facestress.workflow.partial import load_partial_plan
from facestress.workflow.stamps import Stamp


def export(folder: Path, directory: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give a folder for the tables and figures.")
    target = folder.absolute()
    with chdir(directory):
        written, removed = paper.export(_finished_plan(), target)
    for path in removed:
        print(f"Removed {path.name}, which the study no longer has.")
    print(f"Wrote {len(written)} files to {folder}. The tables need booktabs and graphicx.")
    print(f"To see them all: cd {shlex.quote(str(folder))} && pdflatex {paper.PREVIEW}")


def _finished_plan() -> Plan:
    results = ResultsFolder()
    if not (last_run := load_last_run(results)):
        raise UserError(
            f"{Path.cwd()} holds no finished study. Start `facestress run` there first, or name "
            "the study's folder with --directory."
        )
    set_dry_run(True)  # which downloads nothing
    with suppress(NotDownloaded):
        plan = make_plan(check_study(last_run.source, results), last_run.devices)
        for candidate in filter(None, (plan, load_partial_plan(plan))):
            is_built = all(each.path.exists() for each in candidate.wanted)
            if is_built and Stamp("aggregate", candidate).is_current():
                return candidate
    raise UserError(
        "The last run did not finish, or its photos, weights or code have changed since, or an "
        "environment variable that your code reads. Run the study again, and then export it."
    )

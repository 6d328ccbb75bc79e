"""The command line. Each command imports only what it needs, so that all of them start fast."""

import argparse
import atexit
import gc
import io
import pkgutil
import sys
from collections.abc import Callable
from datetime import date
from importlib.metadata import version
from pathlib import Path

from facestress.errors import explained


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "facestress", description="Measure how face recognisers fail when pictures get worse."
    )
    root.add_argument("--version", action="version", version=version("facestress"))
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(handler=f"facestress.cli.{handler}")
        return subparser

    init = command("init", "study:init", "write a config.yaml to start from")
    init.add_argument("--preset", default="default", help="see `facestress list`")
    run = command("run", "study:run", "run the study; any other option goes to snakemake")
    prune = command("prune", "prune:prune", "delete the artifacts that the config no longer uses")
    prune.add_argument("-n", "--dry-run", action="store_true", help="only list them")
    for subparser in (run, prune):
        subparser.add_argument("--configfile", type=Path, help="default: config.yaml")
    export = command("export", "export:export", "write LaTeX tables and PDF figures for a paper")
    export.add_argument("folder", type=Path, help="where to write them")
    for subparser in (init, run, prune, export):
        subparser.add_argument(
            "-d", "--directory", type=Path, default=Path(), help="the study's folder"
        )
    run.add_argument("--slurm", action="store_true", help="send the jobs to a SLURM cluster")
    command("list", "catalogue:show_catalogue", "show algorithms, manipulations and presets")
    inspect = command(
        "inspect", "inspect:inspect", "show an artifact's recipe, arrays and pictures"
    )
    inspect.add_argument("file", type=Path)
    inspect.add_argument("--sheet", type=Path, help="where to save the contact sheet")
    inspect.add_argument(
        "--photo", dest="photos", action="append", default=[], metavar="PERSON/FILE",
        help="show this photo; give it once for each",
    )  # fmt: skip

    _add_attendance(command)
    return root


def _add_attendance(command: Callable[[str, str, str], argparse.ArgumentParser]) -> None:
    models = ["edgeface", "dlib_resnet"]
    enrol = command("enrol", "gallery:enrol", "add people to a gallery, or add to their photos")
    enrol.add_argument(
        "source", type=Path,
        help="a folder or zip file, with a folder per person or photos named after them",
    )  # fmt: skip
    enrol.add_argument("--roster", type=Path, help="a table with the columns id, name and role")
    enrol.add_argument("--model", choices=models, help="for a new gallery; default: edgeface")
    enrol.add_argument(
        "--replace", action="store_true", help="let the photos take the place of a person's others"
    )
    enrol.add_argument("-n", "--dry-run", action="store_true", help="only show what would change")

    attend = command("attend", "attendance:attend", "take attendance from pictures of a class")
    attend.add_argument("photos", type=Path, nargs="+", metavar="photo_folder_or_video")
    attend.add_argument("--out", type=Path, required=True, help="the folder for the results")
    attend.add_argument("--date", type=iso_date, help="as 2027-01-31; default: the photos' own")
    attend.add_argument(
        "--strangers", type=float, default=0.01, metavar="RATE",
        help="the share of strangers that may be marked present; default: 0.01",
    )  # fmt: skip
    attend.add_argument("--overwrite", action="store_true", help="replace the results in --out")

    review = command("review", "review:review", "correct a lecture's attendance in the browser")
    review.add_argument("folder", type=Path, help="the --out of `attend`")
    review.add_argument("--port", type=int, default=0, help="default: any free one")

    register = command("register", "register:register", "join lectures into a table of the term")
    register.add_argument("lectures", type=Path, nargs="+", metavar="folder", help="or a table")
    register.add_argument("--out", type=Path, required=True, help="a .csv or .xlsx file")
    register.add_argument("--overwrite", action="store_true", help="even if you have edited it")

    show = command("gallery", "gallery:show", "show who is enrolled, with which photos and model")
    migrate = command("migrate", "gallery:migrate", "move a gallery to another model")
    migrate.add_argument("--model", choices=models, default="edgeface", help="default: edgeface")
    forget = command("forget", "forget:forget", "remove people from a gallery and from lectures")
    forget.add_argument("ids", nargs="+", metavar="id")
    forget.add_argument(
        "--lectures", type=Path, nargs="+", default=[], metavar="DIRECTORY",
        help="also erase their faces from these results of `attend`",
    )  # fmt: skip

    for subparser in (enrol, attend, migrate):
        subparser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    for subparser in (enrol, attend, review, forget):
        subparser.add_argument("--gallery", type=Path, required=True, help="its HDF5 file")
    for subparser in (show, migrate):
        subparser.add_argument("gallery", type=Path, help="its HDF5 file")


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write '{text}' as year-month-day: 2027-01-31") from None


def main(argv: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # searching all libraries for garbage would only delay the exit
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not stop an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    root = parser()
    known, others = root.parse_known_args(argv)
    options = vars(known)
    if options.pop("command") == "run":
        options["forwarded"] = others
    elif others:
        root.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        return pkgutil.resolve_name(options.pop("handler"))(**options) or 0
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as in `facestress list | head`
        return 0
    except Exception as error:
        if message := explained(error):
            print(message, file=sys.stderr)
            return 1
        raise

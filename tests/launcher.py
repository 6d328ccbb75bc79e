"""Run the command in a new process that has loaded other people's libraries, and none of ours.

Loading them is most of a small run's time, and the tests make hundreds of runs.
"""

import gc
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

SERVER = multiprocessing.get_context("forkserver")
SERVER.set_forkserver_preload(
    ["snakemake.cli", "cv2", "h5py", "pandas", "pydantic.main", "scipy.linalg", "scipy.special",
     "matplotlib.figure", "rich.live", "snakemake.report.html_reporter"]
)  # fmt: skip


def launch(arguments, folder, environment, context=SERVER):
    """Gives the exit status, and all that it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "output")
        process = context.Process(target=_main, args=(arguments, folder, environment, output))
        process.start()
        process.join()
        return process.exitcode, output.read_text()


def _main(arguments, folder, environment, output):
    gc.freeze()  # or each collection would copy the parent's memory
    multiprocessing.set_start_method(None, force=True)
    with output.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1)  # in place of pytest's capture
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)

    from facestress.cli.main import main

    sys.exit(main(arguments))

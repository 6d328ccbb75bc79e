"""Tell Snakemake of a fault that the user can mend, without a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from snakemake.exceptions import SpawnedJobError
from snakemake.logging import logger

from facestress.errors import explained
from facestress.plugins.plugin import blame_user_code

ERROR_PREFIX = "Failed: "


class ExplainedFailure(SpawnedJobError, SystemExit):
    """Fails a job. Snakemake passes an exit on unwrapped, and prints nothing for a spawned job."""


@contextmanager
def failing_as(kind: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if message := explained(blame_user_code(error) or error):
            logger.error(f"{message}\n")
            raise kind(1) from None
        raise


@contextmanager
def job_log(path: str) -> Iterator[TextIO]:
    """Open a job's log, which gets the traceback of any failure."""
    with failing_as(ExplainedFailure), Path(path).open("w", 1, "utf-8", "replace") as log:
        try:
            yield log
        except Exception as error:
            traceback.print_exc(file=log)
            message = explained(blame_user_code(error) or error) or repr(error)
            log.write(ERROR_PREFIX + " ".join(message.removeprefix("Error: ").split()) + "\n")
            raise


def read_job_error(log_path: Path) -> str:
    """Return the error that ends a job's log, or "" if there is none."""
    lines = log_path.read_text("utf-8", "replace").splitlines() if log_path.exists() else []
    return next(
        (x.removeprefix(ERROR_PREFIX) for x in lines[-1:] if x.startswith(ERROR_PREFIX)), ""
    )

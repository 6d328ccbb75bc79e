"""Seconds for the tables and for the report of a finished study, with the loading of libraries."""

import pkgutil
import sys
import time

from common import planned

from facestress.parallel import confine_libraries
from facestress.workflow.run import WRITERS

if __name__ == "__main__":
    confine_libraries()
    with planned(sys.argv[1]) as plan:
        for stage, writer in WRITERS.items():
            start = time.perf_counter()
            pkgutil.resolve_name(writer)(plan)
            print(f"{stage}: {time.perf_counter() - start:.1f} s")

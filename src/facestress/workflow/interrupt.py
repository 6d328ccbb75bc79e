"""Stop a local run at once on Ctrl-C. Snakemake would wait for the running jobs to end."""

import contextlib
import os
import signal
import threading
from collections.abc import Callable

INTERRUPTED = 130
MESSAGE = b"\nStopped. Finished work is kept, and the next run goes on from there.\n"


def exit_on_interrupt(clean_up: Callable[[], None]) -> None:
    """Files appear by rename, so any moment is a safe one to exit."""

    def stop(*_: object) -> None:
        with contextlib.suppress(OSError):
            clean_up()
        with contextlib.suppress(OSError):
            os.write(2, MESSAGE)
        os._exit(INTERRUPTED)

    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, stop)

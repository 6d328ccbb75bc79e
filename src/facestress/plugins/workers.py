"""Make the worker processes that a plug-in starts behave as in a program of its own."""

import multiprocessing.context
import os
import signal
import sys


def prepare_for_workers() -> None:
    if sys.platform == "linux":
        # Only a forked worker has the plug-in's functions, and the hook that sees what they read.
        # `set_start_method` works only once, so it is left for the plug-in to call.
        defaults = vars(multiprocessing.context)["_default_context"]
        defaults._default_context = multiprocessing.get_context("fork")
        os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_obey)


def _hold() -> None:
    """Python would drop a signal that reached the worker before `_obey` has run."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def _release() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _obey() -> None:
    """With Snakemake's handler a worker survives `terminate`, and its pool waits for ever."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _release()

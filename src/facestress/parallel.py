"""Work on threads, in order, with bounded memory and a progress bar."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, wraps

from threadpoolctl import threadpool_limits

from facestress.progress import progress


def confine_libraries() -> None:
    """Keep numerical libraries on the calling thread.

    Work is then shared out by `map_ordered` alone, in pieces of a fixed size, so that the number
    of cores changes no result.
    """
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    threadpool_limits(1)  # for those that are loaded already


def usable_threads() -> int:
    """For a command that has no option for its cores."""
    return min(os.process_cpu_count() or 1, 8)


def map_ordered[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int, label: str, ahead: int = 0
) -> Iterable[Result]:
    """Like `map`. Unless `ahead` allows more, only a few results wait to be consumed."""

    def results() -> Iterator[Result]:
        waiting: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 2 * threads + ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    return progress(results() if threads > 1 else map(work, items), label, len(items))


def shared[Result](load: Callable[..., Result]) -> Callable[..., Result]:
    """Like `functools.cache`, but threads that ask together wait for one result."""
    lock, cached = threading.Lock(), cache(load)

    @wraps(load)
    def get(*arguments: object) -> Result:
        with lock:
            return cached(*arguments)

    return get


def per_thread[Result](make: Callable[[], Result]) -> Callable[[], Result]:
    """A function that gives each thread an object of its own."""
    local = threading.local()

    def get() -> Result:
        if not hasattr(local, "value"):
            local.value = make()
        return local.value

    return get

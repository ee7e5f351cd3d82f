"""Running work on a pool of threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ontokit.util.checks import check_integer
from ontokit.util.progress import with_progress

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """The number of threads: ``n_jobs``, or for None and -1 every core this process may use."""
    if n_jobs is not None and n_jobs != -1:
        return check_integer("n_jobs", n_jobs)
    # joblib and Dask set this in their workers, to divide the cores among them.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    if allowed.isdecimal() and int(allowed) > 0:
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[T], R], tasks: Sequence[T], n_jobs: int | None = None, shown_as: str = ""
) -> list[R]:
    """Map ``work`` over ``tasks`` in threads, with a progress bar if ``shown_as`` labels one.

    The pool lasts for one call. Unlike numba's threading layers, that is safe under fork and
    with concurrent callers, and Ctrl-C waits only for the tasks under way.
    """
    threads = min(thread_count(n_jobs), len(tasks)) if len(tasks) > 1 else 1
    if threads == 1:
        return list(with_progress(map(work, tasks), len(tasks), shown_as))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(with_progress(pool.map(work, tasks), len(tasks), shown_as))
    finally:
        pool.shutdown(cancel_futures=True)

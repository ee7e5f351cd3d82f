"""What the machine offers: compiled kernels, threads, memory, and a progress bar."""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast

from ontokit.errors import LimitError, MissingExtraError, check_whole

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 1.0  # Seconds of work before a call shows its progress.


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba on first call, release the GIL, and keep the machine code on disk."""
    import numba

    try:
        compiled = numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast(Callable[P, R], compiled)


def need_extra(extra: str, *modules: str) -> None:
    """Call this before the work, and before importing these optional libraries."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, which is not installed. Get it with: "
                f'pip install "ontokit[{extra}]"'
            )


class lazy(Generic[T]):
    """``functools.cached_property`` without Python 3.11's lock.

    That lock is shared by all instances, so it stalls threads, and can be held across a fork.
    Here two threads may both compute a value, which is harmless for immutable ones.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    if TYPE_CHECKING:

        def __set__(self, instance: Any, value: T) -> None: ...

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return cast(T, vars(instance).setdefault(self._name, self._compute(instance)))


def thread_count(n_jobs: int | None) -> int:
    """``n_jobs``, or for None and -1 the cores that this process may use."""
    if n_jobs is not None and n_jobs != -1:
        return check_whole("n_jobs", n_jobs)
    # joblib and Dask set this in their workers, to share the cores out.
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    if allowed.isdecimal() and int(allowed) > 0:
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spans(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_threads(
    work: Callable[[T], R], tasks: Sequence[T], n_jobs: int | None = None, shown_as: str = ""
) -> list[R]:
    """Map ``work`` over ``tasks``.

    The pool lasts for one call. Unlike numba's threading layers, that is safe under fork and
    with concurrent callers, and Ctrl-C waits only for the tasks under way.
    """
    threads = min(thread_count(n_jobs), len(tasks)) if len(tasks) > 1 else 1
    if threads == 1:
        return list(tracked(map(work, tasks), len(tasks), shown_as))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(tracked(pool.map(work, tasks), len(tasks), shown_as))
    finally:
        pool.shutdown(cancel_futures=True)


def tracked(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """The items, with a progress bar if they take long and have a description."""
    if not description or total < 2:
        yield from items
        return
    with progress(description, total, PATIENCE) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the cycle collector, which would walk millions of new tuples again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def available_memory() -> int:
    """Bytes that this process can still take, within a container's or ulimit's cap."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for cap in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            room.append(int(Path(cap).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        room.append(limit - used.vms)
    return max(int(min(room)), 0)


def check_memory(size: int, what: str, remedy: str) -> None:
    """Refuse, before any work is done, a result of ``size`` bytes that would not fit."""
    if size > 1 << 26 and size > (free := available_memory()):
        raise LimitError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free. "
            + remedy
        )


_bar_shown = threading.Lock()


@contextmanager
def progress(description: str, total: int, delay: float = 0) -> Iterator[Callable[[int], None]]:
    """Yields the function that advances a bar on standard error.

    The bar shows after ``delay`` seconds, on a terminal, and only for the outermost work. A
    notebook gets a percentage.
    """
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_watched = is_notebook or (sys.stderr and sys.stderr.isatty())
    if not (is_watched and _bar_shown.acquire(blocking=False)):
        yield lambda steps: None
        return
    start, done, bar = time.monotonic(), 0, None
    line = ""

    def advance(steps: int) -> None:
        nonlocal done, bar, line
        done += steps
        if is_notebook:
            text = f"\r{description}: {done / max(total, 1):.0%}"
            if text != line and time.monotonic() - start >= delay:
                print(line := text, end="", file=sys.stderr, flush=True)
        elif bar is None and time.monotonic() - start >= delay:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(escape(description), total=total)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        advance(0)
        yield advance
    finally:
        _bar_shown.release()
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)
        if bar is not None:
            bar.stop()

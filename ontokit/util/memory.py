"""Checking that a result fits in memory, and pausing the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ontokit.errors import LimitError


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the garbage collector, which would repeatedly scan millions of new tuples."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def available_memory() -> int:
    """The bytes that this process can still allocate, within any container or ulimit cap."""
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
    """Raise a LimitError if ``size`` bytes would not fit. ``what`` and ``remedy`` word it."""
    if size > 1 << 26 and size > (free := available_memory()):
        needed, left = f"{size / 1e9:,.1f} GB", f"{free / 1e9:,.1f} GB"
        raise LimitError(f"{what} needs {needed} of memory, and {left} are free. {remedy}")

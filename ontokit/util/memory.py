"""Checking that a result fits in memory, and pausing the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ontokit.errors import LimitError


@contextmanager
def gc_paused() -> Iterator[None]:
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

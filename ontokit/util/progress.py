"""Progress bars, for terminals and notebooks."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

PROGRESS_DELAY = 1.0  # Seconds of work before a call shows its progress.


def with_progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """The items, with a progress bar if they take long and have a description."""
    if not description or total < 2:
        yield from items
        return
    with progress(description, total, PROGRESS_DELAY) as advance:
        for item in items:
            yield item
            advance(1)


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

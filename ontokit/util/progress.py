"""Progress bars, for terminals and notebooks."""

import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

PROGRESS_DELAY = 1.0  # Seconds of work before a call shows its progress.

_bar_in_use = threading.Lock()


def with_progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield the items, with a progress bar if that takes long and there is a description."""
    if not description or total < 2:
        yield from items
        return
    with progress(description, total, PROGRESS_DELAY) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def progress(description: str, total: int, delay: float = 0) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, and yield the function that advances it by a number of steps.

    The bar appears after ``delay`` seconds, if standard error is a terminal or a notebook and no
    other bar is in use. Until then tqdm is not imported.
    """
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_watched = is_notebook or (sys.stderr and sys.stderr.isatty())
    if not (is_watched and _bar_in_use.acquire(blocking=False)):
        yield lambda steps: None
        return
    start, done = time.monotonic(), 0
    bar: Any = None

    def advance(steps: int) -> None:
        nonlocal done, bar
        done += steps
        if bar is not None:
            bar.update(steps)
        elif time.monotonic() - start >= delay:
            # In a notebook without ipywidgets, tqdm warns and then draws its bar as text.
            with warnings.catch_warnings(action="ignore"):
                from tqdm.auto import tqdm
            layout = "{l_bar}{bar}| {remaining} left"
            # Without nrows, tqdm draws nothing on a terminal that does not report its size.
            options: Any = {"leave": False, "bar_format": layout, "nrows": 24}
            bar = tqdm(desc=description, total=total, initial=done, **options)

    try:
        advance(0)
        yield advance
    finally:
        _bar_in_use.release()
        if bar is not None:
            bar.close()

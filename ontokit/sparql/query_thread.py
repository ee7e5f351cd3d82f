"""Running the store's work in a thread of its own, for the shell, Python and the server alike.

Python handles a signal only between its own instructions, and the store may compute for hours
between two. So the caller only waits, and is free to take Ctrl-C or to give up. The store cannot
cancel a query: one that is given up ends with its process, or at its next row.
"""

import math
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from ontokit.errors import LimitError

T = TypeVar("T")

# The store needs up to 3 kB of stack for a character. Only the part that it uses takes memory.
BASE_STACK, STACK_PER_CHARACTER, MAX_STACK = 16 << 20, 4 << 10, 255 << 20
POLL_SECONDS = 0.05

_limit: ContextVar[tuple[float, float]] = ContextVar("limit", default=(math.inf, math.inf))
_starting = threading.Lock()  # The size of new stacks is one setting for the whole process.


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Give up on the queries inside this block once it has lasted so long."""
    seconds = math.inf if seconds is None else seconds
    token = _limit.set((seconds, time.monotonic() + seconds))
    try:
        yield
    finally:
        _limit.reset(token)


def in_thread(work: Callable[[], T], text: str = "", check: Callable[[], None] = lambda: None) -> T:
    """Return ``work()``, run with enough stack for this query. ``check`` may raise to give up."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(_without_variables(error))

    thread = threading.Thread(target=copy_context().run, args=[run], daemon=True)
    with _starting:
        usual = threading.stack_size(min(BASE_STACK + STACK_PER_CHARACTER * len(text), MAX_STACK))
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    seconds, deadline = _limit.get()
    while not (results or errors):
        check()
        if time.monotonic() > deadline:
            raise LimitError(f"The query was stopped at the limit of {seconds:g} s.")
        thread.join(POLL_SECONDS)
    thread.join()
    check()
    if errors:
        raise errors.pop()
    return results.pop()


def _without_variables(error: BaseException) -> BaseException:
    """Free what an error's frames hold. The store's results must be freed by their own thread."""
    cause: BaseException | None = error
    while cause:
        traceback.clear_frames(cause.__traceback__)
        cause = cause.__context__
    return error

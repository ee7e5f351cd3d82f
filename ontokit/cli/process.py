"""The command's own process: neither an interrupt nor a failed write may end with status 0."""

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ontokit.errors import FileError
from ontokit.io.files import reason_of


class _StandardOutput(io.FileIO):
    """Reports the first write that fails, and drops the rest, so that the exit adds no noise."""

    has_failed = False

    def write(self, data: Any) -> int:
        if self.has_failed:
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self.has_failed = True
            if isinstance(error, BrokenPipeError):  # The reader, such as head, has had enough.
                sys.exit(1)
            raise FileError(f"standard output: cannot be written: {reason_of(error)}.") from None


@contextmanager
def checked_output() -> Iterator[None]:
    """Print UTF-8 through a buffer, which completes a short write. ``python -u`` drops the rest."""
    if sys.stdout is None or sys.stdout is not sys.__stdout__:
        yield
        return
    by_line = os.isatty(1) or bool(os.environ.get("PYTHONUNBUFFERED"))
    raw = _StandardOutput(1, "w", closefd=False)
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=by_line)
    try:
        yield
    finally:
        sys.stdout.flush()


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """Unwind on Ctrl-C, SIGTERM and SIGHUP, so that no partly written file is left behind.

    The exit status is then 128 plus the signal's number, whatever a library made of the exception.
    """
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def send_again(ignored: Any) -> None:
        # Python ignores an exception in a finaliser or in a callback from C, as numba makes.
        if received and isinstance(ignored.exc_value, KeyboardInterrupt | SystemExit):
            threading.Timer(0.01, os.kill, [os.getpid(), received[0]]).start()
        else:
            sys.__unraisablehook__(ignored)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    sys.unraisablehook = send_again
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])

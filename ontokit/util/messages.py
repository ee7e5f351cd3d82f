"""Issue warnings, and format the values in error and warning messages."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe

from ontokit.errors import OntokitError, OntokitWarning

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings in a list, so that a load can store them in its report."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    """Issue an OntokitWarning at the first caller outside ontokit, unless it is being collected."""
    if (collected := _collected.get()) is not None:
        collected.append(message)
        return
    frame, level = currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("ontokit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OntokitWarning, stacklevel=level)


@contextmanager
def prefix_errors(location: object) -> Iterator[None]:
    """Put a location, such as a file name, before the message of any OntokitError raised inside."""
    try:
        yield
    except OntokitError as error:
        raise type(error)(f"{location}: {error}") from None


def quote(value: object) -> str:
    """A user's value on one short line, with control characters made visible."""
    text = repr(str(value)) if isinstance(value, str) else str(value)
    return text if len(text) <= 100 else f"{text[:96]}...{text[-1]}"


def listing(values: Iterable[object], most: int = 5) -> str:
    """The first few values, and how many more there are.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    items = list(values)
    text = ", ".join(map(quote, items[:most]))
    return text if len(items) <= most else f"{text} and {len(items) - most:,} more"


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" and "1,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: object, options: Iterable[str]) -> str:
    """Near matches as " Did you mean ...?", to append to a message; empty if there are none."""
    folded = {option.casefold(): option for option in options}
    near = difflib.get_close_matches(str(word).casefold(), folded, n=3)
    return f" Did you mean {' or '.join(quote(folded[n]) for n in near)}?" if near else ""

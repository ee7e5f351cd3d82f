"""Giving warnings, and wording the messages of errors and warnings."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe

from ontokit.errors import (
    OntokitError,
    OntokitWarning,
)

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
    """Warn, pointing at the first caller outside ontokit."""
    if (collected := _collected.get()) is not None:
        collected.append(message)
        return
    frame, level = currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("ontokit."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, OntokitWarning, stacklevel=level)


@contextmanager
def prefix_errors(place: object) -> Iterator[None]:
    """Put a place, such as a file's name, before the message of any OntokitError."""
    try:
        yield
    except OntokitError as error:
        raise type(error)(f"{place}: {error}") from None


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
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: object, options: Iterable[str]) -> str:
    """A sentence, led by a space, that offers near matches; empty if there are none."""
    folded = {option.casefold(): option for option in options}
    near = difflib.get_close_matches(str(word).casefold(), folded, n=3)
    return f" Did you mean {' or '.join(quote(folded[n]) for n in near)}?" if near else ""

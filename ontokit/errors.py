"""OntokitError, its kinds, and helpers that word messages."""

import difflib
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from numbers import Integral


class OntokitError(Exception):
    """A mistake in the input. The message gives the cause, the place and the remedy."""


class OptionError(OntokitError, ValueError):
    """An argument has a value that cannot be used."""


class FileError(OntokitError, ValueError):
    """An ontology, table or stored result cannot be read or written."""


class UnknownConceptError(OntokitError, LookupError):
    """A name belongs to no concept."""


class AmbiguousConceptError(OntokitError, LookupError):
    """A name belongs to several concepts."""


class LinkError(OntokitError, ValueError):
    """Values cannot be linked to concepts."""


class QueryError(OntokitError, ValueError):
    """A SPARQL query is malformed or not allowed."""


class RemoteError(OntokitError):
    """A URL cannot be reached, refuses, or gives less than the whole answer."""


class LimitError(OntokitError):
    """The work is past a stated limit, or would not fit in memory."""


class MissingExtraError(OntokitError, ImportError):
    """A feature needs a library that is not installed. The message gives the command."""


class OntokitWarning(UserWarning):
    """The result stands, but something in the input deserves a look."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collecting() -> Iterator[list[str]]:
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
def placed(place: object) -> Iterator[None]:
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


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(
            f"Unknown {option} {quote(value)}.{suggestion(value, choices)} "
            f"The choices are: {', '.join(choices)}."
        )


def check_whole(option: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{option} must be a whole number from {least} up, not {quote(value)}.")
    return int(value)


def check_seed(value: object) -> int:
    """scikit-learn and gensim take no more than 32 bits."""
    if (seed := check_whole("random_state", value, 0)) >= 1 << 32:
        raise OptionError(f"random_state must be under {1 << 32:,}, not {seed:,}.")
    return seed

"""Reading times and durations strictly, and finding the events that come before a date."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.columns import as_text, place_of
from ontokit.util.arrays import Floats, Ints, Mask, ranges
from ontokit.util.messages import plural, quote, warn

YEAR_FIRST = r"\d{4}[-/]\d\d?[-/]\d"
_ZONE = r"\d[T ]\d.*(?:Z|[-+]\d\d(?::?\d\d)?)$"
_LIMITS = np.iinfo(np.int64)


def refuse(column: pd.Series, is_bad: Any, problem: str) -> None:
    """Raise an error for the first bad cell, if any. ``{}`` in ``problem`` stands for its value."""
    if len(bad := np.flatnonzero(is_bad)):
        first = int(bad[0])
        raise LinkError(
            f"{place_of(column, first)}: {problem.format(quote(column.iloc[first]))}"
            + (f" This holds for {len(bad):,} rows." if len(bad) > 1 else "")
        )


def times_in(column: pd.Series) -> pd.DatetimeIndex:
    """A column of times, dates or ISO text. Other text, numbers and gaps are errors."""
    refuse(column, column.isna(), "the time is missing. Fill it in, or remove the row.")
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    which, values = pd.factorize(column)
    texts = as_text(pd.Series(values)).str.strip()

    def check(is_bad: Any, problem: str) -> None:
        refuse(column, np.asarray(is_bad, bool)[which], problem)

    check(
        ~texts.str.match(YEAR_FIRST),
        "{} is not a date of the form 2024-01-31, and any other can be misread. "
        "Convert the column with pandas.to_datetime, giving its format= or unit=.",
    )
    has_zone = texts.str.contains(_ZONE)
    if has_zones := bool(has_zone.any()):
        check(~has_zone, "{} has no time zone, but other times in the column have one.")
    times = pd.DatetimeIndex(
        pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=has_zones)
    )
    check(times.isna(), "{} is not a valid time.")
    return times[which]


def duration(option: str, value: Any) -> timedelta:
    """A positive length of time, from a Timedelta, text such as "365D", or a number of days."""
    span: Any = None
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(value, timedelta | np.timedelta64):
            span = pd.Timedelta(value)
        elif isinstance(value, str) and re.search("[a-zA-Z:]", value):
            if not re.search(r"\d\s*m\b", value):  # pandas reads 6m as minutes, and not months.
                text = re.sub(r"(?<=[\d ])[dw]\b", lambda unit: unit[0].upper(), value)
                span = pd.Timedelta(text)
        elif not isinstance(value, bool):
            span = timedelta(days=float(value))
    if isinstance(span, pd.Timedelta):
        span = span.to_pytimedelta()
    if not isinstance(span, timedelta) or span <= timedelta(0):
        raise OptionError(
            f'{option} must be a positive Timedelta, text such as "365D" or "12h", or a number of '
            f"days, not {quote(value)}. Give months and years in days, as their length varies."
        )
    return span


def events_before(
    keys: Ints,
    times: pd.DatetimeIndex,
    row_keys: Ints,
    dates: pd.DatetimeIndex,
    window: timedelta | None,
) -> tuple[Ints, Ints, Floats]:
    """Pair each row with its key's events for which ``date - window <= time < date``.

    Returns each pair's row, its event, and the event's age in days. Keys are numbers from -1 up.
    """
    if len(times) and len(dates) and (times.tz is None) != (dates.tz is None):
        sides = ("index dates", "events") if times.tz is None else ("events", "index dates")
        raise LinkError(
            "The {} have a time zone, but the {} have none, so their order is unknown. "
            "Give those theirs, with Series.dt.tz_localize.".format(*sides)
        )
    at, until, per_microsecond = _ticks(times, dates)
    moments, ranks = np.unique(at, return_inverse=True)
    stride = len(moments) + 1
    by_key_and_time = np.argsort(sortable := keys.astype(np.int64) * stride + ranks)
    sortable = sortable[by_key_and_time]

    def first_from(limits: Ints) -> Ints:
        wanted = row_keys.astype(np.int64) * stride + np.searchsorted(moments, limits)
        return np.searchsorted(sortable, wanted)

    since = np.full(len(until), _LIMITS.min)
    if window is not None:
        span = min(window // timedelta(microseconds=1) * per_microsecond, _LIMITS.max)
        since = np.maximum(until, _LIMITS.min + span) - span
    sizes = first_from(until) - (starts := first_from(since))
    rows, events = np.repeat(np.arange(len(sizes)), sizes), by_key_and_time[ranges(starts, sizes)]
    ages = (until[rows] - at[events]).view(np.uint64) / (86_400e6 * per_microsecond)
    _warn_of_same_day(times, ages < 1)
    return rows, events, ages


def _ticks(times: pd.DatetimeIndex, dates: pd.DatetimeIndex) -> tuple[Ints, Ints, int]:
    """Both as integers in UTC, and how many of those make a microsecond."""

    def counted(unit: Any) -> tuple[Ints, Ints]:
        at, until = (side.as_unit(unit).astype(np.int64).to_numpy() for side in (times, dates))
        return at, until

    if "ns" in (times.unit, dates.unit):
        with suppress(pd.errors.OutOfBoundsDatetime):  # Nanoseconds end in the year 2262.
            return *counted("ns"), 1000
    return *counted("us"), 1


def _warn_of_same_day(times: pd.DatetimeIndex, is_same_day: Mask) -> None:
    clock = times.tz_localize(None)
    if is_same_day.any() and (clock == clock.normalize()).all():
        warn(
            f"Kept {plural(int(is_same_day.sum()), 'event')} on the day of an index date. Events "
            "have no time of day, so these may have come after it. To leave them out, set the "
            "index dates to midnight, with Series.dt.normalize."
        )

"""Times and decimals as a spreadsheet saves them. A whole column decides how each is read."""

import re

import pandas as pd

from ontokit.errors import FileError
from ontokit.util.messages import quote

DATE_ORDERS = ("dmy", "mdy")

_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTHS += ["september", "october", "november", "december"]
_MONTH_NUMBERS = {name[:n]: number for number, name in enumerate(_MONTHS, 1) for n in (3, 4, 9)}
_TIME = re.compile(
    r"(?ai)(\d{4}|\d\d?|[a-z]{3,9})[-/. ]+(\d\d?|[a-z]{3,9})[-/., ]+(\d{4}|\d\d?)"
    r"(?:[T, ]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?)?"
)
_ISO = r"\d{4}-\d\d-\d\d|\d{8}"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d(?::?\d\d)?)$"
_NUMBER = r"[-+]?(\d*|[1-9]\d{{0,2}}([{0} '\xa0\u202f]\d{{3}})+)([{1}]\d*)?([eE][-+]?\d+)?"


def read_times(cells: pd.Series, date_order: str | None) -> pd.Series:
    """A column of text as times, in seconds, with NaT for a cell that is no time.

    A date that ends in its year is read in ``date_order``, or else in the only order that fits.
    """
    local = cells.str.replace(_ZONE, r"\1", regex=True)
    is_iso = local.str.match(_ISO, na=False) & ~local.str.contains("[mM]$", na=False)
    others = local[~is_iso].dropna().unique().tolist()
    readings = {order: {text: _as_iso(text, order) for text in others} for order in DATE_ORDERS}

    def parsed(order: str) -> pd.Series:
        texts = local.where(is_iso, local.map(readings[order]).astype("string"))
        # In seconds, as MIMIC-III's ages of 300 years overflow nanoseconds.
        times = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        return times.dt.tz_localize(None).dt.as_unit("s")

    if date_order or readings["dmy"] == readings["mdy"]:
        return parsed(date_order or "dmy")
    day_first, month_first = map(parsed, DATE_ORDERS)
    if day_first.isna().equals(month_first.isna()) and not day_first.equals(month_first):
        example = cells[day_first.notna() & (day_first != month_first)].iloc[0]
        raise FileError(
            f"column {quote(cells.name)}: {quote(example)} may start with the day or the month, "
            'and no other date shows which. Pass date_order="dmy" or date_order="mdy".'
        )
    return max(day_first, month_first, key=lambda times: times.count())


def _as_iso(text: str, order: str) -> str | None:
    """A time in ISO's form, which may be invalid. None if its year lacks the century."""
    if not (match := _TIME.fullmatch(" ".join(text.split()))):
        return None
    a, b, c, hour, minute, second, half = match.groups("0")
    if a.isdigit() and len(a) == 4:
        year, month, day = a, b, c
    elif a.isalpha() or (order == "mdy" and b.isdigit()):
        month, day, year = a, b, c
    else:
        day, month, year = a, b, c
    if len(year) < 4 or (half != "0" and int(hour) > 12):
        return None
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
    date = f"{year}-{_MONTH_NUMBERS.get(month.lower(), month):0>2}-{day:0>2}"
    return f"{date} {hours:02}:{minute:0>2}:{second:0>2}"


def decimal_mark(column: str, numbers: list[str]) -> str:
    """The point or the comma: whichever is the decimal mark of all these numbers."""
    misfits = {
        mark: [n for n in numbers if not re.fullmatch(_NUMBER.format(other, mark), n)]
        for mark, other in (".,", ",.")
    }
    if all(misfits.values()):
        both = " and ".join(dict.fromkeys(quote(cells[0]) for cells in misfits.values()))
        raise FileError(f"{column} holds {both}, which no one decimal mark explains.")
    doubtful = [number for number in numbers if "," in number or "." in number]
    if doubtful and not any(misfits.values()):
        raise FileError(
            f"{column} holds {quote(doubtful[0])}, and no other number shows whether that has "
            "thousands or decimals. Save it with a decimal point and no separator of thousands."
        )
    return "," if misfits["."] else "."


def whole_numbers(cells: pd.Series) -> pd.Series:
    """A column of text as floats, with NaN for what is no whole number. 10,006 is read."""
    is_grouped = cells.str.fullmatch("[1-9]\\d{0,2}(?:[,. '\xa0\u202f]\\d{3})+", na=False)
    is_grouped &= not cells.str.fullmatch(r"\d+\.000", na=True).all()  # 12.000 may be twelve.
    plain = cells.mask(is_grouped, cells.str.replace(r"\D", "", regex=True))
    values = pd.to_numeric(plain.str.replace(r",0$", "", regex=True), errors="coerce").astype(float)
    return values.where((values % 1 == 0) & (values.abs() < 2**53))

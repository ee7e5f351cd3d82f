"""What a spreadsheet does to the cells of a table that a person opens, edits and saves."""

from __future__ import annotations

import math
import re

from ontokit.errors import FileError
from ontokit.io.columns import inert
from ontokit.util.messages import quote
from ontokit.util.state import check_format

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What may be taken for a number, date, time, percentage or truth value.
_CONVERTIBLE = re.compile(rf"(?=.*\d)(?:[\W\det]|{_MONTH}|[ap]m)+|true|false", re.I)
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d{1,2})?", re.I | re.ASCII)


def check_format_cell(what: str, text: str, newest: int) -> None:
    """Refuse a row whose format this release does not know. An empty cell passes."""
    if not text:
        return
    # pandas writes 1.0 once a row has no format.
    if not (number := re.fullmatch(r"(\d+)([.,]0*)?", text)):
        raise FileError(f"the format {quote(text)} is no whole number. Clear the cell.")
    check_format(what, int(number[1]), newest)


def is_same_number(shown: str, code: str) -> bool:
    """Whether a spreadsheet may show a code so: without its zeros, or with a comma or exponent."""
    is_changed = len(shown) < len(code) or "," in shown or "+" in shown
    try:
        return is_changed and float(shown.replace(",", ".")) == float(code)
    except ValueError:
        return False


def may_become(text: str, shown: str) -> bool:
    """Whether opening and saving may turn a cell's text into ``shown``.

    >>> may_become("0389", "389"), may_become("1-2", "02-Jan"), may_become("0389", "486")
    (True, True, False)
    """
    if _ascii_letters(text) == _ascii_letters(shown):
        return True
    if _NUMBER.fullmatch(text) and _NUMBER.fullmatch(shown):
        first, second = (float(number.replace(",", ".")) for number in (text, shown))
        return math.isclose(first, second, rel_tol=1e-2 if "e" in shown.lower() else 1e-14)
    return inert(text) != text or bool(_CONVERTIBLE.fullmatch(text))


def _ascii_letters(text: str) -> str:
    """The letters and digits that every encoding keeps."""
    return re.sub(r"[^0-9A-Za-z]", "", text).lower()

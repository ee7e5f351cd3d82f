"""Cells that give each code a weight: ``{code: weight}``, in the forms that storage leaves it."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError
from ontokit.io.columns import place_of
from ontokit.util.arrays import Floats, Ints
from ontokit.util.messages import quote

PAIRS = (tuple, list, np.ndarray)

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_KEY = rf"\s*(?:np\.\w+\()?(?:{_QUOTED})\)?\s*"
_CLASS = r"(?:Counter\(|OrderedDict\(|defaultdict\(<[^>]*>, )"
# A bare key must be a number with a space after its colon: SQL prints a list as {HP:01,HP:02}.
_PRINTED = re.compile(
    rf"\s*(?:{_CLASS}?(?:\{{(?:{_KEY}:|(?:np\.\w+\()?[\d.]+\)?: )|\[\s*[(\[]{_KEY},)"
    rf"|{_CLASS}(?:\{{\}})?\)|\[\{{{_KEY}:)"
)
_WRAPPER = re.compile(rf"({_QUOTED})|{_CLASS}|np\.\w+\(|(?<=\}})\s+(?=\{{)")
_PLAIN = object()  # Stands for the weight of a code that was given none.


def is_printed(value: object) -> bool:
    """Whether a value is the text of a dict or of a list of pairs, from Python or JSON."""
    return isinstance(value, str) and _PRINTED.match(value) is not None


def weighted_codes(members: pd.Series) -> tuple[Ints, pd.Series, Floats]:
    """Expand dicts, pairs and their printed text into codes. Codes of weight 0 are left out.

    Returns each code's position in ``members``, the codes, and their weights: NaN for a plain code.
    """
    codes: list[Any] = []
    given: list[Any] = []
    sizes = []
    for position, member in enumerate(members.tolist()):
        parts = _parsed(member) if is_printed(member) else [member]
        if parts is None:
            raise LinkError(
                f"{place_of(members, position)}: {quote(member)} cannot be read as "
                "{code: weight}, with a number for each weight."
            )
        before = len(codes)
        for part in parts:
            for code, weight in _pairs(part):
                codes.append(code)
                given.append(weight)
        sizes.append(len(codes) - before)
    owners = np.repeat(np.arange(len(members)), sizes)
    numeric = {t for t in set(map(type, given)) if issubclass(t, Real | Decimal | np.bool_)}
    weights = np.array([w if type(w) in numeric else np.nan for w in given], float)
    for at in np.flatnonzero(~((weights >= 0) & (weights < np.inf))).tolist():
        if given[at] is not _PLAIN:
            raise LinkError(
                f"{place_of(members, int(owners[at]))}: {quote(codes[at])} has the weight "
                f"{quote(given[at])}. A weight must be a finite number, 0 or more."
            )
    kept = weights != 0
    owners, flat = owners[kept], np.fromiter(codes, object, len(codes))[kept]
    return owners, pd.Series(flat, members.index[owners], object, members.name), weights[kept]


def _pairs(member: Any) -> Iterable[Any]:
    """The codes in a cell, or in a member of a list, each with its weight."""
    if isinstance(member, Mapping):
        if len(member) == 2 and isinstance(member.get("key"), str) and "value" in member:
            return [(member["key"], member["value"])]  # An entry of a map, as Polars reads it.
        # A Parquet struct has every code of the column, with None for those that a row lacks.
        return [pair for pair in member.items() if not _is_absent(pair[1])]
    if member is np.ma.masked:
        return []
    if isinstance(member, PAIRS) and len(member) == 2:
        return [] if member[1] is np.ma.masked else [member]
    return [(member, _PLAIN)]


def _is_absent(weight: object) -> bool:
    return weight is None or weight is np.ma.masked


def _parsed(text: str) -> list[Any] | None:
    """The dict or the pairs that a text prints, in a list. None if it is malformed."""
    value = None
    try:
        is_simple = '"' not in text and "\\" not in text  # Then JSON's faster parser may do.
        value = json.loads(text.replace("'", '"') if is_simple else text)
    except (ValueError, RecursionError):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(_WRAPPER.sub(_unwrapped, text.strip()))
    if isinstance(value, dict):
        return [value]
    return list(value) if isinstance(value, list) or value == () else None


def _unwrapped(match: re.Match[str]) -> str:
    """Keep quoted text. Turn ``np.float64(2.0)`` into ``(2.0)``, and put commas into an array."""
    return match[1] or ("," if match[0].isspace() else "(")

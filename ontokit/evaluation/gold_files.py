"""Reading gold standards: pairs with human ratings, and words with their categories."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import FileError, OptionError
from ontokit.io.columns import header_key, numbers_in
from ontokit.io.tables import as_text, find_column, find_columns, place_of, read_table
from ontokit.linking.concept_tables import TERM_COLUMN
from ontokit.util.messages import listing, prefix_errors, quote, warn

_RATING = re.compile(r"score|rating|sim(ilarity)?|relatedness|(human)?mean|gold|simlex\d*|distance")
_DISTANCE = re.compile(r"distance|dissimilar|^dist$")
_WORD = re.compile(r"word|term|noun|concept|name|item")
_CATEGORY = re.compile(r"category|class|label|group|cluster")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_ratings(
    ratings: Any, columns: Sequence[str], rating_column: str | None, distances: bool | None
) -> pd.DataFrame:
    """Read rated pairs into the columns ``a``, ``b`` and ``rating``, where higher is closer.

    Any further columns, whose names start with ``a `` and ``b ``, hold alternative ids for the two
    terms. Ratings in a column called ``distance`` are negated, unless ``distances`` says otherwise.
    """
    columns = [_numbered(column) for column in columns]
    rating_column = None if rating_column is None else _numbered(rating_column)
    wanted = [c for c in (*columns, rating_column) if c and not c.startswith("column ")]
    table, name = _table(ratings, wanted)
    with prefix_errors(name):
        if table.index.name == "line" or name.lower().endswith(".xlsx"):
            table = _with_header(table)
        header = list(table.columns)
        terms = find_columns(header, columns) if columns else _matching(header, TERM_COLUMN)
        if len(terms) != 2 and not columns:
            terms = [column for column in header if _share_of_numbers(table[column]) < 0.5]
            terms = header[:2] if len(terms) != 2 and len(header) == 3 else terms
        if len(terms) != 2:
            raise FileError(
                f"cannot tell which two of {listing(header, 30)} hold the terms. Give column=."
            )
        others = [column for column in header if column not in terms]
        found = (
            [find_column(header, rating_column)] if rating_column else _matching(others, _RATING)
        )
        found = found or [column for column in others if _share_of_numbers(table[column]) > 0.5]
        if len(found) != 1:
            raise FileError(
                f"cannot tell which of {listing(found or header, 30)} holds the ratings. "
                "Give rating_column=."
            )
        if distances is None:
            distances = bool(_DISTANCE.search(header_key(found[0])))
        sign = -1 if distances else 1
        a, b = (_texts(table[column]) for column in terms)
        # Remove part-of-speech suffixes.
        if all(re.fullmatch(r".+-[nvj]", term) for term in a + b):  # As in the MEN data set.
            a, b = ([term[:-2] for term in terms] for terms in (a, b))
        result = pd.DataFrame({"a": a, "b": b, "rating": sign * numbers_in(table[found[0]], False)})
        # Paired columns such as cui1 and cui2 hold ids, to use if a scorer does not cover a term.
        paired = {c: c.replace("1", "2") for c in others if c.count("1") == 1 and not columns}
        for first, second in paired.items():
            if second in others and max(_share_of_numbers(table[c]) for c in (first, second)) < 0.5:
                result[f"a {first}"] = as_text(table[first]).fillna("").tolist()
                result[f"b {second}"] = as_text(table[second]).fillna("").tolist()
        return result


def read_categories(words: Any, column: str | None, category_column: str | None) -> pd.DataFrame:
    """Read categorised words into the columns ``word`` and ``category``."""
    if isinstance(words, dict | pd.Series):
        words = pd.DataFrame(list(words.items()), columns=["word", "category"])
    table, name = _table(words, [given for given in (column, category_column) if given])
    with prefix_errors(name):
        header = list(table.columns)
        terms = [find_column(header, column)] if column else _matching(header, _WORD)
        classes = [find_column(header, category_column)] if category_column else []
        classes = classes or _matching([c for c in header if c not in terms], _CATEGORY)
        if len(header) == 2 and (terms or classes):
            terms = terms or [c for c in header if c not in classes]
            classes = [c for c in header if c not in terms]
        if len(terms) != 1 or len(classes) != 1:
            raise FileError(
                f"expected a header with word and category, not {listing(header, 30)}. "
                "Add one, or give column= and category_column=."
            )
        words, categories = _texts(table[terms[0]]), _texts(table[classes[0]])
        return pd.DataFrame({"word": words, "category": _one_spelling(categories)})


def _one_spelling(categories: list[str]) -> list[str]:
    """Merge spellings such as ``Fish`` and ``fish.``: an extra category changes the clustering."""
    firsts: dict[str, str] = {}
    kept = {
        name: firsts.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        for name in categories
    }
    if others := [name for name, first in kept.items() if name != first]:
        warn(f"Took {listing(others, 5)} as other spellings, e.g. of {quote(kept[others[0]])}.")
    return [kept[name] for name in categories]


def _table(given: Any, columns: Sequence[str]) -> tuple[pd.DataFrame, str]:
    if isinstance(given, str | os.PathLike):
        return read_table(given, columns), str(given)
    try:
        table = pd.DataFrame(given)
    except (ValueError, TypeError):
        raise OptionError(f"Expected a file or a DataFrame, not {quote(given)}.") from None
    return table.rename(columns=_numbered), "The table"


def _numbered(column: object) -> str:
    """A column's name as text. A column with only a number is called ``column N``."""
    return f"column {column}" if str(column).isdecimal() else str(column)


def _with_header(table: pd.DataFrame) -> pd.DataFrame:
    """Repair a rating file's table: most have no header, and some are delimited by spaces."""
    if list(table.columns) == list(map(str, range(table.shape[1]))):  # As pandas writes it.
        return table.rename(columns=_numbered)
    first = int(table.index[0]) - 1 if len(table) else 1
    index = pd.Index([first, *table.index], name=table.index.name)
    rows = pd.DataFrame([list(table.columns), *table.to_numpy(object)], index)
    if rows.shape[1] == 1:
        rows = rows[0].str.split(expand=True)
        if rows.shape[1] > 3 and len(long := np.flatnonzero(rows[3].notna())) < len(rows):
            raise FileError(f"line {rows.index[long[0]]}: over three cells. Delimit them by tabs.")
    start, rest = str(rows.iloc[0, 0]), [str(cell) for cell in rows.iloc[0, 2:]]
    has_rating = any(_NUMBER.fullmatch(cell) or cell.upper() in ("NA", "NAN") for cell in rest)
    if has_rating or _NUMBER.fullmatch(start):  # The first row is data.
        return rows.set_axis([_numbered(n + 1) for n in range(rows.shape[1])], axis=1)
    return rows.iloc[1:].set_axis(list(map(str, rows.iloc[0])), axis=1)


def _matching(header: list[str], pattern: re.Pattern[str]) -> list[str]:
    return [find_column(header, name) for name in header if pattern.fullmatch(header_key(name))]


def _share_of_numbers(column: pd.Series) -> float:
    cells = as_text(column).dropna().tolist()
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / max(len(cells), 1)


def _texts(column: pd.Series) -> list[str]:
    """The cells as stripped text. An empty cell, or one with a line break, is an error."""
    if not len(column):
        raise FileError("the table has no rows.")
    if len(empty := np.flatnonzero(column.isna())):
        raise FileError(f"{place_of(column, int(empty[0]))}: the cell is empty.")
    cells = [cell.strip() for cell in as_text(column)]
    if broken := [row for row, cell in enumerate(cells) if "\n" in cell]:
        raise FileError(f"{place_of(column, broken[0])}: a quotation mark joins several lines.")
    return cells

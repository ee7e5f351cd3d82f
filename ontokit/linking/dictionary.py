"""Looking up the titles of codes in a dictionary table, such as MIMIC's D_ICD_DIAGNOSES."""

from __future__ import annotations

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.columns import positions_of
from ontokit.io.files import StrPath
from ontokit.io.tables import as_text, find_column, place_of, read_table
from ontokit.linking.link import dictionary_key, distinct
from ontokit.linking.versions import bare_version
from ontokit.terminologies.catalogue import CODE_COLUMNS, VERSION_COLUMN
from ontokit.util.messages import listing, prefix_errors, quote

KEY_COLUMNS = (*CODE_COLUMNS, "code", "id", "notation")
TITLE_COLUMNS = ("short_title", "title", "long_title", "label", "description", "name")


def titles_from(
    path: StrPath,
    table: pd.DataFrame,
    column: str,
    title_column: str | None,
    version_column: str = VERSION_COLUMN,
) -> list[str | None]:
    """The title of each row's code, or None where the dictionary lacks it.

    The version is part of the key if the table has ``version_column``, and the dictionary has that
    or ``icd_version``, as MIMIC-IV's does.
    """
    dictionary = read_table(path, [title_column] if title_column else [])
    with prefix_errors(path):
        codes = _column(dictionary, (column, *KEY_COLUMNS), "codes", f"Call it {quote(column)}.")
        options = (title_column,) if title_column else TITLE_COLUMNS
        titles = _column(dictionary, options, "titles", "Name it with --title-column.")
        if not all(isinstance(code, str) for code in dictionary[codes].dropna()):
            raise FileError(
                f"column {quote(codes)} holds numbers, which lose zeros. Store it as text."
            )
        own = [
            c for c in (version_column, VERSION_COLUMN) if positions_of(list(dictionary.columns), c)
        ]
        versioned = bool(own and positions_of(list(table.columns), version_column))
        known: dict[tuple[object, str], str] = {}
        entries = zip(
            _keys(dictionary, codes, own[0] if versioned else None),
            as_text(dictionary[titles]),
            strict=True,
        )
        for row, (key, title) in enumerate(entries):
            if key and isinstance(title, str) and known.setdefault(key, title) != title:
                raise FileError(
                    f"{place_of(dictionary[codes], row)}: {quote(dictionary[codes].iloc[row])} "
                    f"has two titles, {quote(known[key])} and {quote(title)}. Keep one."
                )
    return [
        known.get(key) if key else None
        for key in _keys(table, column, version_column if versioned else None)
    ]


def _column(frame: pd.DataFrame, options: tuple[str, ...], what: str, remedy: str) -> str:
    """The first of ``options`` that is a column of the frame."""
    header = list(frame.columns)
    for option in options:
        if positions_of(header, option):
            return find_column(header, option)
    raise FileError(f"cannot tell which of {listing(header, 30)} holds the {what}. {remedy}")


def _keys(
    frame: pd.DataFrame, column: str, version_column: str | None
) -> list[tuple[object, str] | None]:
    """Each row's lookup key: its version and its code without a point. None if it has no code."""
    which, codes = distinct(frame[column])
    keys = [dictionary_key(code).replace(".", "") for code in codes[:-1]]
    versions = [""] * len(frame)
    if version_column:
        texts = as_text(frame[find_column(frame.columns, version_column)]).fillna("")
        versions = texts.map({text: bare_version(text) for text in texts.unique()}).tolist()
    rows = zip(versions, which.tolist(), strict=True)
    return [(version, keys[code]) if code < len(keys) else None for version, code in rows]

"""Tables that mix versions of a code system, by a column of versions or a prefix on each code."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.columns import cell_text, header_key, positions_of
from ontokit.io.tables import as_text, place_of
from ontokit.linking.cells import listed_texts, stripped
from ontokit.linking.entries import Entries, flatten
from ontokit.linking.link import distinct
from ontokit.linking.linker import is_missing
from ontokit.terminologies.catalogue import FAMILIES, VERSION_AFFIXES, VERSION_COLUMN
from ontokit.util.arrays import Ints
from ontokit.util.messages import listing, quote, warn

# The remedies that warn_of_versions can suggest.
BY_VERSION = f"To link each row by its version, give {' or '.join(FAMILIES)} as the source."
ONE_VERSION = (
    "Keep the rows of one version, or take the equivalents that linking with map_to= gives."
)

# Where a text of codes with versions is split. A title may hold commas and spaces.
_BETWEEN_CODES = re.compile(r"[;|\n]|[,\s](?=[\w.-]+=)")


def versioned(source: object) -> dict[str, Any] | None:
    """``{version: source}`` for a dict of sources or a family such as ``"icd"``; else None."""
    if isinstance(source, str) and source in FAMILIES:
        return dict(FAMILIES[source])
    if not isinstance(source, Mapping):
        return None
    sources = {cell_text(version): value for version, value in source.items()}
    if not sources or len(sources) < len(source):
        raise OptionError('A dict of sources needs distinct versions, as in {"9": "icd9cm"}.')
    return sources


def bare_version(version: str) -> str:
    """A version without what tables write around it: "9" for "ICD-9-CM", "09" and "9.0"."""
    return re.sub(VERSION_AFFIXES, "", re.sub(r"\.0+$|[\W_]", "", version.casefold())).lstrip("0")


def version_named(value: object, versions: Sequence[str]) -> str | None:
    """The version that a value names, or None. 9, 9.0, "09" and "ICD-9-CM" all name "9"."""
    text = cell_text(value).strip()
    found = [v for v in versions if v == text] or [
        v for v in versions if bare_version(v) == bare_version(text)
    ]
    return found[0] if len(found) == 1 else None


def row_versions(column: pd.Series, versions: Sequence[str], codes: Sequence[pd.Series]) -> Ints:
    """Each row's index in ``versions``; -1 for a row with neither version nor code."""
    found = _version_indices(column, versions)
    if len(blank := np.flatnonzero(found < 0)):
        entries = flatten([codes_.iloc[blank] for codes_ in codes])
        is_code = np.array([not is_missing(value) for value in entries.values], bool)
        if len(filled := entries.rows[is_code[entries.which]]):
            raise _no_version(column, int(blank[filled.min()]))
    return found


def entry_versions(
    cells: Entries, versions: Sequence[str], column: pd.Series | None, delimiter: str | None
) -> tuple[Entries, Ints]:
    """The entries without prefixes such as ``9=``, and the index of each in ``versions``.

    A code with no prefix has its row's version in ``column``. With no column, it has -1.
    """
    named = cache(partial(version_named, versions=versions))

    def prefixed(text: str) -> tuple[int, str]:
        prefix, equals, code = text.partition("=")
        version = named(prefix) if equals else None
        return (-1, text) if version is None else (versions.index(version), code.strip())

    def parts(value: object) -> Sequence[tuple[int, object]]:
        if not isinstance(value, str):
            return [(-1, value)]
        texts = stripped(listed_texts(value))
        if "=" not in value:
            return [(-1, value)] if texts else []
        split = (
            text.split(delimiter) if delimiter else _BETWEEN_CODES.split(text) for text in texts
        )
        found = [prefixed(piece.rstrip(",")) for pieces in split for piece in stripped(pieces)]
        return found if any(version >= 0 for version, _ in found) else [(-1, value)]

    entries = cells.split(list(map(parts, cells.values)))
    found = np.array([version for version, _ in entries.values], np.int32)[entries.which]
    entries = entries.split([[code] for _, code in entries.values])
    if column is not None:
        found = np.where(found < 0, _version_indices(column, versions)[entries.rows], found)
        if (found < 0).any():
            raise _no_version(column, int(entries.rows[found < 0].min()))
    return entries, found


def _no_version(column: pd.Series, row: int) -> LinkError:
    return LinkError(f"{place_of(column, row)}: the row has a code, but no version.")


def _version_indices(column: pd.Series, versions: Sequence[str]) -> Ints:
    """Each row's index in ``versions``; -1 for a row with none."""
    try:
        which, values = distinct(column)
    except LinkError:
        raise LinkError(f"Column {quote(column.name)} must hold one version in each row.") from None
    indices = []
    for number, value in enumerate(values):
        if (name := version_named(value, versions)) is None and not is_missing(value):
            raise LinkError(
                f"{place_of(column, int((which == number).argmax()))}: the version {quote(value)} "
                f"has no source. There are sources for {listing(versions)}."
            )
        indices.append(-1 if name is None else versions.index(name))
    return np.asarray(np.array(indices)[which])


def warn_of_versions(table: pd.DataFrame, columns: Sequence[str], remedy: str = BY_VERSION) -> None:
    """Warn if a table that is linked to one hierarchy has rows of several versions.

    Hundreds of codes are valid in both ICD-9 and ICD-10, with different meanings.
    """
    # The column that ``ontokit link --map-to`` writes has codes of one version only.
    if list(map(header_key, columns)) == ["equivalents"]:
        return
    for position in positions_of(list(table.columns), VERSION_COLUMN):
        if len(versions := as_text(table.iloc[:, position]).dropna().unique()) > 1:
            warn(
                f"Column {quote(table.columns[position])} holds {listing(versions)}, but all rows "
                "are linked to one hierarchy, where a code of another version may match wrongly. "
                + remedy
            )

"""Tables that mix versions of a code system, with a column that gives each row's version."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.columns import cell_text, header_key, positions_of
from ontokit.io.tables import as_text, place_of
from ontokit.linking.cells import flatten
from ontokit.linking.linker import is_missing
from ontokit.terminologies.catalogue import FAMILIES, VERSION_AFFIXES, VERSION_COLUMN
from ontokit.util.arrays import Ints
from ontokit.util.messages import listing, quote, warn

# The remedies that warn_of_versions can suggest.
BY_VERSION = f"To link each row by its version, give {' or '.join(FAMILIES)} as the source."
ONE_VERSION = "Keep the rows of one version, or use the equivalents from ontokit link --map-to."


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


def _bare(version: str) -> str:
    return re.sub(VERSION_AFFIXES, "", re.sub(r"\.0+$|[\W_]", "", version.casefold())).lstrip("0")


def version_named(value: object, versions: Sequence[str]) -> str | None:
    """The version that a value names, or None. 9, 9.0, "09" and "ICD-9-CM" all name "9"."""
    text = cell_text(value).strip()
    found = [v for v in versions if v == text] or [v for v in versions if _bare(v) == _bare(text)]
    return found[0] if len(found) == 1 else None


def row_versions(column: pd.Series, versions: Sequence[str], codes: Sequence[pd.Series]) -> Ints:
    """Each row's index in ``versions``; -1 for a row with neither version nor code."""
    try:
        which, values = pd.factorize(column.to_numpy(object))
    except TypeError:
        raise LinkError(f"Column {quote(column.name)} must hold one version in each row.") from None
    indices = []
    for number, value in enumerate(values):
        if (name := version_named(value, versions)) is None and not is_missing(value):
            raise LinkError(
                f"{place_of(column, int((which == number).argmax()))}: the version {quote(value)} "
                f"has no source. There are sources for {listing(versions)}."
            )
        indices.append(-1 if name is None else versions.index(name))
    found = np.array([*indices, -1])[which]
    if len(blank := np.flatnonzero(found < 0)):
        rows, cells, texts, _ = flatten([codes_.iloc[blank] for codes_ in codes])
        if len(filled := rows[[not is_missing(texts[cell]) for cell in cells.tolist()]]):
            row = int(blank[filled.min()])
            raise LinkError(f"{place_of(column, row)}: the row has a code, but no version.")
    return np.asarray(found)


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

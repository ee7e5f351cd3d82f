"""Columns that mix versions of a code system, told apart by a column of versions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.tables import place_of
from ontokit.io.tables.columns import cell_text
from ontokit.linking.cells import flatten
from ontokit.linking.linker import is_missing
from ontokit.terminologies.catalogue import FAMILIES, VERSION_AFFIXES
from ontokit.util.arrays import Ints
from ontokit.util.messages import listing, quote


def versioned(source: object) -> dict[str, Any] | None:
    """``{version: source}`` if the source is a dict, or ``"icd"``, which stands for both ICDs."""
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
    """9, 9.0, "09" and "ICD-9-CM" all name the version "9"."""
    text = cell_text(value).strip()
    found = [v for v in versions if v == text] or [v for v in versions if _bare(v) == _bare(text)]
    return found[0] if len(found) == 1 else None


def row_versions(column: pd.Series, versions: Sequence[str], codes: Sequence[pd.Series]) -> Ints:
    """Each row's place among the versions; -1 for a row with neither version nor code."""
    try:
        which, values = pd.factorize(column.to_numpy(object))
    except TypeError:
        raise LinkError(f"Column {quote(column.name)} must hold one version a row.") from None
    places = []
    for number, value in enumerate(values):
        if (name := version_named(value, versions)) is None and not is_missing(value):
            raise LinkError(
                f"{place_of(column, int((which == number).argmax()))}: the version {quote(value)} "
                f"has no source. There are sources for {listing(versions)}."
            )
        places.append(-1 if name is None else versions.index(name))
    found = np.array([*places, -1])[which]
    if len(blank := np.flatnonzero(found < 0)):
        rows, cells, texts, _ = flatten([codes_.iloc[blank] for codes_ in codes])
        if len(filled := rows[[not is_missing(texts[cell]) for cell in cells.tolist()]]):
            row = int(blank[filled.min()])
            raise LinkError(f"{place_of(column, row)}: the row has a code, but no version.")
    return np.asarray(found)

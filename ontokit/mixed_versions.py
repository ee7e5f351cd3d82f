"""``link_versions`` and ``CodeColumn``: Ontology's methods, for a column that mixes versions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import OptionError
from ontokit.linking.code_column import ColumnLinks
from ontokit.linking.crosswalk import Equivalents
from ontokit.linking.link import as_column, link
from ontokit.linking.review import Review
from ontokit.linking.versions import row_versions, version_named, versioned
from ontokit.ontology import as_poset
from ontokit.util.messages import listing, quote


class CodeColumn(ColumnLinks):
    """A column of codes, linked once, with the ``roll_up``, ``under`` and ``count`` of an Ontology.

    Use it where the column mixes versions, or to ask several things of a long column. With
    versions, give concepts as ``{version: concepts}``, or as a list if each fits just one version.

    Parameters
    ----------
    source
        An Ontology or anything that ``load`` takes; or ``"icd"`` or ``{version: source}``.
    codes, versions
        Each row's code and version. One version may stand for all rows.
    map_to
        Replace each code by its equivalents in this version, as ``link_versions`` gives them.
    on_unmatched, restore_zeros, overrides
        As for ``Ontology.roll_up``.

    Examples
    --------
    >>> codes = CodeColumn("icd", ["4280", "I509", "I10"], [9, 10, 10])
    >>> codes.under(["428.x", "I50"]).tolist()
    [True, True, False]
    >>> codes.roll_up("category").tolist()
    ['428', 'I50', 'I10']
    """

    def __init__(
        self,
        source: object,
        codes: Iterable[Any],
        versions: Iterable[Any] | str | int | None = None,
        *,
        map_to: str | int | None = None,
        on_unmatched: str = "error",
        restore_zeros: bool = False,
        overrides: object = None,
    ) -> None:
        given = versioned(source)
        super().__init__(
            as_poset(source) if given is None else {v: as_poset(s) for v, s in given.items()},
            codes,
            versions,
            map_to=map_to,
            on_unmatched=on_unmatched,
            restore_zeros=restore_zeros,
            overrides=overrides,
        )


def link_versions(
    sources: object,
    codes: Iterable[Any],
    versions: Iterable[Any] | str | int,
    titles: Iterable[Any] | Mapping[str, str] | None = None,
    *,
    map_to: str | int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Link each code to the hierarchy of its version, as ``Ontology.link`` does.

    Hundreds of codes are valid in both ICD-9-CM and ICD-10-CM, with different meanings.

    Parameters
    ----------
    sources
        ``{version: source}``, or ``"icd"`` for ``{"9": "icd9cm", "10": "icd10cm"}``.
    codes, versions, titles
        Each row's code, version and perhaps title. One version may stand for all rows, and
        ``titles`` may be ``{code: title}``.
    map_to
        Add the column ``equivalents``: a list of each code's counterparts in this version, by
        CMS's General Equivalence Mappings.
    **options
        Those of ``Ontology.link``.

    Examples
    --------
    >>> link_versions("icd", ["4280", "I10"], [9, 10], map_to=9)[["concept", "equivalents"]]
      concept            equivalents
    0   428.0                [428.0]
    1     I10  [401.0, 401.1, 401.9]
    """
    if (given := versioned(sources)) is None:
        raise OptionError(f'sources must be "icd" or a dict by version, not {quote(sources)}.')
    names = list(given)
    column = as_column("codes", codes)
    is_one = isinstance(versions, str | Real)
    marks = [versions] * len(column) if is_one else as_column("versions", versions).tolist()  # type: ignore[arg-type]
    by_code = titles if isinstance(titles, Mapping) else None
    listed = None if titles is None or titles is by_code else as_column("titles", titles).tolist()
    if {len(marks), len(marks if listed is None else listed)} != {len(column)}:
        raise OptionError(f"There are {len(column):,} codes. Give as many versions, and titles.")
    name = getattr(versions, "name", None)
    which = row_versions(pd.Series(marks, column.index, object, name), names, [column])
    home = None if map_to is None else version_named(map_to, names)
    if map_to is not None and home is None:
        raise OptionError(f"map_to is {quote(map_to)}, not one of {listing(names)}.")

    overrides, path = options.pop("overrides", None), options.pop("review", None)
    is_reviewed = overrides is not None or path is not None
    posets: Any = {name: as_poset(given[name]) for name in names if is_reviewed}
    review, parts = Review(posets, overrides, path), []
    for place in np.unique(np.maximum(which, 0)).tolist() or [0]:
        rows, poset = np.flatnonzero(np.maximum(which, 0) == place), as_poset(given[names[place]])
        own_titles = by_code if listed is None else [listed[row] for row in rows.tolist()]
        options |= review.options(names[place])
        part = link(poset, column.iloc[rows], own_titles, **options).set_axis(rows)
        part.insert(1, "version", [names[place] if mark >= 0 else None for mark in which[rows]])
        if home is not None:
            found = {concept: [concept] for concept in part["concept"].dropna().unique()}
            if home != names[place]:
                target = as_poset(given[home])
                mapping = Equivalents(poset, target)
                found = {c: target.names.ids_of(mapping.of(poset.names.position(c))) for c in found}
            part["equivalents"] = [list(found.get(concept, ())) for concept in part["concept"]]
        parts.append(part)
    review.write()
    return pd.concat(parts).sort_index().set_axis(column.index)

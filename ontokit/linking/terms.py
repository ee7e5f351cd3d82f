"""Cells of words, or of whatever else a scorer covers, as numbered terms."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.tables import place_of
from ontokit.linking.cells import LinkedCells, flatten, pieces
from ontokit.linking.summary import LinkSummary
from ontokit.util.arrays import Ints, Ragged
from ontokit.util.messages import listing, quote


def link_terms(
    key_of: Callable[[str], str | None],
    columns: Sequence[pd.Series],
    *,
    pool: bool,
    groups: Ints | None,
    on_unmatched: str,
    delimiter: str | None,
) -> LinkedCells:
    """As ``link_cells``, for terms. ``key_of`` gives a term's spelling, or None if unknown."""
    if on_unmatched == "ancestor":
        raise OptionError('on_unmatched="ancestor" is for codes. Use "error" or "ignore".')
    key_of = cache(key_of)
    rows, which, cells, ends = flatten(columns)

    def place(cell: int) -> str:
        entry = int((which == cell).argmax())
        return place_of(columns[int(np.searchsorted(ends, entry, "right"))], int(rows[entry]))

    parts = []
    for number, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise LinkError(f"{place(number)}: {quote(cell)} is not text. Read it as dtype=str.")
        if delimiter:
            parts.append(pieces(cell.split(delimiter)))
        elif re.search(r"[;|\n]", cell) or key_of(cell) is None:
            parts.append(pieces(re.split(r"[;|\n]" if re.search(r"[;|\n]", cell) else ",", cell)))
        else:
            parts.append([cell])

    uses, failed = np.bincount(which, minlength=len(cells)).tolist(), Counter[str]()
    for part, count in zip(parts, uses, strict=True):
        for value in part:
            failed[value] += count * (key_of(value) is None)
    if (failed := +failed) and on_unmatched == "error":
        first, *others = failed
        raise LinkError(
            f"{place(next(n for n, part in enumerate(parts) if first in part))}: {quote(first)} is "
            f"not covered.{f' Nor is {listing(others, 3)}.' if others else ''}\n"
            'Mend the data, or set on_unmatched (--on-unmatched) to "ignore".'
        )
    keys = [[key for value in part if (key := key_of(value)) is not None] for part in parts]
    terms = sorted(set().union(*keys))
    numbers = {term: number for number, term in enumerate(terms)}
    lists = Ragged.from_sizes(list(map(len, keys)), [numbers[k] for part in keys for k in part])

    count = len(columns[0]) if groups is None else int(groups.max(initial=-1)) + 1
    bags = []
    for a, b in pairwise([0, len(rows)] if pool else [0, *ends.tolist()]):
        found = lists.take(which[a:b])
        owners = rows[a:b][found.owners]
        bags.append(
            Ragged.from_pairs(owners if groups is None else groups[owners], found.items, count)
        )
    linked = int(lists.sizes[which].sum())
    unmatched = {(value, "unmatched", None): count for value, count in failed.items()}
    return LinkedCells(
        bags, LinkSummary(linked + failed.total(), linked, Counter(unmatched)), terms
    )

"""Linking cells for a scorer that has no poset, such as one of words or word vectors."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import LinkError, OptionError
from ontokit.io.tables import place_of
from ontokit.linking.cells import LinkedCells, flatten, stripped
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
    """Split cells into terms and number them, as ``link_cells`` does for codes.

    ``key_of`` gives the scorer's spelling of a term, or None if the scorer does not cover it.
    """
    if on_unmatched == "ancestor":
        raise OptionError('on_unmatched="ancestor" is for codes. Use "error" or "ignore".')
    key_of = cache(key_of)
    rows, which, cells, ends = flatten(columns)

    def location(cell: int) -> str:
        entry = int((which == cell).argmax())
        return place_of(columns[int(np.searchsorted(ends, entry, "right"))], int(rows[entry]))

    parts = []
    for number, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise LinkError(f"{location(number)}: {quote(cell)} is not text. Read it as dtype=str.")
        if delimiter:
            parts.append(stripped(cell.split(delimiter)))
        elif re.search(r"[;|\n]", cell):
            parts.append(stripped(re.split(r"[;|\n]", cell)))
        elif key_of(cell) is None:
            parts.append(stripped(cell.split(",")))
        else:
            parts.append([cell])

    uses, failed = np.bincount(which, minlength=len(cells)).tolist(), Counter[str]()
    for part, count in zip(parts, uses, strict=True):
        for value in part:
            if key_of(value) is None:
                failed[value] += count
    if failed and on_unmatched == "error":
        first, *others = failed
        where = location(next(n for n, part in enumerate(parts) if first in part))
        more = f" Nor is {listing(others, 3)}." if others else ""
        raise LinkError(
            f"{where}: {quote(first)} is not covered.{more}\n"
            'Correct the data, or set on_unmatched (--on-unmatched) to "ignore".'
        )
    keys = [[key for value in part if (key := key_of(value)) is not None] for part in parts]
    terms = sorted(set().union(*keys))
    numbers = {term: number for number, term in enumerate(terms)}
    lists = Ragged.from_sizes(list(map(len, keys)), [numbers[k] for part in keys for k in part])

    count = len(columns[0]) if groups is None else int(groups.max(initial=-1)) + 1
    bags, owners = [], rows if groups is None else groups[rows]
    for a, b in pairwise([0, len(rows)] if pool else [0, *ends.tolist()]):
        found = lists.take(which[a:b])
        bags.append(Ragged.from_pairs(owners[a:b][found.owners], found.items, count))
    linked = int(lists.sizes[which].sum())
    unmatched = Counter[Any]({(value, "unmatched", None): n for value, n in failed.items()})
    return LinkedCells(bags, LinkSummary(linked + failed.total(), linked, unmatched), terms)

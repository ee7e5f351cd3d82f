"""Linking cells for a scorer that has no poset, such as one of words or word vectors."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ontokit.errors import LinkError, OptionError
from ontokit.linking.cells import LinkedEntries, stripped
from ontokit.linking.entries import Entries
from ontokit.linking.summary import LinkSummary
from ontokit.util.messages import listing, quote


def link_terms(
    key_of: Callable[[str], str | None],
    cells: Entries,
    *,
    pool: bool,
    on_unmatched: str,
    delimiter: str | None,
) -> LinkedEntries:
    """Split cells into terms and number them, as ``link_codes`` does for codes.

    ``key_of`` gives the scorer's spelling of a term, or None if the scorer does not cover it.
    """
    if on_unmatched not in ("error", "ignore"):
        raise OptionError(f'on_unmatched="{on_unmatched}" is for codes. Use "error" or "ignore".')
    key_of = cache(key_of)
    parts = []
    for number, cell in enumerate(cells.values):
        if not isinstance(cell, str):
            where = cells.place(cells.which == number)
            raise LinkError(f"{where}: {quote(cell)} is not text. Read it as dtype=str.")
        if delimiter:
            parts.append(stripped(cell.split(delimiter)))
        elif re.search(r"[;|\n]", cell):
            parts.append(stripped(re.split(r"[;|\n]", cell)))
        elif key_of(cell) is None:
            parts.append(stripped(cell.split(",")))
        else:
            parts.append([cell])

    entries = cells.split(parts)
    keys = list(map(key_of, entries.values))
    uses = np.bincount(entries.which, minlength=len(keys)).tolist()
    failed = {v: n for v, key, n in zip(entries.values, keys, uses, strict=True) if key is None}
    if failed and on_unmatched == "error":
        first, *others = failed
        where = entries.place(entries.which == keys.index(None))
        more = f" Nor is {listing(others, 3)}." if others else ""
        raise LinkError(
            f"{where}: {quote(first)} is not covered.{more}\n"
            'Correct the data, or set on_unmatched to "ignore".'
        )
    terms = sorted({key for key in keys if key is not None})
    numbers: dict[str | None, int] = {term: number for number, term in enumerate(terms)}
    links = entries.links(np.array([numbers.get(key, -1) for key in keys], np.int32), pool)
    unmatched = Counter[Any]({(value, "unmatched", None): n for value, n in failed.items()})
    summary = LinkSummary(sum(uses), sum(uses) - unmatched.total(), unmatched)
    return LinkedEntries(links, summary, terms)

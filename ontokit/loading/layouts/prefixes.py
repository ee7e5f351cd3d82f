"""Codes that extend their parent's code, with ranges such as 31-33 above some."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from ontokit.errors import FileError
from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import quote

_RANGE = re.compile(r"([A-Za-z]*\d+)\s*[-\u2013]\s*([A-Za-z]*\d+)")


def parents_by_prefix(codes: Iterable[str]) -> dict[str, str]:
    """Each code's longest prefix that is a code, or the narrowest range if that is more exact."""
    known = dict.fromkeys(codes)
    ranges = {
        code: (m[1], m[2])
        for code in known
        if (m := _RANGE.fullmatch(code))
        and len(m[1]) == len(m[2])
        and m[1] < m[2]
        and m[1] + "-" not in known
    }
    if 2 * len(ranges) > len(known):  # Then the hyphen is part of the codes.
        ranges = {}
    # In an outline, 1.10 is a sibling of 1.1. In a code list, 345.10 is a child of 345.1.
    is_outline = any(code.count(".") > 1 or code.find(".") == 1 for code in known)
    is_outline |= any(
        re.fullmatch(r"\d+\.[2-9]", a) and b == a[:-1] + "10" for a, b in pairwise(known)
    )
    plain = {
        (code if is_outline else code.replace(".", "")): code
        for code in known
        if code not in ranges
    }
    if len(plain) + len(ranges) < len(known):
        plain = {code: code for code in known if code not in ranges}
    keys = {code: key for key, code in plain.items()}
    # Narrowest first: of nested ranges, that is the one that starts last, then ends first.
    ordered = sorted(
        sorted(ranges, key=lambda r: ranges[r][1]),
        key=lambda r: (len(ranges[r][0]), ranges[r][0]),
        reverse=True,
    )

    parents = {}
    for code in known:
        low, high = ranges.get(code) or (keys[code], keys[code])
        prefixes = (low[:n] for n in range(len(low) - 1, 0, -1) if high.startswith(low[:n]))
        whole = (
            p
            for p in prefixes
            if not is_outline or "." in (low[len(p)], p[-1]) or not p[-1].isdigit()
        )
        prefix = next((p for p in whole if p in plain), "")
        for candidate in ordered:
            first, last = ranges[candidate]
            size = len(first)
            if (
                candidate != code
                and len(prefix) < size <= len(low)
                and first <= low[:size]
                and high[:size] <= last
            ):
                parents[code] = candidate
                break
        else:
            if prefix:
                parents[code] = plain[prefix]
    return parents


def is_prefixed(cells: list[str | None]) -> bool:
    """Whether most codes have a parent, and follow it. Row numbers have prefixes, but do not."""
    codes = [cell for cell in cells if cell]
    parents = parents_by_prefix(codes)
    above: list[str] = []
    following = 0
    for code in codes:
        if code in parents and parents[code] in above:
            following += 1
            del above[above.index(parents[code]) + 1 :]
        else:
            above.clear()
        above.append(code)
    return 2 * len(parents) >= len(codes) and following >= 0.9 * len(parents) > 0


def from_prefixes(columns: ColumnRoles) -> Draft:
    codes = columns.cells(columns.id)
    for row, (code, label) in enumerate(zip(codes, columns.cells(columns.label), strict=True)):
        if label and not code:
            raise FileError(f"{columns.place(row, columns.id)}: {quote(label)} has no code.")
    parents = parents_by_prefix(filter(None, codes))
    if not parents:
        raise FileError(f"no code in column {quote(columns.id)} starts with another.")
    draft = Draft()
    columns.describe(draft, [draft.declare(code) if code else None for code in codes])
    draft.edges[IS_A] = [
        (draft.declare(code), draft.declare(parent)) for code, parent in parents.items()
    ]
    return draft

"""The layout ``prefixes``: each code extends its parent's, and ranges like 31-33 group some."""

import re
from collections.abc import Container, Iterable
from itertools import pairwise

from ontokit.errors import FileError
from ontokit.loading.layouts.chapters import (
    are_prefixes,
    by_numeral,
    by_position,
    chapter_candidates,
)
from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.loading.layouts.indents import compare_with_indents
from ontokit.loading.layouts.padded import parents_by_padding
from ontokit.loading.layouts.rows import describe_rows
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, quote, warn

_RANGE = re.compile(r"([A-Za-z]*\d+)\s*[-\u2013]\s*([A-Za-z]*\d+)")


def _is_range(first: str, last: str, codes: Container[str]) -> bool:
    return len(first) == len(last) and first < last and first + "-" not in codes


def parents_by_prefix(codes: Iterable[str]) -> dict[str, str]:
    """Each code's parent: its longest prefix that is a code, or a narrower range around it."""
    known = dict.fromkeys(codes)
    ends = {code: (m[1], m[2]) for code in known if (m := _RANGE.fullmatch(code))}
    ranges = {code: ends[code] for code in ends if _is_range(*ends[code], known)}
    if 2 * len(ranges) > len(known):  # Then the hyphen is part of the codes.
        ranges = {}
    # In an outline, 1.10 is a sibling of 1.1. In a code list, 345.10 is a child of 345.1.
    is_outline = any(code.count(".") > 1 or code.find(".") == 1 for code in known)
    before_ten = (a for a, b in pairwise(known) if b == a[:-1] + "10")  # As 1.9 followed by 1.10.
    is_outline |= any(re.fullmatch(r"\d+\.[2-9]", code) for code in before_ten)
    plain = {c if is_outline else c.replace(".", ""): c for c in known if c not in ranges}
    if len(plain) + len(ranges) < len(known):
        plain = {code: code for code in known if code not in ranges}
    keys = {code: key for key, code in plain.items()}
    # Narrowest first: of nested ranges, that is the one that starts last, then ends first.
    ordered = sorted(ranges, key=lambda code: ranges[code][1])
    ordered.sort(key=lambda code: (len(ranges[code][0]), ranges[code][0]), reverse=True)

    parents = {}
    for code in known:
        if not (ranges or is_outline) and len(key := keys[code]) > 1 and key[:-1] in plain:
            parents[code] = plain[key[:-1]]  # The usual case, which needs no search.
            continue
        low, high = ranges.get(code) or (keys[code], keys[code])
        prefixes = (low[:n] for n in range(len(low) - 1, 0, -1) if high.startswith(low[:n]))
        if is_outline:  # A prefix may not end inside a number.
            prefixes = (p for p in prefixes if low[len(p)] == "." or not p[-1].isdigit())
        prefix = next((p for p in prefixes if p in plain), "")
        for candidate in ordered:
            first, last = ranges[candidate]
            size = len(first)
            fits = len(prefix) < size <= len(low) and first <= low[:size] and high[:size] <= last
            if fits and candidate != code:
                parents[code] = candidate
                break
        else:
            if prefix:
                parents[code] = plain[prefix]
    return parents


def _parents_and_chapters(codes: list[str]) -> tuple[dict[str, str], list[str]]:
    """Each code's parent, and the chapters: codes that are not read as prefixes."""
    for chapters, is_sure in chapter_candidates(codes):
        heads = set(chapters)
        if not is_sure and are_prefixes(chapters, [b for a, b in pairwise(codes) if a in heads]):
            continue
        parents = parents_by_prefix(code for code in codes if code not in heads)
        tops = [code for code in codes if code not in heads and code not in parents]
        if is_sure and (outline := by_numeral(chapters, tops)):
            return parents | outline, []
        if (placed := by_position(codes, chapters, parents)) or is_sure:
            return parents | placed, chapters
    return parents_by_prefix(codes), []


def _apart_from_parents(codes: list[str], parents: dict[str, str]) -> list[str]:
    """The codes that are not listed right below their parents."""
    above, apart = list[str](), []
    for code in codes:
        if code in parents and parents[code] in above:
            del above[above.index(parents[code]) + 1 :]
        else:
            above.clear()
            apart += [code] if code in parents else []
        above.append(code)
    return apart


def is_prefixed(cells: list[str | None]) -> bool:
    """Whether most codes have a parent by prefix, and are listed right below it.

    The second test rules out row numbers, which have prefixes too.
    """
    codes = [cell for cell in cells if cell]
    parents, chapters = _parents_and_chapters(list(dict.fromkeys(codes)))
    heads = set(chapters)
    by_prefix = {code: parent for code, parent in parents.items() if parent not in heads}
    is_in_order = 10 * len(_apart_from_parents(codes, by_prefix)) <= len(by_prefix)
    return bool(by_prefix) and 2 * len(parents) >= len(codes) and is_in_order


def is_padded(cells: list[str | None]) -> bool:
    """Whether most codes have a parent that ends in zeros, and they are no serial numbers."""
    codes = list(dict.fromkeys(filter(None, cells)))
    padded = parents_by_padding(codes)
    return padded.is_plain and len(padded.parents) > len(parents_by_prefix(codes))


def from_prefixes(columns: ColumnRoles) -> Draft:
    """The draft of a list of codes."""
    codes = columns.cells(columns.id)
    for row, (code, label) in enumerate(zip(codes, columns.cells(columns.label), strict=True)):
        if label and not code:
            raise columns.error(row, columns.id, f"{quote(label)} has no code.")
    distinct = list(dict.fromkeys(filter(None, codes)))
    parents, chapters = _parents_and_chapters(distinct)
    layout = "each code below its longest prefix"
    padded = parents_by_padding(distinct).parents
    has_padding = len(padded) > len(parents) and not is_prefixed(codes)
    has_padding |= chapters == ["0"] and is_padded(codes)  # ISCO's 0000, without its zeros.
    if has_padding:
        parents, chapters, layout = padded, [], "trailing zeros as padding"
    if not parents:
        raise FileError(f"no code in column {quote(columns.id)} starts with another.")
    compare_with_indents(columns, parents)
    draft = Draft()
    iri_of = dict(zip(distinct, map(draft.declare, distinct), strict=True))
    iris = [iri_of[code] if code else None for code in codes]
    describe_rows(columns, draft, iris, layout)
    if chapters and chapters[0] in parents.values():
        draft.notes.append(f"The chapters {listing(chapters)} hold the codes that follow them.")
    elif chapters:
        problem = "look like chapters, but the order of the rows does not show their codes"
        remedy = "They stand apart. List each above its codes, or add a column of parents."
        warn(f"{columns.name}: {listing(chapters)} {problem}. {remedy}")
    elif not has_padding and 0 < 10 * len(apart := _apart_from_parents(distinct, parents)) <= len(
        parents
    ):
        place = columns.location(codes.index(apart[0]), columns.id)
        problem = f"{quote(apart[0])} is put below its prefix {quote(parents[apart[0]])}"
        remedy = "If that is wrong, add a column of parents."
        warn(f"{columns.name}: {place}: {problem}, but is listed elsewhere. {remedy}")
    draft.edges[IS_A] = [(iri_of[code], iri_of[parent]) for code, parent in parents.items()]
    return draft

"""A code set as a table that a person can review and edit, and reading that table back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ontokit.code_sets.translation import Origin, at_or_above
from ontokit.errors import FileError, LinkError
from ontokit.io.columns import cell_text, positions_of
from ontokit.io.tables import place_of
from ontokit.linking.linker import Linker, is_missing
from ontokit.linking.selection import at_or_below, nodes_under
from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.util.arrays import Mask
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn
from ontokit.util.state import check_format

FORMAT = 1
COLUMNS = ["concept", "label", "rule", *Origin._fields, "crosswalk", "format"]
RULES = ("only", "include", "exclude", "unmapped")


class Contents(NamedTuple):
    """What a code set holds. The last three are those of a translation."""

    members: Mask
    excluded: Mask
    origins: dict[int, Origin]
    unmapped: list[str]
    crosswalk: str


def to_table(poset: Poset, contents: Contents) -> pd.DataFrame:
    """A row for each member, each excluded branch and each code that has no counterpart."""
    members, excluded, origins, unmapped, crosswalk = contents
    names, dag = poset.names, poset.dag
    # "exclude" takes a whole branch, so only its top is listed, and only if it has no member.
    branches = excluded & ~at_or_above(dag, np.flatnonzero(members))
    branches[dag.children.take(np.flatnonzero(branches)).items] = False
    rows = [
        [names.ids[n], names.labels[n], "only" if members[n] else "exclude", *origins.get(n, ())]
        for n in np.flatnonzero(members | branches).tolist()
    ]
    rows += [["", "", "unmapped", *Origin(source=code)] for code in unmapped]
    table = pd.DataFrame([[*row, *Origin()][:6] for row in rows], columns=COLUMNS[:6], dtype=str)
    table = table.assign(crosswalk=crosswalk, format=FORMAT)
    return table if crosswalk else table[["concept", "label", "rule", "format"]]


def from_table(poset: Poset, table: pd.DataFrame, name: str) -> Contents:
    """Read what ``to_table`` wrote, after any edits. Only the column "concept" is required."""
    header = list(table.columns)
    columns = {c: table.iloc[:, p].tolist() for c in COLUMNS for p in positions_of(header, c)[:1]}
    codes = pd.Series(columns["concept"], table.index, object)
    members, excluded = np.zeros((2, poset.dag.nodes), bool)
    tops: dict[str, list[int]] = {"only": [], "include": [], "exclude": []}
    origins, unmapped, crosswalk, repairs = {}, [], "", []
    linker = Linker(poset)
    for position, row in enumerate(_rows(columns, len(table))):
        with prefix_errors(place_of(codes, position)):
            rule = _rule(row)
            crosswalk = crosswalk or row["crosswalk"]
            if not row["concept"]:
                if rule != "unmapped":
                    raise FileError("the row has no concept. Fill it in, or delete the row.")
                unmapped.append(row["source"])
                continue
            rule = "include" if rule == "unmapped" else rule  # The reviewer found a counterpart.
            node, is_repaired = _node(linker, codes.iloc[position], row["label"])
            if node < 0:
                mask = excluded if rule == "exclude" else members
                mask |= nodes_under(poset, [row["concept"]])
                continue
        tops[rule].append(node)
        origins[node] = Origin(*(row[field] for field in Origin._fields))
        if is_repaired:
            repairs.append(f"{row['concept']} as {poset.names.ids[node]}")
    if repairs:
        warn(
            f"{name}: {plural(len(repairs), 'code')} did not fit the label, as after a spreadsheet "
            f"has made numbers of codes. The label decided: read {listing(repairs, 3)}."
        )
    members |= at_or_below(poset.dag, tops["include"])
    members[tops["only"]] = True
    excluded |= at_or_below(poset.dag, tops["exclude"])
    return Contents(members & ~excluded, excluded, origins, unmapped, crosswalk)


def _rows(columns: dict[str, list[Any]], count: int) -> Iterator[dict[str, str]]:
    for position in range(count):
        cells = {name: cells[position] for name, cells in columns.items()}
        texts = {name: cell_text(v).strip() for name, v in cells.items() if not is_missing(v)}
        yield dict.fromkeys(COLUMNS, "") | texts


def _rule(row: dict[str, str]) -> str:
    """A row's rule, once its format is known to be readable."""
    if number := row["format"]:
        check_format("code set", int(number) if number.isdecimal() else number, FORMAT)
    if (rule := row["rule"].casefold() or "include") not in RULES:
        raise FileError(f"the rule {quote(row['rule'])} is not one of {listing(RULES)}.")
    return rule


def _node(linker: Linker, code: object, label: str) -> tuple[int, bool]:
    """A row's node, or -1 for a range or the like, and whether its label had to repair its code.

    A spreadsheet turns 410.10 into 410.1, which is a code too. Only the label tells them apart.
    """
    names, matcher, text = linker.names, linker.matcher, cell_text(code).strip()
    node = matcher.by_code(text).position
    titled = names.by_label.get(fold(label), ()) if label else ()
    if node in titled:
        return node, False
    if len(same := [n for n in titled if _is_same_number(text, names.codes[n])]) == 1:
        return same[0], True
    if node >= 0 and titled:
        raise LinkError(
            f"the label is that of {quote(names.ids[titled[0]])}, and not of {quote(text)}. "
            "Correct one of them, or clear the label."
        )
    linker.check_types([code], lambda _: "the concept has no label to check it by")
    # A wildcard such as 428.x may pass for a padded code, so only an id is taken as it is.
    return (node if text in names.by_id or not re.search("[xX*%]", text) else -1), False


def _is_same_number(shown: str, code: str) -> bool:
    """Whether a spreadsheet may show a code so: without its zeros, or with a comma or exponent."""
    is_changed = len(shown) < len(code) or "," in shown or "+" in shown
    try:
        return is_changed and float(shown.replace(",", ".")) == float(code)
    except ValueError:
        return False

"""A code set as a table that a person can review and edit, and reading that table back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ontokit.code_sets.translation import Origin, at_or_above
from ontokit.errors import FileError, LinkError
from ontokit.io.columns import cell_text, positions_of
from ontokit.io.spreadsheet_cells import check_format_cell, is_same_number
from ontokit.io.tables import place_of
from ontokit.linking.linker import Linker, is_missing
from ontokit.linking.selection import at_or_below, nodes_under
from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.util.arrays import Mask
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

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
    rows = list(_rows(columns, len(table)))
    reader = _CodeReader(poset, rows)
    masks = {rule: np.zeros(poset.dag.nodes, bool) for rule in ("only", "include", "exclude")}
    origins, unmapped = dict[int, Origin](), list[str]()
    for position, row in enumerate(rows):
        with prefix_errors(place_of(codes, position)):
            rule = _rule(row)
            if row["concept"]:
                nodes = reader.nodes(codes.iloc[position], row)
                # A concept in an unmapped row is a counterpart that the reviewer has found.
                masks["include" if rule == "unmapped" else rule][nodes] = True
                origins |= dict.fromkeys(nodes, Origin(*(row[key] for key in Origin._fields)))
            elif rule == "unmapped":
                unmapped.append(row["source"])
            else:
                raise FileError("the row has no concept. Fill it in, or delete the row.")
    reader.report(name)
    included, excluded = (
        at_or_below(poset.dag, np.flatnonzero(masks[rule])) for rule in ("include", "exclude")
    )
    crosswalk = next(filter(None, (row["crosswalk"] for row in rows)), "")
    return Contents((included | masks["only"]) & ~excluded, excluded, origins, unmapped, crosswalk)


def _rows(columns: dict[str, list[Any]], count: int) -> Iterator[dict[str, str]]:
    for position in range(count):
        cells = {name: cells[position] for name, cells in columns.items()}
        texts = {name: cell_text(v).strip() for name, v in cells.items() if not is_missing(v)}
        yield dict.fromkeys(COLUMNS, "") | texts


def _rule(row: dict[str, str]) -> str:
    """A row's rule, once its format is known to be readable."""
    check_format_cell("code set", row["format"], FORMAT)
    if (rule := row["rule"].casefold() or "include") not in RULES:
        raise FileError(f"the rule {quote(row['rule'])} is not one of {listing(RULES)}.")
    return rule


class _CodeReader:
    """Finds each row's nodes, and repairs the codes that a spreadsheet has made numbers.

    410.10 becomes 410.1, which is a code too. Only the label tells the two apart.
    """

    def __init__(self, poset: Poset, rows: list[dict[str, str]]) -> None:
        self._linker = Linker(poset)
        self._repeats = Counter((row["concept"], row["label"], row["rule"]) for row in rows)
        self._repairs: list[str] = []
        self._doubts: list[str] = []

    def nodes(self, cell: object, row: dict[str, str]) -> list[int]:
        """The node of a concept, or all the nodes of a range or a wildcard."""
        names, text, label = self._linker.names, row["concept"], row["label"]
        node = self._linker.matcher.by_code(text).position
        titled = names.by_label.get(fold(label), ()) if label else ()
        fitting = [n for n in titled if n == node or is_same_number(text, names.codes[n])]
        # 010 and 010.0 have the same label, and both become 10. Two such rows stand for the two.
        if len(fitting) > self._repeats[text, label, row["rule"]]:
            doubt = f"{quote(text)} could be {listing(names.ids_of(fitting))}, by its label."
            if node not in fitting or not isinstance(cell, str):
                raise LinkError(f"{doubt} Write the code as text.")
            self._doubts.append(doubt)
            return [node]
        if fitting:
            self._repairs += [f"{text} as {names.ids[n]}" for n in fitting if n != node]
            return fitting
        if node >= 0 and titled:
            raise LinkError(
                f"the label is that of {quote(names.ids[titled[0]])}, and not of {quote(text)}. "
                "Correct one of them, or clear the label."
            )
        self._linker.check_types([cell], lambda _: "no label confirms the code")
        # A wildcard such as 428.x may pass for a padded code.
        if text in names.by_id or (node >= 0 and not re.search("[xX*%]", text)):
            return [node]
        found: list[int] = np.flatnonzero(nodes_under(self._linker.poset, [text])).tolist()
        return found

    def report(self, name: str) -> None:
        """Warn of the repairs. Where some codes needed one, a doubtful code is not trusted."""
        if self._repairs and self._doubts:
            raise LinkError(f"codes have lost zeros, and {self._doubts[0]} Restore the zeros.")
        if self._repairs:
            warn(
                f"{name}: {plural(len(self._repairs), 'code')} did not fit the label, as after a "
                "spreadsheet has made numbers of codes. The label decided: read "
                f"{listing(self._repairs, 3)}."
            )

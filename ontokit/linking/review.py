"""Review: one round of the loop. It applies earlier choices, and writes what is still doubtful."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from ontokit.errors import FileError, OntokitError, OptionError
from ontokit.io.files import StrPath, check_writable
from ontokit.io.tables import table_format, write_table
from ontokit.linking.choices import NONE, labelled
from ontokit.linking.linker import Linker
from ontokit.linking.overrides import Overrides, text_of
from ontokit.linking.review_sheet import (
    CANDIDATES,
    COLUMNS,
    FORMAT,
    Posets,
    Sheet,
    Subject,
    read_sheet,
)
from ontokit.poset.spellings import FAILURES, Match
from ontokit.util.messages import collect_warnings, plural, quote

DOUBTFUL = (*FAILURES, "fuzzy", "translation", "ancestor")
OFFERED = 5  # Candidates are filled up to this number. An ambiguous value may have more.
WIDTHS = {"value": 36, "title": 36, "method": 14, "choice": 24} | dict.fromkeys(CANDIDATES, 44)

_WORD = re.compile(r"[^\W\d_]{2}")


class Review:
    """Pass ``options`` to ``link`` for each version, and then call ``write``."""

    def __init__(self, posets: Posets, overrides: object, path: StrPath | None) -> None:
        self._earlier, self._path = read_sheet(overrides, posets), path
        self._counts, self._titles = Counter[Subject](), dict[Subject, int]()
        self._doubts: dict[Subject, Match] = {}
        if path is not None:
            if not isinstance(path, str | os.PathLike):
                raise OptionError(f"review must be the path of a sheet, not {quote(path)}.")
            table_format(path, (".xlsx", ".csv", ".tsv"))
            self._replaced(path)

    def options(self, version: str | None = None) -> dict[str, Any]:
        """The arguments ``overrides`` and ``collect`` of ``link``."""
        overrides = self._earlier.overrides(version)
        collect = partial(self._collect, version or "", overrides)
        return {"overrides": overrides, "collect": None if self._path is None else collect}

    def _collect(
        self,
        version: str,
        overrides: Overrides | None,
        pairs: Sequence[tuple[object, str | None]],
        matches: Sequence[Match],
        counts: Sequence[int],
    ) -> None:
        texts = [(text_of(value), title) for value, title in pairs]
        titles = Counter(value for value, _ in set(texts))
        for (value, title), match, count in zip(texts, matches, counts, strict=True):
            if overrides and (chosen := overrides.title_for(value, title)) is not None:
                self._counts[Subject(value, chosen, version)] += count
            elif match.method in DOUBTFUL:
                subject = Subject(value, title or "", version)
                self._counts[subject] += count
                self._doubts[subject], self._titles[subject] = match, titles[value]

    def write(self) -> None:
        """Write the open rows and then those with a choice, each the most frequent first."""
        if self._path is None:
            return
        earlier, rows = self._earlier, dict[Subject, dict[str, Any]]()
        # The file is read again, as a person may have saved it during a long run.
        for sheet in (earlier, self._replaced(self._path)):
            for subject, row in sheet.rows.items():
                if subject in earlier.choices or row.keys() - COLUMNS:
                    rows[subject] = rows.get(subject, {}) | row
        for subject, match in self._doubts.items():
            own = {"method": match.method, "key": subject.key(self._titles[subject])}
            rows[subject] = rows.get(subject, {}) | own | dict.fromkeys(CANDIDATES)
        for subject, (match, titles) in earlier.choices.items():
            names = earlier.posets[subject.version or None].names
            choice = labelled(names, match.position) if match.found else NONE
            rows[subject] |= {"method": match.method, "choice": choice, "key": subject.key(titles)}
        order = sorted(rows, key=lambda s: (s not in self._doubts, -self._counts[s], s))
        self._offer(rows)
        own_cells = [s._asdict() | {"rows": self._counts[s], "format": FORMAT} for s in order]
        records = [rows[s] | cells for s, cells in zip(order, own_cells, strict=True)]
        write_table(_table(records), self._path)

    def _offer(self, rows: dict[Subject, dict[str, Any]]) -> None:
        """Fill in candidates: a code's ancestor, those of the match, and what a search finds."""
        for version, poset in self._earlier.posets.items():
            linker, own = Linker(poset), [s for s in self._doubts if s.version == (version or "")]
            # The link has searched for the rows that it left unmatched with candidates.
            wanted = [s for s in own if not self._doubts[s].found or not self._is_unmatched(s)]
            texts = {s: s.title or s.value for s in wanted if _WORD.search(s.title or s.value)}
            found = poset.names.search.top(list(texts.values()), OFFERED) if texts else []
            hits = dict(zip(texts, found, strict=True))
            for subject in own:
                first = self._doubts[subject].found
                above = linker.ancestor(subject.value).found if self._is_unmatched(subject) else ()
                nodes = [*above, *first, *(hit.node for hit in hits.get(subject, ()))]
                nodes = list(dict.fromkeys(nodes))[: max(OFFERED, len(first))]
                offers = (labelled(poset.names, node) for node in nodes)
                rows[subject].update(zip(CANDIDATES, offers, strict=False))

    def _is_unmatched(self, subject: Subject) -> bool:
        return self._doubts[subject].method == "unmatched"

    def _replaced(self, path: StrPath) -> Sheet:
        """The sheet that is at the path now. Refuses a file from which anything would be lost."""
        target, posets = check_writable(path), self._earlier.posets
        if not target.exists() or not target.stat().st_size:
            return Sheet(posets)
        try:
            with collect_warnings():
                sheet = read_sheet(path, posets)
        except OntokitError as error:
            raise FileError(f"{error}\nSo it is not replaced. Give review= another file.") from None
        if lost := [s for s, c in sheet.choices.items() if self._earlier.choices.get(s) != c]:
            raise FileError(
                f"{path}: has {plural(len(lost), 'choice')} that would be lost, as for "
                f"{quote(lost[0].value or lost[0].title)}. To keep and use them, pass this file as "
                "overrides= too. Or give review= another file."
            )
        if target.suffix.lower() == ".xlsx" and _has_more_than_cells(target):
            raise FileError(
                f"{path}: has comments or other worksheets, which would be lost. "
                "Give review= another file."
            )
        return sheet


def _has_more_than_cells(path: StrPath) -> bool:
    import openpyxl

    sheets = openpyxl.load_workbook(path).worksheets
    cells = [[cell for row in sheet.iter_rows() for cell in row] for sheet in sheets]
    filled = sum(any(cell.value is not None for cell in own) for own in cells)
    return filled > 1 or any(cell.comment for own in cells for cell in own)


def _table(records: list[dict[str, Any]]) -> pd.DataFrame:
    """The sheet's own columns, without those that no row needs, and then those that were added."""
    used = dict.fromkeys(name for record in records for name, c in record.items() if text_of(c))
    optional = ("title", "version", *CANDIDATES[1:])
    columns = [name for name in COLUMNS if name in used or name not in optional]
    table = pd.DataFrame(records, columns=[*columns, *(n for n in used if n not in COLUMNS)])
    # In a workbook, "" makes an empty text cell, which keeps a typed 428.0 as it is.
    table["choice"] = table["choice"].astype(object).where(table["choice"].notna(), "")
    table.attrs["widths"] = WIDTHS
    return table

"""Matching the distinct values of a column, and judging the column as a whole."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from ontokit.errors import LinkError
from ontokit.io.tables.columns import cell_text
from ontokit.linking.matcher import MISSING, UNMATCHED, Match, is_number, matcher_for, one_of
from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.util.messages import listing, plural, quote, warn

# From this share of failures among the distinct values, the matches are called suspect too.
SUSPECT_SHARE = 0.1


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or pd.isna(value) is True


class Linker:
    def __init__(self, poset: Poset, restore_zeros: bool = False) -> None:
        self.matcher = matcher_for(poset)
        self.names = poset.names
        self.restore_zeros = restore_zeros

    def check_types(
        self, values: Sequence[object], place: Callable[[int], str], is_batch: bool = False
    ) -> None:
        """Refuse what is neither text nor a number, and numbers where codes have leading zeros.

        Whole floats may be undotted codes. A batch after ``fit`` is too small to judge that by.
        """
        others = [i for i, v in enumerate(values) if not isinstance(v, str) and not is_missing(v)]
        for i in others:
            if not is_number(values[i]):
                raise LinkError(
                    f"{place(i)}: {quote(values[i])} is a {type(values[i]).__name__}, "
                    "and a code must be a string."
                )
        if not others or not (example := self.names.leading_zero):
            return
        has_points = any("." in _number_text(values[i]) for i in others)
        has_points |= is_batch and not any(isinstance(values[i], Integral) for i in others)
        if not (has_points and self.restore_zeros):
            remedy = ", or pass restore_zeros=True (--restore-zeros)" if has_points else ""
            raise LinkError(
                f"{place(others[0])}: {quote(values[others[0]])} is a number, but codes here have "
                f"leading zeros ({quote(example)}), which numbers lose: one code turns into "
                f"another. Read the column as text from its source (dtype=str){remedy}."
            )

    def code(self, value: object) -> Match:
        if is_missing(value):
            return MISSING
        if not isinstance(value, str):
            text = _number_text(value)
            is_whole = not self.names.leading_zero and "." not in text
            match = (
                UNMATCHED
                if is_whole and isinstance(value, Integral)
                else self.matcher.by_value(text)
            )
            if is_whole and match is UNMATCHED:
                return self.matcher.by_code(text)
            is_same = match.position >= 0 and self.names.codes[match.position] == text
            return one_of("id", match.found) if is_same else match
        match = self.matcher.by_code(str(value))
        if match is UNMATCHED and self.restore_zeros:
            return self.matcher.by_value(value.strip())
        return match

    def code_or_title(self, value: object) -> Match:
        match = self.code(value)
        if match is UNMATCHED and isinstance(value, str) and value not in self.names.absent:
            return self.matcher.by_title(value)
        return match

    def ancestor(self, value: object) -> Match:
        return self.matcher.by_prefix(value) if isinstance(value, str) else UNMATCHED

    def problem(self, value: object, match: Match) -> str:
        """Why a value has no concept, as a sentence."""
        ids = listing(self.names.ids[p] for p in match.found)
        if match.found:
            return f"{quote(value)} is {match.method}: it could be {ids}."
        if str(value).casefold() in ("na", "n/a", "nan", "null", "none"):
            return f"{quote(value)} matches no concept. If it means empty, pass --missing {value}."
        return f"{quote(value)} matches no concept.{self.names.advice(str(value))}"

    def doubts(self, values: Sequence[object], matches: Sequence[Match]) -> list[str]:
        """Reasons to distrust even the values that matched, as sentences."""
        methods = Counter(match.method for match in matches)
        total = len(matches) - methods["missing"]
        failed = [
            value
            for value, match in zip(values, matches, strict=True)
            if match.method in ("unmatched", "conflicting", "ancestor")
        ]
        if not any(match.position >= 0 for match in matches):
            return []
        doubts = []
        digits = [v for v in failed if isinstance(v, str) and v.replace(".", "", 1).isdecimal()]
        padded = [v for v in digits if any(self.matcher.by_code(z + v).found for z in ("0", "00"))]
        if len(failed) >= SUSPECT_SHARE * total:
            doubts.append(
                f"{len(failed):,} of {plural(total, 'distinct value')} failed to link "
                f"({listing(failed, 3)}), so the matches are suspect too: a code from another "
                "system or version, or one that lost a zero, can look like a valid one."
            )
        if padded and 2 * len(padded) >= len(digits):
            doubts.append(
                f"With leading zeros, {listing(padded, 3)} would link. If the column has been "
                "through numbers, the matches are suspect too: a lost zero makes another code."
            )
        exact = [v for v, m in zip(values, matches, strict=True) if m.method == "id"]
        texts = [value.strip() for value in exact if isinstance(value, str)]
        if methods["code"] and (twofold := list(filter(self.matcher.without_point, texts))):
            doubts.append(
                f"{listing(twofold, 3)}: taken as exact ids, though each is also another code "
                "without its point. Keep one part of the hierarchy with root= (--root)."
            )
        short = [str(v) for v, m in zip(values, matches, strict=True) if m.method == "short_title"]
        if methods["title"] and (twofold := list(filter(self._is_anothers_label, short))):
            doubts.append(
                f"{listing(twofold, 3)}: taken as short titles, though each is also the label of "
                "another concept."
            )
        if self.restore_zeros and (
            cut := [
                t for t in texts if self.matcher.by_value(t).method == "ambiguous" and t[0] != "0"
            ]
        ):
            doubts.append(
                f"{listing(cut, 3)}: taken as written, though each is also what is left of "
                "another code that lost a trailing zero."
            )
        return doubts

    def _is_anothers_label(self, title: str) -> bool:
        key = fold(title)
        return not set(self.names.by_label.get(key, ())) <= set(
            self.names.by_short_title.get(key, ())
        )

    def warn_of_doubts(self, values: Sequence[object], matches: Sequence[Match]) -> None:
        pairs = zip(values, matches, strict=True)
        pieces = {
            v: re.split("[,;|]", v) for v, m in pairs if m is UNMATCHED and isinstance(v, str)
        }
        if lists := [
            v for v, parts in pieces.items() if len(parts) > 1 and self.code(parts[0]).found
        ]:
            warn(
                f"{listing(lists, 3)}: each seems to hold several codes. To link them, give each "
                "code a row of its own. The encoder splits such cells itself."
            )
        for doubt in self.doubts(values, matches):
            warn(doubt)


def _number_text(number: object) -> str:
    # A float32 prints as the decimal that was meant; widening it first would not.
    return cell_text(float(str(number)) if isinstance(number, np.floating) else number)

"""Linker: matches the raw values of one column, and checks that the matches are plausible."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from ontokit.errors import LinkError
from ontokit.io.columns import cell_text
from ontokit.linking.matcher import MISSING, is_number, matcher_for
from ontokit.poset import Poset
from ontokit.poset.names import fold
from ontokit.poset.spellings import UNMATCHED, Match, one_of
from ontokit.terminologies.recognition import better_fit
from ontokit.util.messages import listing, plural, quote, warn

# If at least this share of the distinct values fails to link, warn about the matches too.
SUSPECT_SHARE = 0.1

_CODE_LIKE = re.compile(r"(?=.*\d)\S+")


def is_missing(value: object) -> bool:
    """Whether a cell is null or blank."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or value is np.ma.masked or pd.isna(value) is True


class Linker:
    """Matches the raw values of a column, which may be text, numbers or nulls.

    A Matcher looks up one string in one way. A Linker chooses the lookups for a value, explains
    failures, and checks a column as a whole for signs of wrong matches, such as lost zeros. It does
    not split cells or know of rows: TableLinker does that, for whole tables.
    """

    def __init__(self, poset: Poset, restore_zeros: bool = False) -> None:
        self.matcher = matcher_for(poset)
        self.poset, self.names = poset, poset.names
        self.restore_zeros = restore_zeros

    def check_types(
        self, values: Sequence[object], location: Callable[[int], str], is_batch: bool = False
    ) -> None:
        """Refuse what is neither text nor a number, and numbers where codes have leading zeros.

        ``restore_zeros`` allows numbers if any has decimals; whole floats may be undotted codes.
        With ``is_batch`` (rows that arrive after ``fit``, too few to judge), any floats are
        allowed. ``location`` describes where the value with an index is, for the message.
        """
        others = [i for i, v in enumerate(values) if not isinstance(v, str) and not is_missing(v)]
        for i in others:
            if not is_number(values[i]):
                raise LinkError(
                    f"{location(i)}: {quote(values[i])} is a {type(values[i]).__name__}, "
                    "and a code must be a string."
                )
        if not others or not (example := self.names.leading_zero):
            return
        has_points = any("." in number_text(values[i]) for i in others)
        has_points |= is_batch and not any(isinstance(values[i], Integral) for i in others)
        if not (has_points and self.restore_zeros):
            remedy = ", or pass restore_zeros=True" if has_points else ""
            raise LinkError(
                f"{location(others[0])}: {quote(values[others[0]])} is a number, but codes here "
                f"have leading zeros ({quote(example)}), which numbers lose: one code turns into "
                f"another. Read the column as text from its source (dtype=str){remedy}."
            )

    def code(self, value: object) -> Match:
        """Match a value as a code, restoring its lost zeros where that is allowed."""
        if is_missing(value):
            return MISSING
        if not isinstance(value, str):
            text = number_text(value)
            is_whole = not self.names.leading_zero and "." not in text
            is_integer = is_whole and isinstance(value, Integral)
            match = UNMATCHED if is_integer else self.matcher.by_value(text)
            if is_whole and match is UNMATCHED:
                return self.matcher.by_code(text)
            is_same = match.position >= 0 and self.names.codes[match.position] == text
            return one_of("id", match.found) if is_same else match
        match = self.matcher.by_code(str(value))
        if match is UNMATCHED and self.restore_zeros:
            return self.matcher.by_value(value.strip())
        return match

    def code_or_title(self, value: object) -> Match:
        """Match a value as a code or, failing that, as a title."""
        match = self.code(value)
        if match is UNMATCHED and isinstance(value, str) and value not in self.names.absent:
            return self.matcher.by_title(value)
        return match

    def ancestor(self, value: object) -> Match:
        """Match an unknown code to its nearest ancestor."""
        return self.matcher.by_prefix(value) if isinstance(value, str) else UNMATCHED

    def problem(self, value: object, match: Match) -> str:
        """A sentence that explains why a value has no concept."""
        ids = listing(self.names.ids[p] for p in match.found)
        if match.found:
            return f"{quote(value)} is {match.method}: it could be {ids}."
        if str(value).casefold() in ("na", "n/a", "nan", "null", "none"):
            return f"{quote(value)} matches no concept. If it means empty, make it a null."
        if re.match(r"\d+=", str(value)):
            return f'{quote(value)} starts with a version. Give sources by version, such as "icd".'
        return f"{quote(value)} matches no concept.{self.names.advice(str(value))}"

    def doubts(self, values: Sequence[object], matches: Sequence[Match]) -> list[str]:
        """Warnings that even the values that matched may have matched wrongly."""
        methods = Counter(match.method for match in matches)
        total = len(matches) - methods["missing"]
        pairs = list(zip(values, matches, strict=True))
        failed = [v for v, m in pairs if m.method in ("unmatched", "conflicting", "ancestor")]
        # Free text that fails says nothing about the codes beside it.
        failed = [v for v in failed if not isinstance(v, str) or _CODE_LIKE.fullmatch(v.strip())]
        linked = [v for v, m in pairs if m.position >= 0 and m.method != "ancestor"]
        is_suspect = bool(failed) and len(failed) >= SUSPECT_SHARE * total
        other = self._better_fit(linked, failed) if is_suspect else ""
        if not any(match.position >= 0 for match in matches):
            return [other] if other else []
        doubts = []
        is_stray = len(failed) == 1 and total > 2 and not (other or methods["conflicting"])
        if is_suspect and not is_stray:
            doubts.append(
                f"{len(failed):,} of {plural(total, 'distinct value')} failed to link "
                f"({listing(failed, 3)}), so the matches are suspect too: a code from another "
                f"system or version can look like a valid one. {other}".rstrip()
            )
        digits = [v for v in failed if isinstance(v, str) and v.replace(".", "", 1).isdecimal()]
        padded = [v for v in digits if any(self.matcher.by_code(z + v).found for z in ("0", "00"))]
        if padded and 2 * len(padded) >= len(digits) and not other:
            doubts.append(
                f"With leading zeros, {listing(padded, 3)} would link. If the column was ever "
                "stored as numbers, the matches are suspect too: a lost zero makes another code."
            )
        exact = [v for v, m in pairs if m.method == "id"]
        texts = [value.strip() for value in exact if isinstance(value, str)]
        if methods["code"] and (ambiguous := list(filter(self.matcher.without_point, texts))):
            doubts.append(
                f"{listing(ambiguous, 3)}: taken as exact ids, though each is also another code "
                "without its point. Keep one part of the hierarchy with root=."
            )
        if methods["alias"] and (ambiguous := self._also_aliases(exact)):
            doubts.append(
                f"{listing(ambiguous, 3)}: taken as ids, though each is also an alternative id of "
                "another concept, and other values are alternative ids."
            )
        short = [str(v) for v, m in pairs if m.method == "short_title"]
        if methods["title"] and (ambiguous := list(filter(self._labels_another, short))):
            doubts.append(
                f"{listing(ambiguous, 3)}: taken as short titles, though each is also the label of "
                "another concept."
            )
        if self.restore_zeros:
            ambiguous = [t for t in texts if self.matcher.by_value(t).method == "ambiguous"]
            if ambiguous := [text for text in ambiguous if text[0] != "0"]:
                doubts.append(
                    f"{listing(ambiguous, 3)}: taken as written, though each could also be "
                    "another code that lost a trailing zero."
                )
        return doubts

    def language_doubts(self, titles: Sequence[object], matches: Sequence[Match]) -> list[str]:
        """A warning of the titles that matched only in another language than the chosen one."""
        pairs = zip(titles, matches, strict=True)
        if not (foreign := dict.fromkeys(t for t, m in pairs if m.method == "translation")):
            return []
        return [
            f"{listing(foreign, 3)}: linked by a name in another language, as none in "
            f"{quote(self.names.language)} matches. To choose the language, load with language=."
        ]

    def _better_fit(self, linked: list[object], failed: list[object]) -> str:
        unknown = [v for v in failed if isinstance(v, str) and not self.names.is_outside(v)]
        # A value that only its title contradicts is known here, and is no sign of another system.
        known = [v for v in unknown if self.matcher.by_code(v).found]
        return better_fit(self.poset, [*map(str, linked), *known], set(unknown).difference(known))

    def _also_aliases(self, ids: list[object]) -> list[str]:
        """The ids that are also another concept's alias, as an OMOP id may be an RxNorm code."""
        names = self.names
        texts = (id_.strip() if isinstance(id_, str) else number_text(id_) for id_ in ids)
        return [t for t in texts if set(names.by_alias.get(t, ())) - {names.by_id.get(t)}]

    def _labels_another(self, title: str) -> bool:
        """Whether this short title is also the label of a different concept."""
        key, names = fold(title), self.names
        return not set(names.by_label.get(key, ())) <= set(names.by_short_title.get(key, ()))

    def warn_of_doubts(self, values: Sequence[object], matches: Sequence[Match]) -> None:
        """Warn of values that look like lists of codes, and of each of ``doubts``."""
        pairs = zip(values, matches, strict=True)
        texts = dict.fromkeys(v for v, m in pairs if m.method == "unmatched" and isinstance(v, str))
        firsts = {text: re.split("[,;|]", text)[0] for text in texts}
        if lists := [v for v, first in firsts.items() if first != v and self.code(first).found]:
            warn(
                f"{listing(lists, 3)}: each seems to hold several codes. To link them, give each "
                "code a row of its own. The encoder splits such cells itself."
            )
        for doubt in self.doubts(values, matches):
            warn(doubt)


def number_text(number: object) -> str:
    """A cell as text."""
    # A float32 prints as the decimal that was meant; widening it first would not.
    return cell_text(float(str(number)) if isinstance(number, np.floating) else number)

"""Read the output of MetaMap and PubTator as a sequence of ids for each document."""

from __future__ import annotations

import math
import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby
from operator import itemgetter

from ontokit.errors import FileError
from ontokit.util.messages import quote

Lines = Iterable[tuple[int, str]]
Occurrence = tuple[object, int, str]  # document, position, id

MMI_LINE = re.compile(r"[^|\t]*\|(MMI?|AA|UA)\|")
PUBTATOR_LINE = re.compile(r"[^|\t]+\|[ta]\||[^\t]+\t\d+\t\d+\t[^\t]+\t[A-Za-z][A-Za-z_]+\t")

# What the readers count in ``notes``, for one warning about the whole corpus.
SHARED_ID = (
    "Texts that have the id of the one before: {:,}. They were told apart by a rising score or a "
    "repeated concept, which misses some, so give each text an id of its own."
)
NO_ID = "Mentions that have no id, and are left out: {:,}."

_POSITIONS = re.compile(r"\[?\d{1,18}[/:]\d[\d/:;,^\[\]]*")
_BLANK = string.whitespace + "\xa0\x1a"
_OFFSET = re.compile(r"\d{1,18}")
_PASSAGE = re.compile(r"[^|\t]+\|(\w+)\|")
_VARIANT_TYPE = re.compile(r"mutation|variant|snp|allele|acidchange", re.IGNORECASE)
_VARIANT_ID = re.compile(r"tmVar:|HGVS:|RS#:|[a-z]?\|[A-Za-z]+\|")
_MISSING_ID = re.compile(r"(\w+:)?(-1?|none|null)?", re.IGNORECASE)


def _sequences(entries: Iterable[Occurrence]) -> Iterator[list[str]]:
    for _, found in groupby(entries, itemgetter(0)):
        yield [id_ for _, _, id_ in sorted(found, key=itemgetter(1))]


def read_mmi(name: str, lines: Lines, notes: Counter[str]) -> Iterator[list[str]]:
    """Read MetaMap's fielded MMI output, which has a line for each concept, sorted by score.

    The positions field gives the order in the text. In it, semicolons or brackets separate the
    occurrences, and commas join the pieces of one occurrence. MetaMap gives all texts that have no
    id the same one, so a rising score or a repeated concept also starts the next text.
    """

    def entries() -> Iterator[Occurrence]:
        document, last_id, last_score, seen = 0, None, math.inf, set[str]()
        for id_, score, concept, positions in _mmi_fields(name, lines):
            if id_ != last_id or score > last_score or concept in seen:
                notes[SHARED_ID] += id_ == last_id
                document, seen = document + 1, set()
            last_id, last_score = id_, score
            if not concept:
                notes[NO_ID] += 1
                continue
            seen.add(concept)
            for occurrence in re.split(r";|\],", positions):
                if start := _OFFSET.search(occurrence):
                    yield document, int(start[0]), concept

    return _sequences(entries())


def _mmi_fields(name: str, lines: Lines) -> Iterator[tuple[str, float, str, str]]:
    """The text's id, the score, the concept and the positions in each line of a concept."""
    # MetaMap prints its command line and options first.
    for number, line in dropwhile(lambda numbered: "|" not in numbered[1], lines):
        kind, fields = MMI_LINE.match(line.strip()), [field.strip() for field in line.split("|")]
        if not line.strip(_BLANK) or (kind and kind[1] in ("AA", "UA")):
            continue
        # Search from the right: the quoted text may contain a "|", and MetaMapLite may have no
        # field for the location. The tree codes come last, so a line without them was cut.
        positions = next(filter(_POSITIONS.fullmatch, fields[-2:6:-1]), None)
        if not kind or not positions:
            raise FileError(
                f"{name}: line {number:,}: expected the ten fields of MetaMap's fielded MMI "
                f"output (-N), not {quote(line.strip())}."
            )
        score = re.fullmatch(r"-?\d+(\.\d+)?", fields[2].replace(",", "."))
        yield fields[0], float(score[0]) if score else math.nan, fields[4], positions


def read_pubtator(name: str, lines: Lines, notes: Counter[str]) -> Iterator[list[str]]:
    """Read PubTator's mentions (document, start, end, text, type, ids), and skip relations.

    A title starts a new document, even if its id is that of the one before.
    """

    def entries() -> Iterator[Occurrence]:
        titles = 0
        for number, line in lines:
            if passage := _PASSAGE.match(line):
                titles += passage[1] == "t"
                continue
            fields = [field.strip() for field in line.split("\t")]
            is_relation = len(fields) >= 4 and any(map(str.isalpha, fields[1]))
            if is_relation or not line.strip(_BLANK):
                continue
            if len(fields) < 5 or not all(map(_OFFSET.fullmatch, fields[1:3])):
                raise FileError(
                    f"{name}: line {number:,}: expected a PubTator title, abstract, mention or "
                    f"relation, not {quote(line.strip())}."
                )
            ids = _mention_ids(fields[4], fields[5] if len(fields) > 5 else "")
            notes[NO_ID] += not ids
            yield from (((titles, fields[0]), int(fields[1]), id_) for id_ in ids)

    return _sequences(entries())


def _mention_ids(kind: str, given: str) -> list[str]:
    """The one id of a variant, or those of a mention such as "breast and ovarian cancer"."""
    if _VARIANT_TYPE.search(kind) or _VARIANT_ID.match(given):
        # The group is a number within one document, and would make two tokens of one variant.
        ids = [re.sub(r";VariantGroup:\d+", "", given)]
    else:
        ids = [id_.strip() for id_ in re.split(r"[|;,+]", given)]
    # A bare number may be a gene's or a species', so prefix the mention's type.
    ids = [f"{kind}:{id_}" if id_.isdecimal() else id_ for id_ in dict.fromkeys(ids)]
    return [id_ for id_ in ids if not _MISSING_ID.fullmatch(id_)]

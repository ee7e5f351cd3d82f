"""Read the output of MetaMap and PubTator as a sequence of ids for each document."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby
from operator import itemgetter

from ontokit.errors import FileError
from ontokit.util.messages import quote

Lines = Iterable[tuple[int, str]]
Occurrence = tuple[str, int, str]  # document, position, id

MMI_LINE = re.compile(r"[^|]*\|(MMI?|AA|UA)\|")
PUBTATOR_TEXT = re.compile(r"[^|\t]+\|[ta]\|")

_POSITIONS = re.compile(r"\[?\d+[/:]\d+[\d/:;,^\[\]]*")


def _sequences(entries: Iterable[Occurrence]) -> Iterator[list[str]]:
    for _, found in groupby(entries, itemgetter(0)):
        yield [id_ for _, _, id_ in sorted(found, key=itemgetter(1)) if id_]


def read_mmi(name: str, lines: Lines) -> Iterator[list[str]]:
    """Read MetaMap's fielded MMI output, which has a line for each concept, sorted by score.

    The positions field gives the order in the text. In it, semicolons or brackets separate the
    occurrences, and commas join the pieces of one occurrence.
    """

    def entries() -> Iterator[Occurrence]:
        # MetaMap prints its command line and options first.
        for number, line in dropwhile(lambda numbered: "|" not in numbered[1], lines):
            kind, fields = MMI_LINE.match(line), line.rstrip().split("|")
            if line.isspace() or (kind and kind[1] in ("AA", "UA")):
                continue
            # Search from the right, because the quoted text may contain a "|".
            positions = next(filter(_POSITIONS.fullmatch, fields[:7:-1]), None)
            if not kind or not positions or len(fields) < 10:
                raise FileError(
                    f"{name}: line {number:,}: expected the ten fields of MetaMap's fielded MMI "
                    f"output (-N), not {quote(line.strip())}."
                )
            for occurrence in re.split(r";|\],", positions):
                if start := re.search(r"\d+", occurrence):
                    yield fields[0], int(start[0]), fields[4]

    return _sequences(entries())


def read_pubtator(name: str, lines: Lines) -> Iterator[list[str]]:
    """Read PubTator's mentions (document, start, end, text, type, ids), and skip relations."""

    def entries() -> Iterator[Occurrence]:
        for number, line in lines:
            if line.isspace() or PUBTATOR_TEXT.match(line):
                continue
            fields = line.rstrip("\r\n").split("\t")
            if len(fields) >= 4 and not fields[1].isdecimal():
                continue
            if len(fields) < 5 or not fields[2].isdecimal():
                raise FileError(
                    f"{name}: line {number:,}: expected a PubTator title, abstract, mention or "
                    f"relation, not {quote(line.strip())}."
                )
            given = fields[5].strip() if len(fields) > 5 else ""
            for id_ in [given] if "Mutation" in fields[4] else re.split(r"[|;,+]", given):
                # A bare number may be a gene's or a species', so prefix the mention's type.
                id_ = f"{fields[4]}:{id_}" if id_.isdecimal() else id_.strip()
                yield fields[0], int(fields[1]), "" if id_ in ("-", "-1", "None") else id_

    return _sequences(entries())

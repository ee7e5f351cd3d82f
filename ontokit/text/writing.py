"""Annotations out, a document at a time."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator

from ontokit.io.tables.writing import inert
from ontokit.poset import Poset
from ontokit.text.annotator import Mention

ENDINGS = [f".{kind}{packed}" for kind in ("csv", "tsv", "jsonl", "txt") for packed in ("", ".gz")]
COLUMNS = ["document", "start", "end", "text", "concept", "label", "others"]


def annotation_lines(
    poset: Poset, documents: Iterable[tuple[str, list[Mention]]], kind: str
) -> Iterator[str]:
    """A document is a line of ids (``txt``), an object (``jsonl``), or a row for each mention."""
    names = poset.names
    if kind in ("csv", "tsv"):
        yield _rows([COLUMNS], kind)
    for id_, mentions in documents:
        if kind == "txt":
            yield " ".join(_token(poset, mention.concept) for mention in mentions) + "\n"
        elif kind == "jsonl":
            record = {"document": id_, "mentions": [mention._asdict() for mention in mentions]}
            yield json.dumps(record, ensure_ascii=False) + "\n"
        else:
            rows = (
                (
                    id_,
                    m.start,
                    m.end,
                    m.text,
                    m.concept,
                    names.label(names.by_id[m.concept]),
                    "|".join(m.others),
                )
                for m in mentions
            )
            yield _rows(rows, kind)


def _token(poset: Poset, concept: str) -> str:
    """An id that holds a separator is written as its IRI."""
    return concept if set(concept).isdisjoint(" \t,;|") else poset.iri(concept)


def _rows(rows: Iterable[Iterable[object]], kind: str) -> str:
    writer = csv.writer(text := io.StringIO(), delimiter=",\t"[kind == "tsv"], lineterminator="\n")
    writer.writerows([inert(str(cell)) for cell in row] for row in rows)
    return text.getvalue()

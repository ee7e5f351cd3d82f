"""Format an annotator's mentions as lines of output, one document at a time."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from ontokit.io.columns import csv_line
from ontokit.poset import Poset
from ontokit.text.annotator import Mention

ENDINGS = [f".{kind}{gz}" for kind in ("csv", "tsv", "jsonl", "txt") for gz in ("", ".gz")]
COLUMNS = ["document", "start", "end", "text", "concept", "label", "others"]


def annotation_lines(
    poset: Poset, documents: Iterable[tuple[str, list[Mention]]], kind: str
) -> Iterator[str]:
    """Yield each document as a line of ids (txt), an object (jsonl), or rows (csv and tsv)."""
    if kind in ("csv", "tsv"):
        yield _rows([COLUMNS], kind)
    for id_, mentions in documents:
        if kind == "txt":
            yield " ".join(_token(poset, mention.concept) for mention in mentions) + "\n"
        elif kind == "jsonl":
            record = {"document": id_, "mentions": [mention._asdict() for mention in mentions]}
            yield json.dumps(record, ensure_ascii=False) + "\n"
        else:
            yield _rows(((id_, *_cells(poset, mention)) for mention in mentions), kind)


def _cells(poset: Poset, m: Mention) -> tuple[object, ...]:
    label = poset.names.label(poset.names.by_id[m.concept])
    return m.start, m.end, m.text, m.concept, label, "|".join(m.others)


def _token(poset: Poset, concept: str) -> str:
    """The id, or the IRI if the id contains a delimiter."""
    return concept if set(concept).isdisjoint(" \t,;|") else poset.iri(concept)


def _rows(rows: Iterable[Iterable[object]], kind: str) -> str:
    delimiter = "\t" if kind == "tsv" else ","
    return "".join(csv_line(row, delimiter) + "\n" for row in rows)

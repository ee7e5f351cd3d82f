"""The columns of a table that hold names, definitions and references, such as ``synonyms_fr``."""

import re

from ontokit.io.columns import header_key
from ontokit.loading.header_languages import split_language
from ontokit.poset.facts import NAME_KINDS, FactKind
from ontokit.poset.name_tables import PLAIN_KINDS, TABLE_OF

NO_LANGUAGE = "none"  # As in JSON-LD.
FACT_COLUMNS: dict[FactKind, str] = {
    "preferred": "preferred_labels",
    "exact": "exact_synonyms",
    "synonym": "synonyms",
    "short_title": "short_titles",
    "hidden": "hidden_labels",
    "related": "related_synonyms",
    "broad": "broad_synonyms",
    "narrow": "narrow_synonyms",
    "definition": "definitions",
    "xref": "xrefs",
    "exactMatch": "exact_matches",
    "closeMatch": "close_matches",
    "broadMatch": "broad_matches",
    "narrowMatch": "narrow_matches",
    "relatedMatch": "related_matches",
    "consider": "consider",
}
_OTHER_HEADERS: dict[FactKind, tuple[str, ...]] = {
    "synonym": ("alt_labels",),
    "xref": ("cross_references", "dbxrefs", "database_cross_references"),
}
_KINDS = {
    header_key(form): kind
    for kind, name in FACT_COLUMNS.items()
    for plural in (name, *_OTHER_HEADERS.get(kind, ()))
    for form in (plural, re.sub("(?<=ch)es$|s$", "", plural))
    if form != "preferred_label"  # That is the label.
}
_SUMMARY_KINDS: dict[str, FactKind] = {k: PLAIN_KINDS[table] for k, table in TABLE_OF.items()}


def summary_kind(kind: str, text: str, label: str) -> FactKind | None:
    """The kind whose column may list this name too, as ``synonyms`` does an exact synonym."""
    return None if (kind, text) == ("preferred", label) else _SUMMARY_KINDS.get(kind)


def fact_column(header: str, wanted: str) -> tuple[FactKind, str] | None:
    """The kind of fact that a header names, and its language; None if it names none."""
    stem, at, tag = header.partition("@")
    if not at and header_key(header) not in _KINDS:
        stem, tag = split_language(header, wanted)
    kind = _KINDS.get(header_key(stem))
    if kind is None or (tag and kind not in (*NAME_KINDS, "definition")):
        return None
    return kind, tag

"""An extract as a table of edges."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from ontokit.loading.layouts.columns import LIST_COLUMNS, join_list
from ontokit.loading.layouts.fact_columns import FACT_COLUMNS
from ontokit.loading.writers.extract import Concept, Extract
from ontokit.poset.draft import IS_A


def edge_table(extract: Extract) -> pd.DataFrame:
    """A row for each concept and parent. A root or an obsolete concept has one, with no parent."""
    names, concepts = extract.poset.names, extract.concepts
    if names.senses:
        extract.lose("a table cannot hold the numbers of word senses. Write .ttl to keep them")
    extract.lose_schemes()
    lists: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for kind in ("alias", "replaced"):
        for node, text in names.further(kind):
            lists[LIST_COLUMNS[kind]][node].append(text)
    for node, concept in enumerate(concepts):
        for title, text in _fact_cells(concept):
            lists[title][node].append(text)

    edges = [
        (node, relation, parent and parent.id)
        for node, concept in enumerate(concepts)
        for relation, parent in concept.parents or [(None, None)]
    ]
    nodes, relations, parents = map(list, zip(*edges, strict=True))
    rows = [concepts[node] for node in nodes]
    table = {
        "id": [c.id for c in rows],
        "parent": parents,
        "label": [c.label or None for c in rows],
    }
    table["iri"] = [c.iri for c in rows]
    if any(names.level_names):
        table["named_level"] = [c.level or None for c in rows]
    for title in sorted(lists):
        table[title] = [join_list(lists[title].get(node, [])) for node in nodes]
    if concepts[-1].is_obsolete:
        table["obsolete"] = ["true" if c.is_obsolete else None for c in rows]
    if set(relations) - {None, IS_A}:
        table["relation"] = relations
        table["relation_iri"] = list(map(extract.relations.get, relations))
    if names.scheme:
        table["concept_scheme"] = [join_list(list(filter(None, names.scheme)))] + [None] * (
            len(rows) - 1
        )
    return pd.DataFrame(table)


def _fact_cells(concept: Concept) -> Iterator[tuple[str, str]]:
    """Each (column, text) that says more than the column "label" does."""
    preferred = [fact[1:] for fact in concept.facts if fact.kind == "preferred"]
    is_plain = preferred == [(concept.label, "")]
    for kind, text, language in concept.facts:
        if kind in FACT_COLUMNS and not (is_plain and kind == "preferred"):
            yield FACT_COLUMNS[kind] + (language and f"@{language}"), text
    yield from (("replaced_by", new.id) for new in concept.replaced_by)

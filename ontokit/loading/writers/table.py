"""An extract as a table of edges."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from ontokit.loading.layouts.columns import LIST_COLUMNS, join_list
from ontokit.loading.layouts.fact_columns import FACT_COLUMNS, NO_LANGUAGE, summary_kind
from ontokit.loading.writers.extract import Extract, FullConcept
from ontokit.poset.draft import IS_A


def edge_table(extract: Extract) -> pd.DataFrame:
    """A row for each live concept and parent. A root has one, with no parent.

    The ``LIST_COLUMNS`` come first, with the names in the hierarchy's language. Later columns give
    those names' kinds and languages, and the other facts.
    """
    names = extract.poset.names
    concepts = extract.concepts[: len(extract.poset)]
    if names.senses:
        extract.lose("a table cannot hold the numbers of word senses. Write .ttl to keep them")
    for old in extract.concepts[len(concepts) :]:
        if old.facts or not old.replaced_by:
            problem = "a table has no rows for obsolete concepts, only replaced ids in former_ids"
            extract.lose(problem, old.id)
    extract.lose_schemes()
    lists: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for kind, title in LIST_COLUMNS.items():
        for node, text in names.further(kind):
            lists[title][node].append(text)
    first = list(lists)
    for node, concept in enumerate(concepts):
        for title, text in _fact_cells(concept):
            lists[title][node].append(text)

    no_parent: Sequence[tuple[str | None, str | None]] = [(None, None)]
    edges = [
        (node, relation, parent)
        for node, concept in enumerate(concepts)
        for relation, parent in [(r, p.id) for r, p in concept.parents] or no_parent
    ]
    nodes, relations, parents = map(list, zip(*edges, strict=True))
    rows = [concepts[node] for node in nodes]
    table = {
        "id": [c.id for c in rows],
        "parent": parents,
        "label": [c.label or None for c in rows],
    }
    table["iri"] = [c.iri for c in rows]
    for title in first + sorted(lists.keys() - first):
        table[title] = [join_list(lists[title].get(node, [])) for node in nodes]
    if any(names.level_names):
        table["named_level"] = [c.level or None for c in rows]
    if set(relations) - {None, IS_A}:
        table["relation"] = relations
        table["relation_iri"] = list(map(extract.relations.get, relations))
    if names.scheme:
        table["concept_scheme"] = [join_list(list(filter(None, names.scheme)))] + [None] * (
            len(rows) - 1
        )
    return pd.DataFrame(table)


def _fact_cells(concept: FullConcept) -> Iterator[tuple[str, str]]:
    """Each (column, text) that says more than "label" and the ``LIST_COLUMNS`` do."""
    preferred = [fact[1:] for fact in concept.facts if fact.kind == "preferred"]
    is_plain = preferred == [(concept.label, "")]
    uses = Counter((summary_kind(f.kind, f.text, concept.label), f.text) for f in concept.facts)
    for kind, text, language in concept.facts:
        if kind not in FACT_COLUMNS or (is_plain and kind == "preferred"):
            continue
        if language or summary_kind(kind, text, concept.label) != kind:
            yield FACT_COLUMNS[kind] + (language and f"@{language}"), text
        elif uses[kind, text] > 1:  # Or else the text's other kind would be read as its only one.
            yield f"{FACT_COLUMNS[kind]}@{NO_LANGUAGE}", text

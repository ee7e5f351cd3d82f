"""Joining the concepts of a table or a graph, which have only ids, to those of other sources."""

from collections import defaultdict
from typing import Any

import pyoxigraph as ox

from ontokit.loading.options import Options
from ontokit.loading.vocabulary import LocalStore, Vocabulary
from ontokit.poset.draft import OWN_IRI, curie, local_name
from ontokit.poset.names import fold
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import listing, plural, warn

MIN_UNDOTTED = 3  # A shorter id, such as 11, is not taken for a code without its point.


def _term(name: str) -> ox.NamedNode:
    prefix, _, local = name.partition(":")
    return ox.NamedNode(PREFIXES[prefix] + local)


_LABEL, _NOTATION, _SUBCLASS = map(_term, ("rdfs:label", "skos:notation", "rdfs:subClassOf"))
_AS_SKOS = {_term("owl:Class"): _term("skos:Concept"), _SUBCLASS: _term("skos:broader")}


def join_by_id(store: ox.Store, options: Options) -> list[str]:
    """Rewrite the store so that an id that another source has is that source's concept.

    Returns notes for the report.
    """

    def rows(vocabulary: str, query: str) -> list[Any]:
        text = Vocabulary.shipped(vocabulary, options).query(query) or ""
        return list(LocalStore(store).rows(text))

    notations = rows("owl", "notations")
    own = {concept: text.value for concept, text in notations if concept.value.startswith(OWN_IRI)}
    if not own:
        return []
    found = {v: {row[0] for row in rows(v, "concepts")} - own.keys() for v in ("owl", "skos")}
    is_skos = len(found["skos"]) > len(found["owl"])
    vocabulary = "skos" if is_skos else "owl"
    others = found[vocabulary].union(*rows(vocabulary, "edges")) - own.keys()
    matches = _matches(own, others, notations, rows(vocabulary, "aliases"))
    labels = defaultdict(set)
    for concept, text, _ in rows(vocabulary, "labels"):
        labels[concept].add(fold(text.value))
    _warn_of_headings(store, own, matches, labels)

    quads = {q for c in own for q in store.quads_for_pattern(c, None, None, ox.DefaultGraph())}
    quads |= {q for c in own for q in store.quads_for_pattern(None, None, c, ox.DefaultGraph())}
    renamed = matches | (_AS_SKOS if is_skos else {})
    for quad in quads:
        store.remove(quad)
    for quad in quads:
        subject, predicate, value = (renamed.get(term, term) for term in quad.triple)
        if quad.subject in matches and predicate == _LABEL and labels[subject]:
            if fold(value.value) not in labels[subject]:
                store.add(ox.Quad(subject, _term("skos:altLabel"), value))
        elif not (quad.subject in matches and predicate == _NOTATION):
            store.add(ox.Quad(subject, predicate, value))
    ids = sorted(own[concept] for concept in matches)
    note = f"Joined {plural(len(ids), 'id')} to the concepts of another source: {listing(ids)}."
    return [note] if ids else []


def _matches(
    own: dict[Any, str], others: set[Any], notations: list[Any], aliases: list[Any]
) -> dict[Any, Any]:
    """The concept that each id names: as its id, its alternative id, or its code with no point."""
    codes = [(concept, text.value.strip()) for concept, text in notations if concept in others]
    uncoded = others.difference(concept for concept, _ in codes)
    codes += [(concept, curie(concept.value) or local_name(concept.value)) for concept in uncoded]
    alternatives = [(concept, text.value.strip()) for concept, text in aliases if concept in others]
    undotted = [(concept, code.replace(".", "")) for concept, code in codes]
    named: dict[str, set[Any]] = {}
    for entries in ([e for e in undotted if len(e[1]) >= MIN_UNDOTTED], alternatives, codes):
        index = defaultdict(set)
        for concept, text in entries:
            index[text].add(concept)
        named |= index
    if unclear := sorted(id_ for id_ in own.values() if len(named.get(id_, ())) > 1):
        warn(
            f"The ids {listing(unclear)} each fit several concepts of the other sources, and are "
            "kept as concepts of their own. Give their IRIs."
        )
    return {c: next(iter(named[id_])) for c, id_ in own.items() if len(named.get(id_, ())) == 1}


def _warn_of_headings(
    store: ox.Store, own: dict[Any, str], matches: dict[Any, Any], labels: dict[Any, set[str]]
) -> None:
    """Warn where a table's own heading, such as group 101, seems to match a code by chance."""
    edges = [(q.subject, q.object) for q in store.quads_for_pattern(None, _SUBCLASS, None)]
    headings = {parent for child, parent in edges if child in matches and parent in own}
    has_own_headings = not headings <= matches.keys()
    doubtful = []
    for heading in {parent for _, parent in edges} & matches.keys():
        ours, theirs = labels[heading], labels[matches[heading]]
        if ours.isdisjoint(theirs) if ours and theirs else has_own_headings and heading in headings:
            doubtful.append(own[heading])
    if doubtful:
        warn(
            f"The parents {listing(sorted(doubtful))} are read as the concepts of another source "
            "that have these ids. If they are groups of your own, give their ids a prefix."
        )

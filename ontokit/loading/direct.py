"""The direct route: from a parser's draft to the poset, with no triples in between.

It must give what writing the draft as Turtle and running the OWL queries would give. A load for
which that is not plain, such as one that names ``owl:Thing``, takes the route through RDF.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter

from ontokit.loading.extraction import Extraction
from ontokit.loading.labelling import choose_language
from ontokit.loading.obsolescence import mark_obsolete
from ontokit.loading.options import Options
from ontokit.loading.triple_sink import TripleSink
from ontokit.loading.vocabulary import LocalStore
from ontokit.poset.draft import IS_A, Draft, relation_iri, relation_named
from ontokit.poset.names import KINDS
from ontokit.sparql.templates import PREFIXES

# The queries treat some IRIs that start with these as more than concepts.
_RESERVED = (PREFIXES["owl"], PREFIXES["oio"], "http://purl.bioontology.org/", relation_iri(""))
_SPARQL_OPTIONS = ("vocabulary", "predicate", "edge_query", "graph", "scheme", "reason")
_CHUNK = 1 << 16


def needs_rdf(draft: Draft, options: Options) -> bool:
    """Whether the result, or the message of an error, depends on the draft's triples."""
    if any(getattr(options, name) for name in _SPARQL_OPTIONS):
        return True
    if not (draft.declared and draft.edges.get(IS_A)) or draft.unsatisfiable:
        return True
    if any(relation_named(name) not in draft.edges for name in options.relations):
        return True
    if _has_surrogate(_texts(draft)):
        return True
    pairs = chain(*draft.edges.values(), draft.equivalent)
    iris = _joined(chain(draft.declared, chain.from_iterable(pairs), draft.obsolete))
    return any(_has_surrogate([text]) or any(s in text for s in _RESERVED) for text in iris)


def _texts(draft: Draft) -> Iterator[str]:
    names = map(itemgetter(1), chain(*draft.further.values(), *draft.facts.values(), draft.senses))
    by_concept = (each.values() for each in (draft.notations, draft.labels, draft.level_names))
    return _joined(chain(*by_concept, names, *draft.obsolete.values(), draft.scheme or ()))


def _joined(texts: Iterable[str]) -> Iterator[str]:
    """Many texts as a few long ones, which are much faster to search."""
    texts = iter(texts)
    while chunk := list(islice(texts, _CHUNK)):
        yield "".join(chunk)


def _has_surrogate(texts: Iterable[str]) -> bool:
    """Whether a text holds half of a surrogate pair, which Turtle cannot."""
    try:
        for text in texts:
            text.encode()
    except UnicodeEncodeError:
        return True
    return False


def relations_store(draft: Draft, options: Options) -> LocalStore:
    """A store that only declares the draft's relations, for the checks of ``relations=``."""
    sink = TripleSink(options)
    sink.add_draft(
        Draft(edges={name: [] for name in draft.edges}, relation_iris=draft.relation_iris)
    )
    return LocalStore(sink.store)


@dataclass
class DirectExtraction(Extraction):
    """Tidies a parser's own ``draft`` in place. ``source`` is its ``relations_store``."""

    def run(self, queries: Mapping[str, Sequence[str]]) -> Draft:
        draft = self.draft
        draft.edges = {relation: draft.edges[relation] for relation in queries}
        self._note_empty_relations()
        draft.inferred, draft.excluded, draft.outside_scheme = [], set(), set()  # Never written.
        for texts in (draft.notations, draft.labels, draft.level_names):
            if not _are_stripped(list(texts.values())):
                stripped = _stripped(texts.items())
                texts.clear()
                texts.update(stripped)
        for kind in KINDS:
            entries = draft.further.setdefault(kind, [])
            if not _are_stripped(list(map(itemgetter(1), entries))):
                draft.further[kind] = _stripped(entries)
        obsolete, draft.obsolete = draft.obsolete, {}
        replacements = [(old, new) for old, new_ones in obsolete.items() for new in new_ones]
        if obsolete:
            mark_obsolete(draft, set(obsolete), replacements, self.notes)
        senses, draft.senses = draft.senses, []
        draft.pos = draft.pos if senses else ""
        self._add_senses((concept, word, "", max(number, 0)) for concept, word, number in senses)
        draft.language = draft.language or choose_language(draft, self.options.language)
        return draft


def _are_stripped(texts: list[str]) -> bool:
    return all(texts) and list(map(str.strip, texts)) == texts


def _stripped(entries: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(concept, stripped) for concept, text in entries if (stripped := text.strip())]

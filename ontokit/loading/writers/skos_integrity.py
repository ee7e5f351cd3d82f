"""Making a concept's facts meet the integrity conditions of the SKOS Reference."""

from ontokit.loading.writers.extract import Extract, Fact, FullConcept

_LABELS = ("preferred", "synonym", "hidden")
_MAPPINGS = ("exactMatch", "broadMatch", "narrowMatch", "relatedMatch")


def valid_facts(extract: Extract, concept: FullConcept, facts: list[Fact]) -> list[Fact]:
    """The facts that SKOS allows together. ``extract`` is told of each change."""
    preferred: dict[str, str] = {}
    changed = []
    for fact in facts:  # S14: one prefLabel for each language. The label comes first.
        if fact.kind == "preferred" and preferred.setdefault(fact.language, fact.text) != fact.text:
            extract.lose("a second prefLabel in one language is written as an altLabel", concept.id)
            fact = fact._replace(kind="synonym")
        changed.append(fact)
    # S13: the three kinds of label are disjoint.
    facts = _disjoint(changed, _LABELS)
    if len(facts) < len(changed):
        extract.lose("a text that is two kinds of SKOS label is written as one", concept.id)
    facts += exact_as_alt_labels(facts, {fact[1:] for fact in facts if fact.kind in _LABELS})
    # S46 and S27: an exact match is no other match, and a related one is not broader or narrower.
    valid = [f for f in _disjoint(facts, _MAPPINGS) if not _is_in_line(extract, concept, f)]
    if len(valid) < len(facts):
        extract.lose("left out mappings that contradict another mapping or an edge", concept.id)
    return valid


def exact_as_alt_labels(facts: list[Fact], taken: set[tuple[str, str]]) -> list[Fact]:
    """The exact synonyms, for readers that know only SKOS, but for each (text, language) taken."""
    return [f._replace(kind="synonym") for f in facts if f.kind == "exact" and f[1:] not in taken]


def _disjoint(facts: list[Fact], kinds: tuple[str, ...]) -> list[Fact]:
    """The facts, with each text under only the first of the ``kinds`` that has it."""
    first = {f[1:]: kind for kind in reversed(kinds) for f in facts if f.kind == kind}
    return [fact for fact in facts if fact.kind not in kinds or fact.kind == first[fact[1:]]]


def _is_in_line(extract: Extract, concept: FullConcept, fact: Fact) -> bool:
    """Whether this is a related match with an ancestor or a descendant."""
    poset = extract.poset
    if fact.kind != "relatedMatch" or fact.text not in poset.names.by_iri:
        return False
    return poset.is_a(concept.iri, fact.text) or poset.is_a(fact.text, concept.iri)

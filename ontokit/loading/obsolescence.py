"""Deciding which concepts of a draft are obsolete, and what replaces them."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter

from ontokit.poset.draft import IS_A, Draft, curie, local_name
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import listing

# Classes that only mark what is below them. Like owl:Thing, they are never concepts.
MARKERS = frozenset([f"{PREFIXES['owl']}DeprecatedClass", f"{PREFIXES['oio']}ObsoleteClass"])


def mark_obsolete(
    draft: Draft, marked: set[str], replacements: list[tuple[str, str]], notes: list[str]
) -> None:
    """Fill ``draft.obsolete`` from the ``marked`` IRIs and the ``(old, new)`` statements.

    A concept that is replaced but not marked is obsolete only if it has no edge. An undeclared IRI
    that leads to a concept is an obsolete concept if it is marked, and otherwise a former id.
    """
    edges = list(chain.from_iterable(draft.edges.values()))
    marked = marked - MARKERS
    if not MARKERS.isdisjoint(map(itemgetter(1), edges)) or not MARKERS.isdisjoint(draft.declared):
        marked |= _remove_markers(draft)
    if not marked and not replacements:
        return
    linked = set(chain.from_iterable(edges)) - MARKERS
    concepts = draft.declared | linked
    successors = _resolved(draft, concepts | marked, replacements)
    leading = _leading_to(concepts, successors) - linked
    marked |= leading & concepts
    draft.declared |= leading & marked
    concepts |= leading & marked
    former = leading - concepts
    retired = marked & concepts

    def ends(old: str, through: set[str]) -> set[str]:
        """Where replacements lead from ``old``, past the IRIs in ``through``."""
        seen, queue = {old}, [old]
        for iri in queue:
            fresh = successors.get(iri, set()) - seen
            seen |= fresh
            queue += fresh & through
        return seen - through - {old}

    draft.obsolete = {
        old: sorted(ends(old, former)) if old in successors else [] for old in sorted(retired)
    }
    gone = former | retired
    for old in sorted(former):
        names = {old, draft.notations.get(old) or curie(old) or local_name(old)}
        new_ones = sorted(ends(old, gone) & concepts)
        draft.further["replaced"] += [(new, name) for new in new_ones for name in sorted(names)]
    if former:
        notes.append(f"Read {named(former)} as former ids: each is replaced, and is no concept.")
    if live := concepts.intersection(successors) - marked:
        notes.append(f"Kept {named(live)}: each has a replacement, but is not marked obsolete.")
    unknown = set(chain.from_iterable(draft.obsolete.values())) - concepts
    if unknown := unknown and unknown.difference(text for _, text in draft.further["alias"]):
        lost = (old for old, new in draft.obsolete.items() if not unknown.isdisjoint(new))
        notes.append(f"A replacement of {named(lost)} is not among the concepts that were read.")


def _leading_to(concepts: set[str], successors: dict[str, set[str]]) -> set[str]:
    """What is replaced by one of the concepts, directly or not."""
    predecessors = defaultdict(list)
    for old, new_ones in successors.items():
        for new in new_ones:
            predecessors[new].append(old)
    found, queue = set[str](), list(concepts.intersection(predecessors))
    for new in queue:
        older = predecessors.pop(new, [])
        found.update(older)
        queue += older
    return found


def spellings(iri: str) -> set[str]:
    """The ways in which text may name a concept by its IRI."""
    name = local_name(iri)
    return {iri, f"<{iri}>", curie(iri) or name, name, name.replace("_", ":", 1)}


def without_prefix(text: str) -> str:
    """A prefixed name's local part. The number in ``GO:0008150`` is no name, so that stays."""
    rest = text.partition(":")[2]
    return rest if rest[:1].isalpha() else text


def _remove_markers(draft: Draft) -> set[str]:
    """Drop the markers' edges. Returns what is directly below them, or below nothing else."""
    parents, children = defaultdict(set), defaultdict(list)
    for child, parent in draft.edges[IS_A]:
        parents[child].add(parent)
        children[parent].append(child)
    below = {child for marker in MARKERS for child in children[marker]} - MARKERS
    draft.declared = (draft.declared | below) - MARKERS
    queue = list(below)
    for concept in queue:
        fresh = {child for child in children[concept] if parents[child] <= below} - below
        below |= fresh
        queue += fresh
    for edges in draft.edges.values():
        edges[:] = filter(MARKERS.isdisjoint, edges)
    return below


def _resolved(
    draft: Draft, iris: set[str], replacements: Iterable[tuple[str, str]]
) -> dict[str, set[str]]:
    """Each replaced IRI with its replacements. A text that names one concept becomes its IRI."""
    pairs = [(old.strip(), new.strip()) for old, new in replacements]
    meanings = defaultdict(set)
    if texts := set(chain.from_iterable(pairs)) - iris:
        for iri, notation in draft.notations.items():
            if notation in texts and iri in iris:
                meanings[notation].add(iri)
        aliases = (alias for _, alias in draft.further.get("alias", ()))
        texts = texts.difference(meanings, aliases)
    if texts:
        wanted = texts.union(map(without_prefix, texts)).difference(meanings)
        for iri in iris:
            for spelling in spellings(iri) & wanted:
                meanings[spelling].add(iri)

    def iri_of(text: str) -> str:
        found = meanings.get(text) or meanings.get(without_prefix(text)) or set()
        return next(iter(found)) if len(found) == 1 and text not in iris else text

    successors = defaultdict(set)
    for old, new in ((iri_of(old), iri_of(new)) for old, new in pairs):
        if new and new != old:
            successors[old].add(new)
    return successors


def named(iris: Iterable[str]) -> str:
    """A few of these IRIs by their short names, for a note."""
    return listing(sorted(curie(iri) or local_name(iri) for iri in iris))

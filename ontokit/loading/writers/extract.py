"""Extract: all that a poset knows, gathered by concept, for the writers."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ontokit.poset import Poset
from ontokit.poset.draft import IS_A, MADE_UP_SCHEME, relation_iri
from ontokit.poset.facts import FACT_KINDS, NAME_KINDS, Scheme
from ontokit.util.messages import listing, warn


class Fact(NamedTuple):
    """``kind`` is a ``FactKind``, or "alias" or "replaced" for another id of the concept."""

    kind: str
    text: str
    language: str = ""


@dataclass(slots=True, eq=False)
class FullConcept:
    """A concept, live or obsolete. Its label is its first preferred name in ``facts``."""

    id: str
    iri: str
    label: str
    level: str = ""
    is_obsolete: bool = False
    facts: list[Fact] = field(default_factory=list)
    parents: list[tuple[str, "FullConcept"]] = field(default_factory=list)  # With the relation.
    replaced_by: list["FullConcept"] = field(default_factory=list)

    @property
    def label_fact(self) -> Fact | None:
        """The label, with its language."""
        return next((f for f in self.facts if f[:2] == ("preferred", self.label)), None)


class Extract:
    """A poset's ``concepts``: the live ones in the order of their nodes, then the obsolete ones.

    ``relations`` has the IRI of each relation but is-a, and ``language`` is that of most labels.
    With ``is_part``, an obsolete concept must have a replacement or a term to consider in it.
    A writer calls ``lose`` for what its format cannot hold.
    """

    def __init__(self, poset: Poset, is_part: bool = False) -> None:
        self.poset, names = poset, poset.names
        self.scheme = names.scheme or Scheme(MADE_UP_SCHEME + poset.fingerprint, "")
        self.relations = {
            name: names.relation_iris.get(name) or relation_iri(name)
            for name in poset.relations
            if name != IS_A
        }
        live = list(map(FullConcept, names.ids, names.iris, names.labels, names.level_names))
        tags = {
            node: tag for node, text, tag in names.facts("preferred") if text == live[node].label
        }
        counts = Counter(tags.get(node, "") for node, label in enumerate(names.labels) if label)
        self.language = max(counts, key=lambda tag: (counts[tag], tag), default="")
        self.concepts = live + self._obsolete(live, is_part)
        self._losses: dict[str, dict[str, None]] = defaultdict(dict)
        for child, parent, relation in zip(*(a.tolist() for a in poset.dag.edges()), strict=True):
            live[child].parents.append((poset.relations[relation], live[parent]))
        self._add_facts()

    def _obsolete(self, live: list[FullConcept], is_part: bool) -> list[FullConcept]:
        names, concepts = self.poset.names, []
        for old in names.obsolete.values():
            if is_part and not old.replaced_by and names.by_id.keys().isdisjoint(old.consider):
                continue
            concepts.append(concept := FullConcept(old.id, old.iri, old.label, is_obsolete=True))
            if old.label:
                concept.facts.append(Fact("preferred", old.label, self.language))
            concept.facts += [Fact("consider", other) for other in old.consider]
            concept.replaced_by = [live[names.by_id[new]] for new in old.replaced_by]
        return concepts

    def _add_facts(self) -> None:
        names, concepts = self.poset.names, self.concepts
        every = names.every_name
        facts = map(Fact, every.kinds, every.texts, every.languages)
        for node, fact in zip(every.nodes.tolist(), facts, strict=True):
            concepts[node].facts.append(fact)
        for kind in FACT_KINDS[len(NAME_KINDS) :]:
            for node, text, language in names.facts(kind):
                concepts[node].facts.append(Fact(kind, text, language))
        for node, text in names.further("alias"):
            concepts[node].facts.append(Fact("alias", text))
        for node, text in names.further("replaced"):
            concepts[node].facts.append(Fact("replaced", text))

    def lose_schemes(self) -> None:
        """Note the loss, if there is one, in a format that holds only one scheme."""
        if self.poset.names.schemes:
            self.lose("only SKOS can say which of several schemes a concept is in")

    def lose(self, problem: str, concept_id: str = "") -> None:
        """Note a loss, and the concept that it affects."""
        self._losses[problem][concept_id] = None

    def warn_of_losses(self, name: str) -> None:
        """Give one warning for each kind of loss."""
        for problem, concepts in self._losses.items():
            ids = listing(filter(None, concepts))
            warn(f"{name}: {problem}: see {ids}." if any(concepts) else f"{name}: {problem}.")

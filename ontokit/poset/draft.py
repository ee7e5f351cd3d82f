"""Draft: what a source asserts, before ``build`` makes it an order; and how IRIs map to ids."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from numbers import Integral
from operator import contains
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from ontokit.errors import OptionError
from ontokit.poset.facts import FactKind, Scheme
from ontokit.poset.names import Kind
from ontokit.util.languages import normal_tag
from ontokit.util.messages import quote
from ontokit.util.texts import values_at

IS_A = "is_a"
OWN_IRI = "urn:ontokit:concept:"
MADE_UP_SCHEME = "urn:ontokit:scheme:"  # Starts the IRI that ``convert`` gives, for want of one.
VIRTUAL_ROOT_IRI = "urn:ontokit:root"

_ABSOLUTE_IRI = re.compile(r'(https?://|urn:)[^\x00-\x20<>"{}|^`\\]+')
_NEEDS_NO_ESCAPE = re.compile(r"[A-Za-z0-9_.~-]*")
_ESCAPES = [percent_encode(chr(code), "") for code in range(128)]
_OBO_IRI = re.compile(r"http://purl\.obolibrary\.org/obo/([A-Za-z][A-Za-z0-9_]*?)_([^_/#]+)")


@dataclass
class Draft:
    """The concepts, edges and names that a parser read, unchecked and perhaps with cycles.

    Every key and every end of an edge is an IRI. ``notations`` are the ids that the source gives,
    and ``further`` holds synonyms and other names, by kind. ``facts`` holds (IRI, text, language)
    rows: the names of which more is known, definitions and references. A name needs only one of
    the two, but a label is in ``labels`` even if a "preferred" fact gives its language.
    """

    declared: set[str] = field(default_factory=set)
    edges: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by relation
    inferred: list[tuple[str, str]] = field(default_factory=list)
    equivalent: list[tuple[str, str]] = field(default_factory=list)
    unsatisfiable: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)  # declared, but not part of the hierarchy
    outside_scheme: set[str] = field(default_factory=set)
    obsolete: dict[str, list[str]] = field(default_factory=dict)  # replacements, as IRIs or ids
    notations: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    level_names: dict[str, str] = field(default_factory=dict)  # such as "chapter" or "genus"
    further: dict[Kind, list[tuple[str, str]]] = field(default_factory=dict)
    facts: dict[FactKind, list[tuple[str, str, str]]] = field(default_factory=dict)
    language: str = ""  # Names in any other language are translations.
    scheme: Scheme | None = None
    schemes: dict[Scheme, list[str]] = field(default_factory=dict)  # If several: their concepts.
    relation_iris: dict[str, str] = field(default_factory=dict)  # These relations are followed.
    senses: list[tuple[str, str, int]] = field(default_factory=list)  # concept, word, number or 0
    pos: str = ""  # The part of speech of those words.
    notes: list[str] = field(default_factory=list)  # For the report: how a table was interpreted.

    def declare(self, concept: str, iri: str | None = None) -> str:
        """Add a concept by its id. Returns its IRI."""
        iri = iri or iri_for(concept)
        self.declared.add(iri)
        self.notations[iri] = concept
        return iri

    def add_fact(self, kind: FactKind, iri: str, text: str, language: str = "") -> None:
        """Add a name, a definition or a reference to a concept, unless its text is blank."""
        if text := text.strip():
            self.facts.setdefault(kind, []).append((iri, text, normal_tag(language)))

    @classmethod
    def from_ids(
        cls, edges: Iterable[Sequence[str]], concepts: Iterable[str], labels: Mapping[str, str]
    ) -> Draft:
        """A draft from the arguments of ``Poset.from_edges``, which are ids and not IRIs."""
        draft = cls()

        def declare(name: object) -> str:
            if isinstance(name, bool) or not isinstance(name, str | Integral) or name == "":
                raise OptionError(f"A concept's id must be a string, not {quote(name)}.")
            return draft.declare(str(name))

        for number, edge in enumerate(edges, 1):
            ends = tuple(edge) if isinstance(edge, Iterable) and not isinstance(edge, str) else ()
            if len(ends) not in (2, 3) or not all(isinstance(name, str) for name in ends[2:]):
                raise OptionError(f"Edge {number} is {quote(edge)}, not a (child, parent) pair.")
            relation = relation_named(ends[2]) if ends[2:] else IS_A
            draft.edges.setdefault(relation, []).append((declare(ends[0]), declare(ends[1])))
        for concept in concepts:
            declare(concept)
        draft.labels = {iri_for(str(concept)): str(label) for concept, label in labels.items()}
        return draft


def iri_for(concept: str) -> str:
    """The IRI of a concept whose source gives it only an id."""
    if _NEEDS_NO_ESCAPE.fullmatch(concept):
        return OWN_IRI + concept
    if _ABSOLUTE_IRI.fullmatch(concept):
        return concept
    return OWN_IRI + (
        concept.translate(_ESCAPES) if concept.isascii() else percent_encode(concept, "")
    )


def iris_for(concepts: Sequence[str]) -> list[str]:
    """``iri_for`` of each of many ids."""
    if _NEEDS_NO_ESCAPE.fullmatch("".join(concepts)):
        return [OWN_IRI + concept for concept in concepts]
    return list(map(iri_for, concepts))


def relation_named(name: str) -> str:
    """``IS_A`` if the name is a spelling of is-a, such as "subClassOf"; else the name itself."""
    is_a = re.fullmatch(r"(\w+:)?(is[ _-]?a|sub_?class_?of|broader|parent)", name, re.IGNORECASE)
    return IS_A if is_a else name


def relation_iri(name: str) -> str:
    """The IRI of a relation whose source gives it only a name."""
    return f"urn:ontokit:relation:{percent_encode(name, '')}"


def local_name(iri: str) -> str:
    """The last segment of an IRI; or, for an IRI from ``iri_for``, the original id."""
    if iri.startswith(OWN_IRI):
        return unquote(iri[len(OWN_IRI) :])
    text = iri.rstrip("/#")
    name = text.rpartition("/")[2].rpartition("#")[2]
    return name if name != text else text.rpartition(":")[2]


def curie(iri: str) -> str | None:
    """The CURIE of an OBO IRI, such as ``HP:0001250``; None for any other IRI."""
    match = _OBO_IRI.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else None


def choose_ids(
    concepts: Collection[str], notations: Mapping[str, str], gone: set[str]
) -> tuple[list[str], list[str]]:
    """Each concept's id, and the name it would have had if that were unique.

    The id is the notation or CURIE where that is unique, else the local name where that is
    unique, else the IRI. Those in ``gone`` get a name only if no other concept would have it.
    ``concepts`` is a set of IRIs, or a dict by IRI.
    """
    iris = list(concepts)
    first = values_at(notations, iris)
    if not all(first):
        named = zip(first, iris, strict=True)
        first = [name or curie(iri) or local_name(iri) or iri for name, iri in named]
    # A name with no colon is none of the IRIs, if they all have one. That is quicker to see.
    may_be_iri = ":" in "".join(first) or not all(map(contains, iris, repeat(":")))
    if len(set(first)) == len(first) and not (
        may_be_iri and any(map(concepts.__contains__, first))
    ):
        return first, first
    ids: dict[str, str] = {}
    wanted: dict[str, str] = {}
    taken = set(iris)
    for group in ([iri for iri in iris if iri not in gone], gone):
        for name_of in (lambda iri: notations.get(iri) or curie(iri), local_name):
            names = {iri: name for iri in group if iri not in ids and (name := name_of(iri))}
            uses = Counter(names.values())
            ids |= {
                iri: name
                for iri, name in names.items()
                if name == iri or (uses[name] == 1 and name not in taken)
            }
            taken.update(uses)
            wanted = names | wanted
    return [ids.get(iri, iri) for iri in iris], [wanted.get(iri, iri) for iri in iris]

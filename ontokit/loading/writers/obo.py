"""An extract as OBO 1.4.

OBO has no place for an IRI, a language or some kinds of name. These go into its extension points,
which any reader accepts: property values, qualifiers and synonym types.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from ontokit.loading.writers.extract import Extract, Fact, FullConcept
from ontokit.loading.writers.rdf import PREDICATES
from ontokit.loading.writers.triples import NAMESPACES
from ontokit.poset.draft import IS_A, curie
from ontokit.poset.facts import MAPPING_KINDS, NAME_KINDS

OBO = NAMESPACES["obo"]

_SCOPES = ("exact", "related", "broad", "narrow")
_SYNONYM_TYPES = {
    "preferred": "preferred label",
    "synonym": "alternative label",
    "hidden": "hidden label",
    "short_title": "short title",
}
_ID_TAGS = {"alias": "alt_id", "xref": "xref", "consider": "consider"}
# The order in which OBO's tools write the tags of a term.
_TAGS = ["id", "name", "alt_id", "def", "synonym", "xref", "property_value", "is_a", "relationship"]
_TAGS += ["is_obsolete", "replaced_by", "consider"]

_PREFIXED = re.compile(r"([A-Za-z][A-Za-z0-9]*):(\w+)", re.ASCII)
_SAFE = r"(?:[\w.~$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})*"
_URL = re.compile(rf"https?://[A-Za-z][\w.-]*(?::\d+)?(?:/{_SAFE})?(?:#{_SAFE})?", re.ASCII)
_LINE_END = re.compile(r"\r\n?|\f")


def obo_file(extract: Extract, extension: str) -> bytes:
    """A header, a Term for each concept, and a Typedef for each relation."""
    if extract.poset.names.senses:
        extract.lose("OBO cannot hold the numbers of word senses. Write .ttl to keep them")
    extract.lose_schemes()
    writer = _OboWriter(extract)
    frames = [writer.header(), *map(writer.term, extract.concepts), *writer.typedefs()]
    return "\n".join(frames).encode("utf-8", "replace")


def _escaped(text: str, special: str) -> str:
    """Text with a backslash before each character in the class ``special``."""
    named = {"\n": r"\n", "\t": r"\t"}
    text = _LINE_END.sub("\n", text)
    return re.sub(rf"[\\\n\t{special}]", lambda m: named.get(m[0]) or f"\\{m[0]}", text)


def _quoted(text: str) -> str:
    if text.endswith("\\"):  # pronto's parser would take the closing quote as escaped.
        text += " "
    return '"' + _escaped(text, '"') + '"'


def _id(text: str) -> str:
    """A URL, a prefixed id, or an unprefixed one. That takes what only looks like the others."""
    if _URL.fullmatch(text):
        return text
    is_unprefixed = re.search(r"^:|:$|:/|^https?:", text)
    return _escaped(text, r'\s!{}"' + (":" if is_unprefixed else ""))


def _value(predicate: str, text: str) -> str:
    return f"property_value: {predicate} {_quoted(text)} xsd:string"


def _frame(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"


def _id_spaces(concepts: list[FullConcept]) -> dict[str, str]:
    """Each prefix whose ids all have an IRI that is one namespace and then the local id."""
    found: dict[str, set[str]] = defaultdict(set)
    for concept in concepts:
        if match := _PREFIXED.fullmatch(concept.id):
            is_regular = concept.iri.endswith(match[2])
            found[match[1]].add(concept.iri.removesuffix(match[2]) if is_regular else "")
    spaces = {prefix: min(each) for prefix, each in found.items() if len(each) == 1}
    return {
        prefix: space
        for prefix, space in sorted(spaces.items())
        if _URL.fullmatch(space) and prefix not in (*NAMESPACES, "urn", "http", "https")
    }


class _OboWriter:
    def __init__(self, extract: Extract) -> None:
        self.extract, self.language = extract, extract.language
        self.spaces = _id_spaces(extract.concepts)
        self.replaced = {  # The former ids that an obsolete Term states.
            (new, name)
            for old in extract.concepts
            for new in old.replaced_by
            for name in (old.id, old.iri)
        }
        self.relations: dict[str, str] = {}
        taken = {concept.id for concept in extract.concepts}
        for name in extract.relations:
            id_ = re.sub(r"\s", "_", name)
            while id_ in taken:  # A Term and a Typedef may not share an id.
                id_ += "_"
            taken.add(id_)
            self.relations[name] = _id(id_)

    def header(self) -> str:
        scheme, concepts = self.extract.scheme, self.extract.concepts
        short = re.fullmatch(rf"{re.escape(OBO)}([\w.-]+)\.owl", scheme.iri, re.ASCII)
        kinds = {fact.kind for c in concepts for fact in set(c.facts) - {c.label_fact}}
        spaces = {p: space for p, space in self.spaces.items() if space != f"{OBO}{p}_"}
        spaces |= {prefix: NAMESPACES[prefix] for prefix in ("dcterms", "ok", "skos")}
        lines = ["format-version: 1.4"]
        for kind, name in _SYNONYM_TYPES.items():
            if kind in kinds:
                lines.append(f'synonymtypedef: {PREDICATES[kind]} "{name}" EXACT')
        lines.append(f"default-namespace: {short[1] if short else 'ontokit'}")
        lines += [f"idspace: {prefix} {space}" for prefix, space in spaces.items()]
        lines.append(f"ontology: {short[1] if short else _escaped(scheme.iri, '!{}')}")
        values = {"dcterms:title": scheme.title, "ok:language": self.language}
        return _frame(lines + [_value(key, text) for key, text in values.items() if text])

    def term(self, concept: FullConcept) -> str:
        lines = [f"id: {_id(concept.id)}", *self._facts(concept)]
        match = _PREFIXED.fullmatch(concept.id)
        is_url = concept.id == concept.iri and _URL.fullmatch(concept.id)
        if not (is_url or (match and match[1] in self.spaces)):
            lines.append(_value("ok:iri", concept.iri))
        if concept.level:
            lines.append(_value("ok:level", concept.level))
        for relation, parent in concept.parents:
            start = "is_a:" if relation == IS_A else f"relationship: {self.relations[relation]}"
            comment = parent.label and f" ! {' '.join(parent.label.split())}".replace("\\", "/")
            lines.append(f"{start} {_id(parent.id)}{comment}")
        if concept.is_obsolete:
            lines.append("is_obsolete: true")
        lines += [f"replaced_by: {_id(new.id)}" for new in concept.replaced_by]
        if any(_LINE_END.search(text) for text in (concept.id, *(f.text for f in concept.facts))):
            self.extract.lose("carriage returns and form feeds became line feeds", concept.id)
        lines.sort(key=lambda line: _TAGS.index(line.partition(":")[0]))
        return _frame(["[Term]", *lines])

    def _facts(self, concept: FullConcept) -> Iterator[str]:
        label = concept.label_fact
        definitions = [fact for fact in concept.facts if fact.kind == "definition"]
        definition = min(definitions, key=self._qualifier, default=None)  # A Term has only one.
        if concept.label:
            # No space comes before the qualifier, as pronto would add it to the name.
            yield f"name: {_escaped(concept.label, '!{}')}{self._qualifier(label).lstrip()}"
        for fact in concept.facts:
            kind, text, _ = fact
            if fact == label or (kind == "replaced" and (concept, text) in self.replaced):
                continue
            if fact == definition:
                yield f"def: {_quoted(text)} []{self._qualifier(fact)}"
            elif kind in NAME_KINDS:
                scope = kind.upper() if kind in _SCOPES else f"EXACT {PREDICATES[kind]}"
                yield f"synonym: {_quoted(text)} {scope} []{self._qualifier(fact)}"
            elif kind in _ID_TAGS:
                yield f"{_ID_TAGS[kind]}: {_id(text)}"
            elif kind in MAPPING_KINDS:
                yield f"property_value: {PREDICATES[kind]} {_id(text)}"
            else:
                qualifier = self._qualifier(fact) if kind == "definition" else ""
                yield _value(PREDICATES[kind], text) + qualifier

    def _qualifier(self, fact: Fact | None) -> str:
        """The language of a text, unless it is that of the header."""
        if not fact or fact.language == self.language:
            return ""
        return f" {{ok:language={_quoted(fact.language)}}}"

    def typedefs(self) -> Iterator[str]:
        for name, iri in self.extract.relations.items():
            lines = ["[Typedef]", f"id: {self.relations[name]}", f"name: {_escaped(name, '!{}')}"]
            xref = curie(iri) or ""
            # By the specification, an xref to BFO or RO gives a relation its IRI.
            is_implied = re.fullmatch(r"(BFO|RO):\d+", xref)
            lines.append(f"xref: {xref}" if is_implied else _value("ok:iri", iri))
            yield _frame([*lines, _value("ok:followAs", name)])

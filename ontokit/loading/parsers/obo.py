"""OBO 1.2 and 1.4 as Turtle, by the usual mapping to OWL.

The strict parsers refuse official releases over one odd line. Here a fault in metadata is a
warning, and only a fault in what makes the hierarchy is an error.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from urllib.parse import quote as percent_encode

from ontokit.errors import FileError
from ontokit.poset.draft import IS_A, relation_named
from ontokit.sparql.templates import PREFIXES, iri, literal
from ontokit.util.messages import listing, quote, warn

OBO = PREFIXES["obo"]

_KINDS = {
    "[Term]": "owl:Class",
    "[Typedef]": "owl:ObjectProperty",
    "[Instance]": "owl:NamedIndividual",
}
_TEXTS = {
    "name": "rdfs:label",
    "comment": "rdfs:comment",
    "namespace": "oio:hasOBONamespace",
    "created_by": "oio:created_by",
    "creation_date": "oio:creation_date",
}
_WORDS = {
    "alt_id": "oio:hasAlternativeId",
    "consider": "oio:consider",
    "subset": "oio:inSubset",
    "xref": "oio:hasDbXref",
}
_LINKS = {
    "is_a": "rdfs:subClassOf",
    "equivalent_to": "owl:equivalentClass",
    "disjoint_from": "owl:disjointWith",
    "replaced_by": "obo:IAO_0100001",
    "instance_of": "a",
    "inverse_of": "owl:inverseOf",
}
_SCOPES = {
    scope.upper(): f"oio:has{scope}Synonym" for scope in ("Exact", "Related", "Narrow", "Broad")
}

_TAG = re.compile(r"[\w-]+")
_QUOTED = re.compile(r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"\s*(\w*)')
_TRAILER = re.compile(r"(^|\s)(!(\s.*)?|\{[\w:-]+\s*=.*\}(\s+!.*)?)$")
_ESCAPE = re.compile(r"\\(.)")
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?)?|\d\d:\d\d:\d{4} \d\d:\d\d"
)
_SOUND_METADATA = re.compile(
    r"\n(?:(?:comment|xref|subset|namespace|created_by|consider): \S.*"
    r'|(?:def:|property_value: \S+) "[^"\\\n]*".*|property_value: \S+ \w.*'
    rf"|creation_date: (?:{_DATE.pattern}))(?=\n)"
)
_PLAIN_LINK = re.compile(r"(\w+:\w+)(?: !.*)?")
_PLAIN_ID = re.compile(r"([A-Za-z][A-Za-z0-9]*):(\w+)", re.ASCII)


@dataclass
class _Stanza:
    kind: str
    line: int
    id: str = ""
    facts: list[str] = field(default_factory=list)
    conjuncts: list[str] = field(default_factory=list)
    disjuncts: list[str] = field(default_factory=list)


def obo_to_turtle(name: str, text: str, lean: bool) -> str:
    """With ``lean``, well-formed metadata is left out."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _Reader(name, text).read(_SOUND_METADATA.sub("\n", text) if lean else text)


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda m: {"n": "\n", "t": "\t", "W": " "}.get(m[1], m[1]), text)


class _Reader:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.out: list[str] = []
        self.namespaces: dict[str, str] = {}
        self.base = "ontology"
        self.nodes: dict[str, str] = {}
        self.terms: list[str] = []
        self.parents: dict[str, int] = {}  # With the line that first names each.
        self.last_fault = 0

    def read(self, text: str) -> str:
        lines = text.split("\n")
        stanza = _Stanza("header", 1)
        for number, raw in enumerate(lines, 1):
            if not raw:
                continue
            tag, colon, value = raw.partition(":")
            tag = tag.strip()
            if colon and tag and tag[0] not in "[!":
                if stanza.kind == "header":
                    self._header(stanza, tag, value.strip(), number)
                else:
                    self._clause(stanza, tag, value.strip(), number)
            elif tag.startswith("["):
                self._finish(stanza)
                stanza = _Stanza(raw.partition("!")[0].strip().replace(" ", "").title(), number)
                if stanza.kind not in _KINDS:
                    if not stanza.kind.endswith("]") or get_close_matches(
                        stanza.kind, ["[Term]"], cutoff=0.7
                    ):
                        raise FileError(
                            f"line {number}: {quote(raw)} is a cut or misspelt stanza header."
                        )
                    self._warn(number, f"skipped the unknown stanza {quote(raw)}")
            elif raw.strip() and not tag.startswith("!"):
                self._no_tag(raw, number)
        self._finish(stanza)
        self._check_end(len(lines), lines[-1], stanza)
        return "".join(self.out)

    def _warn(self, line: int, problem: str) -> None:
        self.last_fault = line
        warn(f"{self.name}: line {line}: {problem}.")

    def _no_tag(self, raw: str, line: int) -> None:
        if re.match(r"\s*(is[_ ]a|id|intersection_of|relationship|is_obsolete)\b", raw):
            raise FileError(
                f"line {line}: {quote(raw)} is a link, but not written as 'tag: value'."
            )
        self._warn(line, f"skipped {quote(raw)}, which is not 'tag: value'")

    def _header(self, stanza: _Stanza, tag: str, value: str, line: int) -> None:
        words = value.split()
        if tag == "ontology" and words:
            self.base = words[0].removesuffix(".obo").removesuffix(".owl")
        elif tag == "idspace" and len(words) > 1:
            self.namespaces[words[0]] = words[1]
        elif tag == "import" and words:
            stanza.facts.append(
                f"owl:imports {iri(words[0] if ':' in words[0] else OBO + words[0])}"
            )
        elif tag == "data-version":
            stanza.facts.append(f"owl:versionInfo {literal(value)}")
        elif tag in ("id", "is_a"):
            raise FileError(f"line {line}: {quote(tag)} stands before any [Term].")

    def _node(self, id_: str) -> str:
        if (node := self.nodes.get(id_)) is None:
            node = self.nodes[id_] = self._expand(id_)
        return node

    def _expand(self, id_: str) -> str:
        prefix, colon, local = id_.partition(":")
        if prefix not in self.namespaces and prefix not in PREFIXES and _PLAIN_ID.fullmatch(id_):
            return f"obo:{prefix}_{local}"
        if local.startswith("//") or prefix == "urn":
            return iri(id_)
        if not colon:
            return iri(f"{OBO}{percent_encode(self.base)}#{percent_encode(id_)}")
        namespace = (
            self.namespaces.get(prefix) or PREFIXES.get(prefix) or f"{OBO}{percent_encode(prefix)}_"
        )
        return iri(namespace + percent_encode(local, ":"))

    def _clause(self, stanza: _Stanza, tag: str, value: str, line: int) -> None:
        if tag in ("is_a", "id") and (plain := _PLAIN_LINK.fullmatch(value)):  # Most lines.
            return self._link(stanza, tag, [plain[1]], line)
        if tag in ("synonym", "def") or tag.endswith("_synonym"):
            return self._quoted(stanza, tag, value, line)
        if tag == "property_value":
            return self._property(stanza, value, line)
        is_conditional = "gci_" in value
        if "!" in value or value.endswith("}"):
            value = _TRAILER.sub("", value).strip()
        if tag in _TEXTS:
            if tag == "creation_date" and not _DATE.fullmatch(value):
                self._warn(line, f"creation_date {quote(value)} is not a date")
            stanza.facts.append(f"{_TEXTS[tag]} {literal(_unescaped(value))}")
        elif tag in _WORDS and value:
            stanza.facts.append(f"{_WORDS[tag]} {literal(_unescaped(value.split()[0]))}")
        elif tag in ("is_obsolete", "is_transitive"):
            if value.lower() not in ("true", "false"):
                raise FileError(f"line {line}: {tag} is {quote(value)}, not true or false.")
            if value.lower() == "true":
                stanza.facts.append(
                    "owl:deprecated true" if tag == "is_obsolete" else "a owl:TransitiveProperty"
                )
        elif tag in _LINKS or tag in ("id", "relationship", "intersection_of", "union_of"):
            # A link with a gci qualifier holds only in some context, such as one species.
            if not is_conditional:
                self._link(stanza, tag, _unescaped(value.partition("!")[0]).split(), line)
        elif not value or not _TAG.fullmatch(tag):
            self._no_tag(f"{tag}:{value}", line)
        elif tag.lower() in ("id", "is_a", "isa", "is-a"):
            raise FileError(f"line {line}: the tag {quote(tag)} is misspelt.")
        return None

    def _quoted(self, stanza: _Stanza, tag: str, value: str, line: int) -> None:
        if not (match := _QUOTED.match(value)):
            return self._warn(line, f"skipped a {tag} whose text is not in closed quotes")
        scope = match[2] if tag == "synonym" else tag.partition("_")[0].upper()
        predicate = "obo:IAO_0000115" if tag == "def" else _SCOPES.get(scope, _SCOPES["RELATED"])
        return stanza.facts.append(f"{predicate} {literal(_unescaped(match[1]))}")

    def _property(self, stanza: _Stanza, value: str, line: int) -> None:
        key, _, rest = value.partition(" ")
        match = _QUOTED.match(rest)
        if not (key and rest.strip()) or (rest.startswith('"') and not match):
            return self._warn(line, "skipped a property_value that has no whole value")
        text = _unescaped(match[1] if match else rest.split()[0])
        return stanza.facts.append(f"{self._node(key)} {literal(text)}")

    def _link(self, stanza: _Stanza, tag: str, words: list[str], line: int) -> None:
        sizes = {"relationship": (2,), "intersection_of": (1, 2)}.get(tag, (1,))
        if len(words) not in sizes or words[-1].endswith(":"):
            problem = (
                f"{tag} needs {'one id' if sizes == (1,) else 'a relation and an id'}, not "
                f"{quote(' '.join(words))}"
            )
            if tag in ("id", "is_a", "relationship", "intersection_of"):
                raise FileError(f"line {line}: {problem}.")
            return self._warn(line, problem)
        if tag == "id":
            if stanza.id:
                raise FileError(
                    f"line {line}: a second id in one stanza. Is a [Term] line missing?"
                )
            stanza.id = words[0]
            return None
        if tag == "relationship" and relation_named(words[0]) == IS_A:
            tag, words = "is_a", words[1:]
        target = self._node(words[-1])
        if len(words) == 2:
            target = (
                f"[ a owl:Restriction ; owl:onProperty {self._node(words[0])} ; "
                f"owl:someValuesFrom {target} ]"
            )
        if tag == "intersection_of":
            stanza.conjuncts.append(target)
        elif tag == "union_of":
            stanza.disjuncts.append(target)
        elif stanza.kind == "[Term]":
            stanza.facts.append(f"{_LINKS.get(tag, 'rdfs:subClassOf')} {target}")
            if tag == "is_a":
                self.parents.setdefault(words[0], line)
        elif tag in _LINKS:
            stanza.facts.append(
                f"{'rdfs:subPropertyOf' if tag == 'is_a' else _LINKS[tag]} {target}"
            )
        return None

    def _finish(self, stanza: _Stanza) -> None:
        facts = stanza.facts
        if stanza.kind == "header":
            subject = iri(f"{OBO}{percent_encode(self.base)}.owl")
            self.out.append(" ; ".join([f"{subject} a owl:Ontology", *facts]) + " .\n")
            self._name_relations()
        elif stanza.kind in _KINDS:
            if not stanza.id:
                raise FileError(f"line {stanza.line}: this {stanza.kind} has no id.")
            if stanza.kind == "[Term]":
                self.terms.append(stanza.id)
                for predicate, members in (
                    ("intersectionOf", stanza.conjuncts),
                    ("unionOf", stanza.disjuncts),
                ):
                    if members:
                        facts.append(
                            f"owl:equivalentClass [ a owl:Class ; owl:{predicate} ( "
                            f"{' '.join(members)} ) ]"
                        )
            has_id = "oio:shorthand" if stanza.kind == "[Typedef]" else "oio:id"
            first = (
                f"{self._node(stanza.id)} a {_KINDS[stanza.kind]} ; {has_id} {literal(stanza.id)}"
            )
            self.out.append(" ; ".join([first, *facts]) + " .\n")

    def _name_relations(self) -> None:
        """``part_of`` stands for BFO:0000050 if its Typedef, at the file's end, says so."""
        for body in self.text.split("[Typedef]")[1:]:
            body = body.partition("\n[")[0]
            short = re.search(r"^id: *([^\s:]+)\s", body, re.MULTILINE)
            full = re.search(r"^xref: *((?:BFO|RO):\d+)", body, re.MULTILINE)
            if short and full:
                self.nodes[short[1]] = self._expand(full[1])

    def _check_end(self, line: int, last: str, stanza: _Stanza) -> None:
        """OBO has no end mark, so a cut shows only in what it leaves dangling."""
        known, spaces = set(self.terms), {term.partition(":")[0] for term in self.terms}
        for parent in self.parents.keys() - known:  # It keeps its id, whatever its IRI.
            self.out.append(f"{self._node(parent)} oio:id {literal(parent)} .\n")
        lost = [p for p in self.parents if p not in known and p.partition(":")[0] in spaces]
        is_open, is_large = bool(last.strip()), len(self.terms) > 20
        is_sorted = is_large and self.terms == sorted(self.terms)
        beyond = [parent for parent in lost if is_sorted and parent > self.terms[-1]]
        if len(beyond) >= 3 or (is_open and is_large and lost):
            raise FileError(
                f"line {line}: the file seems cut short: it ends without "
                f"{listing(beyond or lost, 3)}, "
                f"which line {self.parents[(beyond or lost)[0]]} names as a parent."
            )
        if is_open and (self.last_fault == line or (is_large and not stanza.facts)):
            raise FileError(f"line {line}: the file seems cut short: it stops at {quote(last)}.")
        if is_open and is_large:
            self._warn(line, "the file ends without a line break. Check that it is whole")
        elif is_large and lost:
            self._warn(
                self.parents[lost[0]], f"the file has no stanza for the parents {listing(lost, 3)}"
            )

"""FHIR's CodeSystem resource (R4 and R5), in JSON or XML, alone or in a Bundle."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote as percent_encode

from ontokit.errors import FileError, OptionError
from ontokit.loading.labelling import add_ranked_names
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.loading.xml_check import xml_tree
from ontokit.poset.draft import IS_A, Draft, iri_for, local_name
from ontokit.poset.facts import Scheme
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

_Element: TypeAlias = dict[str, Any]  # As in JSON, though any value may be a list of one.

_RESOURCES = ("CodeSystem", "Bundle", "ValueSet", "ConceptMap")  # The last two get a clear error.
_NAMESPACE = "http://hl7.org/fhir"
_PROPERTIES = f"{_NAMESPACE}/concept-properties#"
_REPLACED_BY = f"{_NAMESPACE}/StructureDefinition/codesystem-replacedby"
_SYNONYM_USE, _DEFINITION_USES = "900000000000013009", ("definition", "900000000000550004")
_BULK = rb'\s*+(?=[^\r\n]*"resourceType")\{[^\r\n]*\}[ \t]*[\r\n]\s*\{'
_INACTIVE = {("inactive", "true"), ("status", "retired"), ("status", "inactive")}


def _matches(content: Content) -> bool:
    if root := content.xml_root:
        return root.name in _RESOURCES and _NAMESPACE.encode() in root.start_tag
    if isinstance(top := content.json, list):
        return any(isinstance(r, dict) and r.get("resourceType") in _RESOURCES for r in top)
    if not isinstance(top, dict) or "resourceType" not in top:
        return False
    return top["resourceType"] in _RESOURCES or "concept" in top  # A misspelt type gets an error.


def _from_xml(data: bytes) -> _Element:
    root = xml_tree(data)
    top: _Element = {"resourceType": root.tag.rpartition(":")[2]}
    queue = [(root, top)]
    for element, fields in queue:
        for child in element:
            name = child.tag.rpartition(":")[2]
            if name[:1].isupper():  # A resource, inside the element that holds it.
                fields["resourceType"] = name
                queue.append((child, fields))
            elif "value" in child.attrib:
                fields.setdefault(name, []).append(child.attrib["value"])
            else:
                fields.setdefault(name, []).append(inner := dict(child.attrib))
                queue.append((child, inner))
    return top


def _values(element: _Element, name: str) -> list[Any]:
    value = element.get(name)
    return value if isinstance(value, list) else [] if value is None else [value]


def _children(element: _Element, name: str) -> list[_Element]:
    children = _values(element, name)
    if wrong := [child for child in children if not isinstance(child, dict)]:
        raise FileError(f"{quote(name)} holds {quote(wrong[0])}, not an element.")
    return children


def _text(element: _Element, name: str) -> str:
    """A primitive value as XML writes it; "" if there is none, or only extensions."""
    value = next(iter(_values(element, name)), None)
    if isinstance(value, float):
        raise FileError(f"{quote(name)} is the number {value}, and must be a string.")
    if isinstance(value, int):
        return str(value).lower()
    return value.strip() if isinstance(value, str) else ""


def _is_bulk(content: Content) -> bool:
    """Whether each line is a resource, as in a server's export to NDJSON."""
    return bool(re.match(_BULK, content.data))


def _resources(content: Content) -> list[_Element]:
    if not _is_bulk(content):
        top = _from_xml(content.data) if content.xml_root else content.json
        return _children({"the list": top}, "the list")
    resources = []
    for number, line in enumerate(content.data.splitlines(), 1):
        if line.strip():
            try:
                resource = Content(content.name, line).json
            except FileError as error:
                problem = re.sub(r"^line 1\W+", "", str(error))
                raise FileError(f"line {number}: {problem}") from None
            if not isinstance(resource, dict):
                raise FileError(f"line {number}: not a FHIR resource.")
            resources.append(resource)
    return resources


def _read(content: Content, sink: TripleSink) -> None:
    resources = _resources(content)
    for resource in resources:
        resources += [r for e in _children(resource, "entry") for r in _children(e, "resource")]
    draft, systems, others = Draft(edges={IS_A: []}), list[_Element](), Counter[str]()
    for resource in resources:
        kind, extent = _text(resource, "resourceType"), _text(resource, "content")
        if kind == "CodeSystem" and extent != "supplement" and _children(resource, "concept"):
            systems.append(resource)
        elif kind == "CodeSystem":
            others[f"CodeSystem with content {extent or 'missing'}"] += 1
        elif kind != "Bundle":
            others[kind] += 1
    if not systems:
        found = f", only {listing(others)}" if others else ""
        raise FileError(f"holds no FHIR CodeSystem that defines concepts{found}.")
    kinds = {_text(resource, "resourceType") for resource in resources if "concept" in resource}
    if misspelt := sorted(kinds - {"CodeSystem"}):
        warn(f"{content.name}: left out the concepts of the resourceType {listing(misspelt)}.")
    if others:
        draft.notes.append(f"Left out {plural(others.total(), 'resource')}: {listing(others)}.")
    chosen = _chosen(_latest(systems), sink, draft.notes)
    for system in chosen:
        url = _text(system, "url") or _text(system, "id") or Path(content.name).name
        with prefix_errors(f"CodeSystem {quote(url)}"):
            _SystemReader(system, url, draft, sink.options.language).read()
        if len(chosen) == 1 and _text(system, "url"):
            draft.scheme = Scheme(iri_for(url), _text(system, "title") or _text(system, "name"))
    sink.applied.add("language")
    sink.add_draft(draft)


def _latest(systems: list[_Element]) -> list[_Element]:
    """One version of each code system. Joined, two would give a moved concept both its parents."""

    def version(system: _Element) -> list[str]:
        return [part.zfill(20) for part in re.findall(r"\d+|\D+", _text(system, "version"))]

    latest = {_text(system, "url"): system for system in sorted(systems, key=version)}
    kept = []
    for system in systems:
        if (url := _text(system, "url")) and version(system) != version(latest[url]):
            old, new = (quote(_text(each, "version")) for each in (system, latest[url]))
            warn(f"{url}: read version {new}, and left out version {old}.")
        else:
            kept.append(system)
    return kept


def _chosen(systems: list[_Element], sink: TripleSink, notes: list[str]) -> list[_Element]:
    """The code systems that ``scheme=`` keeps, by URL, id or name."""
    urls = [_text(system, "url") or _text(system, "id") for system in systems]
    if not (scheme := sink.options.scheme):
        if len(systems) > 1:
            found = f"{len(systems):,} code systems, read as one: {listing(urls, 3)}"
            notes.append(f"It has {found}. scheme= keeps one.")
        return systems
    sink.applied.add("scheme")
    kept = [
        system
        for system, url in zip(systems, urls, strict=True)
        if scheme in (url, local_name(url), _text(system, "id"), _text(system, "name"))
    ]
    if not kept:
        raise OptionError(f"scheme: {quote(scheme)} must name one of {listing(urls, 10)}.")
    return kept


class _SystemReader:
    """Adds one code system to a draft. A concept's IRI is the system's URL, # and its code."""

    def __init__(self, system: _Element, url: str, draft: Draft, language: str) -> None:
        self.system, self.url, self.draft = system, url, draft
        self.language = language.lower().replace("_", "-")
        self.languages: set[str] = set()
        self.meanings = {  # A standard property may be declared under any code.
            _text(declared, "code"): uri.removeprefix(_PROPERTIES)
            for declared in _children(system, "property")
            if (uri := _text(declared, "uri")).startswith(_PROPERTIES)
        }
        self.concepts = list(self._walk())
        self.codes = {code for code, _, _ in self.concepts}
        ignores_case = _text(system, "caseSensitive") == "false"
        self.by_lower = {code.lower(): code for code in sorted(self.codes) if ignores_case}
        self.absent: list[str] = []
        self.unread: set[str] = set()

    def _walk(self) -> Iterator[tuple[str, str, _Element]]:
        """Each concept, after its code and that of the concept in which it is nested."""
        queue = [("", self.system)]
        for parent, holder in queue:
            for number, concept in enumerate(_children(holder, "concept"), 1):
                if not (code := _text(concept, "code")):
                    place = f" below {quote(parent)}" if parent else ""
                    raise FileError(f"concept {number}{place} has no code.")
                queue.append((code, concept))
                yield code, parent, concept

    def _iri(self, code: str) -> str:
        return f"{iri_for(self.url.partition('#')[0])}#{percent_encode(code, '', errors='replace')}"

    def read(self) -> None:
        inactive = []
        for code, parent, concept in self.concepts:
            iri = self.draft.declare(code, self._iri(code))
            self.draft.further.setdefault("alias", []).append((iri, f"{self.url}|{code}"))
            if parent:
                self.draft.edges[IS_A].append((iri, self._iri(parent)))
            with prefix_errors(f"concept {quote(code)}"):
                self._add_names(iri, concept)
                if not self._add_properties(iri, concept):
                    inactive.append(code)
        self._report([code for code in inactive if self._iri(code) not in self.draft.obsolete])

    def _add_names(self, iri: str, concept: _Element) -> None:
        own = _text(self.system, "language")
        names = [(own, 0, _text(concept, "display"))]
        self.draft.add_fact("definition", iri, _text(concept, "definition"), own)
        for designation in _children(concept, "designation"):
            uses = _children(designation, "use") + _children(designation, "additionalUse")
            codes = {_text(use, "code") for use in uses}
            tag, text = _text(designation, "language") or own, _text(designation, "value")
            if codes.isdisjoint(_DEFINITION_USES):
                is_main = not codes or not codes.isdisjoint(["display", "preferredForLanguage"])
                names.append((tag, 1 if is_main else 2 if _SYNONYM_USE in codes else 3, text))
            else:
                self.draft.add_fact("definition", iri, text, tag)
        names = sorted((name for name in names if name[2]), key=lambda name: self._rank(*name[:2]))
        self.languages.update(_main(tag) for tag, _, _ in names)
        add_ranked_names(self.draft, iri, [(text, tag) for tag, _, text in names])

    def _rank(self, tag: str, rank: int) -> tuple[bool | int, ...]:
        """Sort key of a name. One with no language counts as English."""
        is_dialect = "-" in self.language and tag.lower() == self.language
        is_wanted = _main(tag) == _main(self.language)
        is_english = _main(tag) == "en"
        return not is_dialect, not is_wanted, not is_english, rank, tag.lower() != self.language

    def _properties(self, concept: _Element) -> Iterator[tuple[str, str]]:
        """The meaning and value of each property. A code of another system follows its URL."""
        found = [(_text(each, "code"), each) for each in _children(concept, "property")]
        extensions = _children(concept, "extension")
        found += [("replacedBy", e) for e in extensions if _text(e, "url") == _REPLACED_BY]
        for code, each in found:
            texts = (
                _text(each, f"value{kind}") for kind in ("Code", "String", "Boolean", "Integer")
            )
            value = next(filter(None, texts), "")
            for coding in _children(each, "valueCoding"):
                system, value = _text(coding, "system"), _text(coding, "code")
                value = value if system in ("", self.url) else f"{system}|{value}"
            value = value if value in self.codes else self.by_lower.get(value.lower(), value)
            yield self.meanings.get(code, code), value

    def _add_properties(self, iri: str, concept: _Element) -> bool:
        """Add a concept's edges, aliases and replacements. Returns whether it is active."""
        draft, is_active, replacements = self.draft, True, []
        for meaning, value in self._properties(concept):
            if meaning in ("parent", "subsumedBy", "child") and not value:
                raise FileError(f"its property {quote(meaning)} names no code.")
            if meaning in ("parent", "subsumedBy") and (value in self.codes or "|" not in value):
                draft.edges[IS_A].append((iri, self._iri(value)))
                draft.notations[self._iri(value)] = value  # A fragment may lack the parent.
            elif meaning in ("parent", "subsumedBy", "child", "replacedBy"):
                if value not in self.codes:
                    self.absent.append(value)
                elif meaning == "child":
                    draft.edges[IS_A].append((self._iri(value), iri))
                else:
                    replacements.append(self._iri(value))
            elif meaning in ("synonym", "alternateCode"):
                if value and value not in self.codes:
                    draft.further["alias"].append((iri, value))
            elif meaning in ("inactive", "status"):
                is_active &= (meaning, value.lower()) not in _INACTIVE
            else:
                self.unread.add(meaning)
        if replacements and not is_active:
            draft.obsolete[iri] = replacements
        return is_active

    def _report(self, inactive: list[str]) -> None:
        remarks = []
        extent, count = _text(self.system, "content"), _text(self.system, "count")
        if extent not in ("", "complete"):
            warn(f"{self.url}: its content is {quote(extent)}, so concepts may be missing.")
        elif count and count != str(len(self.codes)):
            warn(f"{self.url}: states a count of {count}, but has {len(self.codes):,} concepts.")
        if (meaning := _text(self.system, "hierarchyMeaning")) not in ("", "is-a"):
            remarks.append(f"Its hierarchy means {quote(meaning)}, and is read as is-a.")
        if inactive:
            remarks.append(f"Kept in place, though inactive: {listing(inactive)}.")
        displays = {(code, _text(concept, "display")) for code, _, concept in self.concepts}
        uses = Counter(code for code, display in displays if display)
        if twice := sorted(code for code, count in uses.items() if count > 1):
            problem = f"the codes {listing(twice)} each have several displays"
            warn(f"{self.url}: {problem}. Each code is read as one concept.")
        if self.absent:
            remarks.append(f"Left out the links to absent concepts: {listing(self.absent)}.")
        if self.unread:
            remarks.append(f"Did not read the properties {listing(sorted(self.unread))}.")
        if _main(self.language) not in {"en", *self.languages}:
            remarks.append(f"No label is marked as {quote(self.language)}.")
        self.draft.notes += [f"{self.url}: {remark}" for remark in remarks]


def _main(tag: str) -> str:
    return tag.lower().partition("-")[0] or "en"


PARSERS.register(Parser("FHIR", (".json", ".xml"), _matches, _read))
# Before the other tests of JSON, to which a second line is an error.
PARSERS.register(Parser("FHIR NDJSON", (), _is_bulk, _read, order=-1))

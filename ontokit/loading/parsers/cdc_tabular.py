"""ICD-10-CM's tabular list, in the XML that the CDC publishes for each year.

``ontologies/build_icd10cm.py`` builds the built-in ICD-10-CM from the same rows.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.parsers.xml_files import documents, holds_xml
from ontokit.loading.xml_check import xml_tree
from ontokit.poset.draft import IS_A, Draft, iri_for
from ontokit.util.messages import listing, plural, prefix_errors, quote

_RANGE = re.compile(r"(.*?) *\((\w{3}) ?(?:[-\u2013] ?(\w{3}))?\)")
# The list states its exceptions only in words, and not in every year.
_EXCEPTION = re.compile(r"7th characters? (.+?) do(?:es)? not apply(?:.*? 6th characters? (.+))?")


class Row(NamedTuple):
    code: str
    title: str
    parent: str | None
    level: str = ""
    terms: tuple[str, ...] = ()  # Its inclusion terms.


def tabular_rows(data: bytes, notes: list[str]) -> Iterator[Row]:
    """Every chapter, block and code, each after its parent. What is left out goes to ``notes``.

    Chapters and blocks take ranges as ids, as the list gives a block of one category, such as C50,
    that category's id.
    """
    headings = []
    for chapter in xml_tree(data).iter("chapter"):
        title, chapter_id = _title_and_range(chapter)
        yield Row(chapter_id, title, None, "chapter")
        for block in chapter.findall("section"):
            if block.find("diag") is None:
                headings.append(block.get("id", ""))
                continue
            title, block_id = _title_and_range(block)
            if block_id != chapter_id:
                yield Row(block_id, title, chapter_id, "block")
            for category in block.findall("diag"):
                yield from _rows_from(category, block_id, notes)
    if headings:
        count = plural(len(headings), "section")
        notes.append(f"Left out {count} with no code of their own: {listing(headings)}.")


def _words(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _title_and_range(heading: Element) -> tuple[str, str]:
    """The range comes from the id, or else the end of the title, or else the categories."""
    title = _words(heading.find("desc"))
    ends = re.findall(r"\w+", heading.get("id", ""))
    if stated := _RANGE.fullmatch(title):
        title, ends = stated[1], ends or [stated[2], stated[3] or stated[2]]
    ends = ends or [_words(diag.find("name"))[:3] for diag in heading.iter("diag")]
    if not ends:
        raise FileError(f"the <{heading.tag}> {quote(title)} has no codes.")
    return title, f"{ends[0]}-{ends[-1]}"


def _rows_from(category: Element, block_id: str, notes: list[str]) -> Iterator[Row]:
    """A leaf takes the seventh characters of the nearest definition at or above it."""
    # A diagnosis, its parent, the seventh characters, and the barred sixth and seventh pairs.
    stack = [(category, block_id, list[Element](), set[str]())]
    while stack:
        diag, parent, sevenths, barred = stack.pop()
        code, title = _words(diag.find("name")).upper(), _words(diag.find("desc"))
        if not code:
            raise FileError(f"a <diag> below {quote(parent)} has no <name>.")
        terms = tuple(map(_words, diag.findall("inclusionTerm/note")))
        yield Row(code, title, parent, "category" if diag is category else "", terms)
        sevenths = diag.findall("sevenChrDef/extension") or sevenths
        barred = barred | _exceptions(diag, code, notes)
        children = diag.findall("diag")
        stack += [(child, code, sevenths, barred) for child in reversed(children)]
        stem = code.replace(".", "").ljust(6, "X")
        for seventh in sevenths if not children and len(stem) == 6 else ():
            if len(char := seventh.get("char", "").strip()) != 1:
                raise FileError(f"an <extension> for {quote(code)} has no char of one character.")
            if stem[5] + char not in barred:
                yield Row(f"{stem[:3]}.{stem[3:]}{char}", f"{title}, {_words(seventh)}", code)


def _exceptions(diag: Element, code: str, notes: list[str]) -> set[str]:
    """The pairs of a sixth and a seventh character that a diagnosis' notes rule out."""
    barred = set()
    for note in (note for part in diag if part.tag != "diag" for note in part.findall("note")):
        if rule := _EXCEPTION.search(_words(note)):
            sevenths, sixths = (re.findall(r"\b[A-Z\d]\b", part) for part in rule.groups(""))
            barred |= {sixth + seventh for sixth in sixths for seventh in sevenths}
            if not (sixths and sevenths):
                notes.append(f"Did not apply this note on {code}: {quote(_words(note))}.")
    return barred


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    draft, repeated = Draft(), []
    edges, terms = draft.edges.setdefault(IS_A, []), draft.further.setdefault("related_synonym", [])
    found = list(documents(files, r"ICD10CM\.tabular", draft.notes))
    if not found:
        problem = "this is an index of ICD-10-CM. Give the tabular list of the same release"
        raise FileError(f"{files[0].name}: {problem}.")
    if len(found) > 1:
        raise FileError(f"{listing(name for name, _ in found)} are each a tabular list. Give one.")
    with prefix_errors(found[0][0]):
        for row in tabular_rows(found[0][1], draft.notes):
            if iri_for(row.code) in draft.declared:
                repeated.append(row.code)
                continue
            iri = draft.declare(row.code)
            if row.title:
                draft.labels[iri] = row.title
            if row.level:
                draft.level_names[iri] = row.level
            if row.parent:
                edges.append((iri, iri_for(row.parent)))
            terms += [(iri, term) for term in row.terms if term]
        if not draft.declared:
            raise FileError("the tabular list has no <chapter>.")
    if repeated:
        draft.notes.append(f"Kept only the first entry of these codes: {listing(repeated)}.")
    draft.notes.append("Left out the instructional notes, such as excludes1.")
    sink.add_draft(draft)


def _matches(file: SourceFile) -> bool:
    return holds_xml(file, r"ICD10CM\.(tabular|index)")  # A release has its indexes too.


PARSERS.register(ReleaseParser("ICD-10-CM tabular", _matches, _read, order=1))

"""ClaML (ISO 13120), in which WHO and national centres publish ICD-10 and its relatives."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from ontokit.errors import FileError
from ontokit.loading.labelling import add_ranked_names
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.parsers.claml_modifiers import modified_codes
from ontokit.loading.parsers.language_choice import language_notes
from ontokit.loading.parsers.xml_files import documents, holds_xml
from ontokit.loading.xml_check import xml_tree
from ontokit.poset.draft import IS_A, Draft, iri_for
from ontokit.poset.facts import FactKind
from ontokit.util.languages import language_rank
from ontokit.util.messages import listing, plural, prefix_errors, quote

_TITLES = ("preferred", "preferredLong")
_FACTS: dict[str, FactKind] = {"inclusion": "related", "definition": "definition"}
_CODED = {"Class", "SuperClass", "SubClass", "Modifier", "ModifierClass", "ModifiedBy"}
_CODED |= {"ExcludeModifier", "ValidModifierClass"}
_GAP = "\0"  # Stands for a space that a tag implies. XML cannot hold this character.


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    for name, data in documents(files, "ClaML", sink.notes):
        with prefix_errors(name):
            sink.add_draft(_draft(xml_tree(data), sink.options.language))
    sink.applied.add("language")


def _draft(root: Element, language: str) -> Draft:
    draft = Draft()
    _check_codes(root)
    classes, repeated = dict[str, Element](), []
    for element in root.iter("Class"):
        if classes.setdefault(element.attrib["code"], element) is not element:
            repeated.append(element.attrib["code"])
    if not classes:
        raise FileError("this ClaML file has no <Class>.")
    if repeated:
        draft.notes.append(f"Kept only the first class with each code of {listing(repeated)}.")

    parents = _parents(classes, draft.notes)
    kinds = {code: element.get("kind", "") for code, element in classes.items()}
    titles = {}

    def add(code: str, names: list[tuple[str, str]]) -> str:
        iri, titles[code] = draft.declare(code), names[0][0] if names else ""
        add_ranked_names(draft, iri, names)
        # ICD-10 calls both E11 and E11.9 a category, but the level of that name is E11's.
        is_below = kinds[code] == "category" and "category" in map(kinds.get, parents[code])
        if kinds[code]:
            draft.level_names[iri] = "subcategory" if is_below else kinds[code]
        draft.edges.setdefault(IS_A, []).extend((iri, iri_for(up)) for up in parents[code])
        return iri

    for code, element in classes.items():
        iri = add(code, _titles(element, language))
        for rubric in element.findall("Rubric"):
            if kind := _FACTS.get(rubric.get("kind", "")):
                for label in rubric.findall("Label"):
                    if (text := _text(label)) != titles[code]:
                        draft.add_fact(kind, iri, text, label.get("xml:lang", ""))
    for made in list(modified_codes(root, classes, parents, draft.notes)):
        if made.code not in titles:  # A class of its own wins.
            parents[made.code], kinds[made.code] = [made.parent], kinds[made.parent]
            ending, tag = next(iter(_titles(made.value, language)), ("", ""))
            title = ": ".join(filter(None, [titles[made.parent], ending]))
            iri = add(made.code, [(title, tag)] if title else [])
            if made.alias:
                draft.further.setdefault("alias", []).append((iri, made.alias))
    if added := len(titles) - len(classes):
        draft.notes.append(
            f"Modifiers add {plural(added, 'code')} to its {len(classes):,} classes."
        )
    if unread := {rubric.get("kind", "") for rubric in root.iter("Rubric")} - {*_TITLES, *_FACTS}:
        draft.notes.append(f"Left out the rubrics of the kinds {listing(sorted(unread), 20)}.")
    tags = {label.get("xml:lang", "") for label in root.iter("Label")}
    draft.notes += language_notes(tags, language)
    return draft


def _check_codes(root: Element) -> None:
    last = ""
    for element in root.iter():
        if element.tag in _CODED:
            if not (code := element.get("code", "").strip()):
                place = f"after the code {quote(last)}" if last else "at the start"
                raise FileError(f"a <{element.tag}> {place} has no code.")
            last = element.attrib["code"] = code


def _parents(classes: dict[str, Element], notes: list[str]) -> dict[str, list[str]]:
    """Each class's parents, whichever end states the link."""
    links = set()
    for code, element in classes.items():
        links |= {(code, up.attrib["code"]) for up in element.findall("SuperClass")}
        links |= {(down.attrib["code"], code) for down in element.findall("SubClass")}
    parents, absent = defaultdict(list), []
    for child, parent in sorted(links):
        if child in classes and parent in classes:
            parents[child].append(parent)
        else:
            absent.append(parent if child in classes else child)
    if absent:
        codes = listing(sorted(set(absent)))
        notes.append(f"Left out {plural(len(absent), 'link')} to absent classes: {codes}.")
    return {code: parents[code] for code in classes}


def _titles(element: Element, language: str) -> list[tuple[str, str]]:
    """The preferred labels of a class or a modifier's class, with their languages, best first."""
    rubrics = sorted(element.findall("Rubric"), key=lambda r: r.get("kind") == "preferredLong")
    labels = (each for r in rubrics if r.get("kind") in _TITLES for each in r.findall("Label"))
    names = [(text, label.get("xml:lang", "")) for label in labels if (text := _text(label))]
    return sorted(names, key=lambda name: language_rank(name[1], language)[0])


def _text(label: Element) -> str:
    """A label's words. Fragments are joined, and cross-references in brackets are dropped."""
    pieces, stack = [], list[Element | str]([label])
    while stack:
        if isinstance(item := stack.pop(), str):
            pieces.append(item)
        elif not (item.tag == "Reference" and "bracket" in item.get("class", "")):
            gap = "" if item.tag in ("Term", "sub", "sup", "i", "b") else _GAP
            stack.append("" if item.tag == "Reference" else gap)
            stack += [part for child in reversed(item) for part in (child.tail or "", child)]
            stack.append(gap + (item.text or ""))
    return " ".join("".join(pieces).replace(f"({_GAP}", "(").replace(_GAP, " ").split())


PARSERS.register(ReleaseParser("ClaML", lambda file: holds_xml(file, "ClaML"), _read, order=1))

"""WN-LMF 1.0 to 1.4, the XML of the Open English Wordnet and the Open Multilingual Wordnet."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ontokit.errors import FileError, OptionError
from ontokit.loading.labelling import add_ranked_names
from ontokit.loading.options import Options
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.parsers.language_choice import best_language, language_notes
from ontokit.loading.parsers.xml_files import documents, holds_xml
from ontokit.loading.xml_check import visit_tags
from ontokit.poset.draft import IS_A, Draft, relation_named
from ontokit.poset.names import PARTS_OF_SPEECH
from ontokit.util.languages import main_language, normal_tag
from ontokit.util.messages import listing, plural, prefix_errors, quote

_ROOT = "LexicalResource"
_UPWARD, _DOWNWARD = ("hypernym", "instance_hypernym"), ("hyponym", "instance_hyponym")


class _Synset(NamedTuple):
    lexicon: int
    pos: str
    ili: str  # Its id in the interlingual index, which the wordnets of all languages share.
    members: list[str]


class _Sense(NamedTuple):
    synset: str
    id: str
    entry: str
    number: int  # 0 if the file gives none.
    language: str
    is_added: bool


@dataclass
class _Resource:
    """What the lexicons state. An extension may name synsets and entries of a later file."""

    languages: list[str] = field(default_factory=list)  # of each lexicon
    lemmas: dict[str, tuple[str, str]] = field(default_factory=dict)  # word and pos, by entry
    senses: list[_Sense] = field(default_factory=list)
    synsets: dict[str, _Synset] = field(default_factory=dict)
    links: list[tuple[str, str, str]] = field(default_factory=list)  # source, type, target
    definitions: list[tuple[str, str, list[str]]] = field(default_factory=list)
    _entry: str = ""
    _in_extension: bool = False
    _synset: str = ""

    def visit(self, tag: str, given: dict[str, str]) -> Callable[[str], None] | None:
        if tag in ("Lexicon", "LexiconExtension"):
            self.languages.append(given.get("language", ""))
            self._in_extension = tag == "LexiconExtension"
        elif tag in ("LexicalEntry", "ExternalLexicalEntry"):
            self._entry = given["id"]
        elif tag == "Lemma":
            word = " ".join(given["writtenForm"].replace("_", " ").split())
            self.lemmas[self._entry] = word, given.get("partOfSpeech", "")
        elif tag == "Sense":
            number = int(n) if re.fullmatch(r"[0-9]{1,6}", n := given.get("n", "")) else 0
            ids, language = (given["synset"], given.get("id", "")), "".join(self.languages[-1:])
            self.senses.append(_Sense(*ids, self._entry, number, language, self._in_extension))
        elif tag == "ExternalSynset":
            self._synset = given["id"]
        elif tag == "Synset":
            self._synset = given["id"]
            if not self._synset.strip() or self._synset in self.synsets:
                raise FileError(f"the synset id {quote(self._synset)} is empty, or is used twice.")
            ili = "" if given.get("ili") == "in" else given.get("ili", "")  # "in" is a proposal.
            pos, members = given.get("partOfSpeech", ""), given.get("members", "").split()
            self.synsets[self._synset] = _Synset(len(self.languages), pos, ili, members)
        elif tag == "SynsetRelation":
            self.links.append((self._synset, given["relType"], given["target"]))
        elif tag == "Definition":
            language = given.get("language") or "".join(self.languages[-1:])
            self.definitions.append((self._synset, language, pieces := list[str]()))
            return pieces.append
        return None


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    resource, draft = _Resource(), Draft(pos=sink.options.pos or "noun")
    for name, data in documents(files, _ROOT, draft.notes):
        with prefix_errors(name):
            visit_tags(data, resource.visit)
    with prefix_errors(files[0].name):
        iris = _add_synsets(draft, resource)
        _add_links(draft, resource, iris, sink.options)
    _add_words(draft, resource, iris, sink.options.language)
    for synset, language, pieces in resource.definitions:
        if synset in iris:
            draft.add_fact("definition", iris[synset], " ".join("".join(pieces).split()), language)
    draft.notes.append("Left out any examples, inflected forms and links of senses.")
    sink.applied.add("language")
    sink.add_draft(draft)


def _add_synsets(draft: Draft, resource: _Resource) -> dict[str, str]:
    """Declare the synsets of the draft's part of speech, and return the IRI of each.

    Synsets of different lexicons that share an ILI are one concept. It takes its id from the
    lexicon with the most relations, as the others often borrow that one's hierarchy.
    """
    synsets, letter = resource.synsets, PARTS_OF_SPEECH[draft.pos]
    of_words = {s.synset: resource.lemmas.get(s.entry, ("", ""))[1] for s in resource.senses}
    sizes = Counter(synsets[id_].lexicon for id_, _, _ in resource.links if id_ in synsets)
    iris, first, others = dict[str, str](), dict[str, str](), Counter[str]()
    aliases = draft.further.setdefault("alias", [])
    for id_, synset in sorted(synsets.items(), key=lambda item: -sizes[item[1].lexicon]):
        ending = re.search(r"-([nvars])$", id_)
        if (pos := synset.pos or of_words.get(id_) or (ending[1] if ending else letter)) != letter:
            others[pos] += 1
            continue
        twin = first.setdefault(synset.ili, id_) if synset.ili else id_
        if synsets[twin].lexicon != synset.lexicon:
            iris[id_] = iris[twin]
            aliases.append((iris[id_], id_))
            continue
        iris[id_] = iri = draft.declare(id_)
        offsets = re.findall(r"-(\d{8})-[nv]$", id_)  # As IC files and ImageNet write them.
        names = [synset.ili, *(name for n in offsets for name in (f"{n}-{letter}", letter + n))]
        aliases += [(iri, name) for name in names if name]
    if not iris:
        hint = f" It has the parts of speech {listing(sorted(others), 10)}." if others else ""
        raise FileError(f"the wordnet has no {draft.pos} synset.{hint}")
    if others:
        count = plural(others.total(), "synset")
        draft.notes.append(f"Left out {count} of other parts of speech. pos= takes noun or verb.")
    if joined := len(iris) - len(draft.declared):
        draft.notes.append(f"Joined {plural(joined, 'synset')} to another lexicon's, by the ILI.")
    return iris


def _add_links(draft: Draft, resource: _Resource, iris: dict[str, str], options: Options) -> None:
    known, kinds = resource.synsets.keys(), {kind for _, kind, _ in resource.links}
    further = [name for name in options.relations if relation_named(name) != IS_A]
    if unknown := [name for name in further if name not in kinds]:
        choices = listing(sorted(kinds), 30) or "its relations, and there are none"
        raise OptionError(f"relations: {quote(unknown[0])} must be one of {choices}.")
    edges = {relation: set[tuple[str, str]]() for relation in (IS_A, *further)}
    absent, crossing, unread = set[str](), set[str](), set[str]()
    for source, kind, target in resource.links:
        child, parent = (target, source) if kind in _DOWNWARD else (source, target)
        if (relation := IS_A if kind in _UPWARD + _DOWNWARD else kind) not in edges:
            unread.update([kind] if source in iris else [])
        elif child in iris and parent in iris:
            edges[relation].add((iris[child], iris[parent]))
        elif child in iris or parent in iris:
            other = parent if child in iris else child
            (crossing if other in known else absent).add(other)
    draft.edges = {relation: sorted(pairs) for relation, pairs in edges.items()}
    absent |= {sense.synset for sense in resource.senses} - known
    for what, names in (
        ("the links and senses of absent synsets", absent),
        ("the links to synsets of other parts of speech", crossing),
        ("the relations that relations= does not name", unread),
    ):
        if names:
            draft.notes.append(f"Left out {what}: {listing(sorted(names))}.")


def _add_words(draft: Draft, resource: _Resource, iris: dict[str, str], language: str) -> None:
    """The words of the best language are senses, in the file's order unless they have numbers."""
    best = main_language(best_language(resource.languages, language))
    counts, absent = Counter[str](), set[str]()
    words = defaultdict[str, list[tuple[bool, bool, int, str, str]]](list)
    # The senses that an extension adds to a word come last, whichever file was read first.
    for sense in sorted(resource.senses, key=lambda sense: sense.is_added):
        if not (word := resource.lemmas.get(sense.entry, ("", ""))[0]):
            absent.add(sense.entry)
        elif iri := iris.get(sense.synset):
            own = main_language(sense.language)
            if own == best:
                counts[word.lower()] += 1
                draft.senses.append((iri, word, sense.number or counts[word.lower()]))
            members = resource.synsets[sense.synset].members  # Some files list entries here.
            places = (i for i, member in enumerate(members) if member in (sense.id, sense.entry))
            place = next(places, len(members))
            words[iri].append((own != best, own != "en", place, word, sense.language))
    for iri, ranked in words.items():
        add_ranked_names(draft, iri, [each[3:] for each in sorted(ranked, key=lambda w: w[:3])])
    draft.language = normal_tag(best)
    if absent:
        draft.notes.append(f"Left out the senses of absent entries: {listing(sorted(absent))}.")
    draft.notes += language_notes(set(resource.languages), language)


PARSERS.register(ReleaseParser("WN-LMF", lambda file: holds_xml(file, _ROOT), _read, order=1))

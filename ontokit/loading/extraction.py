"""Reading a hierarchy out of the store, by the queries of its vocabulary."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from ontokit.errors import FileError, OptionError
from ontokit.loading.options import Options
from ontokit.loading.vocabulary import (
    Asker,
    Vocabulary,
    is_called,
    properties_called,
    what_is_there,
)
from ontokit.poset.draft import IS_A, Draft, relation_named
from ontokit.poset.names import Kind
from ontokit.sparql import templates
from ontokit.util.messages import listing, quote

TEXT_QUERIES: dict[Kind, str] = {
    "alias": "aliases",
    "replaced": "former-ids",
    "short_title": "short-titles",
    "synonym": "synonyms",
    "related_synonym": "related-synonyms",
}


def edge_queries(asker: Asker, vocabulary: Vocabulary, options: Options) -> dict[str, list[str]]:
    """The queries for is-a, and for each further relation that the user asked for."""
    queries = {IS_A: [vocabulary.query("edges") or ""]}
    for name in options.relations:
        if relation_named(name) != IS_A:
            properties = map(templates.iri, properties_called(asker, "relations", name))
            queries[name] = [vocabulary.query("relation", property=p) or "" for p in properties]
    return queries


class Extraction:
    def __init__(
        self, asker: Asker, vocabulary: Vocabulary, options: Options, notes: list[str]
    ) -> None:
        self.asker, self.vocabulary, self.options, self.notes = asker, vocabulary, options, notes
        self.language = options.language.lower().replace("_", "-")
        self.draft = Draft()

    def rows(self, part: str) -> Iterable[Any]:
        text = self.vocabulary.query(part)
        return self.asker.rows(text) if text else ()

    def values(self, part: str) -> set[str]:
        return {row[0].value for row in self.rows(part)}

    def run(self, queries: Mapping[str, Sequence[str]]) -> Draft:
        draft = self.draft
        for relation, texts in queries.items():
            rows = chain.from_iterable(map(self.asker.rows, texts))
            draft.edges[relation] = [(child.value, parent.value) for child, parent in rows]
            if relation != IS_A and not draft.edges[relation]:
                self.notes.append(f"The relation {quote(relation)} gave no edge.")
        draft.declared = self.values("concepts")
        if not self.vocabulary.query("concepts"):  # Nothing declares them but their edges.
            draft.declared = self._ends()
        if not draft.declared and not any(draft.edges.values()):
            raise FileError(
                f"holds no concept by {self.vocabulary.name}.{what_is_there(self.asker)}"
            )
        draft.equivalent = [(a.value, b.value) for a, b in self.rows("equivalents")]
        draft.unsatisfiable = self.values("unsatisfiable")
        draft.excluded = self.values("excluded")
        for concept, replacement in self.rows("obsolete"):
            replacements = draft.obsolete.setdefault(concept.value, [])
            replacements += [] if replacement is None else [replacement.value.strip()]
        for kind, part in TEXT_QUERIES.items():
            draft.further[kind] = self._texts(part)
        self._read_schemes()
        self._read_notations()
        self._read_labels()
        self._read_senses()
        return draft

    def _ends(self) -> set[str]:
        return set(chain.from_iterable(chain.from_iterable(self.draft.edges.values())))

    def _read_schemes(self) -> None:
        members: dict[str, set[str]] = defaultdict(set)
        for concept, scheme in self.rows("schemes"):
            members[scheme.value].add(concept.value)
        if not self.options.scheme:
            if len(members) > 1:
                schemes = listing(sorted(members))
                self.notes.append(
                    f"It has {len(members)} schemes, read as one: {schemes}. scheme= keeps one."
                )
            return
        chosen = [iri for iri in members if is_called(iri, self.options.scheme)]
        if len(chosen) != 1:
            raise OptionError(
                f"scheme: {quote(self.options.scheme)} must name one of "
                f"{listing(sorted(members), 10) or 'the SKOS schemes, and there are none'}."
            )
        # Many files state the scheme of top concepts alone, so those with none follow a parent.
        placed, inside = set().union(*members.values()), list(members[chosen[0]])
        below = defaultdict(list)
        for child, parent in self.draft.edges[IS_A]:
            below[parent].append(child)
        for concept in inside:
            fresh = set(below[concept]) - placed
            placed |= fresh
            inside += fresh
        self.draft.outside_scheme = (self.draft.declared | self._ends()).difference(inside)

    def _texts(self, part: str) -> list[tuple[str, str]]:
        found = ((concept.value, text.value.strip()) for concept, text in self.rows(part))
        return [entry for entry in found if entry[1]]

    def _read_notations(self) -> None:
        notations, aliases = self.draft.notations, self.draft.further["alias"]
        for concept, text in self._texts("notations"):
            if (other := notations.setdefault(concept, text)) != text:
                notations[concept] = min(text, other)
                aliases.append((concept, max(text, other)))

    def _read_labels(self) -> None:
        """The best label of each concept. Its others, in any language, become synonyms."""
        labels, synonyms = self.draft.labels, self.draft.further["synonym"]
        merits: dict[str, tuple[tuple[int, str], str]] = {}
        standings: dict[str | None, tuple[int, str]] = {}
        for subject, literal, rank in self.rows("labels"):
            concept, text, language = subject.value, literal.value.strip(), literal.language
            if not text:
                continue
            if language not in standings:
                standings[language] = self._standing(language or "")
            merit = standings[language], rank.value
            if concept in labels and text != labels[concept]:
                is_better = (merit, text) < (merits[concept], labels[concept])
                synonyms.append((concept, labels[concept] if is_better else text))
                if not is_better:
                    continue
            elif concept in labels:
                merit = min(merit, merits[concept])
            labels[concept], merits[concept] = text, merit

    def _read_senses(self) -> None:
        """A WordNet's words in the best language. All are synonyms, and may stand in as labels."""
        draft, by_language = self.draft, defaultdict(list)
        for concept, text, number, pos in self.rows("senses"):
            place = int(number.value) if number.value.isdecimal() else 0
            word = text.value.strip().replace("_", " ")
            by_language[text.language or ""].append((concept.value, word, place))
            draft.pos = pos.value
        if self.options.pos and self.vocabulary.name != "wordnet" and draft.pos != self.options.pos:
            raise OptionError(f"pos= is for WordNets, and this is {self.vocabulary.name}.")
        best = min(by_language, key=self._standing, default="").lower().partition("-")[0]
        for tag, senses in sorted(by_language.items(), key=lambda item: self._standing(item[0])):
            if tag.lower().partition("-")[0] in (best, ""):
                draft.senses += senses
            for concept, word, _ in sorted(senses):
                if draft.labels.setdefault(concept, word) != word:
                    draft.further["synonym"].append((concept, word))

    def _standing(self, tag: str) -> tuple[int, str]:
        """The language asked for, its other regions, no language, English, then the rest."""
        tag = tag.lower().replace("_", "-")
        main = tag.partition("-")[0]
        tests = [
            tag == self.language,
            main == self.language.partition("-")[0],
            not tag,
            main == "en",
        ]
        return [*tests, True].index(True), tag

"""Spellings: finds a concept by a code or title as data spells it, such as 4280 for 428.0."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ontokit.poset.dag import Dag
from ontokit.poset.name_tables import Kind, NameIndex, NameTables, fold, index
from ontokit.poset.synset_names import synsets_named
from ontokit.util.lazy import lazy

FAILURES = ("ambiguous", "conflicting", "unmatched")

_NEEDLESS_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_ICD_10_CODE = re.compile(r"[a-z]\d\d")
# A code with ICD's dagger (or + for it), asterisk or exclamation mark, or padded to a fixed width.
_MARKED = re.compile(r"[†‡✝+*]?([a-z]?\d[\da-z.]{1,9})[-.†‡✝+*!]{0,4}")
_CURIE = re.compile(
    r"(?:obo:|https?://purl\.obolibrary\.org/obo/)?([a-z][\w.]*)[:_]([^\s:_]+)", re.I
)
_RANGE = re.compile(r"(\d{1,4})-(\d{1,4})", re.ASCII)
_PATH_STEP = re.compile("-?>+|[\u203a»→]")


class Match(NamedTuple):
    """The result of one lookup.

    ``method`` says how the value matched, or why it did not. ``found`` has the matching node or,
    after a failure, the candidates. Only a fuzzy match has a ``score``.
    """

    method: str
    found: tuple[int, ...] = ()
    score: float = np.nan

    @property
    def position(self) -> int:
        """The node that matched, or -1."""
        return self.found[0] if self.found and self.method not in FAILURES else -1


UNMATCHED = Match("unmatched")


def one_of(method: str, found: tuple[int, ...], score: float = np.nan) -> Match:
    """A match by ``method`` if one node was found; otherwise ambiguous or unmatched."""
    return Match(method if len(found) == 1 else "ambiguous", found, score) if found else UNMATCHED


def code_key(text: str) -> str:
    """A code without case or spacing. A space between digits stays: it may separate two codes."""
    key = fold(text)
    return _NEEDLESS_SPACE.sub("", key) if " " in key else key


def likely_ids(name: str) -> list[str]:
    """The ids that a name may be a spelling of, for a source that has to be asked for each.

    >>> likely_ids("HP_0001166"), likely_ids("v300")
    (['HP:0001166'], ['V300', 'V3.00', 'V30.0'])
    """
    code = name.strip().upper()
    forms = [code, *_curie_forms(name.strip())]
    if re.fullmatch(r"[A-Z]?\d[\dA-Z]{1,5}", code):
        forms += [f"{code[:at]}.{code[at:]}" for at in range(2, min(len(code), 5))]
    return [form for form in dict.fromkeys(forms) if form != name]


class Spellings:
    """Looks up one string among a poset's codes and titles. It is ``poset.names.spellings``.

    Every method that takes a concept's name ends here, and so does the linker. Each index is built
    on first use.
    """

    def __init__(self, names: NameTables, dag: Dag | None) -> None:
        self._names, self._dag = names, dag

    @lazy
    def keys(self) -> list[str]:
        """The ``code_key`` of each node's code."""
        return list(map(code_key, self._names.codes))

    @lazy
    def by_key(self) -> NameIndex:
        return index(enumerate(self.keys))

    @lazy
    def by_undotted(self) -> NameIndex:
        return index((p, key.replace(".", "")) for p, key in enumerate(self.keys) if "." in key)

    @lazy
    def _by_former_id(self) -> list[tuple[str, NameIndex]]:
        kinds: tuple[Kind, ...] = ("alias", "replaced")
        return [
            (kind, index((p, key) for p, text in self._names.further(kind) for key in _forms(text)))
            for kind in kinds
        ]

    @lazy
    def _by_spaceless(self) -> list[tuple[str, NameIndex]]:
        return [(method, _without_spaces(titles)) for method, titles in self.titles]

    @lazy
    def _by_spaceless_translation(self) -> NameIndex:
        return _without_spaces(self._names.by_translation)

    @lazy
    def titles(self) -> list[tuple[str, NameIndex]]:
        """The index of each kind of title in the chosen language, with its method, best first."""
        names, labels = self._names, self._names.by_label
        if foreign := {p for p, text in names.further("translation") if text == names.labels[p]}:
            labels = index((p, key) for key, ps in labels.items() for p in ps if p not in foreign)
        return [
            ("short_title", names.by_short_title),
            ("title", labels),
            ("synonym", names.by_synonym),
            ("related_synonym", names.by_related_synonym),
        ]

    @lazy
    def codes_nest(self) -> bool:
        """Whether most codes extend their parent's, as in ICD, so that a prefix is an ancestor."""
        if self._dag is None:
            return False
        children, parents, _ = self._dag.edges()
        keys = self.keys
        edges = zip(children.tolist(), parents.tolist(), strict=True)
        return 2 * sum(keys[c].startswith(keys[p]) for c, p in edges) >= max(len(children), 1)

    @lazy
    def _takes_marks(self) -> bool:
        """Whether this is a classification such as ICD. Elsewhere, "P53+" is not "P53"."""
        return self.codes_nest or 2 * sum(map(bool, map(_ICD_10_CODE.match, self.keys))) > len(
            self.keys
        )

    @lazy
    def _by_range_member(self) -> NameIndex:
        """31, 32 and 33 for NAICS' "31-33": a range that stands among plain codes of that width.

        A block of ICD has no such siblings, so a code that it lacks stays unknown.
        """
        dag, keys, members = self._dag, self.keys, []
        for node, key in enumerate(keys):
            if dag is None or not (ends := _RANGE.fullmatch(key)):
                continue
            width, above = len(ends[1]), dag.parents.row(node).tolist()
            siblings = (keys[n] for parent in above for n in dag.children.row(parent).tolist())
            if any(len(code) == width and code.isdecimal() for code in siblings):
                starts = {keys[child][:width] for child in dag.children.row(node).tolist()}
                members += [(node, start) for start in starts if ends[1] <= start <= ends[2]]
        return index(members)

    def by_code_or_title(self, text: str) -> Match:
        """Match as a code or, unless it is the id of a concept that was left out, as a title."""
        match = self.by_code(text)
        return (
            self.by_title(text) if match is UNMATCHED and text not in self._names.absent else match
        )

    def by_code(self, text: str) -> Match:
        """Match by id or IRI, by the code without its point, by a former id, or in another form."""
        names = self._names
        if text in names.by_id:
            return Match("id", (names.by_id[text],))
        if ":" in text and text.strip() in names.by_iri:
            return Match("id", (names.by_iri[text.strip()],))
        if found := synsets_named(names, text):
            return one_of("alias", found)
        key = code_key(text)
        match = self._by_code_key(key)
        # A looser form must not take the name of a concept that was left out, nor a title.
        if match is UNMATCHED and text not in names.absent:
            match = self._by_other_form(text.strip(), key)
            if match.found and self.title_matches(text):
                return UNMATCHED
        return match

    def _by_code_key(self, key: str) -> Match:
        for form in (key, key.removesuffix(".")):
            if form in self.by_key:
                return one_of("id", self.by_key[form])
        if key in self.by_undotted:
            return one_of("code", self.by_undotted[key])
        for method, former in self._by_former_id:
            if key in former:
                return one_of(method, former[key])
        return UNMATCHED

    def _by_other_form(self, text: str, key: str) -> Match:
        names = self._names
        for iri in _iri_forms(text) if ":" in key else ():
            if iri in names.by_iri:
                return Match("id", (names.by_iri[iri],))
        for form in self._other_keys(key):
            if (match := self._by_code_key(form)).found:
                return match._replace(method="code") if match.method == "id" else match
        if ":" in key:  # ICD9CM:428.0 or schema:Person, where the prefix is a word of the IRI.
            prefix, _, code = text.partition(":")
            found = (
                (names.by_id[code],)
                if code in names.by_id
                else self._by_code_key(code_key(code)).found
            )
            spaces = ((p, re.findall(r"\w+", names.iris[p].casefold())[1:-1]) for p in found)
            return one_of("code", tuple(p for p, words in spaces if prefix.casefold() in words))
        return one_of("code", self._by_range_member.get(key, ())) if key.isdecimal() else UNMATCHED

    def _other_keys(self, key: str) -> list[str]:
        return _curie_forms(key) if ":" in key or "_" in key else self.unmarked(key)

    def unmarked(self, key: str) -> list[str]:
        """A code's key without ICD's marks, and then with less and less of a padding X."""
        if not (marked := _MARKED.fullmatch(key)):
            return []
        forms = [marked[1]]
        while forms[-1].endswith("x"):
            forms.append(forms[-1][:-1])
        forms = [form for form in forms if form != key]
        return forms if forms and self._takes_marks else []

    @lazy
    def _absent(self) -> dict[str, str]:
        return {key: why for name, why in self._names.absent.items() for key in _forms(name)}

    def why_absent(self, text: str) -> str:
        """Why loading left out the concept with this code; "" if there is no such concept."""
        key = code_key(text)
        return next(filter(None, map(self._absent.get, (key, *self._other_keys(key)))), "")

    def by_title(self, text: str) -> Match:
        """Match by short title, label or synonym, then in another language, then as a path."""
        return next(iter(self.title_matches(text)), UNMATCHED)

    def title_matches(self, text: str) -> list[Match]:
        """The match of each kind of title that has this text, best first."""
        key = fold(text)
        found = [one_of(method, titles[key]) for method, titles in self.titles if key in titles]
        if found:
            exact = tuple(p for p in found[0].found if self._names.labels[p] == text)
            if len(exact) == 1 and key not in self._names.by_short_title:
                found.insert(0, Match("title", exact))  # Case tells "Turkey" from "turkey".
            return found
        bare = _spaceless(key)
        found = [one_of(kind, each[bare]) for kind, each in self._by_spaceless if bare in each]
        if not found and (foreign := self._translated(text)):
            return [one_of("translation", foreign)]
        if (
            not found
            and ("/" in text or _PATH_STEP.search(text))
            and (ends := self._path_ends(text))
        ):
            return [one_of("title", ends)]
        return found

    def _translated(self, text: str) -> tuple[int, ...]:
        """The nodes that have this name in another language than the chosen one."""
        names, key = self._names, fold(text)
        found = names.by_translation.get(key) or self._by_spaceless_translation.get(_spaceless(key))
        return tuple(p for p in found or () if names.labels[p] == text) or found or ()

    def _path_ends(self, text: str) -> tuple[int, ...]:
        """The nodes that a path such as "Sports > Tennis" leads to, from parent to child.

        A path from a root comes first. One with slashes must be such, as "a/b" may mean both.
        """
        if (dag := self._dag) is None:
            return ()
        has_arrows = bool(_PATH_STEP.search(text))
        first, *steps = _PATH_STEP.split(text) if has_arrows else text.strip().strip("/").split("/")
        starts = self._step(first)
        for nodes in (starts.intersection(dag.roots.tolist()), starts if has_arrows else set()):
            ends = nodes
            for step in steps:
                below = self._step(step) if ends else ()
                ends = {n for n in below if not ends.isdisjoint(dag.parents.row(n).tolist())}
            if ends:
                return tuple(sorted(ends))
        return ()

    def _step(self, text: str) -> set[int]:
        """All the nodes that one step of a path may name."""
        key = _spaceless(fold(text))
        titled = (node for _, titles in self._by_spaceless for node in titles.get(key, ()))
        return {*self.by_code(text.strip()).found, *titled, *self._translated(text)}


def _spaceless(key: str) -> str:
    return key.replace(" ", "").replace("_", "")


def _without_spaces(titles: NameIndex) -> NameIndex:
    return index((p, _spaceless(key)) for key, ps in titles.items() for p in ps)


def _forms(code: str) -> tuple[str, str]:
    """A code's keys with and without its point."""
    return code_key(code), code_key(code).replace(".", "")


def _curie_forms(text: str) -> list[str]:
    """HP:0001166 and HP_0001166, from either of them or from its IRI."""
    parts = _CURIE.fullmatch(text.removeprefix("<").removesuffix(">"))
    return [f"{parts[1]}{joint}{parts[2]}" for joint in ":_"] if parts else []


def _iri_forms(text: str) -> Iterator[str]:
    """An IRI without Turtle's angle brackets, and with either of http and https."""
    yield (iri := text.removeprefix("<").removesuffix(">"))
    yield from (re.sub("^https?:", scheme, iri) for scheme in ("http:", "https:"))

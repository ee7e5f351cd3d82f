"""What the scorers of a corpus share: from a term to the tokens that stand for it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_matrix

from ontokit.errors import OptionError
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.similarity.partial_scorer import PartialScorer
from ontokit.text.annotator import Annotator
from ontokit.text.normalisation import FUNCTION_WORDS, WORD, Remembered, stem
from ontokit.text.sequences import word_token
from ontokit.util.lazy import lazy
from ontokit.util.messages import quote
from ontokit.words.lexicon import Lexicon, spelling

MOST_NAMESAKES = 3


class TokenScorer(PartialScorer):
    """``rows`` numbers the tokens that can be scored. ``counts`` is for each row, if known."""

    def _set_tokens(
        self,
        rows: Mapping[str, int],
        poset: Poset | None,
        counts: Sequence[int],
        guesses: bool = False,
    ) -> None:
        self._rows, self._poset, self._counts, self._guesses = rows, poset, counts, guesses
        self._found = Remembered(self._resolve)

    @property
    def poset(self) -> Poset | None:
        """The hierarchy by which terms are resolved, if any."""
        return self._poset

    @property
    def concepts(self) -> list[str]:
        """The ids, or the words, that can be scored, sorted."""
        return sorted(self._rows)

    def resolve(self, term: str) -> list[str]:
        """The concepts or words that stand for a term: one, several for a phrase, or none."""
        if not isinstance(term, str):
            raise OptionError(f"A term must be a string, not {quote(term)}.")
        return list(self._found[term])

    def _key(self, name: str) -> str | None:
        tokens = self._found[name]
        return None if not tokens else tokens[0] if len(tokens) == 1 else name

    def _label(self, key: str) -> str:
        node = self._poset.names.by_id.get(key) if self._poset else None
        return key if node is None or not self._poset else self._poset.names.label(node)

    def _selection(self, keys: Sequence[str], width: int) -> csr_matrix:
        """For each key, a 1 at the row of each of its tokens."""
        lists = [[self._rows[token] for token in self._found[key]] for key in keys]
        items, starts = list(chain.from_iterable(lists)), np.cumsum([0, *map(len, lists)])
        return csr_matrix((np.ones(len(items), np.float32), items, starts), (len(keys), width))

    def _resolve(self, term: str) -> list[str]:
        if term in self._rows:
            return [term]
        if self._poset is None:
            token = self._by_spelling.get(spelling(term))
            return [token] if token else []
        names, lexicon, rows = self._poset.names, self._lexicon, self._rows
        node = matcher_for(self._poset).by_code(term).position if re.search(r"[\d:]", term) else -1
        nodes = [node] if node >= 0 else lexicon.senses(lexicon.entries(spelling(term)))
        if nodes:
            return [names.ids[node] for node in nodes if names.ids[node] in rows][:1]
        tokens, done = [], 0
        for start, end, found in [*self._annotator._spans(term), (len(term), 0, ())]:
            words = (word_token(self._poset, word) for word in WORD.findall(term, done, start))
            tokens += [word for word in words if word not in FUNCTION_WORDS]
            tokens, done = tokens + [names.ids[node] for node in found[:1]], end
        tokens = [token for token in dict.fromkeys(tokens) if token in rows]
        return tokens or (self._namesakes(term) if self._guesses else [])

    def _namesakes(self, term: str) -> list[str]:
        """The commonest concepts that have all the term's words in one of their names."""
        holders = [self._by_stem.get(stem(word), set()) for word in WORD.findall(term)]
        tokens = {token for _, token in set.intersection(*holders)} if holders else set()
        counted = {t: self._counts[self._rows[t]] if self._counts else 1 for t in sorted(tokens)}
        best = sorted(counted, key=counted.__getitem__, reverse=True)[:MOST_NAMESAKES]
        return [token for token in best if 2 * counted[token] >= counted[best[0]]]

    @lazy
    def _by_stem(self) -> dict[str, set[tuple[str, str]]]:
        assert self._poset
        names, found, stems = (
            self._poset.names,
            dict[str, set[tuple[str, str]]](),
            Remembered(stem),
        )
        for node, text in (*enumerate(names.labels), *names.further("synonym")):
            for word in WORD.findall(text) if names.ids[node] in self._rows else ():
                found.setdefault(stems[word], set()).add((text, names.ids[node]))
        return found

    @lazy
    def _by_spelling(self) -> dict[str, str]:
        return {spelling(token): token for token in reversed(list(self._rows))}

    @lazy
    def _lexicon(self) -> Lexicon:
        assert self._poset
        return cast(Lexicon, _shared(Lexicon, self._poset))

    @lazy
    def _annotator(self) -> Annotator:
        assert self._poset
        return cast(Annotator, _shared(Annotator, self._poset))


@lru_cache(maxsize=2)
def _shared(kind: Any, poset: Poset) -> Any:
    """These take seconds to build, and the models that are compared have the same poset."""
    return kind(poset)

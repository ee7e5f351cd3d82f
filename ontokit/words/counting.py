"""Count how often a corpus mentions each concept."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from ontokit.errors import FileError
from ontokit.io.corpus import Corpus
from ontokit.io.nltk_data import need_package
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.poset.names import fold
from ontokit.words.lexicon import Lexicon

_TOKEN = re.compile(r"[^\W_]+(?:[-'][^\W_]+)*|[^\w\s]")


def count_concepts(
    source: Poset | HasPoset, corpus: Any, *, column: str | None = None
) -> dict[str, float]:
    """Count each concept's mentions in plain text, for ``Similarity(counts=)`` (Resnik 1995).

    Each mention is shared equally among the senses of its word. The longest term wins, so
    "hot dogs" is not also counted as "dog".

    Parameters
    ----------
    source
        An Ontology or a Poset.
    corpus
        A text file, a directory, JSON Lines or a table, compressed or not; a list of texts; an
        NLTK corpus reader; or an NLTK corpus of plain text by name, as in ``"nltk:genesis"``.
    column
        The column or field that holds the text.

    Examples
    --------
    >>> import ontokit
    >>> count_concepts(ontokit.load("icd9cm"), ["Left heart failure, and two heart failures."])
    {'428': 1.0, '428.1': 1.0}
    """
    poset = poset_of(source)
    lexicon = Lexicon(poset)
    # A term of several tokens is matched as those tokens, joined by single spaces.
    spaced = {" ".join(_TOKEN.findall(w)): w for w in lexicon.words if not w.isalpha()}
    starts = {term[: cut.start()] for term in spaced for cut in re.finditer(" ", term)}

    @cache
    def senses(term: str) -> list[int]:
        forms = [*lexicon.morphology.forms(term), term.removesuffix("'s")]
        entries = (lexicon.entries(spaced.get(form, form), loosely=False) for form in forms)
        return lexicon.senses(next(filter(None, entries), ()))

    mentions: Counter[str] = Counter()
    for tokens in _tokens(corpus, column):
        at = 0
        while at < len(tokens):
            terms = [tokens[at]]
            while at + len(terms) < len(tokens) and terms[-1] in starts:
                terms.append(f"{terms[-1]} {tokens[at + len(terms)]}")
            length = next((n for n in range(len(terms), 1, -1) if senses(terms[n - 1])), 1)
            mentions[terms[length - 1]] += 1
            at += length

    counts: dict[int, float] = {}
    for term, count in mentions.items():
        for node in senses(term):
            counts[node] = counts.get(node, 0) + count / len(senses(term))
    if not counts:
        raise FileError("The corpus mentions no concept of this hierarchy. Check its language.")
    return {poset.names.ids[node]: counts[node] for node in sorted(counts)}


def _tokens(corpus: Any, column: str | None) -> Iterator[Sequence[str]]:
    texts: Iterable[str]
    if callable(getattr(corpus, "fileids", None)):
        texts = (" ".join(corpus.words(file)) for file in corpus.fileids())
    else:
        if isinstance(corpus, str) and corpus.startswith("nltk:") and not os.path.exists(corpus):  # noqa: PTH110
            corpus = need_package(corpus.removeprefix("nltk:"))
        texts = (document.text for document in Corpus(corpus, column))
    return (_TOKEN.findall(fold(text)) for text in texts)

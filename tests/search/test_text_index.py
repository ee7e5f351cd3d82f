import random

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from ontokit.search.text_index import TextIndex, index_parts
from ontokit.search.words import stems

WORDS = ["renal", "kidney", "cyst", "cysts", "cystic", "of", "acute", "pain", "painful", "ear", "2"]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("k", [1, 4, 99])
def test_the_best_texts_are_those_of_a_scan(compiled, k, monkeypatch):
    monkeypatch.setattr("ontokit.search.text_index.BATCH", 7)
    rng = random.Random(k)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(1, 4))) for _ in range(120)]
    owners = np.array(rng.choices(range(30), k=len(texts)), np.int32)
    factors = np.array(rng.choices([1, 0.9], k=len(texts)))
    parts = index_parts(texts, owners, factors, "en")
    index, weights = TextIndex(parts, "en"), parts["term_weights"]
    asked = [word for word in WORDS if word != "of"] + ["kidny", "cy", "zzz"]
    queries = [rng.sample(asked, rng.randint(1, 4)) for _ in range(10)]

    def naive(matches, text):
        terms = sorted({parts["terms"].index(stem) for stem in stems(text)})
        grid = [[m.strengths[m.terms == term].sum() for term in terms] for m in matches]
        of_query = np.average(np.max(grid, 1), weights=[m.weight for m in matches])
        return of_query * np.average(np.max(grid, 0), weights=weights[terms]) ** 0.5

    for query, found, scores, _ in zip(queries, *index.top(queries, k, compiled), strict=True):
        matches = [index.terms.matches(word, (), False) for word in query]
        expected = np.array([naive(matches, text) for text in texts]) * factors
        best = sorted((expected[owners == owner].max() for owner in set(owners)), reverse=True)
        found, scores = found[scores > 0], scores[scores > 0]
        assert scores == pytest.approx([score for score in best[:k] if score], abs=1e-5)
        assert scores == pytest.approx(expected[found], abs=1e-5)
        assert len(set(owners[found])) == len(found)


def test_typos_are_those_of_a_scan():
    rng = random.Random(0)
    spelt = ["".join(rng.choices("abcdefghiжё", k=rng.randint(3, 11))) for _ in range(200)]
    parts = index_parts(spelt, np.arange(200, dtype=np.int32), np.ones(200), "xx")
    terms = TextIndex(parts, "xx").terms
    for word in parts["words"]:
        for _ in range(most := 1 + (len(word) > 10)):
            at = rng.randrange(len(word))
            word = word[:at] + rng.choice(["", "z", "y" + word[at]]) + word[at + 1 :]
        near = {terms.term_of(w) for w in parts["words"] if OSA.distance(word, w) <= most}
        if len(word) > 2 and terms.term_of(word) < 0:
            assert near
            assert near <= set(terms.matches(word, (), False).terms.tolist())

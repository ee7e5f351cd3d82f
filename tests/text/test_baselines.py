"""Worked by hand. In four documents, a occurs 2, 1, 0, 0 times; b 1, 0, 1, 0; and c 0, 0, 1, 2."""

import pickle
from math import log, log2, sqrt

import numpy as np
import pytest

from ontokit import CorpusSimilarity, FileError, OptionError
from ontokit.text.baselines import BASELINES
from tests.helpers import poset

TREE = poset("a<r b<r c<r d<r")
CORPUS = [list("aab"), list("a"), list("bc"), list("cc")]
BACKGROUND = np.array([3, 2, 3]) / 8
# The documents that hold a pool to "aaba", and those that hold b to "aabbc".
MODEL_A = 0.3 * np.array([3, 1, 0]) / 4 + 0.7 * BACKGROUND
MODEL_B = 0.3 * np.array([2, 2, 1]) / 5 + 0.7 * BACKGROUND


def scorer(method, corpus=CORPUS, **options):
    return CorpusSimilarity(TREE, corpus, method, **options)


def test_doc_cosine():
    assert scorer("doc-cosine").pairs(["a", "a"], ["b", "c"]) == pytest.approx([2 / sqrt(5 * 2), 0])


def test_ppmi():
    assert scorer("ppmi").pairs(["a", "a", "a"], ["b", "c", "a"]) == pytest.approx([0, 0, 1])
    assert scorer("ppmi", [*CORPUS, ["d"]])("a", "b") == pytest.approx(log2(5 * 1 / (2 * 2)))
    assert scorer("ppmi", [*CORPUS[:3], ["a"]])("a", "b") == 0  # log2(4 / 6) is negative.


def test_cross_entropy_reduction():
    one = sum(b * log(a / p) for a, b, p in zip(MODEL_A, MODEL_B, BACKGROUND, strict=True))
    other = sum(a * log(b / p) for a, b, p in zip(MODEL_A, MODEL_B, BACKGROUND, strict=True))
    assert scorer("cer")("a", "b") == pytest.approx((one + other) / 2)


def test_jensen_shannon():
    pairs = zip(MODEL_A, MODEL_B, strict=True)
    divergence = sum(a * log2(2 * a / (a + b)) + b * log2(2 * b / (a + b)) for a, b in pairs) / 2
    assert scorer("lm-jsd").pairs(["a", "a"], ["b", "a"]) == pytest.approx([1 - divergence, 1])


def test_lsa():
    # The rows' products are [[5, 2, 0], [2, 2, 1], [0, 1, 5]]: eigenvalues 6.19, 5 and 0.81. The
    # first eigenvector is (2, t, 1) with t ** 2 + 3 t = 5, and the second is (1, 0, -2).
    t = (sqrt(29) - 3) / 2
    first, second = np.array([2, t, 1]) * sqrt((5 + t) / (5 + t * t)), np.array([1, 0, -2])
    a, b = np.column_stack([first, second])[:2]
    assert scorer("lsa", dim=2)("a", "b") == pytest.approx(a @ b / sqrt((a @ a) * (b @ b)))
    assert scorer("lsa")("a", "b") == pytest.approx(2 / sqrt(10))


def test_random_indexing():
    sim = scorer("ri")
    index = sim._baseline.basis.toarray()
    assert (index.shape, set(index.ravel()), set((index != 0).sum(axis=1))) == (
        (4, 500),
        {-1, 0, 1},
        {10},
    )
    a, b = 2 * index[0] + index[1], index[0] + index[2]
    assert sim("a", "b") == pytest.approx(a @ b / sqrt((a @ a) * (b @ b)))
    assert scorer("ri", dim=100_000)("a", "b") == pytest.approx(2 / sqrt(10))


@pytest.mark.parametrize("method", BASELINES)
def test_every_call_and_copy_agrees(method, tmp_path):
    sim, names = scorer("ppmi").with_method(method, random_state=1), list("abc")
    matrix = sim.matrix(names)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-6)
    np.testing.assert_allclose(sim.pairs(np.repeat(names, 3), names * 3), matrix.ravel(), atol=1e-6)
    assert sim.bounds[0] <= matrix.min() < matrix.max() <= sim.bounds[1]
    assert sim.covers(["a", "d"]).tolist() == [True, False]
    sim.save(tmp_path / "m")
    for copy in (CorpusSimilarity.load(tmp_path / "m", TREE), pickle.loads(pickle.dumps(sim))):
        np.testing.assert_allclose(copy.matrix(names), matrix, atol=1e-6)


def test_mistakes(tmp_path, write):
    with pytest.raises(OptionError, match="dim is for ri and lsa"):
        scorer("cer", dim=3)
    scorer("cer").save(tmp_path / "m")
    with pytest.raises(FileError, match="not a whole model"):
        CorpusSimilarity.load(write("cut", (tmp_path / "m").read_bytes()[:-30]))

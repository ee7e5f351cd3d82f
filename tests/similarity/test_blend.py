import pickle

import numpy as np
import pytest

import ontokit
from ontokit import Blend, ConceptVectors, HierarchyEncoder, OntokitWarning, OptionError, Similarity
from tests.helpers import poset

TREE = Similarity(poset("a<p b<p c<p"), "ps")
VECTORS = ConceptVectors(["a", "b", "x", "y"], [[1, 0], [0.6, 0.8], [2, 0], [-1, 0]])


def test_the_mean_of_those_that_cover_a_pair():
    xs, ys = list("aaacxb"), list("bcxxyb")
    expected = [(0.7 + 3 * 0.6) / 4, 0.7, 1, np.nan, 0, 1]
    blend = pickle.loads(pickle.dumps(Blend([TREE, VECTORS], [1, 3])))
    with pytest.warns(OntokitWarning, match="1 pair of which no one scorer"):
        np.testing.assert_allclose(blend.pairs(xs, ys), expected, atol=1e-6)
    np.testing.assert_allclose(np.diag(blend.matrix(xs, ys)), expected, atol=1e-6)
    assert blend.concepts == list("abcpxy")
    assert blend.nearest("c").concept.tolist() == list("pab")
    with pytest.warns(OntokitWarning, match="1 of 2 terms"):
        assert np.isnan(blend("a", "z"))


def test_a_weight_of_zero_is_a_fallback():
    assert Blend([VECTORS, TREE], [1, 0]).pairs(["a", "a"], ["b", "c"]) == pytest.approx([0.6, 0.7])


def test_scores_are_scaled_by_bounds():
    lch = Similarity(TREE.poset, "lch")
    assert Blend([lch])("a", "b") == pytest.approx(0)
    assert Blend([lch])("a", "a") == pytest.approx(1)


def test_with_the_encoder():
    encoder = pickle.loads(pickle.dumps(HierarchyEncoder(Blend([TREE, VECTORS])).fit(["a", "c"])))
    np.testing.assert_allclose(encoder.transform(["b", "x"]), [[0.65, 0.7], [1, 0]], atol=1e-6)


@pytest.mark.parametrize("arguments", [([],), (["ps"],), (TREE,), ([TREE], [1, 2]), ([TREE], [0])])
def test_bad_arguments(arguments):
    with pytest.raises(OptionError):
        Blend(*arguments)


def test_a_concept_given_by_its_label_is_not_its_own_nearest(icd):
    vectors = ontokit.ConceptVectors(["428.1", "428.0"], [[1, 0], [1, 1]], icd)
    blend = ontokit.Blend([vectors, ontokit.WordSimilarity(icd)])
    assert "428.1" not in blend.nearest("Left heart failure", 3).concept.tolist()

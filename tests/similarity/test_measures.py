"""A worked example of each measure, the options of some, and formulas of one's own."""

import inspect
import pickle
import re
from math import exp, log, log2, sqrt, tanh
from unittest.mock import patch

import numpy as np
import pytest

import ontokit
from ontokit import Poset, Similarity
from ontokit.similarity.information_content import STRUCTURAL
from ontokit.similarity.measures import MEASURES
from ontokit.similarity.measures import measure as register
from tests.helpers import poset

# x and y meet at p, one level down, by 3 edges. D is 3. They share 2 of their 5 ancestors.
ORDER = poset("x<p y<q q<p p<r")
IC = {"r": 0, "p": 1, "q": 2, "x": 3, "y": 4}
WORKED = {
    "ps": 0.7**1.5,
    "level": 0.7 ** (3 - 1),
    "path": 1 / 4,
    "wup": 4 / (4 + 3),
    "lch": -log(4 / 6),
    "li": exp(-0.6) * tanh(0.6),
    "pekar-staab": 1 / (1 + 3),
    "zhong": 1 - (1 / 2 - 1 / 8 - 1 / 16),
    "wpath": 1 / (1 + 3 * 0.8),
    "resnik": 1,
    "lin": 2 / 7,
    "jcn": 1 / (1 + 7 - 2),
    "faith": 1 / (7 - 1),
    "pirro-seco": 3 - 7,
    "relevance": 2 / 7 * (1 - exp(-1)),
    "simic": 2 / 7 * (1 - 1 / 2),
    "jaccard": 2 / 5,
    "dice": 4 / (3 + 4),
    "batet": -log(3 / 5) / log(5),
    "sanchez": 1 - log2(1 + 3 / 5),
    "graphic": 1 / 10,
    "phenodigm": sqrt(2 / 5),
    "wang": (0.8 + 0.64 + 0.64 + 0.512) / (2.44 + 2.952),
}


@pytest.mark.filterwarnings("ignore:ic= has no effect")
@pytest.mark.parametrize("measure", MEASURES)
def test_the_worked_example(measure):
    assert Similarity(ORDER, measure, ic=IC)("x", "y") == pytest.approx(WORKED[measure], rel=1e-6)


@pytest.mark.parametrize(
    ("relation", "score"),
    [("is_a", 0.444), ("isa", 0.444), ("part_of", 0.375), ("BFO:0000050", 0.375)],
)
def test_wang_weighs_each_relation(relation, score):
    order = Poset.from_edges([("a", "r", relation), ("b", "r", relation)])
    assert Similarity(order, "wang")("a", "b") == pytest.approx(score, abs=1e-3)
    assert Similarity(order, "wang", weights={relation: 0.5})("a", "b") == pytest.approx(1 / 3)


def test_wang_takes_the_strongest_path_and_needs_every_weight():
    order = Poset.from_edges([("a", "p"), ("p", "r"), ("a", "r", "regulates")])
    with pytest.raises(ontokit.OptionError, match="weight for 'regulates'"):
        Similarity(order, "wang")
    assert Similarity(order, "wang", weights={"regulates": 0.5})("a", "r") == pytest.approx(
        1.64 / 3.44
    )


def test_parameters():
    sim = pickle.loads(pickle.dumps(Similarity(ORDER, "li", parameters={"alpha": 1})))
    assert sim("x", "y") == pytest.approx(exp(-3) * tanh(0.6))
    assert sim.explain("x", "y").values == {"sp": 3, "level": 1, "alpha": 1, "beta": 0.6}


def negated(m):
    return -m.shortest * m.ic_x * m.ic_y


def test_a_formula_of_ones_own():
    sim = pickle.loads(pickle.dumps(Similarity(ORDER, negated, ic=IC, bounds=(-50, 0))))
    assert sim("x", "y") == sim.pairs(["x"], ["y"])[0] == sim.matrix(["p", "x"], ["y"])[1, 0] == -36
    assert sim.explain("x", "y").values == {"sp": 3, "IC(a)": 3, "IC(b)": 4}
    encoder = ontokit.HierarchyEncoder(ORDER, sim).fit(["x"])
    np.testing.assert_allclose(encoder.transform(["y"]), [[14 / 50]])


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        (lambda m: m.shortest / m.shortest, {}, "gave nan"),
        (lambda m: m.shortest + 2, {}, "outside its bounds"),
        (negated, {"bounds": (1, 1)}, "least and the greatest"),
        ("li", {"parameters": {"k": 1}}, "It has 'alpha', 'beta'"),
        ("wpath", {"parameters": {"k": 0}}, "over 0"),
        ("wpath", {"parameters": {"k": 2}}, "k must be at most 1"),
        ("wang", {"weights": {"prat_of": 0.5}}, "no edge"),
        ("ps", {"weights": {"is_a": 0.5}}, "for wang"),
    ],
)
def test_bad_options(measure, options, message):
    with pytest.raises(ontokit.OptionError, match=message):
        Similarity(ORDER, measure, **options)


# docs/measures.md gives these three no year.
UNDATED = {"Jaccard's index, on ancestors", "Smedley et al.", "the Semantic Measures Library"}
DOCUMENTED = [(m.formula, m.text, m.citation) for m in MEASURES.values()] + [*STRUCTURAL.values()]


@pytest.mark.parametrize(("function", "formula", "citation"), DOCUMENTED)
def test_each_docstring_has_its_formula_and_paper(function, formula, citation):
    summary, *lines = inspect.getdoc(function).splitlines()
    assert summary.endswith(".")
    assert formula
    assert f"Formula: {formula}" in lines
    assert f"Citation: {citation}" in lines
    assert re.search(r"^[A-Z].* (19|20)\d\d", citation) or citation in UNDATED


def test_a_decorated_function_is_a_measure():
    def half_path(m):
        """Half of path.

        Formula: 1 / (2 + 2 sp)
        Citation: Nobody 2000
        """
        return 1 / (2 + 2 * m.shortest)

    with patch.dict(MEASURES):
        register("shortest", tabular=True)(half_path)
        sim = Similarity(ORDER, "half-path")
        assert sim("x", "y") == sim.matrix(["x"], ["y"])[0, 0] == 1 / 8
        assert sim.explain("x", "y").formula == "1 / (2 + 2 sp)"

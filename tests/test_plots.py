import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import LimitError, Poset, Similarity
from tests.helpers import REPOSITORY


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_an_explanation_shows_each_concept_once(icd):
    shown = texts(ontokit.plot_explanation(Similarity(icd).explain("428.0", "413.9")))
    assert [text.split("\n")[0] for text in shown] == [
        "420-429.99",
        "428",
        "428.0",
        "410-414.99",
        "413",
        "413.9",
        "390-459.99",
    ]
    assert (
        texts(ontokit.plot_explanation(Similarity(icd).explain("428.0", "V30")))[-1]
        == "(virtual root)"
    )


def test_a_heat_map_is_clustered(icd):
    axes = ontokit.plot_heatmap(Similarity(icd), ["428.0", "486", "428.1", "481", "428.0"]).axes[0]
    order = [label.get_text() for label in axes.get_xticklabels()]
    assert abs(order.index("428.0") - order.index("428.1")) == 1
    np.testing.assert_array_equal(axes.images[0].get_array(), Similarity(icd).matrix(order))


@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_a_map_is_coloured_by_chapter(icd, method):
    concepts = [c for top in ("428", "250.0", "480") for c in icd.poset.descendants(top)[:5]]
    axes = ontokit.plot_embedding(icd, concepts=concepts, method=method).axes[0]
    assert [c.get_label().split(":")[0].strip() for c in axes.collections] == [
        "240-279.99",
        "390-459.99",
        "460-519.99",
    ]
    assert [len(c.get_offsets()) for c in axes.collections] == [5, 5, 5]


def test_a_tree(icd):
    shown = texts(ontokit.plot_hierarchy(icd, "428", 1))
    assert (len(shown), shown[3]) == (7, "428.2: Systolic heart failure  (+4)")
    with pytest.raises(LimitError, match="less depth"):
        ontokit.plot_hierarchy(icd, depth=4)


def test_labels_stay_text_in_pictures_and_notebooks(turtle):
    poset = Poset.from_edges([("a", "r"), ("b", "r")], labels={"a": r"$\nonsense$ <b>"})
    explanation = Similarity(poset).explain("a", "b")
    for figure in (ontokit.plot_explanation(explanation), ontokit.plot_hierarchy(poset)):
        assert figure._repr_png_().startswith(b"\x89PNG")
    ontology = turtle(':a rdfs:subClassOf :r . :r rdfs:label "<script>" .')
    assert "&lt;b&gt;" in explanation._repr_html_()
    assert "&lt;script&gt;" in ontology._repr_html_()
    assert ">max depth</th>" in ontology.report._repr_html_()


@pytest.mark.parametrize(
    "arguments",
    [
        ("explanation", "4280", "413.9"),
        ("heatmap", "--table", REPOSITORY / "examples/diagnoses.csv", "-c", "icd9_code"),
        ("embedding", "428.0", "486", "4019", "--method", "pca"),
        ("hierarchy", "428"),
    ],
)
def test_commands(cli, tmp_path, arguments):
    assert cli("plot", arguments[0], "icd9cm", *arguments[1:], "-o", "p.svg").status == 0
    assert "<svg" in (tmp_path / "p.svg").read_text()
    assert (
        "unknown extension"
        in cli("plot", arguments[0], "icd9cm", *arguments[1:], "-o", "p.doc").err
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [([1, 1, 1], "all the same"), ([1, None, 2], "row '486'"), ([1, 2, "x"], "row '481'")],
)
def test_vectors_that_make_no_map(icd, cells, message):
    with pytest.raises(ontokit.OptionError, match=message):
        ontokit.plot_embedding(icd, pd.DataFrame({"a": cells, "b": 1}, ["428.0", "486", "481"]))


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_a_map_of_one_dimension(icd, method):
    vectors = pd.DataFrame([1e-30, 2e-30, 0], ["428.0", "486", "481"])
    points = ontokit.plot_embedding(icd, vectors, method=method).axes[0].collections
    assert sum(len(group.get_offsets()) for group in points) == 3


def test_what_is_not_covered_is_no_zero(icd):
    vectors = ontokit.ConceptVectors(["428.0", "486"], np.eye(2), icd)
    with pytest.warns(ontokit.OntokitWarning):
        axes = ontokit.plot_heatmap(vectors, ["428.0", "486", "481"]).axes[0]
    assert (axes.get_title(), axes.images[0].cmap.get_bad()[3]) == ("Grey cells are not covered", 1)


def test_a_deep_tree_is_whole():
    chain = Poset.from_edges([(f"c{n + 1}", f"c{n}") for n in range(45)])
    assert ontokit.plot_hierarchy(chain, depth=45).axes[0].get_xlim()[1] > 60


def test_a_seed_that_is_too_large(icd):
    with pytest.raises(ontokit.OptionError, match="must be under"):
        ontokit.plot_embedding(icd, random_state=1 << 32)


def test_a_tree_coloured_by_effect(icd):
    table = {"dx": ["4280", "4281", "4280", "486"] * 9, "px": ["486"] * 36}
    encoder = ontokit.HierarchyTargetEncoder(icd).fit(pd.DataFrame(table), [9.0, 1, 9, 5] * 9)
    with pytest.raises(ontokit.OptionError, match="Choose a variable.*'dx', 'px'"):
        ontokit.plot_effects(encoder)
    tree, _ = ontokit.plot_effects(encoder, "428", where={"variable": "dx"}).axes
    assert [text.get_text().partition(":")[0] for text in tree.texts] == ["428", "428.0", "428.1"]
    _, high, low = (line.get_color() for line in tree.lines if line.get_marker() == "o")
    assert (high[0] > high[2], low[0] > low[2]) == (True, False)  # Red, and blue.
    tree, _ = ontokit.plot_effects(encoder, "428", min_support=10, where={"variable": "dx"}).axes
    assert len(tree.texts) == 2

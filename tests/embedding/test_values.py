"""The numbers in each kind of embedding."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontokit
from ontokit import HierarchyEncoder, Similarity
from ontokit.embedding import featurizers, model
from ontokit.similarity.measures import MEASURES
from tests import reference
from tests.helpers import poset

AGGREGATES = {"max": np.max, "sum": np.sum, "mean": np.mean}


def column(lists):
    return np.fromiter(lists, object, len(lists))


def lists_of(naive):
    return st.lists(reference.some(naive, 4), min_size=1, max_size=5).filter(any)


def combined(rows, lists, aggregate):
    zeros = 0 * next(iter(rows.values()))
    return [
        AGGREGATES[aggregate]([rows[x] for x in set(codes)] or [zeros], axis=0) for codes in lists
    ]


@settings(max_examples=150)
@given(
    reference.small() | reference.deep(),
    st.sampled_from(list(MEASURES)),
    st.sampled_from(list(AGGREGATES)),
    st.data(),
)
def test_similarity_rows_follow_equations_1_and_2(naive, measure, aggregate, data):
    train, test = data.draw(lists_of(naive)), data.draw(lists_of(naive))
    seen, ic = sorted({x for codes in train for x in codes}), naive.seco()
    low, high = naive.bounds(measure, ic)
    score = partial(naive.score, measure, ic=ic, p=naive.probabilities("seco"))
    rows = {
        x: np.array([1 if x == y else (score(x, y) - low) / (high - low) for y in seen])
        for codes in test
        for x in codes
    }
    encoder = HierarchyEncoder(naive.poset(), measure, aggregate=aggregate).fit(column(train))
    assert encoder.features_.concept.tolist() == seen
    assert encoder.features_.support.tolist() == [sum(x in codes for codes in train) for x in seen]
    np.testing.assert_allclose(
        encoder.transform(column(test)), combined(rows, test, aggregate), atol=1e-5
    )


@settings(max_examples=150)
@given(
    reference.small() | reference.deep(),
    st.sampled_from(["ps", "resnik"]),
    st.sampled_from(list(AGGREGATES)),
    st.data(),
)
def test_ancestor_rows_follow_their_definition(naive, measure, aggregate, data):
    train, test = data.draw(lists_of(naive)), data.draw(lists_of(naive))
    ic = naive.seco()
    above = {z for codes in train for x in codes for z in naive.up[x]}
    columns = reference.real(above) + [reference.ROOT] * (reference.ROOT in above)

    def row(x):
        if measure == "ps":
            squares = {
                z: 0.7**up * (0.3 if naive.parents[z] else 1) for z, up in naive.up[x].items()
            }
        else:
            squares = {
                z: ic[z] - max((ic[p] for p in naive.parents[z]), default=0) for z in naive.up[x]
            }
        scale = naive.score(measure, x, x, ic) / (sum(squares.values()) or 1)
        return np.sqrt([squares.get(z, 0) * scale for z in columns])

    encoder = HierarchyEncoder(naive.poset(), measure, "ancestors", aggregate=aggregate).fit(
        column(train)
    )
    support = [sum(any(z in naive.up[x] for x in codes) for codes in train) for z in columns]
    assert encoder.features_.support.tolist() == support
    result = encoder.transform(column(test))
    assert result.has_canonical_format
    expected = combined({x: row(x) for codes in test for x in codes}, test, aggregate)
    np.testing.assert_allclose(result.toarray(), expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore:measure= has no effect")
@settings(max_examples=60)
@given(
    reference.small() | reference.deep(),
    st.sampled_from(["ps", "wup"]),
    st.sampled_from(list(AGGREGATES)),
    st.data(),
)
def test_indicators_mark_the_concepts_at_or_above_a_code(naive, measure, aggregate, data):
    train, test = data.draw(lists_of(naive)), data.draw(lists_of(naive))
    columns = reference.real({z for codes in train for x in codes for z in naive.up[x]})
    rows = {x: np.array([z in naive.up[x] for z in columns], int) for xs in test for x in xs}
    encoder = HierarchyEncoder(naive.poset(), measure, "indicators", aggregate=aggregate)
    assert encoder.fit(column(train)).features_.concept.tolist() == columns
    result = encoder.transform(column(test)).toarray()
    np.testing.assert_allclose(result, combined(rows, test, aggregate), atol=1e-6)


def test_indicators_with_other_options():
    def rows(**options):
        encoder = HierarchyEncoder(poset("a<p b<p c<q"), method="indicators", **options)
        return encoder.set_output(transform="pandas").fit(["a", "a", "c"]).transform(["a", "b"])

    expected = {"x0_a": [1, 0], "x0_p": [1, 1], "x0_is_a": [1, 0]}
    assert rows(one_hot=True, min_frequency=2).to_dict("list") == expected
    projected = rows(dim=4096).to_numpy()
    np.testing.assert_allclose(projected @ projected.T, [[2, 1], [1, 2]], atol=0.15)


@settings(max_examples=50)
@given(
    reference.small(most_parents=1) | reference.deep(1),
    st.sampled_from(["ps", "resnik"]),
    st.data(),
)
def test_on_a_tree_dot_products_equal_the_measure_if_either_code_was_seen(naive, measure, data):
    seen, others = (data.draw(reference.some(naive).filter(len)) for _ in range(2))
    encoder, ic = HierarchyEncoder(naive.poset(), measure, "ancestors").fit(seen), naive.seco()
    products = (encoder.transform(seen) @ encoder.transform(others).T).toarray()
    np.testing.assert_allclose(
        products, [[naive.score(measure, x, y, ic) for y in others] for x in seen], atol=1e-5
    )


def test_on_icd_dot_products_equal_ps(icd):
    concepts = icd.poset.concepts
    rows = HierarchyEncoder(icd, method="ancestors").fit_transform(concepts)
    products = (rows[::25] @ rows.T).toarray()
    assert np.abs(products - Similarity(icd).matrix(concepts[::25], concepts)).max() < 1e-5


def test_fixed_size_vectors_on_icd_are_distinct_and_near_ps(icd):
    frame = ontokit.embed("icd9cm", dim=256)
    rows = frame.to_numpy()
    assert (frame.index.tolist(), rows.shape, rows.dtype) == (
        icd.poset.concepts,
        (17_736, 256),
        np.float32,
    )
    assert len(np.unique(rows, axis=0)) == len(rows)
    assert (
        np.abs(rows[::25] @ rows.T - Similarity(icd).matrix(frame.index[::25], frame.index)).mean()
        < 0.06
    )


@pytest.mark.parametrize("method", ["similarity", "ancestors"])
def test_fixed_size_vectors_do_not_depend_on_the_file(icd, method):
    encoder = HierarchyEncoder(icd, method=method, dim=20).fit(["V3000"])
    expected = ontokit.embed(icd, 20).loc[["428.0", "038.9"]]
    np.testing.assert_array_equal(encoder.transform(["4280", "0389"]), expected)


def test_fixed_size_vectors_survive_additions_to_the_hierarchy_and_follow_the_seed():
    before = ontokit.embed(poset("b<r"), 16)
    assert ontokit.embed(poset("b<r a<r c<b"), 16).loc[["b", "r"]].equals(before)
    assert not ontokit.embed(poset("b<r"), 16, random_state=1).equals(before)


@pytest.mark.parametrize("method", ["similarity", "ancestors"])
def test_svd_at_full_rank_keeps_dot_products(icd, method):
    codes = ["4280", "4019", "0389", "V3000"]
    whole = (
        HierarchyEncoder(icd, method=method)
        .set_output(transform="pandas")
        .fit_transform(codes)
        .to_numpy()
    )
    packed = HierarchyEncoder(icd, method=method, dim=4, compression="svd").fit_transform(codes)
    np.testing.assert_allclose(packed @ packed.T, whole @ whole.T, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"dim": 8}, {"measure": "lin", "aggregate": "mean"}])
def test_chunks_change_no_value(icd, monkeypatch, options):
    lists = np.random.default_rng(0).choice(icd.poset.concepts[:300], (70, 3))
    encoder = HierarchyEncoder(icd, pool=True, **options)
    whole = encoder.fit_transform(lists)
    monkeypatch.setattr(model, "MAX_CHUNK_ROWS", 16)
    monkeypatch.setattr(featurizers, "MAX_VECTOR_CELLS", 500)
    np.testing.assert_array_equal(encoder.transform(lists), whole)


def test_all_of_nhds(data, icd):
    columns = [f"dx{number:02}" for number in range(1, 16)]
    codes = pd.read_csv(data / "clinical/nhds2010.csv.gz", dtype=str, usecols=columns)
    encoder = HierarchyEncoder(icd, method="ancestors", pool=True)
    rows = encoder.fit_transform(codes)
    assert rows.shape[0] == 151_551
    for row in (0, 16_384, 151_550):
        concepts = icd.link(codes.iloc[row].dropna()).concept
        found = encoder.features_.concept[rows[row].indices].dropna()
        assert set(found) == {z for concept in concepts for z in icd.poset.ancestors(concept)}

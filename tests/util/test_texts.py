import json
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontokit.util import texts

TEXTS = st.lists(st.text('ab\0é\uffff\U0001f600"\\', max_size=3) | st.just("\ud800"), max_size=8)


@given(TEXTS, st.sampled_from([0, texts.MANY]))
def test_texts_are_sorted_as_python_sorts_them(given_texts, many):
    with mock.patch.object(texts, "MANY", many):
        assert texts.take(given_texts, texts.sorted_order(given_texts)) == sorted(given_texts)


def test_values_are_found_in_any_order():
    mapping = {"a": "1", "b": "2"}
    for keys, values in (("ab", ["1", "2"]), ("ba", ["2", "1"]), ("ac", ["1", ""])):
        assert texts.values_at(mapping, list(keys)) == values


@pytest.mark.parametrize("size", [0, 1, 1024, 1025])
def test_json_in_slices_is_the_json_of_the_whole(size):
    given_texts = [f'é"{number}' for number in range(size)]
    assert texts.json_list(given_texts) == json.dumps(given_texts, separators=(",", ":")).encode()


@pytest.mark.parametrize("cells", [[], ["b", "a", "c"], ["b", "", "a"] * 9])
def test_a_column_is_mapped_with_and_without_repeats(cells):
    column = pd.Series(cells, dtype="string")
    assert texts.map_texts(lambda some: [t * 2 for t in some], column) == [t * 2 for t in cells]


@given(st.lists(st.text(max_size=3) | st.sampled_from('"\\\x7f\n\ud800[]'), max_size=6), st.data())
def test_reordered_texts_are_written_as_json_writes_them(given_texts, data):
    indices = data.draw(st.permutations(range(len(given_texts))))[data.draw(st.integers(0, 2)) :]
    expected = [given_texts[index] for index in indices]
    reordered = texts.Reordered(given_texts, np.array(indices, np.int64))
    assert list(reordered) == [reordered[n] for n in range(len(reordered))] == expected
    with mock.patch.object(texts, "MANY", 0), mock.patch.object(texts, "ARROW_SLICE", 2):
        assert texts.json_list(reordered) == json.dumps(expected, separators=(",", ":")).encode()

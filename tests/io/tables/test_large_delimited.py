"""Arrow parses a large, regular file. It must read what ``csv`` reads."""

import math
import warnings
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontokit import FileError
from ontokit.io.table_formats import delimited
from ontokit.io.tables.reading import parse_table

REGULAR = [b"a", b"007", b"NA", b'5"', b'"a,;\t""b"', b"x \xc3\xa9 ", b"id ", b"kg"]
LATER = [b"", b" ", b'""', b'="01"', b"'=1", b" b", b"#", b"---"]
IRREGULAR = [b"id", b' "a,b"', b'"a"b', b'"a', b'"a\nb"', b"\xe9", b"\x1a", b"\0", b"\r", b"\n"]


@st.composite
def files(draw):
    delimiter = draw(st.sampled_from([b",", b"\t", b";", b"|"]))
    end = draw(st.sampled_from([b"\n", b"\r\n"]))
    row = st.tuples(st.sampled_from(REGULAR), st.sampled_from(REGULAR + LATER)).map(list)
    rows = draw(st.lists(row, min_size=1, max_size=4))
    if draw(st.booleans()):
        odd = st.sampled_from([*IRREGULAR, *LATER, delimiter])
        draw(st.sampled_from(rows))[draw(st.integers(0, 1))] = draw(odd)
    top = draw(st.sampled_from([b"", b"", b"\xef\xbb\xbf", b"A title" + end]))
    lines = map(delimiter.join, [[b"id", b"name"], *rows])
    return top + end.join(lines) + end * draw(st.integers(0, 2))


def outcome(data, arrow_bytes):
    with (
        mock.patch.object(delimited, "ARROW_BYTES", arrow_bytes),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        try:
            frame = parse_table("t", data, skipped=(skipped := []))
        except FileError as error:
            return str(error)
    return frame.to_json(), list(frame.dtypes), skipped, [str(each.message) for each in caught]


@settings(max_examples=120)
@given(files())
def test_arrow_reads_what_csv_reads(data):
    assert outcome(data, 0) == outcome(data, math.inf)


@pytest.mark.parametrize(
    "data", [b'id,name\r\n007,"a, ""b"""\r\n8,\r\n', b'Title\nid\tname\n7\t"a\n8\tb']
)
def test_regular_rows_are_left_to_arrow(data):
    expected = outcome(data, math.inf)
    with mock.patch.object(delimited._RowReader, "_data_rows", side_effect=AssertionError):
        assert outcome(data, 0) == expected

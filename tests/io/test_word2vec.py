import gzip

import numpy as np
import pytest

from ontokit import ConceptVectors, FileError, OntokitWarning

GLOVE = "cat 1 0\ncafé 0.6 0.8\nhot_dog 0 -2e0\n"
BINARY = b"3 2\n" + b"".join(
    word.encode() + b" " + np.array(values, "<f4").tobytes() + b"\n"
    for word, values in (("cat", [1, 0]), ("café", [0.6, 0.8]), ("hot_dog", [0, -2]))
)


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "3 2\n" + GLOVE,
        "\ufeff3 2\r\n" + GLOVE.replace("\n", " \r\n") + "\r\n",
        GLOVE.replace(" ", "\t"),
        GLOVE.replace("_", " "),
        GLOVE.encode("utf-16"),
        GLOVE.encode("cp1252"),
        ("3 2\n" + GLOVE).encode("cp1252"),
        BINARY,
        gzip.compress(BINARY),
    ],
)
def test_formats(write, content):
    vectors = ConceptVectors.load(write("vectors", content))
    assert vectors.pairs(["Cat", "café"], ["café", "hot dog"]) == pytest.approx([0.6, -0.8])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no vectors"),
        ("4 2\n" + GLOVE, "promises 4 vectors, but it holds 3"),
        (GLOVE + "dog 1\n", "line 4: expected a token and 2 numbers"),
        (GLOVE + "dog 0.5 0.5 0.5\n", "line 4: expected a token and 2 numbers"),
        (GLOVE + "dog 1 x\n", "line 4: not a row of vectors"),
        (GLOVE + "dog 1 nan\n", "line 4: .* not a finite number"),
        (BINARY[:-4], "cut short in vector 3"),
        ("word,a,b\n", "line 1"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(FileError, match=message):
        ConceptVectors.load(write("vectors", content))


def test_only_some_words(write):
    assert ConceptVectors.load(write("v", GLOVE), only=["CAT", "zebra"]).concepts == ["cat"]


def test_repeats_and_zero_vectors(write):
    with pytest.warns(OntokitWarning, match="first vector"):
        vectors = ConceptVectors.load(write("v", GLOVE + "cat 0 1\nnil 0 0\n"))
    assert (vectors("cat", "café"), vectors.covers(["nil"])[0]) == (pytest.approx(0.6), False)

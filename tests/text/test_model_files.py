import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import ConceptVectors, CorpusSimilarity, FileError, LimitError
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.io.test_word2vec import BINARY, GLOVE
from tests.text.samples import files, written, zipped


@pytest.fixture(scope="module")
def folder(tmp_path_factory, icd):
    """It has a model of each kind."""
    folder = tmp_path_factory.mktemp("models")
    ConceptVectors(["486", "a b", "c"], [[1, 0], [0, 1], [1, 1]], icd).save(folder / "m.vec.gz")
    about = json.loads((folder / "m.vec.gz.json").read_text()) | {"counts": [3, 2, 1]}
    written(folder / "about", json.dumps(about))
    written(folder / "m.vec.gz.json", json.dumps(about))
    CorpusSimilarity(icd, [["486", "274"], ["486"]], "lsa").save(folder / "counts")
    assert len(ConceptVectors.load(folder / "m.vec.gz").concepts) == 3
    return folder


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_only_applies_to_a_saved_model(folder, icd):
    assert ConceptVectors.load(folder / "m.vec.gz", only=["a b"]).concepts == ["a b"]
    assert ConceptVectors.load(folder / "m.vec.gz", icd, only=["c"]).concepts == ["486", "c"]


def test_only_keeps_the_concepts_that_have_a_prefix(write, icd):
    path = write("v", "UMLS:428.0 1 0\ncat 0 1\n")
    assert ConceptVectors.load(path, icd, only=["4280"]).concepts == ["428.0"]


@pytest.mark.parametrize("sizes", ["9" * 15 + " 2", "3 " + "9" * 15, "9" * 5000 + " 2"], ids=len)
@pytest.mark.parametrize("rows", [GLOVE.encode(), BINARY[4:]], ids=["text", "binary"])
def test_a_header_that_claims_a_huge_size(write, sizes, rows):
    with pytest.raises(LimitError, match="first line promises"):
        ConceptVectors.load(write("v", f"{sizes}\n".encode() + rows))


def test_counts_that_claim_a_huge_size(folder, write):
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**13,)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    members = members_of(folder / "counts") | {"data.npy": stream.getvalue()}
    with pytest.raises(FileError, match="not a whole model"):
        CorpusSimilarity.load(write("counts", zipped(members)))


def used(model):
    return model.matrix(model.concepts[:3]) if model.concepts else None


@examples(100)
@given(files(GLOVE, "3 2\n" + GLOVE, BINARY), st.sampled_from([None, None, ["cat"]]))
def test_fuzz_vectors_are_read_or_refused(folder, content, only):
    reads_or_refuses(lambda: ConceptVectors.load(written(folder / "v", content), only=only))


JSON = st.sampled_from([None, -1, 0, 1.5, 10**30, "", "x", [], [None], ["x", "x"], {}, {"c": 1}])


def changed(data, text):
    """A JSON object with damaged bytes, or with another value in one field."""
    about = json.loads(text)
    fields = st.dictionaries(st.sampled_from(list(about)), JSON, max_size=1)
    return data.draw(damaged(text) | fields.map(lambda new: json.dumps(about | new).encode()))


@examples(50)
@given(st.data())
def test_fuzz_the_metadata_of_vectors(folder, icd, data):
    path = written(folder / "copy", (folder / "m.vec.gz").read_bytes())
    written(folder / "copy.json", changed(data, (folder / "about").read_bytes()))
    only = data.draw(st.sampled_from([None, ["c"]]))
    reads_or_refuses(lambda: used(ConceptVectors.load(path, only=only)))


@examples(60)
@given(st.data(), st.sampled_from(["archive", "about", "data.npy", "indices.npy", "indptr.npy"]))
def test_fuzz_counts_are_read_or_refused(folder, data, part):
    members = members_of(folder / "counts")
    if part == "about":
        text = changed(data, np.load(io.BytesIO(members["metadata.npy"])).tobytes())
        np.save(stream := io.BytesIO(), np.frombuffer(text, np.uint8))
        members["metadata.npy"] = stream.getvalue()
    elif part in members:
        members[part] = data.draw(damaged(members[part]))
    content = data.draw(files(zipped(members))) if part == "archive" else zipped(members)
    reads_or_refuses(lambda: used(CorpusSimilarity.load(written(folder / "c", content))))


TOKENS = st.text('a1-.e_é漢 \t\n\r\xa0\x01"#\ufeff', min_size=1, max_size=4)
NUMBERS = st.floats(width=32, allow_nan=False, allow_infinity=False).filter(bool)


@examples(15)
@given(st.data(), st.integers(1, 3), st.sampled_from(["vec", "bin", "vec.gz", "bin.gz"]))
def test_fuzz_vectors_read_back(folder, data, dim, extension):
    vector = st.lists(NUMBERS, min_size=dim, max_size=dim)
    rows = data.draw(st.dictionaries(TOKENS, vector, min_size=1, max_size=4))
    # In a tiny file, all the raw floats may happen to be letters. Those of 1.0 are not.
    rows |= {"one": [1.0] * dim}
    ConceptVectors(list(rows), list(rows.values())).save(folder / f"r.{extension}")
    frame = ConceptVectors.load(folder / f"r.{extension}").to_frame()
    assert dict(zip(frame.index, frame.to_numpy().tolist(), strict=True)) == rows
    if extension == "vec" and (words := {w: v for w, v in rows.items() if w[0] in "aé漢"}):
        words = {"_".join(word.split()): vector for word, vector in words.items()}
        glove = "".join(f"{word} {' '.join(map(str, v))}\n" for word, v in words.items())
        frame = ConceptVectors.load(written(folder / "glove", glove)).to_frame()
        assert dict(zip(frame.index, frame.to_numpy().tolist(), strict=True)) == words


@pytest.mark.parametrize("only", [None, ["dog", "11"]])
def test_a_number_among_words_is_not_a_concept(write, only):
    pets = ontokit.Poset.from_edges([("11", "x0"), ("12", "x0")], labels={"11": "dog", "12": "car"})
    words = "dog 1 0 0\ncar 0 1 0\nred 1 1 0\nsky 0 1 1\n11 0 0 1\n12 0 0 1\n"
    with pytest.warns(ontokit.OntokitWarning, match="left out: '11', '12'"):
        vectors = ConceptVectors.load(write("words", words), pets, only=only)
    assert vectors.poset is None
    assert vectors.covers(["dog", "11"]).tolist() == [True, False]
    for of_concepts in (words + "x0 1 1 1\n", "11 0 0 1\n12 0 0 1\n98 1 0 0\n99 1 0 0\n"):
        assert ConceptVectors.load(write("ids", of_concepts), pets, only=only)("11", "12") == 1

import json
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
import rdflib
from scipy.sparse import load_npz

import ontokit
from ontokit import HierarchyEncoder, Similarity, read_embedding
from ontokit.embedding import encoder_files as stored
from ontokit.embedding import model
from tests.helpers import PREFIXES, poset, python, subclasses

EXTENSIONS = ["parquet", "csv", "csv.gz", "npz", "npy", "txt", "vec.gz"]
IDS = ["007", "NA", "=1+1", 'a,"b"', "é"]
FRAME = pd.DataFrame(
    {"dx": ["4280", "4139;0389", None, "V3000", "4280"]}, pd.Index(IDS, name="stay")
)


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("options", [{}, {"method": "ancestors"}, {"dim": 5}])
def test_an_export_reads_back_whole(icd, tmp_path, monkeypatch, extension, options):
    monkeypatch.setattr(model, "MAX_CHUNK_ROWS", 2)
    encoder = HierarchyEncoder(icd, **options).set_output(transform="pandas")
    expected = encoder.fit_transform(FRAME)
    encoder.export(FRAME, tmp_path / f"e.{extension}")
    found = read_embedding(tmp_path / f"e.{extension}")
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert found.attrs.get("fingerprint") == (None if "csv" in extension else icd.poset.fingerprint)


def test_other_tools_read_the_exports(icd, tmp_path):
    encoder = HierarchyEncoder(icd, method="ancestors")
    rows = encoder.fit_transform(FRAME)
    for extension in EXTENSIONS:
        encoder.export(FRAME, tmp_path / f"e.{extension}")
    assert (load_npz(tmp_path / "e.npz") != rows).nnz == 0
    assert np.load(tmp_path / "e.npz")["ids"].tolist() == IDS
    np.testing.assert_array_equal(np.load(tmp_path / "e.npy"), rows.toarray())
    assert json.loads((tmp_path / "e.npy.json").read_text())["ids"] == IDS
    assert pd.read_parquet(tmp_path / "e.parquet").columns.tolist() == [
        "stay",
        *encoder.features_.name,
    ]
    assert (tmp_path / "e.txt").read_text("utf-8").startswith(f"5 {rows.shape[1]}\n007 ")
    assert "\n'=1+1," in (tmp_path / "e.csv").read_text("utf-8")


def test_word2vec_ids_have_no_spaces(icd, tmp_path):
    encoder = HierarchyEncoder(icd).fit(["4280"])
    with pytest.raises(ontokit.OptionError, match="'a_b' would repeat"):
        encoder.export(["4280"] * 2, tmp_path / "e.txt", ids=["a b", "a_b"])
    assert list(tmp_path.iterdir()) == []
    with pytest.warns(ontokit.OntokitWarning, match="'a b'"):
        encoder.export(["4280"], tmp_path / "e.txt", ids=["a b"])
    assert (tmp_path / "e.txt").read_text() == "1 1\na_b 1\n"


@pytest.mark.parametrize("extension", ["parquet", "npz", "npy", "txt", "csv.gz"])
def test_a_cut_export_is_an_error(icd, tmp_path, extension):
    path = tmp_path / f"e.{extension}"
    HierarchyEncoder(icd).fit(FRAME).export(FRAME, path)
    path.write_bytes(path.read_bytes()[:-25])
    with pytest.raises(ontokit.FileError, match=f"e.{extension}"):
        read_embedding(path)


@pytest.mark.parametrize("kind", ["path", "ontology", "graph", "similarity"])
def test_a_pickle_is_plain_data_that_needs_no_source_file(write, tmp_path, kind):
    path = write("o.ttl", PREFIXES + subclasses("a<p b<p p<r") + ':b rdfs:label "Bee" .')
    ontology = ontokit.load(path)
    source = {"path": path, "graph": rdflib.Graph().parse(path)}.get(kind, ontology)
    measure = Similarity(ontology, decay=0.5) if kind == "similarity" else "ps"
    decay = np.float64(0.7 if kind == "similarity" else 0.5)
    encoder = HierarchyEncoder(source, measure, decay=decay).set_output(transform="pandas")
    saved = write("e.pkl", pickle.dumps(encoder.fit(pd.DataFrame({"dx": ["a"]}))))
    path.unlink()
    operations = [operation.name for operation, *_ in pickletools.genops(saved.read_bytes())]
    assert (operations.count("STACK_GLOBAL"), operations.count("REDUCE")) == (1, 0)
    script = f"""
import os, pickle, sys
os.environ["ONTOKIT_CACHE"] = {str(tmp_path / "empty")!r}
print(pickle.load(open(sys.argv[1], "rb")).transform(["bee"]).to_dict("list"))"""
    assert python(script, saved) == "{'dx_a': [0.5]}"


def test_a_newer_format_is_refused_by_name():
    state = HierarchyEncoder(poset("a<r")).fit(["a"]).__getstate__() | {"format": 99}
    with pytest.raises(ontokit.FileError, match="format 99.*Upgrade"):
        HierarchyEncoder.__new__(HierarchyEncoder).__setstate__(state)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"a,b\n",
        pickle.dumps(print),
        pickle.dumps({}),
        pickle.dumps(HierarchyEncoder("icd9cm")),
    ],
)
def test_only_a_fitted_encoder_is_opened(write, content):
    with pytest.raises(ontokit.FileError, match="e.pkl: .*encoder"):
        stored.read_encoder(write("e.pkl", content))


def test_ids_of_several_levels(icd, tmp_path):
    ids = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])
    HierarchyEncoder(icd).fit(["4280"]).export(["4280", "486"], tmp_path / "e.csv", ids=ids)
    assert read_embedding(tmp_path / "e.csv").index.tolist() == ["a|1", "a|2"]

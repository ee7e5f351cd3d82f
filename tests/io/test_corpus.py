import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import pytest

import ontokit
from ontokit import FileError, OptionError
from ontokit.io.corpus import Corpus

TEXTS = ["Café, one.", "Two."]
LINES = "Café, one.\n\nTwo.\n"
JSON = "".join(json.dumps({"pmid": n, "abstract": text}) + "\n" for n, text in enumerate(TEXTS))


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", LINES),
        ("a.txt", LINES.replace("\n", "\r\n").encode("utf-16")),
        ("a.txt", LINES.replace("\n", "\r").encode("cp1252")),
        ("a.xz", lzma.compress(LINES.encode("utf-8-sig"))),
        ("a.zip", zipped(a=LINES)),
        ("a.zip", zipped(a=TEXTS[0], b=TEXTS[1], README="About.")),
        ("a.jsonl.gz", gzip.compress(JSON.encode())),
        ("a", JSON),
        ("a.csv", 'id;Text\n1;"Café, one."\n2;\n3;Two.\n'),
        ("a.parquet", pd.DataFrame({"text": TEXTS}).to_parquet()),
    ],
)
def test_layouts(write, name, content):
    assert [document.text for document in Corpus(write(name, content))] == TEXTS


def test_a_folder_has_a_document_a_file(write, tmp_path):
    write("notes/a.txt", "One.\nStill one.")
    write("notes/more/b.txt.gz", gzip.compress(b"Two."))
    write("notes/.DS_Store", b"\0")
    assert list(Corpus(tmp_path / "notes")) == [
        ("a.txt", "One.\nStill one."),
        ("more/b.txt.gz", "Two."),
    ]


@pytest.mark.parametrize("kind", ["csv", "tsv", "parquet"])
@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_a_large_table_is_streamed(write, monkeypatch, kind, save):
    monkeypatch.setattr("ontokit.io.tables.reading.WHOLE_BYTES", 10_000)
    frame = pd.DataFrame(
        {"key": map(str, range(9000)), "note": [f'a "{n}"\nb' for n in range(9000)]}
    )
    content = frame.to_parquet() if kind == "parquet" else frame.to_csv(sep=",\t"[kind == "tsv"])
    content = save(content if kind == "parquet" else content.encode())
    found = list(Corpus(write(f"a.{kind}", content), "note", "key"))
    assert found == list(zip(frame.key, frame.note, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "holds no text"),
        ("a.txt", b"one\nt\0wo three\n", "line 2: this is not plain text"),
        ("a.jsonl", JSON + '{"abstract": "cut', "line 3: not JSON Lines"),
        ("a.jsonl", JSON + '{"title": "x"}', "line 3: no field 'abstract'"),
        ("a.csv", "a,b\n1,2\n", "which of 'a', 'b' holds the text"),
        ("a.gz", gzip.compress(LINES.encode())[:-9], "cut short"),
    ],
)
def test_bad_input(write, name, content, message):
    with pytest.raises(FileError, match=message):
        list(Corpus(write(name, content)))


def test_texts_in_memory():
    assert list(Corpus(pd.Series({"a": "One.", "b": None}))) == [("a", "One.")]
    with pytest.raises(OptionError, match="Document 2 is 3"):
        list(Corpus(["One.", 3]))


def test_a_linked_folder_is_read(write, tmp_path):
    write("notes/a.txt", "one")
    write("elsewhere/b.txt", "two")
    (tmp_path / "notes/more").symlink_to(tmp_path / "elsewhere")
    assert [text for _, text in Corpus(tmp_path / "notes")] == ["one", "two"]
    (tmp_path / "notes/0.txt").symlink_to("a.txt")
    with pytest.warns(ontokit.OntokitWarning, match="0.txt"):
        assert [name for name, _ in Corpus(tmp_path / "notes")] == ["a.txt", "more/b.txt"]


def test_a_key_alone_does_not_become_the_text(write):
    assert list(Corpus(write("t.csv", "k,text\n7,gout\n"), key="k")) == [("7", "gout")]

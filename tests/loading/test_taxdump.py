"""NCBI's taxdump, and tar archives."""

import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import FileError
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import pairs
from tests.loading.published import (
    assert_is_tree,
    found,
    labels_of,
    levels_of,
    links_of,
    loader,
    notes_of,
    trees,
)


def dump(*rows):
    return "".join("\t|\t".join(map(str, row)) + "\t|\n" for row in rows)


NODES = dump((1, 1, "no rank", "", 8), (20, 1, "genus", "", 8), (21, 20, "species", "", 8))
NAMES = dump(
    (1, "root", "", "scientific name"),
    (20, "Morus", "Morus <birds>", "scientific name"),
    (21, "Morus bassanus", "", "scientific name"),
    (21, '"Sula" bassana', "", "synonym"),
    (21, "gannet", "", "genbank common name"),
    (21, "Linnaeus, 1758", "", "authority"),
)
FILES = {
    "nodes.dmp": NODES,
    "names.dmp": NAMES,
    "readme.txt": "About",
    "division.dmp": dump((0, "BCT")),
}
FILES |= {"merged.dmp": dump((7, 21), (8, 7), (9, 99)), "delnodes.dmp": dump((5,))}


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxdump")

    def load(nodes=NODES, names=NAMES):
        for name, text in {"nodes.dmp": nodes, "names.dmp": names}.items():
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return ontokit.load(folder, cache=False)

    load()
    return load


def test_part_of_the_ncbi_taxonomy(data):
    def rows(name):
        with gzip.open(
            data / f"terminologies/taxdump/{name}.dmp.gz", "rt", encoding="utf-8"
        ) as lines:
            return [line.split("\t")[::2] for line in lines]

    taxa = ontokit.load(data / "terminologies/taxdump", cache=False)
    assert links_of(taxa) == {(row[0], row[1]) for row in rows("nodes") if row[0] != "1"}
    assert labels_of(taxa) == {r[0]: r[1] for r in rows("names") if r[3] == "scientific name"}
    assert levels_of(taxa) == {row[0]: row[2].replace("no rank", "") for row in rows("nodes")}
    assert (len(taxa.poset), taxa.report.self_loops) == (3793, [])


@pytest.mark.parametrize("name", ["folder", "taxdump.tar.gz", "taxdump.tar", "taxdmp.zip"])
def test_a_whole_dump(tmp_path, write, name):
    write("taxdump.tar.gz", gzip.compress(write("taxdump.tar", tar(FILES)).read_bytes()))
    with zipfile.ZipFile(tmp_path / "taxdmp.zip", "w") as archive:
        for member, text in FILES.items():
            archive.write(write(f"folder/{member}", text), member)
    taxa = ontokit.load(tmp_path / name)
    assert links_of(taxa) == set(pairs("20<1 21<20"))
    assert levels_of(taxa) == {"1": "", "20": "genus", "21": "species"}
    assert {found(taxa, n) for n in (21, "7", "8", "gannet", '"Sula" bassana')} == {"21"}
    assert found(taxa, "Morus <birds>") == "20"
    assert taxa.report.obsolete == {"5": [], "7": ["21"], "8": ["21"], "9": []}
    assert "1 name of the classes 'authority'" in notes_of(taxa)
    assert "A replacement of '9' is not among the concepts" in notes_of(taxa)
    with pytest.raises(ontokit.UnknownConceptError, match="obsolete"):
        found(taxa, "5")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_saves_it(load, encoding):
    texts = (text.replace("\n", "\r\n").replace("root", "é") for text in (NODES + "\n", NAMES[:-1]))
    taxa = load(*(text.encode(encoding) for text in texts))
    assert labels_of(taxa) == {"1": "é", "20": "Morus", "21": "Morus bassanus"}


def test_an_extract_and_added_rows_with_fewer_fields(load):
    taxa = load(NODES + dump((30, 29, "genus")), NAMES + dump((40, "Lost", "", "synonym")))
    assert taxa.poset.roots == ["1", "30"]
    assert "kept as roots: '29'" in notes_of(taxa)
    assert "no scientific name for 1 tax id: '30'" in notes_of(taxa)
    assert "names of 1 tax id that nodes.dmp lacks: '40'" in notes_of(taxa)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"nodes": NODES[:-4]}, "nodes.dmp: line 3: .*cut short"),
        ({"nodes": NODES[:-5]}, "nodes.dmp: line 3: .*cut short"),
        ({"names": NAMES[:-6]}, "names.dmp: line 6: .*cut short"),
        ({"nodes": NODES + dump(("x", 1, "genus"))}, "line 4: expected a tax id"),
        ({"nodes": NODES + dump((20, 21, "genus"))}, "tax id 20 has two rows"),
        ({"names": ""}, "names.dmp: the file is empty"),
    ],
)
def test_bad_rows(load, files, message, monkeypatch):
    monkeypatch.setattr("ontokit.loading.parsers.taxdump.BATCH_LINES", 2)
    with pytest.raises(FileError, match=message):
        load(**files)


@pytest.mark.parametrize(("given", "missing"), [("nodes", "names"), ("names", "nodes")])
def test_a_missing_file(write, given, missing):
    with pytest.raises(FileError, match=f"{missing}.dmp is missing"):
        ontokit.load(write(f"{given}.dmp", FILES[f"{given}.dmp"]))


@pytest.mark.parametrize("size", [530, 2048, 2100, 4096])
def test_a_tar_archive_that_is_cut_short(write, size):
    with pytest.raises(FileError, match="cut short"):
        ontokit.load(write("taxdump.tar", tar(FILES)[:size]))


def test_a_table_with_such_a_name_or_in_a_tar_archive_is_a_table(write):
    text = "id,parent\na,\nb,a\n"
    for path in (write("nodes.dmp", text), write("table.tar", tar({"table.csv": text}))):
        assert links_of(ontokit.load(path)) == {("b", "a")}


@examples(20)
@given(st.tuples(damaged(NODES), st.just(NAMES)) | st.tuples(st.just(NODES), damaged(NAMES)))
def test_fuzz_damage(load, contents):
    reads_or_refuses(lambda: load(*contents))


@examples(10)
@given(damaged(tar(FILES)[:7168]))
def test_fuzz_a_tar_archive(load, tmp_path_factory, content):
    reads_or_refuses(lambda: loader(tmp_path_factory, "taxdump.tar")(content))


@examples(8)
@given(trees())
def test_fuzz_round_trip(load, tree):
    nodes = dump(*((node + 1, (up or 0) + 1, "clade") for node, up in enumerate(tree[0])))
    names = dump(*((node + 1, text, "", "scientific name") for node, text in enumerate(tree[1])))
    assert_is_tree(load(nodes, names), tree, [str(node + 1) for node in range(len(tree[0]))])

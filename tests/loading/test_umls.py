"""The rows are made up, to the layout in the UMLS Reference Manual."""

import gzip
import zipfile

import pytest

import ontokit
from tests.helpers import edges_of
from tests.loading.samples import rrf_name as name
from tests.loading.samples import rrf_relation as relation

TOP, LEAF = "C0000001", "C0000002"
MRCONSO = (
    name(TOP, "Lung Diseases", source="MTH", tty="PN")
    + name(TOP, "Disease of lung", status="S|PF|Y", tty="ET")
    + name(TOP, "Diseases, Lung", status="P|VW|Y", tty="PM")
    + name(TOP, "Lung Diseases", status="P|PF|N")
    + name(TOP, "Pneumopathies", "FRE", source="MSHFRE")
    + name(TOP, "keuhkosairaudet ä", "FIN", source="MSHFIN")
    + name(LEAF, "Airway spasm", status="S|PF|Y", tty="ET")
    + name(LEAF, "Asthma", status="S|PF|N")
)
MRREL = relation(LEAF, "PAR", TOP) + relation(TOP, "CHD", LEAF)


@pytest.fixture
def umls(write):
    def load(names=MRCONSO, relations=MRREL, **options):
        write("META/MRCONSO.RRF", names)
        return ontokit.load(write("META/MRREL.RRF", relations).parent, **options)

    return load


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ({}, "Lung Diseases"),
        ({"scheme": "MSH"}, "Lung Diseases"),
        ({"language": "fr-CA"}, "Pneumopathies"),
        ({"language": "fr", "scheme": "MSH"}, "Pneumopathies"),
        ({"language": "fi"}, "keuhkosairaudet ä"),
        ({"language": "FIN"}, "keuhkosairaudet ä"),
        ({"language": "ko"}, "Lung Diseases"),
    ],
)
def test_the_label_is_the_best_name_in_the_language_or_else_in_english(umls, options, label):
    assert list(map(umls(**options).poset.label, [TOP, LEAF])) == [label, "Asthma"]


def test_other_names_are_synonyms(umls):
    assert umls().link(["Airway spasm", "Disease of lung"]).concept.tolist() == [LEAF, TOP]


def test_other_relations_are_reported_and_can_be_followed(umls):
    rows = MRREL + relation(LEAF, "CHD", "C0000003", "part_of")
    rows += relation(TOP, "RN", "C0000004", "isa") + relation(TOP, "RN", "C0000005")
    plain = umls(relations=rows)
    assert edges_of(plain) == {(LEAF, TOP), ("C0000004", TOP)}
    assert "Left out 1 CHD row of 'part_of'" in " ".join(plain.report.notes)
    wider = ontokit.load(plain.report.source.split(", "), relations="part_of")
    assert edges_of(wider) - edges_of(plain) == {("C0000003", LEAF)}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: "\ufeff\n" + text.replace("\n", " \n\n"),
        lambda text: text.replace("|", " | ").replace("\n", "|\n"),
        lambda text: "CUI|LAT|TS\n" + text,
    ],
)
def test_rows_as_other_tools_save_them(umls, save):
    assert umls(save(MRCONSO), language="fi").poset.label(TOP) == "keuhkosairaudet ä"


@pytest.fixture
def parts(write):
    """MRCONSO in three parts, cut in a row and in a character, and MRREL in two."""
    names, cut = MRCONSO.encode(), MRCONSO.encode().index("ä".encode()) + 1
    pieces = {"CONSO.RRF.aa": names[:30], "CONSO.RRF.ab": names[30:cut]}
    pieces |= {"CONSO.RRF.ac": names[cut:]}
    pieces |= zip(["REL.RRF.aa", "REL.RRF.ab"], MRREL.encode().splitlines(True), strict=True)
    return [write(f"META/MR{end}.gz", gzip.compress(data)) for end, data in pieces.items()]


def test_the_parts_of_a_release_are_joined(parts, write, tmp_path):
    write("META/MRCONSO.RRF.ab", gzip.decompress(parts[1].read_bytes()))
    for number, members in enumerate([parts[:4], parts[4:]], 1):
        with zipfile.ZipFile(write(f"full/2020aa-{number}-meta.nlm", ""), "w") as archive:
            for path in members:
                archive.write(path, f"2020AA/META/{path.name}")
    for source in (tmp_path / "META", parts[::-1], tmp_path / "full"):
        ontology = ontokit.load(source, language="fi")
        assert edges_of(ontology) == {(LEAF, TOP)}
        assert ontology.poset.label(TOP) == "keuhkosairaudet ä"


def test_a_missing_part(parts):
    with pytest.raises(ontokit.FileError, match="the part .ab is missing"):
        ontokit.load([parts[0], *parts[2:]])
    with pytest.raises(ontokit.FileError, match="MRREL.RRF.ab.gz, was not given"):
        ontokit.load(parts[:-1])
    with pytest.raises(ontokit.FileError, match="MRCONSO.RRF.ab.gz, was not given. Load their"):
        ontokit.load(parts[0])


def test_an_empty_file_is_refused(umls):
    with pytest.raises(ontokit.FileError, match="MRCONSO.RRF: the file is empty"):
        umls("")

"""ICD-10-CM's tabular list, as the CDC publishes it."""

import lzma
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from hypothesis import given

import ontokit
from ontokit import FileError
from tests.fuzzing import damaged, examples
from tests.helpers import pairs
from tests.loading.published import (
    assert_is_tree,
    found,
    labels_of,
    levels_of,
    links_of,
    loader,
    notes_of,
    survives,
    trees,
)


def diag(code, inside="", title=None):
    return f"<diag><name>{code}</name><desc>{title or code.lower()}</desc>{inside}</diag>\n"


def sevenths(chars):
    return (
        "<sevenChrDef>"
        + "".join(f'<extension char="{c}">as {c}</extension>' for c in chars)
        + "</sevenChrDef>"
    )


def tabular(*sections, title="Injury (S00-T88)"):
    chapter = f"<chapter><name>19</name><desc>{title}</desc>{''.join(sections)}</chapter>"
    return f'<?xml version="1.0"?>\n<ICD10CM.tabular>{chapter}</ICD10CM.tabular>'


def section(id_, *inside):
    return f'<section id="{id_}"><desc>Block ({id_})</desc>{"".join(inside)}</section>'


NOTE = "<notes><note>7th characters D and S do not apply to codes in category S06 "
NOTE += "with 6th character 7 - death, or 8 - other death.</note></notes>"
S06 = diag(
    "S06", sevenths("AD") + NOTE + diag("S06.1X6") + diag("S06.1X7") + diag("S06.2", sevenths("B"))
)
TERM = "<inclusionTerm><note>Many injuries</note></inclusionTerm>"
SAMPLE = tabular(
    section("S00-S09", S06), section("T07-T88"), section("T07", diag("T07", TERM + sevenths("A")))
)
INDEX = "<ICD10CM.index><letter/></ICD10CM.index>"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(tmp_path_factory, "given.xml")


def test_the_list_of_2026(data):
    path, edges = data / "terminologies/icd10cm-tabular-2026.xml.xz", set()

    def walk(element, parent, endings):
        code, below = element.findtext("name"), element.findall("diag")
        endings = [each.get("char") for each in element.findall("sevenChrDef/extension")] or endings
        edges.add((code, parent))
        for child in below:
            walk(child, code, endings)
        stem = (code if "." in code else f"{code}.").ljust(7, "X")
        is_fatal = code.startswith("S06") and stem[6] in "78"  # These have no later encounter.
        edges.update((stem + e, code) for e in endings if not below and (e == "A" or not is_fatal))

    for chapter in ElementTree.fromstring(lzma.decompress(path.read_bytes())).findall("chapter"):
        top = chapter.findtext("desc").rpartition("(")[2].strip(" )")
        for block in chapter.findall("section[diag]"):
            id_ = "-".join((block.get("id").split("-") * 2)[:2])
            edges.update([(id_, top)] if id_ != top else [])
            for category in block.findall("diag"):
                walk(category, id_, [])
    icd = ontokit.load(path, cache=False)
    assert links_of(icd) == edges
    assert set(icd.poset) == {end for edge in edges for end in edge}
    # The published list of valid codes has 98,186, which the build of icd10cm compares in full.
    assert sum("-" not in code for code in icd.poset) == 98_186


def test_seventh_characters_blocks_and_levels(load):
    icd = load(SAMPLE)
    expected = "S00-S09<S00-T88 S06<S00-S09 S06.1X6<S06 S06.1X7<S06 S06.2<S06 S06.1X6A<S06.1X6 "
    expected += (
        "S06.1X6D<S06.1X6 S06.1X7A<S06.1X7 S06.2XXB<S06.2 T07-T07<S00-T88 T07<T07-T07 T07.XXXA<T07"
    )
    assert links_of(icd) == set(pairs(expected))
    assert [icd.poset.label(code) for code in ("S00-T88", "T07XXXA")] == ["Injury", "t07, as A"]
    levels = [levels_of(icd)[code] for code in ("S00-T88", "T07-T07", "T07", "T07.XXXA")]
    assert levels == ["chapter", "block", "category", ""]
    assert found(icd, "many injuries") == "T07"
    assert "1 section with no code of their own: 'T07-T88'" in notes_of(icd)


def test_an_exception_holds_only_in_the_years_that_state_it(load):
    assert "S06.1X7D" in labels_of(load(SAMPLE.replace(NOTE, "")))
    other = load(SAMPLE.replace("with 6th character", "of the kind"))
    assert "Did not apply this note on S06" in notes_of(other)


def test_a_chapter_without_a_range_and_a_repeated_code(load):
    icd = load(tabular(section("U07-U09", diag("U07"), diag("U07"), diag("U09")), title="Special"))
    assert links_of(icd) == set(pairs("U07<U07-U09 U09<U07-U09"))
    assert "first entry of these codes: 'U07'" in notes_of(icd)


def test_a_release_with_its_indexes(tmp_path, write):
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for name, text in {"tabular.xml": SAMPLE, "index.xml": INDEX, "list.pdf": "%PDF"}.items():
            archive.write(write(f"release/{name}", text), name)
    for name in ("release.zip", "release"):
        icd = ontokit.load(tmp_path / name)
        assert (len(icd.poset), "'index.xml'" in notes_of(icd)) == (13, True)
    with pytest.raises(FileError, match="each a tabular list"):
        ontokit.load([tmp_path / "release", tmp_path / "release.zip"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[:-40], r"given.xml: line \d.*cut short"),
        (INDEX, "an index of ICD-10-CM"),
        ("<ICD10CM.tabular/>", "no <chapter>"),
        (SAMPLE.replace("<name>S06.2</name>", ""), "below 'S06' has no <name>"),
        (SAMPLE.replace('char="B"', ""), "for 'S06.2' has no char"),
    ],
)
def test_bad_input(load, text, message):
    with pytest.raises(FileError, match=message):
        load(text)


@examples(20)
@given(damaged(SAMPLE))
def test_fuzz_damage(load, content):
    survives(load, SAMPLE, content)


@examples(8)
@given(trees())
def test_fuzz_round_trip(load, tree):
    ids = [f"A0{node}" for node in range(len(tree[0]))]

    def written(node):
        below = "".join(written(child) for child, up in enumerate(tree[0]) if up == node)
        return diag(ids[node], below, escape(tree[1][node]))

    assert_is_tree(load(tabular(section("A00-A09", written(0))), root="A00"), tree, ids)

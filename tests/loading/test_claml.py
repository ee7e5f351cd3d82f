"""ClaML, with the codes that its modifiers make."""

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


def rubric(text, kind="preferred", language="en"):
    return f'<Rubric kind="{kind}"><Label xml:lang="{language}">{text}</Label></Rubric>'


def class_(code, parent="", inside="", kind="category"):
    above = f'<SuperClass code="{parent}"/>' if parent else ""
    title = "" if "Rubric" in inside else rubric(code.lower())
    return f'<Class code="{code}" kind="{kind}">{above}{inside}{title}</Class>\n'


def value(modifier, code, inside=""):
    inside += rubric(f"v{code}")
    return f'<ModifierClass code="{code}" modifier="{modifier}">{inside}</ModifierClass>\n'


def by(modifier, attributes="", inside=""):
    return f'<ModifiedBy code="{modifier}" {attributes}>{inside}</ModifiedBy>'


def claml(*parts):
    return f'<!DOCTYPE ClaML SYSTEM "ClaML.dtd">\n<ClaML version="2.0.0">\n{"".join(parts)}</ClaML>'


BARRED = '<Meta name="excludeOnPrecedingModifier" value="four .0"/>'
VALUES = value("four", ".0") + value("four", ".9") + value("five", "0", BARRED) + value("five", "1")
SAMPLE = claml(
    VALUES,
    class_("E", kind="chapter"),
    class_("E10-E14", "E", by("four") + by("five"), "block"),
    class_("E10", "E10-E14"),
    class_("E11", "E10-E14", '<ExcludeModifier code="five"/>'),
    class_("E12", "E10-E14", by("four", 'all="false"', '<ValidModifierClass code=".9"/>')),
    class_("E13", "E10-E14"),
    class_("E13.5", "E13"),
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return loader(tmp_path_factory, "given.xml")


def test_whos_icd_10(data):
    path = data / "terminologies/icd10-who-claml.xml.zip"
    with zipfile.ZipFile(path) as archive:
        root = ElementTree.fromstring(archive.read(archive.namelist()[0]))
    classes = {each.get("code"): each for each in root.findall("Class")}
    endings = {
        m.get("code"): [s.get("code") for s in m.findall("SubClass")]
        for m in root.findall("Modifier")
    }
    edges = set()

    def walk(code, modifiers):
        named = {
            tag: {e.get("code") for e in classes[code].findall(tag)}
            for tag in ("ModifiedBy", "ExcludeModifier", "SubClass")
        }
        modifiers = (modifiers | named["ModifiedBy"]) - named["ExcludeModifier"]
        for child in named["SubClass"]:
            edges.add((child, code))
            walk(child, modifiers)
        if modifiers and not named["SubClass"]:
            (modifier,) = modifiers
            edges.update((code + ending, code) for ending in endings[modifier])

    for chapter in root.find("Meta").get("value").split():
        walk(chapter, set())
    icd = ontokit.load(path, cache=False)

    def undotted(links):
        return {(child.replace(".", ""), parent) for child, parent in links}

    assert undotted(links_of(icd)) == undotted(edges)
    assert (len(classes), len(icd.poset)) == (11_539, len(edges) + 22)
    assert icd.poset.label("E11.9") == "Type 2 diabetes mellitus: Without complications"
    assert icd.poset.label("A06.4") == "Amoebic liver abscess"
    assert {found(icd, code) for code in ("T08.0", "T080", "T08.X0")} == {"T08.0"}


def test_modifiers_are_inherited_excluded_restricted_and_combined(load):
    icd = load(SAMPLE)
    made = {edge for edge in links_of(icd) if "." in edge[0]}
    expected = "E10.0<E10 E10.9<E10 E10.01<E10.0 E10.90<E10.9 E10.91<E10.9 E11.0<E11 E11.9<E11 "
    expected += "E12.9<E12 E12.90<E12.9 E12.91<E12.9 E13.5<E13 E13.50<E13.5 E13.51<E13.5"
    assert made == set(pairs(expected))
    assert icd.poset.label("E10.01") == "e10: v.0: v1"
    levels = [levels_of(icd)[code] for code in ("E", "E10-E14", "E10", "E10.0", "E13.5")]
    assert levels == ["chapter", "block", "category", "subcategory", "subcategory"]
    assert "Modifiers add 12 codes to its 7 classes" in notes_of(icd)


@pytest.mark.parametrize(
    ("above", "own"),
    [
        (by("b", 'position="3"'), by("a", 'position="2"')),
        (by("b_3"), by("a_2")),
        (by("a"), by("b")),
    ],
)
def test_the_order_of_modifiers(load, above, own):
    values = [value(name, name[0]) for name in ("a", "b", "a_2", "b_3")]
    ontology = load(claml(*values, class_("R", "", above), class_("X", "R", own)))
    assert links_of(ontology) == set(pairs("X<R Xa<X Xab<Xa"))


def test_a_modifier_with_a_hierarchy_and_a_class_that_has_its_code(load):
    values = value("m", "11", '<SuperClass code="1"/>') + value("m", "1") + value("m", "2")
    ontology = load(claml(values, class_("A", "", by("m")), class_("A2", inside=rubric("own"))))
    assert links_of(ontology) == set(pairs("A1<A A11<A1"))
    assert ontology.poset.label("A2") == "own"


def test_labels_and_languages(load):
    title = 'Vitamin B<Term>12</Term> lack<Reference class="in brackets">D51</Reference>'
    names = rubric(title) + rubric("Mangel", language="de") + rubric("Long", "preferredLong")
    names += rubric("<Fragment>Diet:</Fragment><Fragment>poor</Fragment>", "inclusion")
    names += rubric("other", "exclusion")
    text = claml(
        class_("A", inside=rubric("As in<Reference>B</Reference>, too")), class_("B", "A", names)
    )
    ontology = load(text)
    assert labels_of(ontology) == {"A": "As in B, too", "B": "Vitamin B12 lack"}
    assert {found(ontology, name) for name in ("Mangel", "Long", "Diet: poor")} == {"B"}
    assert not ontology.poset.names.candidates("other")
    assert "'exclusion'" in notes_of(ontology)
    assert labels_of(load(text, language="de-CH")) == {"A": "As in B, too", "B": "Mangel"}
    assert "No label is in 'fr'. They are in 'de', 'en'." in notes_of(load(text, language="fr"))


def test_a_space_after_a_bracket_is_neither_added_nor_dropped(load):
    icd = load(claml(class_("A", inside=rubric("a ( b) (<Reference>C</Reference>)"))))
    assert icd.poset.label("A") == "a ( b) (C)"


def test_a_release_with_its_documents(tmp_path):
    files = {"a/icd.xml": SAMPLE, "a/ClaML.dtd": "", "b.xml": "<schema/>", "liesmich.txt": "Hallo"}
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    icd = ontokit.load(tmp_path / "release.zip")
    assert len(icd.poset) == 7 + 12
    assert "Left out the files 'ClaML.dtd', 'b.xml', 'liesmich.txt'" in notes_of(icd)


def test_nested_restrictions_are_reported(load):
    nested = '".9"><ValidModifierClass code="1"/></ValidModifierClass>'
    assert "Did not apply nested" in notes_of(load(SAMPLE.replace('".9"/>', nested)))


def test_an_extract_is_reported(load):
    inside = '<SubClass code="B"/><SubClass code="C"/>'
    ontology = load(claml(class_("A", "Z", inside), class_("B", "", by("m")), class_("B")))
    assert (links_of(ontology), len(ontology.poset)) == ({("B", "A")}, 2)
    for note in ("2 links to absent classes: 'C', 'Z'", "are absent: 'm'", "each code of 'B'"):
        assert note in notes_of(ontology)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE[:-30], r"given.xml: line 13.*cut short"),
        (claml(), "has no <Class>"),
        (claml(class_("A"), "<Class/>"), "a <Class> after the code 'A' has no code"),
        (claml(class_("A", "B", by("m")), class_("B", "A")), "form a cycle"),
        (claml(class_("A", inside=rubric("&nbsp;"))), "line 3.*undefined entity"),
    ],
)
def test_bad_input(load, text, message):
    with pytest.raises(FileError, match=message):
        load(text)


def test_the_codes_of_modifiers_have_a_limit(load, monkeypatch):
    monkeypatch.setattr("ontokit.loading.parsers.claml_modifiers.MAX_CODES", 5)
    with pytest.raises(ontokit.LimitError, match="over 5 codes"):
        load(SAMPLE)


@examples(20)
@given(damaged(SAMPLE))
def test_fuzz_damage(load, content):
    survives(load, SAMPLE, content)


@examples(8)
@given(trees())
def test_fuzz_round_trip(load, tree):
    ids = [f"C{node}" for node in range(len(tree[0]))]
    rows = zip(ids, *tree, strict=True)
    classes = [class_(id_, "" if up is None else ids[up], rubric(escape(t))) for id_, up, t in rows]
    assert_is_tree(load(claml(*classes)), tree, ids)

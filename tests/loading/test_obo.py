import pytest

import ontokit
from tests.helpers import edges_of, pairs

ROOT = "format-version: 1.2\nontology: x\n\n[Term]\nid: X:0\nname: root\n"


@pytest.fixture
def obo(write):
    return lambda text, **options: ontokit.load(
        write("x.obo", ROOT + text.replace("; ", "\n") + "\n"), **options
    )


def test_an_alt_id_with_an_obsolete_stanza_of_its_own(obo):
    order = obo(
        "[Term]; id: X:1; name: new; alt_id: X:2; is_a: X:0; [Term]; id: X:2; name: old; "
        "is_obsolete: true"
    ).poset
    assert (order.concepts, order.label("X:2")) == (["X:0", "X:1"], "new")


def test_a_chain_of_replacements(obo):
    gone = "[Term]; id: X:{}; is_obsolete: true; replaced_by: X:{}; "
    ontology = obo(gone.format(1, 2) + gone.format(2, 3) + "[Term]; id: X:3; is_a: X:0")
    assert ontology.link(["X:1"])[["concept", "method"]].to_numpy().tolist() == [
        ["X:3", "replaced"]
    ]
    assert ontology.report.obsolete == {"X:1": ["X:3"], "X:2": ["X:3"]}


def test_two_replacements_are_ambiguous(obo):
    ontology = obo(
        "[Term]; id: X:1; is_obsolete: true; replaced_by: X:0; replaced_by: X:2; "
        "[Term]; id: X:2; is_a: X:0"
    )
    assert ontology.link(["X:1"]).candidates[0] == ["X:0", "X:2"]


@pytest.mark.parametrize(
    "line", ["creation_date: 20xx", 'def: "unclosed []', "stray words", "synonym: x EXACT", "[Odd]"]
)
def test_bad_metadata_warns_with_its_line_on_every_load(obo, line):
    for _ in range(2):
        with pytest.warns(ontokit.OntokitWarning, match="x.obo: line 10: "):
            assert edges_of(obo(f"[Term]; id: X:1; is_a: X:0; {line}")) == {("X:1", "X:0")}


@pytest.mark.parametrize(
    "line",
    [
        "is_a:",
        "is_a X:0",
        "is_a: X:0 X:2",
        "isa: X:0",
        "id: X:2",
        "is_obsolete: tru",
        "[Term",
        "[Trem]",
        "is a: X:0",
        "[Term]",
    ],
)
def test_a_fault_in_the_hierarchy_is_an_error_with_its_line(obo, line):
    with pytest.raises(ontokit.FileError, match="x.obo: line 9: "):
        obo(f"[Term]; id: X:1; {line}")


def test_a_parent_from_another_ontology_is_kept_and_reported(obo):
    ontology = obo("[Term]; id: X:1; is_a: Y:9; is_a: odd_space:a_b")
    assert ontology.poset.parents("X:1") == ontology.report.undeclared == ["Y:9", "odd_space:a_b"]


PARTS = """[Term]; id: X:a; relationship: part_of X:b ! b
[Term]; id: X:b; relationship: has_part X:a
[Term]; id: X:c; intersection_of: X:0; intersection_of: part_of X:a
[Typedef]; id: part_of; name: part of; xref: BFO:0000050"""


@pytest.mark.parametrize(
    "name", ["part_of", "part of", "BFO:0000050", "http://purl.obolibrary.org/obo/BFO_0000050"]
)
def test_only_is_a_unless_asked(obo, name):
    assert edges_of(obo(PARTS)) == {("X:c", "X:0")}
    assert edges_of(obo(PARTS, relations=[name])) == set(pairs("X:c<X:0 X:a<X:b X:c<X:a"))


def test_an_unknown_relation(obo):
    with pytest.raises(ontokit.OptionError, match="Did you mean 'part"):
        obo(PARTS, relations="prat_of")


def test_escapes_comments_qualifiers_and_synonyms(obo):
    ontology = obo(
        r"""[Term]; id: X:1 ! one; name: a\, b {x} ! note; is_a: X:0 {source="s"}
is_a: X:9 {gci_relation="part_of", gci_filler="T:1"}; def: "Said \"so\"." [a:b]
synonym: "sure ! thing" EXACT []; synonym: "root" RELATED []; synonym: "loose" NARROW []"""
    )
    assert (edges_of(ontology), ontology.poset.label("X:1")) == ({("X:1", "X:0")}, "a, b {x}")
    links = ontology.link(["sure ! thing", "root", "loose"])
    assert links[["concept", "method"]].to_numpy().tolist() == [
        ["X:1", "synonym"],
        ["X:0", "title"],
        ["X:1", "related_synonym"],
    ]
    assert ontology.query("SELECT ?d { ?c obo:IAO_0000115 ?d }").d.tolist() == ['Said "so".']


@pytest.mark.parametrize(
    "end",
    [
        '{source="a"}',
        "!root",
        ' {http://example.org/p#q="http://example.org/1"} ! root',
        '{a="x ! y}", b="say \\"so\\""}!root {c="d"}',
        " {source=a}",
        " {}",
        " ! not a gci_relation",
        ' {comment="see gci_filler=x"}',
    ],
)
def test_qualifiers_and_comments_are_no_part_of_a_link(obo, end):
    assert edges_of(obo(f"[Term]; id: X:1{end}; is_a: X:0{end}")) == {("X:1", "X:0")}


def test_qualifiers_and_comments_after_other_tags(obo):
    ontology = obo(
        '[Term]; id: X:1; is_a: X:0; alt_id: X:7{a="b"}; alt_id: X:8!old; '
        '[Term]; id: X:2; is_obsolete: true !merged; replaced_by: X:1{a="b"}'
    )
    assert ontology.link(["X:7", "X:8", "X:2"]).concept.tolist() == ["X:1"] * 3


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('leaf{source="a"}', "leaf"),
        ("leaf !note", "leaf"),
        ("leaf!note", "leaf"),
        (r"leaf\! \{a=b\}\\ ! note", "leaf! {a=b}\\"),
        ('N-{2-[a]b}amine {source="a!"}', "N-{2-[a]b}amine"),
        ("long \\\nleaf", "long leaf"),
    ],
)
def test_a_name_ends_at_its_qualifiers_or_comment(obo, written, name):
    ontology = obo(f"[Term]; id: X:1; name: {written}; is_a: X:0")
    assert ontology.poset.label("X:1") == name
    assert bool(ontology.report.notes) == (written == "leaf!note")


@pytest.mark.parametrize(
    "line", ['is_a: X:0{source="a', 'relationship: part_of X:0 {cardinality="few"}']
)
def test_a_broken_qualifier_of_a_link_is_an_error(obo, line):
    with pytest.raises(ontokit.FileError, match="line 9: "):
        obo(f"[Term]; id: X:1; {line}")


def test_the_report_names_what_is_left_out(obo):
    notes = obo(
        '[Term]; id: X:1; is_a: X:0; is_a: X:9{gci_filler="T:1"}; part_of: X:0'
    ).report.notes
    assert "1 link with a gci qualifier, from 'X:1'" in notes[0]
    assert notes[1] == "Skipped the tags 'part_of'."


def test_two_ids_with_one_iri_are_warned_of(obo):
    with pytest.warns(ontokit.OntokitWarning, match="'A_b:c', 'A:b_c' have one IRI"):
        obo("[Term]; id: A_b:c; is_a: X:0; [Term]; id: A:b_c")


@pytest.mark.parametrize("ids", ["short", "iri"])
def test_a_replacement_wins_over_an_alt_id(obo, ids):
    ontology = obo(
        "[Term]; id: X:1; name: holder; alt_id: X:3; is_a: X:0; [Term]; id: X:2; name: heir; "
        "[Term]; id: X:3; is_obsolete: true; replaced_by: X:2",
        ids=ids,
    )
    assert ontology.poset.label("X:3") == "heir"
    assert ontology.link(["X:3"]).label[0] == "heir"
    assert "'X:3' is an alternative id of" in ontology.report.notes[0]


def test_an_alt_id_that_is_a_live_id_is_reported(obo):
    ontology = obo("[Term]; id: X:1; alt_id: X:0; is_a: X:0")
    assert ontology.poset.label("X:0") == "root"
    assert "is a concept too" in ontology.report.notes[0]

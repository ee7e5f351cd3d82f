"""align: which pairs it finds, and what the hierarchies change."""

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import OntokitWarning, OptionError, align
from tests.alignment.samples import tree

pytestmark = pytest.mark.filterwarnings("ignore:.*no edge between them")
LEXICAL, BELOW = "semapv:LexicalMatching", "children match"


def matched(source, target, **options):
    found = align(source, target, **options)
    return dict(zip(found.subject_label, found.object_label, strict=True))


def test_columns_and_predicates():
    source = tree("Tumours", "Tumours > Tumour_of_the_Lung", "Tumours > thymus capsule tumour")
    target = tree("tumor", "tumor > thymic capsule tumor", "tumor > lung tumor", start=10)
    assert align(source, target).drop(columns="confidence").to_numpy().tolist() == [
        ["0", "Tumours", "skos:exactMatch", "10", "tumor", LEXICAL, f"Tumours = tumor; {BELOW}"],
        [
            *("1", "Tumour_of_the_Lung", "skos:exactMatch", "12", "lung tumor", LEXICAL),
            "Tumour of the Lung = lung tumor; parents match",
        ],
        [
            *("2", "thymus capsule tumour", "skos:closeMatch", "11", "thymic capsule tumor"),
            "semapv:CompositeMatching",
            "thymus capsule tumour ~ thymic capsule tumor; parents match",
        ],
    ]
    assert len(align(source, target, min_confidence=1)) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hind-brain", "Hindbrain"),
        ("MedicalClinic", "medical clinic"),
        ("C3 vertebra", "cervical vertebra 3"),
        ("Sjögren's syndrome", "syndrome, Sjogren"),
    ],
)
def test_spellings(one, other):
    assert matched(tree(one), tree(other)) == {one: other}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pulmonary arterial hypertension", "pulmonary arterial hypotension"),
        ("upper lobe of left lung", "upper lobe of right lung"),
        ("diabetes mellitus type 1", "diabetes mellitus type 2"),
        ("gastric ulcer with bleeding", "gastric ulcer without bleeding"),
        ("CD4+ helper cell", "CD4- helper cell"),
        ("anemia due to cancer", "cancer due to anemia"),
        ("C3 vertebra", "lumbar vertebra 3"),
        ("T1 vertebra", "the vertebra"),
    ],
)
def test_vetoes_hold_whatever_the_hierarchies_say(one, other):
    source, target = (tree("all", f"all > {name}", f"{name} > leaf") for name in (one, other))
    assert matched(source, target, min_confidence=0) == {"all": "all", "leaf": "leaf"}


def test_a_typo_is_forgiven_unless_both_words_are_in_use():
    assert len(matched(tree("auricular muscle"), tree("articular muscle"))) == 1
    source, target = (
        tree("auricular muscle", "auricular nerve"),
        tree("articular muscle", "articular disc"),
    )
    assert matched(source, target) == {}


def test_a_shared_stem_is_not_enough():
    assert matched(tree("Universe", "Animal"), tree("University", "Animation")) == {}


def test_parents_decide_between_namesakes_at_any_depth():
    def others(order):
        rows = [(name, None, name) for name in order]
        for depth in range(1, 15):
            rows += [(name + "x" * depth, name + "x" * (depth - 1), "Other") for name in order]
        return pd.DataFrame(rows, columns=["id", "parent", "label"])

    target = others(["fish", "meat"])
    target[["id", "parent"]] = "new" + target[["id", "parent"]]
    found = align(others(["meat", "fish"]), target)
    assert len(found) == 30
    assert list("new" + found.subject_id) == list(found.object_id)


def test_a_repeated_name_needs_parents_that_match():
    def goods(drinks):
        rows = [("1", None, "goods"), ("2", "1", "fruit"), ("3", "1", drinks)]
        rows += [("20", "2", "Other"), ("30", "3", "Other")]
        return pd.DataFrame(rows, columns=["id", "parent", "label"])

    found = align(goods("alcoholic drinks"), goods("non-alcoholic drinks"))
    assert list(found.subject_id) == list(found.object_id) == ["1", "2", "20"]


def test_namesakes_that_nothing_tells_apart_stay_unmatched():
    rows = [("1", None, "tool"), ("2", "1", "saw"), ("3", "1", "saw")]
    twins = pd.DataFrame(rows, columns=["id", "parent", "label"])
    assert matched(tree("tool", "tool > saw", start=10), twins) == {"tool": "tool"}
    assert list(align(twins, twins).object_id) == ["1", "2", "3"]


def test_a_homonym_in_another_branch_is_rejected():
    branches = "thing", "thing > planet", "thing > metal"
    source = tree(*branches, "planet > Mercury")
    assert "Mercury" not in matched(source, tree(*branches, "metal > mercury"))
    assert "Mercury" in matched(source, tree(*branches, "planet > mercury"))


def test_pairs_never_turn_the_order_upside_down():
    source = tree("leg bone", "leg bone > shin bone")
    assert len(matched(source, tree("shin bone", "shin bone > leg bone"))) == 1


def test_matched_children_extend_to_their_parents():
    def limbs(top, *children):
        return tree(top, *(f"{top} > {child}" for child in children))

    source = limbs("bone of upper limb", "radius", "ulna")
    assert "bone of upper limb" in matched(source, limbs("upper extremity bone", "radius", "ulna"))
    assert matched(source, limbs("upper extremity bone", "carpal", "humerus")) == {}


def test_synonyms_match_and_teach_which_words_swap(turtle):
    source = turtle("""
        :a a skos:Concept ; skos:prefLabel "kidney vein" ; skos:altLabel "renal vein" .
        :b skos:prefLabel "kidney pelvis" ; skos:altLabel "renal pelvis" ; skos:broader :a .
        :c skos:prefLabel "kidney capsule" ; skos:broader :a .""")
    target = tree("renal vein", "renal capsule")
    assert matched(source, target) == {
        "kidney vein": "renal vein",
        "kidney capsule": "renal capsule",
    }
    assert matched(tree("kidney vein", "kidney capsule"), target) == {}


def test_ids_are_names_only_where_there_are_no_labels():
    words = pd.DataFrame({"id": ["HandSaw"], "parent": ["tool"]})
    assert list(align(words, tree("tools", "tools > hand saw")).subject_id) == ["HandSaw", "tool"]
    with pytest.raises(OptionError, match="The target has only codes"):
        align(words, pd.DataFrame({"id": ["11"], "parent": ["1"]}))


def test_a_hierarchy_with_itself():
    injuries = ontokit.load("icd9cm", root="800-829.99")
    found = align(injuries, injuries)
    assert list(found.subject_id) == list(found.object_id) == list(injuries)


def test_a_model_finds_names_with_no_common_word(monkeypatch, turtle):
    meanings = {"chien": 0, "Hund": 0, "chat": 1, "Katze": 1, "oiseau": 2, "Fisch": 3}
    monkeypatch.setattr(
        "ontokit.search.sentence_model.sentence_vectors",
        lambda model, texts: np.eye(4)[[meanings[text] for text in texts]],
    )
    source, target = (
        turtle(" ".join(f':{w} a skos:Concept ; skos:prefLabel "{w}"@{tag} .' for w in own))
        for tag, own in (("fr", list(meanings)[::2]), ("de", list(meanings)[1::2]))
    )
    assert matched(source, target, model="any") == {"chien": "Hund", "chat": "Katze"}
    with pytest.warns(OntokitWarning, match="in 'fr' and the target's in 'de'"):
        assert matched(source, target) == {}


def test_translations_join_two_languages(turtle):
    source = turtle(
        ':a a skos:Concept ; skos:prefLabel "bread"@en, "pain"@fr . '
        ':b skos:prefLabel "pain"@en, "douleur"@fr ; skos:broader :a .'
    )
    target = turtle(
        ':x a skos:Concept ; skos:prefLabel "pains"@fr . '
        ':y skos:prefLabel "douleurs"@fr ; skos:broader :x .'
    )
    assert matched(source, target) == {"bread": "pains", "pain": "douleurs"}
    assert matched(target, source) == {"pains": "bread", "douleurs": "pain"}


@pytest.mark.parametrize(
    "options",
    [{"min_confidence": v} for v in (75, -1, "0.8", True, np.nan)] + [{"model": True}],
)
def test_bad_options(options):
    with pytest.raises(OptionError, match=f"{next(iter(options))} must be"):
        align(tree("a"), tree("a"), **options)

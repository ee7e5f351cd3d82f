import pandas as pd
import pytest
from rapidfuzz import fuzz

import ontokit
from ontokit.poset.name_search import NameSearch
from tests.linking.test_vetoes import APART, pairs


def flat(*labels):
    """A hierarchy of these labels, C1 and so on, under C0."""
    rows = [("C0", None, "Things"), *((f"C{n}", "C0", text) for n, text in enumerate(labels, 1))]
    return ontokit.load(pd.DataFrame(rows, columns=["id", "parent", "label"]))


def linked(ontology, *texts, fuzzy=True):
    return ontology.link(list(texts), fuzzy=fuzzy).label.fillna("").tolist()


@pytest.mark.parametrize(
    ("text", "name"),
    pairs("""
        spleen enlargement | Enlarged spleen; weak muscles | Muscle weakness;
        hypoplastic thumb | Thumb hypoplasia;
        tumours of the kidney | Kidney tumor; type II diabetes | Diabetes, type 2; pnemonia |
        Pneumonia; ischaemic | Ischemia; heart beats | Heartbeat; anemia | Anemia, unspecified;
        abcess of lungs | Lung abscess; diarhoea | Diarrhoea; sjogrens syndrome |
        Sjögren's syndrome; pulmonary emboli | Pulmonary embolus; tonsilitis | Tonsillitis;
        cuts & burns | Cuts and burns; fracture femur | Fracture of femur; pains chest | Chest pain
    """),
)
def test_words_link_to_their_counterparts(text, name):
    links = flat(name, "Other").link([text], fuzzy=True)
    assert (links.label[0], links.method[0]) == (name, "fuzzy")


@pytest.mark.parametrize(
    ("text", "name"),
    pairs("""
        mild ataxia | Ataxia; ataxia | Cerebellar ataxia; hyperkalemia | Hypercalcemia;
        myelopathy | Myopathy; hypetension | Hypotension; Iceland | Ireland; Gambia | Zambia;
        police | Policy; communism | Community; nursing | Nurses; can | Canes; hepatic | Hepatitis;
        developing countries | Developed countries; mcao | Macao; the | The arts;
        school libraries | Library schools; history of education | History education;
        politics of science | Political science; in patient care | Patient care;
        law libraries | Library law; library law | Law libraries; media education |
        Educational media
    """),
)
def test_a_word_with_no_counterpart_gives_no_link(text, name):
    assert linked(flat(name, "Other"), text) == [""]


@pytest.mark.parametrize("fuzzy", [True, 0.5])
@pytest.mark.parametrize("reason", APART)
def test_no_mode_links_across_a_veto(reason, fuzzy):
    texts, names = zip(*pairs(APART[reason]), strict=True)
    found = linked(flat(*dict.fromkeys(names)), *texts, fuzzy=fuzzy)
    assert [name for name, label in zip(names, found, strict=True) if name == label] == []


@pytest.mark.parametrize("fuzzy", [True, 0.8])
def test_a_word_of_the_hierarchy_is_no_typo(fuzzy):
    assert linked(flat("Dessert plants"), "desert plants", fuzzy=fuzzy) == ["Dessert plants"]
    assert linked(flat("Dessert plants", "Desert"), "desert plants", fuzzy=fuzzy) == [""]


def test_words_that_tell_siblings_apart_are_vetoed():
    text, name = "farming of cattle on pasture", "Farming of goats on pasture"
    assert linked(flat(name), text, fuzzy=0.8) == [name]
    assert linked(flat(name, "Cattle feed", "Goats feed"), text, fuzzy=0.8) == [""]


def test_a_number_keeps_its_formula_and_passes_over_a_veto():
    links = flat("Hypotension", "Hypertension_NOS").link(["hypertension"], fuzzy=0.8)
    assert links.label[0] == "Hypertension_NOS"
    assert links.score[0] == pytest.approx(fuzz.ratio("hypertension", "hypertension nos") / 100)


def test_the_smaller_difference_wins_and_a_tie_offers_the_parent():
    museums = flat("Science museums", "Museum science")
    assert linked(museums, "science museum") == ["Science museums"]
    links = flat("Confident people", "Confidant people").link(["confidnt people"], fuzzy=True)
    assert (links.method[0], links.candidates[0]) == ("ambiguous", ["C0", "C1", "C2"])


@pytest.mark.parametrize("fuzzy", [False, True, 0.99])
def test_a_title_that_fails_carries_candidates_with_their_parent_first(fuzzy):
    links = flat("Viral pneumonia", "Lobar pneumonia", "Gout").link(["PNEUMONIA"], fuzzy=fuzzy)
    assert links.method[0] == "unmatched"
    assert links.candidates[0][0] == "C0"
    assert set(links.candidates[0][1:3]) == {"C1", "C2"}


def test_codes_are_not_searched_for(monkeypatch):
    monkeypatch.setattr(NameSearch, "top", None)
    codes = ["C99", "0DTJXZZ", "MONDO:0001", "http://example.org/none", "1, 2", None]
    assert not any(flat("Gout").link(codes).candidates)
    assert not any(flat("Gout").link(["gouty"], by="code").candidates)


def test_an_underscore_is_a_space():
    links = flat("Heart_Valve", "Left lung").link(["heart valve", "left_lung"])
    assert (links.concept.tolist(), set(links.method)) == (["C1", "C2"], {"title"})


WORDS = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://example.org/> .
:all skos:prefLabel "All"@en .
:bread skos:broader :all ; skos:prefLabel "Bread"@en, "Pain"@fr, "Brot"@de .
:ache skos:broader :all ; skos:prefLabel "Ache"@en, "Douleur"@fr ; skos:altLabel "Pain"@en .
:present skos:broader :all ; skos:prefLabel "Present"@en ; skos:altLabel "Gift"@en .
:poison skos:broader :all ; skos:prefLabel "Gift"@de .
"""


@pytest.mark.parametrize("by", ["auto", "title"])
def test_another_language_comes_last_and_is_told(tmp_path, by):
    (path := tmp_path / "words.ttl").write_text(WORDS)
    with pytest.warns(ontokit.OntokitWarning, match="'brot', 'douleurs': .* another language"):
        links = ontokit.load(path).link(["pain", "gift", "brot", "douleurs"], by=by, fuzzy=True)
    assert links.label.tolist() == ["Ache", "Present", "Bread", "Ache"]
    assert links.method.tolist() == ["synonym", "synonym", "translation", "translation"]


@pytest.mark.parametrize("method", ["link", "search"])
def test_a_polars_table_is_refused_as_a_column(method):
    pl = pytest.importorskip("polars")
    with pytest.raises(ontokit.OptionError, match="one column or list, not DataFrame"):
        getattr(flat("Gout"), method)(pl.DataFrame({"dx": ["gout"]}))


@pytest.mark.parametrize(("column", "concept"), [("short_title", "C1"), ("synonyms", "")])
def test_only_a_short_title_may_leave_out_of(column, concept):
    table = {"id": ["C0", "C1"], "parent": [None, "C0"], "label": ["Things", "Thermal injury"]}
    ontology = ontokit.load(pd.DataFrame(table | {column: [None, "Burn hand"]}))
    assert ontology.link(["burn of hand"], fuzzy=True).concept.fillna("")[0] == concept


def test_a_respelt_text_finds_a_name_that_the_search_ranks_low():
    crowd = (f"Type II ulcer w/o {letter * 4}" for letter in "bcdefghjklmnopqrstuwyz")
    ontology = flat(*crowd, "Type 2 ulcer without pain", *(f"Pain {n}" for n in range(50)))
    assert linked(ontology, "type II ulcer w/o pain") == ["Type 2 ulcer without pain"]

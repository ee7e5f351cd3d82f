import pytest

from ontokit.search.words import stems, words

SAME = """
tumours tumor, oedema edema, haemorrhages hemorrhage, oesophageal esophageal, diarrhoea diarrhea,
anaesthetised anesthetized, centres center, labelled labeled, analyse analyze, sulphate sulfate,
leucocyte leukocytes, aetiology etiology, defence defense, programme programs, coloured colored,
stenoses stenosis, vertebrae vertebra, emboli embolus, viruses virus, feet foot, calves calf,
valves valve, toes toe, shoes shoe, hours hour, arteries artery, bleeding bleeds, doses dose,
diseases disease, nurses nurse, purposes purpose, metastases metastasis, diagnoses diagnosis,
prostheses prosthesis, houses house, causes cause, abuses abuse, sizes size, sized size,
canoes canoe, specimens specimen, women woman, fibres fiber, knives knife, shelves shelf,
Ménière's MENIERE, Straße strasse, œdème edeme, taxis taxi, closes close, solves solve,
bacteria bacterium, apices apex, ganglia ganglion, cheeses cheese, sinuses sinus, nuclei nucleus,
organization organisation, immunised immunize, diagnosed diagnose, manoeuvre maneuver,
services service, indices index, excuses excuse, dyspnoea dyspnea, paralysed paralyzed
"""


@pytest.mark.parametrize("pair", SAME.split(","))
def test_spellings_and_inflections_share_a_stem(pair):
    one, other = stems(pair)
    assert one == other


@pytest.mark.parametrize(
    "pair", ["four for", "poet pet", "shoe she", "hypertension hypotension", "ileum ileus"]
)
def test_other_words_do_not(pair):
    one, other = stems(pair)
    assert one != other


def test_each_language_has_its_stemmer():
    assert stems("chevaux", "fr-CA") == stems("cheval", "fr")
    assert stems("chevaux") != stems("cheval")
    assert stems("Krankheiten", "de") == stems("Krankheit", "de")
    assert stems("houses", "tlh") == ["houses"]


def test_words_in_other_scripts():
    assert words("हिंदी भाषा") == ["हिंदी", "भाषा"]
    assert words("がんB型") == ["がん", "b", "型"]
    assert words("No_2.5-mg/(x)") == ["no", "2.5", "mg", "x"]

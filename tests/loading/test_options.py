"""An option works, warns or is refused, and no guess at the format overrides it."""

import pytest

import ontokit
from tests.helpers import edges_of
from tests.loading.samples import SAMPLES


@pytest.mark.parametrize(
    "options", [{"auth": "a"}, {"timeout": 5}, {"max_age": 9}, {"language": "fr"}]
)
def test_an_option_with_no_effect_on_a_source_warns(write, options):
    with pytest.warns(ontokit.OntokitWarning, match=f"{next(iter(options))}=.* no effect"):
        ontokit.load(write("x.obo", SAMPLES["OBO"]), **options)


def test_a_language_that_no_label_has_is_reported(turtle):
    ontology = turtle(':a skos:broader :b ; skos:prefLabel "Hund"@de .', language="fr")
    assert ontology.report.notes == ["No label is in 'fr'. They are in 'de'."]


def test_false_as_text_is_not_taken_for_true():
    with pytest.raises(ontokit.OptionError, match="reduce takes True or False"):
        ontokit.load("icd9cm", reduce="false")


def test_a_table_that_starts_as_another_format_does(write):
    file = write("t.csv", "[Term],up\na,r\n")
    assert edges_of(ontokit.load(file, id_column="[Term]", parent_column="up")) == {("a", "r")}


def test_a_url_of_another_scheme_is_refused_without_its_password():
    with pytest.raises(ontokit.FileError, match="^ftp://localhost/x.ttl: only http"):
        ontokit.load("ftp://ann:secret@localhost/x.ttl")

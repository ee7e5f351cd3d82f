"""A concept's named level lasts through RDF, the cache, pickles and ``convert``."""

import pickle

import pytest

import ontokit
from ontokit.loading import cache

TABLE = "id,parent,label,named_level\nc,,Cats,family\nf,c,Felis,genus\nx,c,Other,\nl,f,Lynx,genus\n"
EXPECTED = ("family", "genus", "genus", "")


@pytest.fixture
def cats(tmp_path):
    (tmp_path / "cats.csv").write_text(TABLE)
    return tmp_path / "cats.csv"


def test_level_names_are_cached_and_pickled(cats):
    assert ontokit.load(cats).poset.names.level_names == EXPECTED
    cache._recent.clear()
    poset = ontokit.load(cats).poset
    assert poset.names.level_names == EXPECTED
    assert pickle.loads(pickle.dumps(poset)).names.level_names == EXPECTED
    assert ontokit.load(cats, root="f").poset.names.level_names == ("genus", "genus")


@pytest.mark.parametrize("name", ["out.ttl", "out.owl", "out.csv"])
def test_level_names_are_converted(cats, name):
    ontokit.load(cats).convert(cats.parent / name)
    assert ontokit.load(cats.parent / name).poset.names.level_names == EXPECTED


def test_level_names_leave_the_fingerprint_alone(cats):
    plain = ontokit.Poset.from_edges([("f", "c"), ("x", "c"), ("l", "f")])
    assert plain.names.level_names == ("",) * 4
    assert plain.fingerprint == ontokit.load(cats).poset.fingerprint


def test_level_columns_name_the_levels_beside_a_parent_column(write):
    rows = ["a,,Food,Food,", "b,a,Fruit,Food,Fruit", "c,b,Pear,Food,Fruit", "d,,Toys,Toys,"]
    path = write("t.csv", "\n".join(["id,parent,name,Tier 1,Tier 2", *rows, ""]))
    assert ontokit.load(path).poset.names.level_names == ("Tier 1", "Tier 2", "", "Tier 1")


def test_a_concept_in_several_level_columns_has_all_their_names(write):
    path = write("t.csv", "level 1,level 2,level 3\nSky,Sun,\nSky,Stars,Sun\n")
    sky = ontokit.load(path, same_label="merge")
    assert sky.roll_up("Sun", "level 2", several="all") == ["Stars", "Sun"]
    assert sky.roll_up("Sun", "level 3") == "Sun"

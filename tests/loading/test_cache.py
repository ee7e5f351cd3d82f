import pickle

import pytest

import ontokit
from ontokit.loading import cache
from ontokit.loading import triple_reader as reading
from tests.helpers import PREFIXES, edges_of, python, subclasses


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def parses(monkeypatch):
    calls, real = [], reading.TripleReader.add
    monkeypatch.setattr(reading.TripleReader, "add", lambda *a: calls.append(a) or real(*a))
    return calls


@pytest.fixture
def source(write):
    return write(
        "o.ttl", PREFIXES + subclasses("a<r b<r") + ':a rdfs:label "Ä" ; skos:altLabel "x" .'
    )


def load_as_a_new_process_would(source, **options):
    cache._recent.clear()
    return ontokit.load(source, **options)


def test_a_warm_load_parses_nothing_until_the_graph_is_asked_for(folder, source, parses):
    cold, warm = ontokit.load(source), load_as_a_new_process_would(source)
    assert (warm.report, warm.poset.__getstate__()) == (cold.report, cold.poset.__getstate__())
    assert len(parses) == 1
    assert len(warm.graph) == len(cold.graph) == 7
    assert len(parses) == 2


def test_the_key_is_content_and_options(folder, source, write, parses):
    ontokit.load(source)
    assert ontokit.load(write("copy.ttl", source.read_bytes())).report.source.endswith("copy.ttl")
    assert len(parses) == 1
    assert ontokit.load(source, root="a").poset.concepts == ["a"]
    source.write_bytes(source.read_bytes().replace(b":b", b":c"))
    assert ontokit.load(source).poset.concepts == ["a", "c", "r"]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-9], lambda b: b"junk", lambda b: b.replace(b'"a"', b'"z"')],
)
def test_a_damaged_entry_is_rebuilt(folder, source, damage):
    ontokit.load(source)
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert edges_of(load_as_a_new_process_would(source)) == {("a", "r"), ("b", "r")}
    assert entry.read_bytes() == whole


def test_a_folder_that_cannot_be_written_costs_only_time(folder, source, parses):
    folder.write_text("a file in the folder's place")
    assert ontokit.load(source).poset is ontokit.load(source).poset
    assert len(parses) == 1


def test_cache_false_writes_nothing(folder, source):
    assert len(ontokit.load(source, cache=False).poset) == 3
    assert not folder.exists()


def test_the_graph_of_a_file_that_has_changed_is_refused(folder, source):
    ontokit.load(source)
    warm = ontokit.load(source)
    source.write_text(PREFIXES + subclasses("x<y"))
    with pytest.raises(ontokit.FileError, match="changed since it was loaded"):
        warm.query("closure")


def test_an_ontology_pickles(folder, source):
    copy = pickle.loads(pickle.dumps(ontokit.load(source)))
    assert (copy.poset.label("a"), len(copy.query("closure"))) == ("Ä", 5)


HEAVY = "print(sorted({'pandas', 'sklearn', 'numba', 'rdflib', 'scipy'} & sys.modules.keys()))"
COMMAND = f"""
import sys, ontokit.cli
try:
    ontokit.cli.main(sys.argv[1:])
except SystemExit as stop:
    assert not stop.code
{HEAVY}
"""


def test_starting_up_loads_no_heavy_library(icd):
    ontokit.load("icd9cm")
    assert python(f"import sys, ontokit; {HEAVY}") == "[]"
    assert python(COMMAND, "--help").endswith("\n[]")
    assert python(COMMAND, "sim", "icd9cm", "428.0", "413.9") == "0.343\n[]"

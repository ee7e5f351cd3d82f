"""The registry of ontology formats. Each test runs in a new process, as registration lasts."""

import gzip
import zipfile

import pytest

import ontokit
from tests.helpers import python
from tests.loading.samples import SAMPLES

TOY = """
from ontokit.loading.parsers import PARSERS, Parser, ReleaseParser
from ontokit.poset.draft import Draft

def read(content, sink):
    edges = [line.split() for line in content.data.decode().splitlines()[1:]]
    sink.add_draft(Draft.from_ids(edges, [], {}))

def read_release(files, sink):
    columns = [stream.read().decode().split()[1:] for file in files for _, stream in file.streams()]
    sink.add_draft(Draft.from_ids(zip(*columns), [], {}))

def is_release(file):
    return any(stream.peek(6).startswith(b"COLUMN") for _, stream in file.streams())

PARSERS.register(Parser("Toy", (".toy",), lambda content: content.starts_with(b"TOY"), read))
PARSERS.register(ReleaseParser("Toy set", is_release, read_release, r"(children|parents)[.]txt"))
"""
LOAD = """
import sys, ontokit, ontokit.loading.parsers
ontokit.loading.parsers.__path__.append(sys.argv[1])
for source in sys.argv[2:]:
    toy = ontokit.load(source, cache=False)
    print(*toy.report.syntax, "gives", *toy.poset.concepts, "below", *toy.poset.roots)
"""
IMPORTER = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
<urn:o> a owl:Ontology ; owl:imports <http://example.org/one.toy> ."""


def zipped(folder):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    return archive.filename


@pytest.fixture
def load_with_toy(write):
    module = write("more_parsers/toy.py", TOY)
    return lambda *sources: python(LOAD, module.parent, *sources).splitlines()


def test_one_new_module_adds_a_format(write, load_with_toy):
    file = write("folder/one.toy", "TOY\na r")
    write("folder/two.TOY.gz", gzip.compress(b"TOY\nb r"))
    write("folder/notes.pdf", "TOY\nunread r")
    write("imports/one.toy", "TOY\nc r")
    sources = file, file.parent, zipped(file.parent), write("imports/o.ttl", IMPORTER)
    assert load_with_toy(*sources) == [
        "Toy gives a r below r",
        "Toy gives a b r below r",
        "Toy gives a b r below r",
        "Turtle Toy gives c r below r",
    ]


def test_one_new_module_adds_a_release_of_several_files(write, load_with_toy):
    folder = write("release/children.txt", "COLUMN a b").parent
    write("release/parents.txt", "COLUMN r a")
    archive = zipped(folder)
    write("release/unread.obo", SAMPLES["OBO"])
    assert load_with_toy(folder, archive) == ["Toy set gives a b r below r"] * 2


IMPORTED = """
import sys, ontokit
ontokit.load(sys.argv[1])
print(any(name.startswith("ontokit.loading.parsers.") for name in sys.modules), end=" ")
print(sorted({"pyoxigraph", "pandas", "rdflib", "tenacity"} & sys.modules.keys()))
"""


def test_a_cached_load_imports_parsers_only_for_a_folder_and_no_heavy_library(write):
    file = write("folder/o.ttl", SAMPLES["Turtle"])
    python(IMPORTED, file)
    assert python(IMPORTED, file) == "False []"
    assert python(IMPORTED, file.parent) == "True []"


def test_a_txt_file_in_a_folder_is_a_table(write):
    assert ontokit.load(write("folder/paths.txt", "r > a\nr > b\n").parent).poset.roots == ["r"]

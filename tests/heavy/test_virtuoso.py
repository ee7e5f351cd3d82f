"""A real Virtuoso, on loopback, must give the same poset as the file that it was filled from."""

import gzip
import shutil
import socket
import subprocess
import time

import pytest

import ontokit
from tests.conftest import lacking
from tests.helpers import PREFIXES, REPOSITORY, edges_of
from tests.loading.samples_of_links import LINKS
from tests.loading.test_remote import MAIN, free_port, stored

# The cap on rows is that of most public servers.
SETTINGS = """\
[Database]
DatabaseFile = virtuoso.db
ErrorLogFile = virtuoso.log
TransactionFile = virtuoso.trx
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 20000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 4
[SPARQL]
ResultSetMaxRows = 10000
"""
DEFINITIONS = """
    :r rdfs:subClassOf owl:Thing ;
        rdfs:label "the root"^^<http://www.w3.org/2001/XMLSchema#string> .
    :a owl:equivalentClass
        [ owl:intersectionOf ( :r [ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :f ] ) ] .
    :b rdfs:subClassOf [ owl:intersectionOf ( :r [ owl:intersectionOf ( :a [ owl:intersectionOf
        ( :y [ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :z ] ) ] ) ] ) ] .
    :c rdfs:subClassOf
        [ owl:onProperty obo:BFO_0000050 ; owl:onClass :w ; owl:qualifiedCardinality 1 ] .
    :c owl:intersectionOf ( :a ) . :d owl:intersectionOf ( :c ) .
    [ owl:intersectionOf ( :d :y ) ] owl:equivalentClass :e .
"""
SMALL = {"main": MAIN, "definitions": DEFINITIONS, **LINKS}
PUBLISHED = {"pizza": "pizza.owl", "so": "so.owl.gz", "unesco": "unesco-thesaurus.ttl.gz"}


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("virtuoso")
    paths = {name: data / "hierarchies" / file for name, file in PUBLISHED.items()}
    paths["icd9cm"] = REPOSITORY / "ontologies" / "icd9cm.ttl.gz"
    files = {}
    for name, path in paths.items():
        files[name], content = folder / path.name.removesuffix(".gz"), path.read_bytes()
        files[name].write_bytes(gzip.decompress(content) if path.suffix == ".gz" else content)
    for name, text in SMALL.items():
        files[name] = folder / f"{name}.ttl"
        files[name].write_text(PREFIXES + text, "utf-8")
    return files


@pytest.fixture(scope="module")
def virtuoso(files):
    """The URL of a server that holds each file as the graph ``urn:NAME``."""
    if not (program := shutil.which("virtuoso-t")):
        lacking("needs virtuoso-t, from conda-forge's virtuoso-opensource")
    folder, sql, http = files["main"].parent, free_port(), free_port()
    (folder / "virtuoso.ini").write_text(SETTINGS.format(sql=sql, http=http))
    isql = shutil.which("isql", path=program.removesuffix("virtuoso-t"))
    with subprocess.Popen([program, "-f", "-c", "virtuoso.ini"], cwd=folder) as server:
        try:
            wait_for(sql, server)
            for name, path in files.items():
                load = "TTLP" if path.suffix == ".ttl" else "RDF_LOAD_RDFXML"
                call = f"DB.DBA.{load}(file_to_string_output('{path.name}'), '', 'urn:{name}')"
                command = [isql, f"127.0.0.1:{sql}", "dba", "dba", f"exec=log_enable(2); {call};"]
                done = subprocess.run(command, capture_output=True, text=True, check=True)
                assert "Error" not in done.stdout + done.stderr
            yield f"http://127.0.0.1:{http}/sparql"
        finally:
            server.kill()


def wait_for(port, server):
    for _ in range(600):
        with socket.socket() as probe:
            if server.poll() is None and probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("Virtuoso did not start")


@pytest.mark.filterwarnings("ignore:.*Other edges imply:ontokit.OntokitWarning")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in (*PUBLISHED, "icd9cm", *SMALL)),
        ("pizza", {"root": "Pizza"}),
        ("pizza", {"root": ["CheeseTopping", "MeatTopping"]}),
        ("pizza", {"concepts": ["Margherita", "SpicyTopping"]}),
        ("pizza", {"relations": "hasTopping"}),
        ("so", {"root": "SO:0000673"}),
        ("so", {"root": ["gene", "sequence_variant"]}),
        ("so", {"concepts": ["SO:0000078", "exon"]}),
        ("so", {"relations": "part_of"}),
        ("so", {"concepts": "exon", "relations": "part_of"}),
        ("unesco", {"root": "Chemistry"}),
        ("unesco", {"root": ["concept143", "Linguistics"]}),
        ("unesco", {"concepts": ["Biochemistry", "Phonetics"]}),
        ("unesco", {"root": "Chimie", "language": "fr"}),
        ("icd9cm", {"root": "390-459.99"}),
        ("icd9cm", {"root": ["428", "V01-V91.99"]}),
        ("icd9cm", {"root": "Heart failure"}),
        ("icd9cm", {"concepts": ["428.0", "413.9", "E812.0"]}),
        ("main", {"concepts": "old"}),
        ("definitions", {"relations": "part_of"}),
        ("definitions", {"root": "the root"}),
        ("definitions", {"concepts": ["b", "e"], "relations": "part_of"}),
        *((name, {"root": "top"}) for name in LINKS),
        *((name, {"concepts": "old"}) for name in LINKS),
    ],
    ids=str,
)
def test_virtuoso_gives_what_the_file_gives(virtuoso, files, name, options):
    remote = ontokit.load(virtuoso, graph=f"urn:{name}", **options)
    local = ontokit.load(files[name], **options)
    ours, theirs = (stored(each, options) for each in (remote, local))
    assert [key for key in theirs if ours[key] != theirs[key]] == []
    assert not [note for note in remote.report.notes if "could not give" in note]


def test_without_a_graph_all_are_read_but_virtuosos_own(virtuoso, files):
    remote = ontokit.load(virtuoso, vocabulary="owl", concepts="SO:0000078")
    assert edges_of(remote) == edges_of(ontokit.load(files["so"], concepts="SO:0000078"))
    container = "http://www.w3.org/ns/ldp#BasicContainer"
    assert container in ontokit.load(virtuoso, graph="http://www.w3.org/ns/ldp#").poset
    with pytest.raises(ontokit.OntokitError, match="holds no concept"):
        ontokit.load(virtuoso, vocabulary="owl", concepts=container)

import gzip
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ontokit
from tests.helpers import PREFIXES, edges_of, python
from tests.loading.samples import EDGES, SAMPLES

RDF = 'xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'


@pytest.mark.parametrize(
    "syntax", ["RDF/XML", "OWL/XML", "JSON-LD", "OBO Graphs", "OWL functional"]
)
def test_no_cut_of_a_syntax_with_an_end_is_taken_for_a_whole(write, syntax):
    data = SAMPLES[syntax].rstrip().encode()
    for size in range(40, len(data), 97 if "OWL" in syntax else 7):
        with pytest.raises(ontokit.FileError, match=r"cut\.owl: line \d+"):
            ontokit.load(write("cut.owl", data[:size]), cache=False)


@pytest.mark.parametrize("syntax", ["Turtle", "TriG", "N-Triples", "N-Quads"])
def test_no_cut_within_a_statement_is_taken_for_a_whole(write, syntax):
    data = SAMPLES[syntax].rstrip().encode()
    for size in range(len(data) - 250, len(data)):
        if syntax == "TriG" or not data[:size].rstrip().endswith(b" ."):
            with pytest.raises(ontokit.FileError, match=r"cut\.ttl: line \d+"):
                ontokit.load(write("cut.ttl", data[:size]), cache=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("# nothing\n", "only comments"),
        ("<!DOCTYPE html>\n<html><body>Not found<br></body></html>", "line 2: .*HTML page"),
        ("<html><head><title>502</title></head></html>", "line 1: .*HTML page"),
        ("404: Not Found", "line 1: .*no ontology"),
        ('{"message": "Not Found"}', "neither JSON-LD nor OBO Graphs"),
        ('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "line 2: .*<Error>"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"%PDF-1.4\0\x01\x02", "not a table"),
        (PREFIXES, "no hierarchy"),
        ('{"@context": "context.jsonld", "@id": "urn:a"}', "context.jsonld' is not fetched"),
        ('{"graphs": [{"edges": [{"sub": "a"}]}]}', r"graphs\[0\].edges\[0\]: lacks"),
        (f'<!DOCTYPE r [<!ENTITY x SYSTEM "other.txt">]><r:RDF {RDF}>&x;</r:RDF>', "external"),
        ("Prefix(:=<urn:x:>)\nOntology(\nSubClassOf(:a x:b))", "line 3: .*undefined prefix"),
        (gzip.compress(SAMPLES["Turtle"].encode())[:-10], "cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_wrong_file(write, content, message):
    with pytest.raises(ontokit.FileError, match=f"o.owl: .*{message}"):
        ontokit.load(write("o.owl", content))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
DEEP = 200_000
PAST_A_LIMIT = {
    "unpacked": gzip.compress(b" " * (1 << 24)) * 400,
    "wrapped": gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))),
    "entities, unused": f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r:RDF {RDF}/>',
    "entities, declared late": f'<!DOCTYPE r [{LAUGHS}<!ENTITY e0 "ha">]><r:RDF {RDF}/>',
    "one entity, often": f'<!DOCTYPE r [<!ENTITY e "{"x" * 9000}">]><r:RDF {RDF}>' + "&e;" * 10**6,
    "xml": f"<r:RDF {RDF}>" + "<r:Description><r:value>" * DEEP,
    "json": '{"@graph":[' * DEEP,
    "functional": "Ontology(SubClassOf(<urn:a> "
    + "ObjectComplementOf(" * DEEP
    + "<urn:b>"
    + ")" * (DEEP + 2),
    "manchester": f"Ontology: <urn:o>\nClass: <urn:a> SubClassOf: {'<urn:p> some ' * DEEP}<urn:b>",
    "triples in triples": PREFIXES + ":a :b " + "<<( :a :b " * DEEP + ":c" + " )>>" * DEEP + " .",
    "closure": "child,parent\n" + "".join(f"{n + 1},{n}\n" for n in range(50_000)),
}
CAPPED = """
import resource, sys, ontokit, ontokit.similarity.kernels, pandas, psutil
cap = psutil.Process().memory_info().vms + (2 << 30)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        print(ontokit.embed(path, 1))
    except ontokit.LimitError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_past_a_limit_is_refused_under_a_memory_cap(write):
    paths = [write(name, content) for name, content in PAST_A_LIMIT.items()]
    assert python(CAPPED, *paths).split() == ["refused"] * len(paths)


def test_deep_turtle_needs_no_limit(write):
    nested = ":a :p " + "[ :p (" * 50_000 + " :b " + ") ]" * 50_000 + " ."
    assert edges_of(ontokit.load(write("o.ttl", SAMPLES["Turtle"] + nested))) == EDGES


FUZZED = [
    SAMPLES[syntax] for syntax in ("OBO", "OBO Graphs", "RDF/XML", "JSON-LD", "table", "Turtle")
] + [
    "# c\n1 - r\n2 - r > p\n3 - r > p > a\n",
    "id,name,level 1,level 2\n1,r,r,\n2,p,r,p\n",
    "code,title\n31-33,r\n321,p\n3211,a\n",
]
PIECES = [*'\n\r\0",;|>:\\[]{}!<&5é- ', "", " > ", "null", "[]", "\\ud800"]


@pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")
@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 1500)))
@given(
    st.sampled_from(FUZZED),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)),
        min_size=1,
        max_size=4,
    ),
)
def test_a_damaged_file_loads_or_gives_our_error(tmp_path, text, edits):
    for share, length, piece in edits:
        at = int(share * len(text))
        text = text[:at] + piece + text[at + length :]
    (tmp_path / "fuzzed").write_bytes(text.encode())
    try:
        ontology = ontokit.load(tmp_path / "fuzzed", cache=False)
    except ontokit.OntokitError as error:
        assert "fuzzed" in str(error)  # noqa: PT017
    else:
        assert len(ontology.query("SELECT ?c { ?c a ok:Concept }")) == len(ontology.poset) > 0


LOAD = "import sys, ontokit; print(ontokit.load(sys.argv[1]).poset.fingerprint)"
KILLED = f"""
import os, signal, types, zlib, ontokit.io.cache_files
real, calls = zlib.crc32, []
def crc32(*arguments):
    calls.append(1)
    if len(calls) == 12:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments)
ontokit.io.cache_files.zlib = types.SimpleNamespace(crc32=crc32)
{LOAD}
"""


@pytest.fixture
def own_cache(tmp_path):
    return os.environ | {"ONTOKIT_CACHE": str(tmp_path / "cache")}


def test_the_cache_survives_a_kill_in_mid_write(icd, own_cache, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED, "icd9cm"], env=own_cache)
    assert killed.returncode == -signal.SIGKILL
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".part"]
    assert python(LOAD, "icd9cm", env=own_cache) == icd.poset.fingerprint


def test_the_cache_survives_several_processes_at_once(icd, own_cache, tmp_path):
    command = [sys.executable, "-c", LOAD, "icd9cm"]
    processes = [
        subprocess.Popen(command, env=own_cache, stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert {process.communicate()[0].strip() for process in processes} == {icd.poset.fingerprint}
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".poset"]
    assert python(f"{LOAD}; assert 'pyoxigraph' not in sys.modules", "icd9cm", env=own_cache)


def test_the_cache_survives_a_read_only_folder(write, own_cache, tmp_path):
    (tmp_path / "cache").mkdir(mode=0o555)
    path = write("o.ttl", SAMPLES["Turtle"])
    # Root may write anywhere, so it reads the file, loads the code, and then becomes nobody.
    script = """
import os, sys, rdflib, ontokit
graph = rdflib.Graph().parse(sys.argv[1])
ontokit.load(graph, cache=False)
if os.geteuid() == 0:
    os.seteuid(65534)
print(len(ontokit.load(graph).poset))"""
    assert python(script, path, env=own_cache) == "4"
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_broken_link_matters_only_if_it_would_be_read(write, tmp_path):
    write("o/h.csv", "child,parent\na,r\n")
    (tmp_path / "o/notes.pdf").symlink_to("nowhere")
    assert len(ontokit.load(tmp_path / "o").poset) == 2
    (tmp_path / "o/more.csv").symlink_to("gone")
    with pytest.raises(ontokit.FileError, match=r"more\.csv|gone"):
        ontokit.load(tmp_path / "o")

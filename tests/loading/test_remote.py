"""URLs, on loopback: the real Oxigraph server, and before it a mock that caps and fails."""

import base64
import http.server
import json
import pickle
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import parse_qs
from urllib.request import Request, urlopen

import pytest

import ontokit
from ontokit.io import http as requests
from ontokit.loading.endpoints import client as endpoints
from tests.helpers import PREFIXES, edges_of, pairs, subclasses
from tests.loading.samples import EDGES, SAMPLES
from tests.loading.test_vocabularies import MESH

OXIGRAPH = Path(sys.executable).with_name("oxigraph")
MAIN = subclasses(" ".join(f"c{n}<c{n // 4}" for n in range(1, 251))) + """
    :c9 rdfs:label "nine"@en, "neun"@de, "say \\"9\\"" ; skos:notation "IX" .
    :defined a owl:Class ; owl:equivalentClass [ owl:intersectionOf ( :c9
        [ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :c12 ] ) ] .
    :old a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :c9 .
"""  # fmt: skip
WIKIDATA = """@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    wd:Q5 wdt:P279 wd:Q2 ; rdfs:label "human"@en . wd:Q6 wdt:P279 wd:Q2 . wd:Q2 wdt:P279 wd:Q1 ."""  # noqa: E501
GRAPHS = {
    "skos": ':a skos:broader :r ; skos:prefLabel "A" . :r skos:narrower :b .',
    "mesh": MESH,
    "wikidata": WIKIDATA,
    "own": ":a :under :p . :p :under :r . :b :under :r .",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("oxigraph"), free_port()
    for name, text in {"main": MAIN, **GRAPHS}.items():
        (folder / f"{name}.ttl").write_text(PREFIXES + text, "utf-8")
        graph = [] if name == "main" else ["--graph", f"urn:{name}"]
        subprocess.run(
            [OXIGRAPH, "load", "-l", folder / "db", "-f", folder / f"{name}.ttl", *graph],
            check=True,
            capture_output=True,
        )
    with subprocess.Popen(
        [OXIGRAPH, "serve-read-only", "-l", folder / "db", "-b", f"127.0.0.1:{port}"]
    ) as process:
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/query"
        process.terminate()


@pytest.fixture
def mock(server, monkeypatch):
    """``mock.change(query, answer)`` may return another status, headers and body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.startswith("/files"):
                return self.send_error(405)
            front.forms.append(parse_qs(body.decode()))
            real = urlopen(Request(server, body, {"Accept": "application/sparql-results+json"}))
            return self.answer(parse_qs(body.decode())["query"][0], real.read())

        def do_GET(self):
            self.answer("", SAMPLES["OBO"].encode())

        def answer(self, query, body):
            front.seen.append(self.headers)
            status, headers, body = front.change(query, body) or (200, {}, body)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        front.seen, front.pauses, front.change = [], [], lambda query, body: None
        front.forms = []
        front.url = f"http://127.0.0.1:{front.server_port}"
        front.handle_error = lambda *_: None
        monkeypatch.setattr(requests, "sleep", front.pauses.append)
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        yield front
        front.shutdown()


def stored(ontology, options):
    """The poset's state, without what only a file tells of the concepts outside a chosen part."""
    state = ontology.poset.__getstate__() | {"absent": None}
    if options.keys() & {"root", "concepts"}:
        replaced = [old for old in ontology.poset.names.obsolete.values() if old.replaced_by]
        state |= {"obsolete": replaced, "replaced_elsewhere": None}
    return state


def same(a, b, **options):
    return stored(a, options) == stored(b, options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"language": "de", "relations": "part_of"},
        {"root": "c2"},
        {"root": "c3", "relations": "part_of"},
        {"concepts": ["nine", "http://example.org/c200"]},
        {"concepts": "defined", "relations": "part_of"},
        {"concepts": "http://example.org/old"},
    ],
    ids=str,
)
def test_an_endpoint_gives_what_its_file_gives(server, turtle, options):
    remote = ontokit.load(server, **options)
    assert same(remote, turtle(MAIN, **options), **options)
    assert (remote.report.syntax, remote.poset.partial) == (
        ["SPARQL endpoint"],
        "concepts" in options,
    )
    assert len(remote.query("SELECT ?c { ?c a ok:Concept }")) == len(remote.poset)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("skos", {}),
        ("skos", {"concepts": "A"}),
        ("mesh", {}),
        ("mesh", {"concepts": "D1"}),
        ("wikidata", {"concepts": "Q5"}),
        ("wikidata", {"root": "Q2"}),
        ("own", {"predicate": "http://example.org/under", "concepts": "a"}),
        (
            "own",
            {"edge_query": "SELECT * { ?child <http://example.org/under> ?parent }", "root": "p"},
        ),
    ],
    ids=str,
)
def test_each_vocabulary_in_a_named_graph(server, turtle, name, options):
    remote, local = (
        ontokit.load(server, graph=f"urn:{name}", **options),
        turtle(GRAPHS[name], **options),
    )
    assert same(remote, local, **options)
    assert remote.report.vocabulary == local.report.vocabulary


def test_a_part_fetches_no_more(server):
    part = ontokit.load(server, concepts="IX")
    assert (edges_of(part), part.report.concepts_read) == (set(pairs("IX<c2 c2<c0")), 3 + 1)
    assert part.report.obsolete == {"old": ["IX"]}


@pytest.mark.parametrize("name", ["nothing", 'x" } } #', "http://example.org/x> } #"])
def test_an_unknown_name_stays_a_value(server, name):
    with pytest.raises(ontokit.UnknownConceptError):
        ontokit.load(server, concepts=name)


def test_paging_on_the_real_server(server, turtle, monkeypatch):
    monkeypatch.setattr(endpoints, "MAX_UNPAGED", 2)
    monkeypatch.setattr(endpoints, "PAGE_ROWS", 50)
    assert same(ontokit.load(server), turtle(MAIN))


def capped(body, rows=100):
    answer = json.loads(body)
    if "results" in answer:
        del answer["results"]["bindings"][rows:]
    return json.dumps(answer).encode()


@pytest.mark.parametrize(("status", "headers"), [(200, {}), (206, {"X-SPARQL-MaxRows": 100})])
def test_all_250_edges_come_from_behind_a_cap_of_100(mock, turtle, status, headers):
    mock.change = lambda query, body: (status, headers, capped(body))
    assert same(ontokit.load(f"{mock.url}/any/path"), turtle(MAIN))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda q, body: (200, {}, capped(body, 0 if "ok_key" in q else 100)), "counts 250 rows"),
        (lambda q, body: (200, {"X-SQL-State": "S1TAT"}, body), "stopped a query early"),
        (
            lambda q, body: (200, {}, body[:-20] + b"java.util.concurrent.TimeoutException"),
            "not whole",
        ),
        (lambda q, body: (200, {}, body + b"\n## Query cancelled due to timeout"), "not whole"),
        (lambda q, body: (200, {}, b"<html>Welcome</html>"), "no endpoint"),
        (lambda q, body: (200, {}, b'{"results": 5}'), "not SPARQL results"),
        (lambda q, body: (200, {"Content-Length": len(body) + 9}, body), "connection broke"),
        (lambda q, body: (400, {}, b"Bad query"), "400.*Bad query"),
        (lambda q, body: (401, {}, b""), "401.*auth="),
        (lambda q, body: (500, {"Retry-After": 3600}, b"It's\ndown"), "It's down.*3,600 s"),
        (lambda q, body: (403, {}, b""), "403.*auth="),
        (lambda q, body: (503, {}, b""), "503"),
        (lambda q, body: (429, {"Retry-After": 3600}, b""), "pause of 3,600 s"),
        (lambda q, body: time.sleep(1), "no answer within 0.3 s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("auth", [None, "token"])
def test_a_fault_is_an_error_and_never_a_smaller_ontology(mock, change, message, auth):
    mock.change, timeout = change, 0.3 if "answer within" in message else 60
    with pytest.raises(ontokit.RemoteError, match=f"/sparql: .*{message}"):
        ontokit.load(f"{mock.url}/sparql", timeout=timeout, auth=auth)


def test_retries_honour_retry_after(mock):
    faults = [(503, {}, b""), (429, {"Retry-After": 7}, b"")]
    mock.change = lambda query, body: faults.pop() if faults else None
    assert len(ontokit.load(f"{mock.url}/sparql").poset) == 252
    assert mock.pauses == [7, 1]
    assert mock.seen[0]["User-Agent"].startswith("ontokit/")


@pytest.mark.parametrize(("status", "pauses"), [(500, [0.5, 1, 2]), (404, [])])
def test_only_a_transient_fault_is_retried(mock, status, pauses):
    mock.change = lambda query, body: (status, {}, b"")
    with pytest.raises(ontokit.RemoteError, match=f"answered {status}"):
        ontokit.load(f"{mock.url}/sparql")
    assert (mock.pauses, len(mock.seen)) == (pauses, len(pauses) + 1)


def test_a_request_is_the_same_with_credentials_as_without(mock):
    sent = []
    for auth in (None, "token"):
        mock.seen.clear()
        mock.forms.clear()
        ontokit.load(f"{mock.url}/sparql", graph="urn:skos", auth=auth)
        headers = [mock.seen[0][name] for name in ("Accept", "User-Agent", "Content-Type")]
        sent.append((headers, list(mock.forms)))
    assert sent[0] == sent[1]


@pytest.mark.parametrize("way", ["pair", "url", "setting", "token"])
def test_credentials_are_sent_and_never_kept(mock, monkeypatch, way):
    url = f"{mock.url}/sparql"
    if way == "setting":
        monkeypatch.setenv("ONTOKIT_AUTH", "ann:s3cret")
    auth = {"pair": ("ann", "s3cret"), "token": "s3cret"}.get(way)
    ontology = ontokit.load(url.replace("//", "//ann:s3cret@") if way == "url" else url, auth=auth)
    expected = (
        "Bearer s3cret" if way == "token" else "Basic " + base64.b64encode(b"ann:s3cret").decode()
    )
    assert {headers["Authorization"] for headers in mock.seen} == {expected}
    assert b"s3cret" not in pickle.dumps(ontology)


def test_credentials_do_not_follow_a_redirect(mock):
    mock.change = lambda *_: (
        (302, {"Location": "/files/2.obo"}, b"") if len(mock.seen) == 1 else None
    )
    assert edges_of(ontokit.load(f"{mock.url}/files/1.obo", auth="token")) == EDGES
    assert [headers["Authorization"] for headers in mock.seen] == ["Bearer token", None]


@pytest.mark.parametrize("auth", ["token", ("ann", "s3cret")], ids=str)
def test_credentials_do_not_follow_an_endpoints_redirect(mock, auth):
    mock.change = lambda query, body: (302, {"Location": "/moved"}, b"") if query else None
    with pytest.raises(ontokit.RemoteError, match=f"302.*points to: {mock.url}/moved"):
        ontokit.load(f"{mock.url}/sparql", auth=auth)
    assert ["Authorization" in headers for headers in mock.seen] == [True]


@pytest.mark.parametrize("path", ["/sparql", "/files/x.obo"])
def test_a_url_is_read_afresh_unless_max_age_is_given(mock, path):
    counts = []
    for max_age in (None, None, 600, 600, 0):
        mock.seen.clear()
        ontokit.load(mock.url + path, max_age=max_age)
        counts.append(bool(mock.seen))
    assert counts == [True, True, True, False, True]


def test_a_files_url_needs_no_extension_and_must_come_whole(mock):
    assert edges_of(ontokit.load(f"{mock.url}/files/latest")) == EDGES
    mock.change = lambda query, body: (200, {"Content-Length": len(body)}, body[:-28])
    with pytest.raises(ontokit.RemoteError, match="connection broke"):
        ontokit.load(f"{mock.url}/files/x.obo")


def test_a_server_that_is_gone(mock):
    mock.shutdown()
    mock.server_close()
    with pytest.raises(ontokit.RemoteError, match="cannot be reached"):
        ontokit.load(f"{mock.url}/sparql")

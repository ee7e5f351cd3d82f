import http.server
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import ontokit
from tests import reference
from tests.helpers import PREFIXES, REPOSITORY, subclasses


def check_against_the_poset(ontology, concepts):
    order = ontology.poset
    for a in concepts:
        assert list(ontology.query("ancestors", bind={"concept": a}).id) == order.ancestors(a)
        assert list(ontology.query("descendants", bind={"concept": a}).id) == order.descendants(a)
        for b in concepts:
            both = {"a": a, "b": b}
            assert list(ontology.query("common-ancestors", bind=both).id) == order.common_ancestors(
                a, b
            )
            lowest = ontology.query("lowest-common-ancestors", bind=both)
            assert list(lowest.id) == order.lowest_common_ancestors(a, b)
    closure = sorted(ontology.query("closure").itertuples(index=False, name=None))
    assert closure == sorted(
        (order.iri(x), order.iri(z)) for x in order for z in order.ancestors(x)
    )


@pytest.mark.filterwarnings("ignore:.*no edge between them")  # Some drawn hierarchies are flat.
@settings(max_examples=40)
@given(reference.small(), st.data())
def test_shipped_queries_equal_the_poset(naive, data):
    text = "".join(f":{name} a owl:Class .\n" for name in naive.concepts)
    text += subclasses(" ".join(f"{child}<{parent}" for child, parent in naive.edges))
    ontology = ontokit.load(rdflib.Graph().parse(data=PREFIXES + text), cache=False)
    assert set(ontology.poset.to_networkx().edges) == set(naive.edges)
    check_against_the_poset(ontology, data.draw(reference.some(naive, 3)))


def test_shipped_queries_equal_the_poset_on_icd(icd):
    check_against_the_poset(icd, ["428.0", "413.9", "428", "V30.00"])


def test_every_query_says_what_it_returns():
    paths = list((REPOSITORY / "queries").rglob("*.rq"))
    assert paths
    assert [path.name for path in paths if not path.read_text().startswith("# ")] == []


@pytest.fixture
def small(turtle):
    return turtle(
        subclasses("a<r b<r") + ':a rdfs:label "A \\" }"@en ; :size 3 ; :mass 1.5 ; :big true .'
    )


def test_the_three_kinds_of_result(small):
    frame = small.query("SELECT ?o ?none { <http://example.org/a> ?p ?o } ORDER BY STR(?o)")
    assert frame.o.tolist()[:3] == [1.5, 3, 'A " }']
    assert frame.o.tolist()[-1] is True
    assert frame.none.isna().all()
    assert small.query("ASK { ?a rdfs:subClassOf ?b }") is True
    assert len(small.query("CONSTRUCT WHERE { ?a rdfs:subClassOf ?b }")) == 2


def test_the_hierarchy_stays_apart_from_the_users_triples(small):
    before = len(small.graph)
    assert len(small.query("SELECT * { ?a ok:parent ?b }")) == 2
    assert len(small.graph) == len(small.query("SELECT * { ?s ?p ?o }")) == before == 9
    assert small.query("SELECT * { GRAPH ?g { ?s ?p ?o } }").empty


def test_data_is_seen_by_one_query_alone(small, write):
    extra = write(
        "data.ttl", PREFIXES + ":patient :has :a . :b rdfs:subClassOf :a . :a rdfs:subClassOf :r ."
    )
    query = "SELECT ?id { ?who <http://example.org/has> ?c . ?c ok:parent+/ok:id ?id }"
    assert small.query(query, data=extra).id.tolist() == ["r"]
    assert len(small.query("SELECT * { ?a rdfs:subClassOf ?b }", data=extra)) == 3
    assert small.query(query).empty
    assert small.poset.parents("b") == ["r"]


def test_from_works_or_draws_a_warning(write):
    source = write("g.trig", PREFIXES + ":g { :a rdfs:subClassOf :r . }")
    ontology, clause = ontokit.load(source), "FROM <http://example.org/none>"
    with pytest.warns(ontokit.OntokitWarning, match="FROM is ignored"):
        assert ontology.query(f"ASK {clause} {{ ?a ok:parent ?b }}")
    assert not ontology.query(f"ASK {clause} {{ ?a ?b ?c }}")
    assert not ontology.query(f"ASK {clause} {{ GRAPH ?g {{ ?a ?b ?c }} }}")


def test_bound_text_stays_a_value(small):
    query = "SELECT ?c ?text { ?c ok:label ?text }"
    assert small.query(query, bind={"text": rdflib.Literal('A " }')}).c.tolist() == [
        "http://example.org/a"
    ]


def test_a_query_from_a_file(small, write):
    assert small.query(write("q.rq", b"\xef\xbb\xbfASK { ?a ok:parent ?b }\r\n")) is True


@pytest.mark.parametrize("end", ["\r", "\r\n", "\t\n"])
def test_a_query_file_has_any_line_ends(small, write, end):
    lines = "# Ids.", "# Text: id", "SELECT ?id { ?c ok:id ?id }"
    path = write("q.rq", end.join(lines).encode())
    assert small.query(path, bind={"id": "a"}).id.tolist() == ["a"]
    with pytest.raises(ontokit.QueryError, match="the file is empty"):
        small.query(write("empty.rq", end.encode()))


def test_queries_from_several_threads(small):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: len(small.query("closure")), range(16))) == {5}


@pytest.mark.parametrize(
    ("query", "bind", "message"),
    [
        ("SELECT * {\n ?a ?b }", None, "line 2"),
        ("ancestor", None, "Did you mean 'ancestors'"),
        ("missing.rq", None, "no such file"),
        ("common-ancestors", {"a": "a"}, r"needs a value for \?b"),
        ("ancestors", {"concept": "zzz"}, "Unknown concept"),
        ("ancestors", {"concpt": "a"}, "concpt"),
        ("ancestors", {"concept": "a", "?concept": "b"}, "twice"),
        ("SELECT (<urn:no>(1) AS ?x) {}", None, "urn:no"),
        ("DELETE WHERE { ?s ?p ?o }", None, "only read"),
        ("LOAD <file:///none.ttl>", None, "only read"),
    ],
)
def test_bad_queries(small, query, bind, message):
    with pytest.raises(ontokit.OntokitError, match=message):
        small.query(query, bind=bind)


@pytest.fixture(scope="module")
def listener():
    calls = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(self.path)
            self.send_error(404)

        do_GET = do_POST

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", calls
        server.shutdown()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "SELECT * { sErViCe SILENT <URL> { ?s ?p ?o } }",
        "PREFIX e: <URL> ASK {SERVICEe:x{}}",
        "SELECT * { BIND(1 AS ?a) FILTER(?a<2)SERVICE#>\n<URL>{} }",
        "SELECT * { \\u0053ERVICE <URL> {} }",
        "ASK { FILTER EXISTS { SERVICE <URL> {} } }",
    ],
)
def test_service_is_refused_however_it_is_spelt(small, listener, query):
    url, calls = listener
    with pytest.raises(ontokit.QueryError, match="SERVICE is not allowed"):
        small.query(query.replace("URL", url))
    assert calls == []


def test_the_word_service_is_fine_elsewhere(small):
    query = """PREFIX service: <urn:service#> # SERVICE <x> {}
        SELECT ?service { BIND ("health SERVICE {" AS ?service)
        OPTIONAL { ?s service:service ?o } }"""
    assert small.query(query).service.tolist() == ["health SERVICE {"]

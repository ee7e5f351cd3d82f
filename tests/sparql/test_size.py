import pytest
import rdflib

import ontokit
from ontokit.sparql.size import MAX_DEPTH, check_size
from tests.helpers import subclasses


@pytest.fixture
def small(turtle):
    return turtle(subclasses("a<r"))


def nested(opening, closing, depth=5000):
    return opening * depth + "1" + closing * depth


TOO_LARGE = {
    "brackets": f"FILTER {nested('(', ')')}",
    "brackets that look like an IRI": f"FILTER (1<{nested('(', ')')}&&2>1)",
    "brackets after an escaped hash": rf"?a ok:b\#c ?d FILTER {nested('(', ')')}",
    "braces": nested("{", "}"),
    "blank nodes": "?a ?b " + nested("[ ?c ", "]", 2000),
    "triple terms": "?a ?b " + nested("<< ?a ?b ", " >>"),
    "path": "?a a" + "/a" * 2000 + " ?b",
    "patterns": "?a ?b ?c . " * 2000,
    "collection": "?a ?b (" + "1 " * 2000 + ")",
    "operators": "FILTER (1" + "-1" * 30_000 + ")",
    "unions": "{}" + " UNION {}" * 20_000,
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_a_query_past_a_limit_is_refused(small, kind):
    with pytest.raises(ontokit.LimitError, match="too large at line 2"):
        small.query(f"ASK {{\n{TOO_LARGE[kind]} }}")


def test_queries_within_the_limits_have_enough_stack(small):
    assert small.query(f"ASK {{ FILTER {nested('STR(', ')', MAX_DEPTH - 1)} }}")
    assert small.query("ASK {" + "{}" * 20_000 + "}")


def test_strings_iris_and_comments_are_only_text(small):
    text = "(" * 5000
    query = f"""ASK {{ # {text}
        FILTER ("\\"{text}" != '''\n'{text}''' && <urn:{text}> != <urn:a#b>) }}"""
    assert small.query(query)


def test_lists_may_be_long():
    check_size("ASK { VALUES (?a ?b) {" + "(<urn:a> -1) " * 15_000 + "} }")
    check_size("ASK { FILTER (?a IN (" + "ok:428.0, " * 30_000 + "1)) }")
    check_size("CONSTRUCT {" + "?a ?b ?c . " * 2000 + "} {}")


def test_a_query_too_deep_for_rdflib_is_refused(small):
    graph = rdflib.Graph()
    small.register(graph)
    with pytest.raises(ontokit.LimitError, match="rdflib"):
        graph.query(f"ASK {{ FILTER {nested('(', ')')} }}")

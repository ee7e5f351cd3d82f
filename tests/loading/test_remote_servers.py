"""Servers as they really behave, on mocks: they infer, move, refuse, and repeat what they get."""

import json
import pickle
import traceback

import pytest

import ontokit
from ontokit.loading import cache
from tests.helpers import edges_of, pairs
from tests.loading.samples import EDGES
from tests.loading.test_remote import mock, server  # noqa: F401

# ruff: noqa: F811


def test_a_server_that_infers_is_asked_not_to_and_is_warned_of(mock):
    def infer(query, body):
        answer = json.loads(body)
        if "DISTINCT ?child ?parent" in query and "core#broader" in query:
            rows = answer["results"]["bindings"]
            if "COUNT" in query:
                rows[0]["ok_count"]["value"] = "3"
            else:
                ends = {"child": "http://example.org/a", "parent": "http://example.org/b"}
                rows.append({end: {"type": "uri", "value": iri} for end, iri in ends.items()})
        return 200, {}, json.dumps(answer).encode()

    url, options = f"{mock.url}/sparql", {"graph": "urn:skos", "vocabulary": "skos"}
    mock.change = infer
    with pytest.warns(ontokit.OntokitWarning, match="imply 33% of the edges.*reduce=True"):
        assert "33%" in ontokit.load(url, **options).report.warnings[0]
    assert {tuple(form["infer"]) for form in mock.forms} == {("false",)}
    reduced = ontokit.load(url, reduce=True, **options)
    assert (edges_of(reduced), reduced.report.warnings) == (set(pairs("a<b b<r")), [])


def test_a_server_that_refuses_repeated_paths_gives_the_rest_and_says_so(mock):
    mock.change = lambda query, _: (400, {}, b"No") if "rest*" in query or "Of+" in query else None
    with pytest.warns(ontokit.OntokitWarning, match="could not give the conjuncts"):
        part = ontokit.load(f"{mock.url}/sparql", vocabulary="owl", concepts=["IX", "defined"])
    assert edges_of(part) == set(pairs("IX<c2 c2<c0"))
    assert "could not give the conjuncts" in part.report.notes[0]


@pytest.mark.parametrize("status", [301, 303, 308])
@pytest.mark.parametrize("path", ["/sparql", "/any"])
def test_an_endpoint_that_has_moved_is_named(mock, status, path):
    target = mock.url.replace("//", "//ann:s3cret@") + "/new"
    mock.change = lambda *_: (status, {"Location": target}, b"") if len(mock.seen) == 1 else None
    with pytest.raises(ontokit.RemoteError, match=f"{status}.*points to: {mock.url}/new$"):
        ontokit.load(mock.url + path, auth="token")
    assert not any("Authorization" in headers for headers in mock.seen[1:])


def test_a_file_with_no_extension_may_have_moved(mock):
    moved = (301, {"Location": "/files/latest"}, b"")
    mock.change = lambda *_: moved if len(mock.seen) <= 2 else None
    assert edges_of(ontokit.load(f"{mock.url}/any")) == EDGES


@pytest.mark.parametrize(
    "body",
    [b"Give a contact.", b"<html><head><style>p {}</style></head><p>Give a\n<b>contact.</b></p>"],
)
def test_a_refusal_shows_the_servers_reason(mock, body):
    mock.change = lambda *_: (403, {}, body)
    with pytest.raises(ontokit.RemoteError, match=r"says: 'Give a contact\.'.*ONTOKIT_USER_AGENT"):
        ontokit.load(f"{mock.url}/sparql")


def test_the_user_agent_can_be_set(mock, monkeypatch):
    monkeypatch.setenv("ONTOKIT_USER_AGENT", "Study/1 (ann@example.org)")
    ontokit.load(f"{mock.url}/sparql", graph="urn:skos", vocabulary="skos")
    ontokit.load(f"{mock.url}/files/x.obo")
    assert all(h["User-Agent"].startswith("Study/1 (ann@example.org) ontokit/") for h in mock.seen)
    monkeypatch.setenv("ONTOKIT_USER_AGENT", "two\nlines")
    with pytest.raises(ontokit.OptionError, match="ONTOKIT_USER_AGENT must be one line"):
        ontokit.load(f"{mock.url}/files/x.obo")


@pytest.mark.parametrize("password", ["s3cret", "s3cret/1", "x@s3cret"])
@pytest.mark.parametrize("path", ["/sparql", "/files/x.obo"])
def test_a_password_is_in_no_error(mock, password, path):
    mock.change = lambda *_: (401, {}, f"{password} is wrong".encode())
    with pytest.raises(ontokit.OntokitError) as caught:
        ontokit.load(mock.url.replace("//", f"//ann:{password}@") + path)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


def test_a_token_that_is_no_header_is_not_shown(mock):
    with pytest.raises(ontokit.OptionError, match=r"^The token must be one line of ASCII text\.$"):
        ontokit.load(f"{mock.url}/sparql", auth="s3\ncret")


@pytest.mark.parametrize("path", ["/sparql", "/files/x.obo"])
def test_a_password_is_in_no_report_and_no_cache_file(mock, path, tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOKIT_CACHE", str(tmp_path))
    ontology = ontokit.load(mock.url.replace("//", "//ann:s3cret@") + path, max_age=60)
    stored = [file.read_bytes() for file in cache.folder().glob("*.poset")]
    shown = f"{ontology!r} {ontology.report} {ontology.report!r}".encode()
    assert stored
    assert not any(b"s3cret" in text for text in (*stored, shown, pickle.dumps(ontology)))

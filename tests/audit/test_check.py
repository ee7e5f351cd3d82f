"""check: each kind of defect, against naive definitions on random sources."""

import io
import random
from collections import Counter
from itertools import combinations

import networkx as nx
import pandas as pd
import pytest
import rdflib
from rdflib.namespace import RDF, SKOS

import ontokit
from ontokit import OntokitWarning, OptionError, check
from tests.helpers import PREFIXES, pairs, poset, subclasses

HEADER = ["id", "parent", "label"]
XL = "@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .\n"


@pytest.fixture
def findings(write):
    """The sorted (kind, concept) pairs of some Turtle, but for missing labels."""

    def findings(text, ignore="missing_label", **options):
        found = check(write("given.ttl", PREFIXES + XL + text), ignore=ignore, **options)
        return sorted(zip(found.kind, found.concept, strict=True))

    return findings


def concepts(text):
    return (
        subclasses(text)
        .replace("owl:Class", "skos:Concept")
        .replace("rdfs:subClassOf", "skos:broader")
    )


@pytest.mark.parametrize("seed", range(25))
def test_cycles_orphans_and_labels_equal_naive_ones(seed, findings):
    rng = random.Random(seed)
    names = [f"c{n:02}" for n in range(14)]
    edges = {(rng.choice(names), rng.choice(names)) for _ in range(rng.randint(5, 20))}
    labels = {name: rng.choice(["x", "X", "y", name, name, ""]) for name in names}
    text = "".join(f':{name} a owl:Class ; rdfs:label "{labels[name]}" .' for name in names)
    text += "".join(f":{child} rdfs:subClassOf :{parent} ." for child, parent in edges)
    graph = nx.DiGraph([edge for edge in edges if edge[0] != edge[1]])
    groups = [group for group in nx.strongly_connected_components(graph) if len(group) > 1]
    firsts = [min(group, key=lambda name: (not labels[name], name)) for group in groups]
    kept = set(names).difference(*groups).union(firsts)
    uses = Counter(labels[name].lower() for name in kept)
    expected = [
        *(("cycle", name) for name in firsts),
        *(("self_loop", child) for child, parent in edges if child == parent),
        *(("orphan", name) for name in names if name not in graph),
        *(("missing_label", name) for name in kept if not labels[name]),
        *(("duplicate_label", n) for n in kept if labels[n] and uses[labels[n].lower()] > 1),
    ]
    assert findings(text, "redundant_edge") == sorted(expected)


@pytest.mark.parametrize("seed", range(25))
def test_bad_parents_and_redundant_edges_equal_naive_ones(seed, findings):
    rng = random.Random(seed)
    names = [f"c{n:02}" for n in range(12)]
    edges = [(child, parent) for parent, child in combinations(names, 2) if rng.random() < 0.3]
    obsolete, lost = set(rng.sample(names, 2)), rng.sample(names, 2)
    text = "".join(
        f":{n} a owl:Class ; owl:deprecated {str(n in obsolete).lower()} ." for n in names
    )
    text += "".join(
        f":{c} rdfs:subClassOf :{p} ." for c, p in [*edges, *((n, "gone") for n in lost)]
    )
    graph = nx.DiGraph(edges)
    expected = [("obsolete_parent", c) for c, p in edges if p in obsolete and c not in obsolete]
    expected += [("undeclared_parent", name) for name in lost if name not in obsolete]
    graph.add_edges_from((name, "gone") for name in lost)
    for child, parent in graph.edges:
        paths = nx.all_simple_paths(graph, child, parent)
        if not obsolete & {child, parent} and any(set(path[1:-1]) - obsolete for path in paths):
            expected.append(("redundant_edge", child))
    assert findings(text, ["missing_label", "orphan", "undeclared"]) == sorted(expected)


def naive_skos(graph):
    """The breaches that the SKOS Reference's definitions entail, from plain sets."""

    def links(name, inverse=""):
        backwards = {(b, a) for a, b in graph.subject_objects(SKOS[inverse])} if inverse else set()
        return set(graph.subject_objects(SKOS[name])) | backwards

    def closed(edges):
        return set(nx.transitive_closure(nx.DiGraph(list(edges))).edges)

    exact = closed(links("exactMatch", "exactMatch"))
    broad, related_match = links("broadMatch", "narrowMatch"), links("relatedMatch", "relatedMatch")
    above = closed(links("broader", "narrower") | links("broaderTransitive") | broad)
    related, tops = links("related", "related") | related_match, links("hasTopConcept")
    is_concept = {end for edge in above | related | exact for end in edge} | {b for _, b in tops}
    is_concept |= set(graph.subjects(RDF.type, SKOS.Concept))
    schemes = {b for _, b in links("inScheme")} | {a for a, _ in tops}
    collections = {a for a, _ in links("member")}
    kinds = [links(name) for name in ("prefLabel", "altLabel", "hiddenLabel")]
    languages = Counter((a, text.language) for a, text in kinds[0])
    found = {
        "s9": schemes & is_concept,
        "s13": [a for a, _ in set().union(*(x & y for x, y in combinations(kinds, 2)))],
        "s14": [a for (a, _), count in languages.items() if count > 1],
        "s27": [a for a, _ in related & above],
        "s37": [*collections & is_concept, *collections & schemes],
        "s46": [*(exact & broad), *{frozenset(edge) for edge in exact & related_match}],
    }
    return {f"skos_{name}": len(each) for name, each in found.items() if each}


@pytest.mark.filterwarnings("ignore::ontokit.OntokitWarning")
@pytest.mark.parametrize("seed", range(25))
def test_skos_conditions_equal_naive_ones(seed, findings):
    rng = random.Random(seed)
    links = "broader narrower related broaderTransitive broadMatch narrowMatch relatedMatch"
    links += " exactMatch exactMatch inScheme hasTopConcept member"
    text = concepts("n0<n1")
    for _ in range(rng.randint(8, 30)):
        a, b = rng.sample(range(12), 2)
        text += f":n{a} skos:{rng.choice(links.split())} :n{b} ."
        label = rng.choice(['"x"', '"x"@en', '"y"@en', '"x"@en-gb', '"y"'])
        text += f":n{a % 4} skos:{rng.choice(['pref', 'alt', 'hidden'])}Label {label} ."
    found = Counter(kind for kind, _ in findings(text) if kind.startswith("skos"))
    assert found == naive_skos(rdflib.Graph().parse(data=PREFIXES + text))


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", []),
        (":a a skos:ConceptScheme .", [("skos_s9", "a")]),
        (":T rdfs:subClassOf skos:ConceptScheme . :a a :T .", [("skos_s9", "a")]),
        (':a skos:prefLabel "x"@en ; skos:altLabel "x"@fr, "X"@en .', []),
        (':a skos:prefLabel "x"@en-GB ; skos:altLabel "x"@en-gb .', [("skos_s13", "a")]),
        (':a xl:prefLabel [xl:literalForm "x"] ; skos:hiddenLabel "x" .', [("skos_s13", "a")]),
        (':a xl:prefLabel [xl:literalForm "x"] ; skos:prefLabel "x" .', []),
        (':a xl:prefLabel [xl:literalForm "x"], [xl:literalForm "y"] .', [("skos_s14", "a")]),
        (':s skos:prefLabel "x"@en, "y"@EN .', [("skos_s14", "http://example.org/s")]),
        (":c skos:related :a .", [("skos_s27", "a")]),
        (":a skos:related :d .", []),
        (":a a skos:OrderedCollection .", [("skos_s37", "a")]),
        (":k a skos:Collection ; skos:member :a ; skos:inScheme :s .", []),
        (
            ":a skos:exactMatch :x . :y skos:exactMatch :x ; skos:narrowMatch :a .",
            [("skos_s46", "a")],
        ),
        (':a skos:broader "c" .', [("invalid_link", "a")]),
        (":a skos:broader :typo .", [("undeclared_parent", "a")]),
        (":a skos:broader <http://other.example/x> .", [("external_parent", "a")]),
        (":e skos:broader :a .", [("undeclared", "e")]),
        (":e a skos:Concept .", [("orphan", "e")]),
        (":e a skos:Concept ; skos:topConceptOf :s .", []),
        (":e a skos:Concept ; skos:topConceptOf :s . :c skos:inScheme :s .", [("orphan", "c")]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not an IRI")
def test_one_defect_in_a_thesaurus(more, expected, findings):
    assert findings(concepts("a<b b<c d<c") + more) == expected


def test_an_edge_that_only_a_definition_gives_is_not_redundant(findings):
    text = subclasses("a<b b<c") + ":a owl:equivalentClass [ owl:intersectionOf (:c [ a "
    text += "owl:Restriction ; owl:onProperty :has ; owl:someValuesFrom :b ]) ] ."
    assert findings(text) == []
    assert findings(text + ":a rdfs:subClassOf :c .") == [("redundant_edge", "a")]


def test_owls_own_top_bottom_and_equivalence(findings):
    text = (
        subclasses("a<b c<b d<b") + ":a owl:equivalentClass :c . :d rdfs:subClassOf owl:Nothing ."
    )
    assert findings(text + ":e rdfs:subClassOf owl:Thing .") == [("unsatisfiable", "d")]


def test_a_path_through_another_relation_implies_no_edge():
    graph = nx.DiGraph(pairs("a<c b<c"))
    graph.add_edge("a", "b", relation="part_of")
    assert check(graph, relations="part_of").empty


def test_only_the_chosen_part_is_checked(findings):
    text = concepts("a<r b<a x<y y<x z<z") + ":b skos:related :r . :z skos:prefLabel 'p', 'q' ."
    assert findings(text, root="r") == [("skos_s27", "b")]


def test_a_table_gives_all_its_defects_and_not_a_sample():
    rows = [(f"c{n}", f"lost{n}", "same") for n in range(300)]
    with pytest.warns(OntokitWarning, match="no row has"):
        found = check(pd.DataFrame([("r", "", "R"), ("s", "r", "S"), *rows], None, HEADER))
    assert Counter(found.kind) == {"undeclared_parent": 300, "duplicate_label": 300}
    assert found.message.iloc[-1].endswith("'c101' and 294 more.")


def test_bad_arguments(turtle):
    loaded = turtle(subclasses("a<b"))
    with pytest.raises(OptionError, match="orphan"):
        check(loaded, ignore="orphans")
    with pytest.raises(OptionError, match="root="):
        check(loaded, root="a")
    with pytest.raises(OptionError, match="repaired already"):
        check(poset("a<b"))


def test_a_loaded_ontology_gives_what_its_file_gives(write):
    path = write("t.ttl", PREFIXES + concepts("a<b b<c a<c") + ":a skos:related :b .")
    pd.testing.assert_frame_equal(check(path), check(ontokit.load(path)))


def test_exit_status(cli, write):
    clean = "id,parent,label\nr,,R\na,r,A\nb,r,B\n"
    run = cli("check", write("clean.csv", clean))
    assert (run.status, run.out) == (0, "kind,severity,concept,label,message\n")
    doubtful = write("doubtful.csv", clean + "c,r,B\n")
    assert cli("check", doubtful).status == 0
    assert cli("check", doubtful, "--fail-on", "warning").status == 3
    assert cli("check", doubtful, "--fail-on", "warning", "--ignore", "duplicate_label").status == 0
    run = cli("check", write("cycle.csv", clean + "c,d,C\nd,c,D\n"))
    assert (run.status, run.err) == (3, "Found 1 error and 0 warnings: 1 cycle.\n")
    assert pd.read_csv(io.StringIO(run.out)).iloc[0, :3].tolist() == ["cycle", "error", "c"]
    assert cli("check", "cycle.csv", "--fail-on", "never").status == 0
    assert cli("check", "absent.csv").status == 1


def test_two_stanzas_with_one_id(write):
    terms = ["id: X:1\nname: r", *(f"id: X:2\nname: {name}\nis_a: X:1" for name in "ab")]
    found = check(write("x.obo", "".join(f"[Term]\n{term}\n\n" for term in terms)))
    assert found.kind.tolist() == ["several_labels"]
    assert found.message[0] == "'X:2' has several labels without a language tag: 'a', 'b'."


def test_contradicting_mappings_name_the_concept_and_not_its_target(findings):
    text = concepts("a<r") + ":a skos:exactMatch <urn:x:z> ; skos:narrowMatch <urn:x:z> ."
    assert findings(text) == [("skos_s46", "a")]

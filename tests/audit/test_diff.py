"""diff: each kind of change, against naive definitions on random releases."""

import random

import networkx as nx
import pandas as pd
import pytest

from ontokit import LinkError, OntokitWarning, Poset, diff
from tests.helpers import PREFIXES, pairs, poset, subclasses


def rows(frame, columns="change concept old new"):
    return sorted(frame[columns.split()].itertuples(index=False, name=None))


@pytest.mark.parametrize("seed", range(30))
def test_changes_and_touched_codes_equal_naive_ones(seed):
    rng = random.Random(seed)
    edges = [(f"c{n:02}", f"c{rng.randrange(n):02}") for n in range(1, 16) for _ in range(2)]
    old, new = (nx.DiGraph(rng.sample(edges, 24)) for _ in range(2))
    for graph in (old, new):
        graph.remove_nodes_from(rng.sample(sorted(graph), 2))
    was, now = ({name: rng.choice("xxxy") for name in sorted(graph)} for graph in (old, new))
    releases = [
        Poset.from_edges(graph.edges, concepts=graph, labels=labels)
        for graph, labels in ((old, was), (new, now))
    ]
    both = set(old) & set(new)
    expected = [("added", n, "", "|".join(sorted(new[n]))) for n in set(new) - both]
    expected += [("removed", n, n, "") for n in set(old) - both]
    expected += [("renamed", n, was[n], now[n]) for n in both if was[n] != now[n]]
    moved = {n for n in both if set(old[n]) != set(new[n])}
    expected += [("moved", n, "|".join(sorted(old[n])), "|".join(sorted(new[n]))) for n in moved]
    assert rows(diff(*releases)) == sorted(expected)

    for n in both:
        before, after = nx.descendants(old, n), nx.descendants(new, n)
        if before != after and n not in moved:
            lost, gained = "|".join(sorted(before - after)), "|".join(sorted(after - before))
            expected.append(("ancestors_changed", n, lost, gained))
        if new.pred[n] and not old.pred[n]:
            expected.append(("subdivided", n, "", "|".join(sorted(new.pred[n]))))
    codes = [name.upper() for name in rng.choices(sorted({*old, *new}), k=20)]
    touched = [(e[1].upper(), codes.count(e[1].upper()), *e) for e in expected]
    found = rows(diff(*releases, codes), "code rows change concept old new")
    assert found == sorted(row for row in touched if row[1])


def obo(**terms):
    stanzas = (f"[Term]\nid: X:{id_}\nname: {id_}\n{rest}\n\n" for id_, rest in terms.items())
    return "format-version: 1.4\n\n[Term]\nid: X:r\nname: r\n\n" + "".join(stanzas)


LIVE, GONE = "is_a: X:r", "is_obsolete: true\n"


@pytest.fixture
def releases(write):
    old = obo(**dict.fromkeys("abcdefghij", LIVE), k=f"{LIVE}\nalt_id: X:k2", z=GONE)
    new = obo(
        a=f"{LIVE}\nalt_id: X:c",
        b=LIVE,
        d=f"{GONE}replaced_by: X:b",
        e=f"{GONE}replaced_by: X:a\nreplaced_by: X:b",
        f=f"{GONE}consider: X:a\nconsider: X:b",
        g=GONE,
        i=f"{GONE}replaced_by: X:k",
        j=f"{GONE}replaced_by: X:i",
        k=LIVE,
        z=GONE,
    )
    return write("old.obo", old), write("new.obo", new)


def test_what_became_of_the_concepts_that_are_gone(releases):
    assert rows(diff(*releases), "concept change new consider") == [
        ("X:c", "merged", "X:a", ""),
        ("X:d", "replaced", "X:b", ""),
        ("X:e", "split", "X:a|X:b", ""),
        ("X:f", "obsoleted", "", "X:a|X:b"),
        ("X:g", "obsoleted", "", ""),
        ("X:h", "removed", "", ""),
        ("X:i", "merged", "X:k", ""),
        ("X:j", "merged", "X:k", ""),
    ]


def test_cells_are_split_and_a_code_counts_once_in_a_row(releases):
    table = pd.DataFrame(
        {"p": ["X_d;X:a", "X_d", None, "X:k2"], "q": ["X_d", "nothing", "", "X:k"]}
    )
    with pytest.warns(OntokitWarning, match="1 code .*'nothing'.* row 1, column 'q'"):
        found = diff(*releases, table)
    assert rows(found, "code rows change new") == [
        ("X:k2", 1, "relinked", ""),
        ("X_d", 2, "replaced", "X:b"),
    ]


def test_a_concept_is_followed_by_its_iri_and_then_by_its_id(write):
    text = PREFIXES + subclasses("a<b b<c") + ':b skos:notation "1" .'
    old = write("old.ttl", text)
    assert rows(diff(old, write("new.ttl", text.replace('"1"', '"2"')))) == [
        ("recoded", "1", "1", "2")
    ]
    assert diff(old, write("other.ttl", text.replace("example.org", "example.com"))).empty


def test_another_relation_is_a_move():
    new = Poset.from_edges([("a", "b", "part_of"), *pairs("c<b")])
    assert rows(diff(poset("a<b c<b"), new)) == [("moved", "a", "b", "b (part_of)")]


def test_doubtful_input():
    with pytest.warns(OntokitWarning, match="no id or IRI in common"):
        diff(poset("a<b"), poset("c<d"))
    with pytest.raises(LinkError, match="leading zeros"):
        diff(poset("01<r"), poset("01<r"), [1])


def test_command(cli, write):
    old = write("old.csv", "id,parent\n42,\n428,42\n428.0,428\n429,42\n")
    new = write("new.csv", "id,parent\n42,\n428,429\n428.0,428\n429,42\n")
    assert cli("diff", old, old)[:2] == (0, "change,concept,label,old,new,consider,message\n")
    assert cli("diff", old, new).err == "Found 1 change: 1 moved.\n"
    table = write("data.csv", "stay,dx\n1,4280\n2,4280\n3,42\n")
    assert cli("diff", old, new, table, "-c", "dx").out.splitlines()[1:] == [
        "4280,2,ancestors_changed,428.0,,,429,,'428.0' is now below '429'."
    ]
    assert "--column" in cli("diff", old, new, table).err
    assert "overwritten" in cli("diff", old, new, "-o", new).err


def test_a_replacement_may_be_outside_the_part_or_the_source(write):
    below = dict.fromkeys("bcd", "is_a: X:a")
    old = write("old.obo", obo(a=LIVE, z=LIVE, **below))
    gone = {"b": "replaced_by: X:z", "c": "replaced_by: GO:1", "d": "consider: X:z"}
    new = obo(a=LIVE, z=LIVE, **{id_: GONE + line for id_, line in gone.items()})
    assert rows(diff(old, write("new.obo", new), root="X:a"), "concept change new consider") == [
        ("X:b", "replaced", "X:z", ""),
        ("X:c", "replaced", "GO:1", ""),
        ("X:d", "obsoleted", "", "X:z"),
    ]


def test_a_path_stays_when_its_label_is_used_again(write):
    old = write("old.txt", "A > B > X > Y\nA > D\n")
    new = write("new.txt", "A > B > X > Y\nA > D > X > Y\n")
    assert rows(diff(old, new), "change concept new") == [
        ("added", "A > D > X", "D"),
        ("added", "A > D > X > Y", "A > D > X"),
        ("recoded", "X", "A > B > X"),
        ("recoded", "Y", "A > B > X > Y"),
    ]
    assert rows(diff(new, old), "change") == [("recoded",)] * 2 + [("removed",)] * 2

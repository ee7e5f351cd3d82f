"""Small hierarchies, and mappings between them with identifiers that are hard to write."""

import pandas as pd

import ontokit


def tree(*lines, start=0):
    """A hierarchy with numbers for ids, from lines such as "tool" and "tool > saw"."""
    ids, rows = {}, []
    for number, line in enumerate(lines, start):
        parent, _, label = line.rpartition(" > ")
        ids[label] = str(number)
        rows.append((ids[label], ids.get(parent), label))
    return ontokit.load(pd.DataFrame(rows, columns=["id", "parent", "label"]))


LABELS = ["tools", '=hand "saw" #1', "power\tdrill", "café table"]
IDS = {
    "plain": ["0", "01.1", "a b|c", "é:/1"],
    "plain, reordered": ["0", "é:/1", "01.1", "a b|c"],
    "obo": [f"http://purl.obolibrary.org/obo/NO_{n}" for n in range(4)],
    "iris": ["http://a.org/skos/", "http://a.org/skos#café", "http://b.org/skos/x(1)", "urn:x:y"],
}


def with_ids(kind):
    """One root with three children, which have the same labels for each kind of id."""
    ids = IDS[kind]
    table = pd.DataFrame({"id": ids, "parent": [None, *ids[:1] * 3], "label": LABELS})
    return ontokit.load(table)


PAIRS = [("plain", "plain, reordered"), ("plain", "obo"), ("iris", "plain"), ("obo", "iris")]

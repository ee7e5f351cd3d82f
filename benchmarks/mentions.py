"""Mentions with known concepts, from GSC+ and BC5CDR, for the benchmarks of search and linking."""

import pandas as pd

import ontokit
from benchmarks.harness import data

# Each corpus' mentions and hierarchy. Of BC5CDR, only the diseases are read.
CORPORA = {
    "GSC+": ("matching/gsc-mentions.tsv.gz", "hierarchies/hp.obo.xz"),
    "BC5CDR": ("matching/bc5cdr-mentions.tsv.gz", "medical-text/vocabulary/mesh2022.ttl.gz"),
}


def corpus(name, split):
    """The hierarchy, and the distinct pairs of a lower-cased mention and its concept's id.

    ``split`` is "test", or "tuning" for all the others. A pair is left out if its concept is not
    in the hierarchy.
    """
    mentions, hierarchy = CORPORA[name]
    ontology = ontokit.load(data(hierarchy))
    table = pd.read_csv(data(mentions), sep="\t", dtype=str, keep_default_na=False, quoting=3)
    table = table[(table.split.str.lower() == "test") == {"test": True, "tuning": False}[split]]
    if "type" in table:
        table = table[table.type == "Disease"]
    names = ontology.poset.names
    pairs = {
        (mention.lower(), names.ids[names.position(gold)])
        for mention, gold in zip(table.mention, table.gold, strict=True)
        if gold in ontology
    }
    return ontology, sorted(pairs)

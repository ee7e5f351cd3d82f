"""Exporting a hierarchy as OWL, SKOS or a table, and its nearest neighbours as Turtle."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd
import pyoxigraph as ox

from ontokit.errors import OptionError
from ontokit.io.files import StrPath, output
from ontokit.io.tables import table_format, write_table
from ontokit.loading.layouts.columns import LIST_COLUMNS, join_list
from ontokit.loading.turtle_writer import draft_of, turtle_of
from ontokit.loading.xml_check import checked_xml
from ontokit.poset import Poset
from ontokit.similarity import Similarity
from ontokit.sparql.templates import PREFIXES, iri, literal
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, prefix_errors, warn

TABLES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet", ".xlsx")
RDF_FILES = [e + gz for e in (".ttl", ".nt", ".jsonld", ".owl", ".rdf") for gz in ("", ".gz")]

# Sources are read leniently, but an IRI with one of these would be written as broken RDF.
_UNWRITABLE = re.compile(r"[\x00-\x1f<>\\]")


def write_hierarchy(poset: Poset, path: StrPath, to: str | None, default: str) -> None:
    """Write a hierarchy in the form ``to``. If None, the extension decides, or ``default``."""
    extension = table_format(path, (*RDF_FILES, *TABLES))
    is_table = extension in TABLES
    to = to or ("table" if is_table else "owl" if extension.startswith(".owl") else default)
    check_choice("form", to, ("owl", "skos", "table"))
    if (to == "table") != is_table:
        extensions = ", ".join(TABLES if to == "table" else RDF_FILES)
        raise OptionError(f"{path}: for {to}, use one of {extensions}.")
    if poset.dag.relations.any():
        others = ", ".join(poset.relations[1:])
        warn(f"{path}: edges of {others} are written as is-a, to keep the order.")
    if poset.partial:
        warn(f"{path}: the hierarchy is partial, and the file does not say so.")
    if is_table:
        write_table(_edge_table(poset), path)
        return
    iris = [_UNWRITABLE.sub(lambda m: f"%{ord(m[0]):02X}", text) for text in poset.names.iris]
    if changed := [old for old, new in zip(poset.names.iris, iris, strict=True) if old != new]:
        warn(f"{path}: percent-encoded the characters that no IRI may hold in {listing(changed)}.")
    triples = ox.parse(turtle_of(draft_of(poset, iris), to), ox.RdfFormat.TURTLE, lenient=True)
    by_subject = sorted((quad.triple for quad in triples), key=lambda triple: str(triple.subject))
    syntax = ox.RdfFormat.from_extension(extension.split(".")[1].replace("owl", "rdf"))
    data = ox.serialize(by_subject, format=syntax, prefixes=PREFIXES) or b""
    if syntax == ox.RdfFormat.RDF_XML:
        with prefix_errors(f"{path}: a name holds a character that XML cannot. Write .ttl instead"):
            checked_xml(data)
    with output(path) as stream:
        stream.write(data)


def _edge_table(poset: Poset) -> pd.DataFrame:
    """A row for each concept and parent. A root has one row, with no parent."""
    names = poset.names
    columns: dict[str, list[str | None]] = {"label": [label or None for label in names.labels]}
    columns["iri"] = list(names.iris)
    if any(names.level_names):
        columns["named_level"] = [name or None for name in names.level_names]
    for kind, title in LIST_COLUMNS.items():
        texts = defaultdict(list)
        for position, text in names.further(kind):
            texts[position].append(text)
        if texts:
            columns[title] = [join_list(texts[position]) for position in range(len(poset))]
    rows = [(i, up) for i, id_ in enumerate(names.ids) for up in poset.parents(id_) or [""]]
    table = {"id": [names.ids[i] for i, _ in rows], "parent": [up or None for _, up in rows]}
    table |= {title: [cells[i] for i, _ in rows] for title, cells in columns.items()}
    return pd.DataFrame(table)


def write_nearest(sim: Similarity, path: StrPath, k: int, concepts: Iterable[str] | None) -> None:
    """Write each concept's ``k`` nearest neighbours, with scores and ranks, as Turtle."""
    table_format(path, (".ttl", ".ttl.gz"))
    iris, measure = list(map(iri, sim.poset.names.iris)), literal(sim.measure)
    nearest = sim.neighbours(concepts, k)
    ends = (sim.poset.positions(nearest[column]).tolist() for column in ("query", "concept"))
    with output(path) as stream:
        stream.write(f"@prefix ok: <{PREFIXES['ok']}> .\n".encode())
        for a, b, score, rank in zip(*ends, nearest["score"], nearest["rank"], strict=True):
            about = f"ok:concept {iris[b]} ; ok:score {score:.6e} ; ok:rank {rank}"
            about += f" ; ok:measure {measure}"
            stream.write(f"{iris[a]} ok:near {iris[b]} ; ok:neighbour [ {about} ] .\n".encode())

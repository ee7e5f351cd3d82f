"""Reading a crosswalk's file, and turning the CURIEs of SSSOM and the IRIs of SKOS into ids."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from urllib.parse import unquote

import pandas as pd

from ontokit.io.columns import positions_of
from ontokit.io.encoding import decode_lines
from ontokit.io.files import StrPath, in_memory
from ontokit.io.table_formats import is_binary_table
from ontokit.io.tables import as_text
from ontokit.io.tables.reading import parse_table, table_bytes
from ontokit.loading.options import Access, Options
from ontokit.loading.sources import has_ontology_extension, source_files
from ontokit.poset import Poset
from ontokit.poset.draft import OWN_IRI
from ontokit.sparql.templates import PREFIXES
from ontokit.util.messages import prefix_errors

ID_COLUMNS = ("subject_id", "object_id")
# An indented line of SSSOM's metadata, perhaps with the quotes and delimiters that Excel adds.
_PREFIX = re.compile(r"""["#]+ {2,}["']*([\w.-]+)["']*: +["']*([^\s"']+?)["']*[\s,;]*""")


def read_mappings(path: StrPath, columns: Sequence[str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """A crosswalk's table, and its ``curie_map`` if it has one."""
    if has_ontology_extension(str(path)):
        return _from_rdf(path), {}
    name, data, sheet = table_bytes(path)
    table = parse_table(name, data, columns, empty_rows="skip", sheet=sheet)
    with prefix_errors(name):
        lines = () if is_binary_table(data) else decode_lines(in_memory(data))
        metadata = takewhile(lambda line: line.lstrip('"\r\n ')[:1] in "#", lines)
        return table, {entry[1]: entry[2] for entry in map(_PREFIX.fullmatch, metadata) if entry}


def _from_rdf(path: StrPath) -> pd.DataFrame:
    """The mappings that an RDF file states with SKOS, in SSSOM's columns."""
    from ontokit.loading.triple_reader import TripleReader

    store = TripleReader(Options()).read(source_files(path, Access()))
    rows, labels = [], {}
    for quad in store:
        subject, predicate, value = (getattr(term, "value", "") for term in quad.triple)
        if predicate.startswith(PREFIXES["skos"]) and predicate.endswith("Match"):
            rows.append((subject, predicate, value))
        elif predicate == PREFIXES["rdfs"] + "label":
            labels[subject] = value
    table = pd.DataFrame(sorted(rows), columns=["subject_id", "predicate_id", "object_id"])
    return table.assign(**{c.replace("_id", "_label"): table[c].map(labels) for c in ID_COLUMNS})


def with_ids(table: pd.DataFrame, curie_map: Mapping[str, str], *posets: Poset) -> pd.DataFrame:
    """The table, with the identifiers in SSSOM's two columns as the hierarchies know them."""
    table = table.copy()
    for position in (p for name in ID_COLUMNS for p in positions_of(list(table.columns), name)):
        column = as_text(table.iloc[:, position])
        values = [value for value in column.dropna().unique() if "NoTermFound" not in value]
        if known := _expanded(values, curie_map, posets) or _plain_codes(values, posets):
            table.isetitem(position, column.map(known).fillna(column).array)
    return table


def _expanded(
    values: list[str], curie_map: Mapping[str, str], posets: Sequence[Poset]
) -> dict[str, str]:
    """The IRI of each CURIE that stands for a concept."""
    found: dict[str, str] = {}
    for value in values:
        prefix, _, local = value.partition(":")
        for iri in (curie_map[prefix] + f for f in (local, unquote(local)) if prefix in curie_map):
            if any(iri in poset.names.by_iri for poset in posets):
                found.setdefault(value, iri)
    return found


def _plain_codes(values: list[str], posets: Sequence[Poset]) -> dict[str, str]:
    """Each value without the prefix that all share, if a hierarchy has codes and no namespace."""
    prefixes = {value.rpartition(":")[0] for value in values}
    has_plain = any(poset.names.iris[0].startswith(OWN_IRI) for poset in posets)
    if len(prefixes) != 1 or prefixes & {"", "http", "https"} or not has_plain:
        return {}
    if any(poset.names.candidates(value) for poset in posets for value in values):
        return {}
    return {value: unquote(value.rpartition(":")[2]) for value in values}

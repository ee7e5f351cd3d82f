"""Exporting a hierarchy as OWL, SKOS, OBO or a table, and its nearest neighbours as Turtle."""

from collections.abc import Iterable

from ontokit.errors import OptionError
from ontokit.io.files import StrPath, output
from ontokit.io.tables import table_format, write_table
from ontokit.loading.writers.extract import Extract
from ontokit.loading.writers.obo import obo_file
from ontokit.loading.writers.rdf import owl_file, skos_file
from ontokit.loading.writers.table import edge_table
from ontokit.poset import Poset
from ontokit.similarity import Similarity
from ontokit.sparql.templates import PREFIXES, iri, literal
from ontokit.util.checks import check_choice
from ontokit.util.messages import prefix_errors

_RDF = [e + gz for e in (".ttl", ".nt", ".jsonld", ".owl", ".rdf") for gz in ("", ".gz")]
EXTENSIONS = {
    "owl": _RDF,
    "skos": _RDF,
    "obo": [".obo", ".obo.gz"],
    "table": [".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet", ".xlsx"],
}
_WRITERS = {"owl": owl_file, "skos": skos_file, "obo": obo_file}


def write_hierarchy(
    poset: Poset, path: StrPath, to: str | None, default: str, is_part: bool
) -> None:
    """Write a hierarchy in the form ``to``. If None, the extension decides, or ``default``."""
    extension = table_format(path, (*_RDF, *EXTENSIONS["obo"], *EXTENSIONS["table"]))
    syntax = extension.split(".")[1]
    possible = [form for form, extensions in EXTENSIONS.items() if extension in extensions]
    to = to or (default if default in possible and syntax != "owl" else possible[0])
    check_choice("form", to, EXTENSIONS)
    if to not in possible:
        raise OptionError(f"{path}: for {to}, use one of {', '.join(EXTENSIONS[to])}.")
    extract = Extract(poset, is_part)
    if poset.partial:
        extract.lose("the hierarchy is partial, and the file does not say so")
    if to == "table":
        table = edge_table(extract)
        extract.warn_of_losses(str(path))
        write_table(table, path)
        return
    with prefix_errors(str(path)):
        data = _WRITERS[to](extract, syntax)
    extract.warn_of_losses(str(path))
    with output(path) as stream:
        stream.write(data)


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

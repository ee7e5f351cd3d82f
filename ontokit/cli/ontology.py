"""ontokit info, ontokit convert, ontokit query."""

import json
import re
import sys
from typing import Annotated, Literal

from ontokit.cli.common import (
    Output,
    Source,
    argument,
    assignments,
    check_paths,
    grouped,
    option,
    say,
)
from ontokit.cli.scoring import Measure, Scoring
from ontokit.errors import OptionError
from ontokit.util.messages import plural


@grouped
def info(
    source: Source,
    as_json: Annotated[bool, option("Print the whole report as JSON.", "--json")] = False,
) -> None:
    """Show what a hierarchy holds, and what loading it merged or left out.

    \b
    Example:
      ontokit info icd9cm
    """
    report = source.load().report
    print(json.dumps(report.to_dict(), indent=2, ensure_ascii=False) if as_json else report)


@grouped
def convert(
    source: Source,
    output: Annotated[
        str,
        option(
            "A .ttl, .nt, .jsonld, .owl or .rdf file, or a .csv, .tsv, .xlsx or .parquet one.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ],
    to: Annotated[
        Literal["owl", "skos", "table"] | None,
        option("By default the extension and the source decide."),
    ] = None,
) -> None:
    """Write a hierarchy as OWL, SKOS or a table of edges that loads back the same.

    \b
    Example:
      ontokit convert icd9cm --to skos -o icd9cm.ttl
    """
    check_paths([source.source, *(source.also or [])], [output])
    ontology = source.load()
    ontology.convert(output, to)
    say(f"Wrote {plural(len(ontology.poset), 'concept')} to {output}.")


@grouped
def query(
    source: Source,
    query: Annotated[
        str, argument("SPARQL text, a file, or the name of a shipped query.", "QUERY")
    ],
    out: Output,
    measure: Measure,
    scoring: Scoring,
    data: Annotated[
        list[str] | None, option("More RDF, for this query alone.", metavar="FILE")
    ] = None,
    bind: Annotated[
        list[str] | None, option("Set a variable to a concept or an <IRI>.", metavar="NAME=CONCEPT")
    ] = None,
    literal: Annotated[
        list[str] | None,
        option(
            'Set a variable to a number or text. Put "quotes" round text made of digits.',
            metavar="NAME=VALUE",
        ),
    ] = None,
) -> None:
    """Run a SPARQL query on the source, locally. CONSTRUCT gives Turtle.

    A query can call ok:similarity, ok:lca, ok:distance, ok:depth, ok:ic and ok:isA. The shipped
    queries are ancestors, descendants, closure, common-ancestors, lowest-common-ancestors,
    nearest, similar-patients and roll-up.

    \b
    Example:
      ontokit query icd9cm lowest-common-ancestors --bind a=428.0 --bind b=413.9
    """
    import rdflib

    from ontokit.io.files import atomic_write
    from ontokit.similarity.other_measures import with_other_measures

    values: dict[str, object] = {}
    for name, text in assignments(bind).items():
        values[name] = rdflib.URIRef(text[1:-1]) if re.fullmatch("<.*>", text) else text
    for name, text in assignments(literal).items():
        is_json = re.fullmatch(r'-?(0|[1-9]\d*)(\.\d+)?|"[^"\\]*"', text)
        value = json.loads(text, strict=False) if is_json else text
        values[name] = rdflib.Literal(value) if isinstance(value, str) else value

    check_paths([source.source, *(data or [])], [out.output])
    ontology = source.load()
    scorers = {}
    if measure != Measure() or not scoring.is_plain:
        sim = scoring.on(ontology.poset, measure)  # The default, and also known by its name.
        scorers = with_other_measures({"default": sim, scoring.name_of(sim): sim})
    result = ontology.query(query, data, scorers, bind=values)
    if isinstance(result, bool):
        text = f"{str(result).lower()}\n"
    elif isinstance(result, rdflib.Graph):
        if out.output and not out.output.lower().endswith(".ttl"):
            raise OptionError(f"{out.output}: this query gives Turtle, so name a .ttl file.")
        text = result.serialize(format="turtle")
    else:
        out.check()
        return out.send(result)
    if out.output:
        with atomic_write(out.output) as stream:
            stream.write(text.encode())
    else:
        sys.stdout.write(text)
    return None

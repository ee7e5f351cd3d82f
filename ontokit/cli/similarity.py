"""ontokit sim, ontokit nearest, ontokit measures."""

from __future__ import annotations

from typing import Annotated

from ontokit.cli.common import Output, Source, argument, check_paths, grouped, option
from ontokit.cli.scoring import Measure, Scoring
from ontokit.errors import OptionError


@grouped
def sim(
    source: Source,
    measure: Measure,
    scoring: Scoring,
    out: Output,
    a: Annotated[str | None, argument("A concept's id, IRI or label.", "A")] = None,
    b: Annotated[str | None, argument("Another.", "B")] = None,
    explain: Annotated[bool, option("Show the formula and the paths.", "--explain")] = False,
    pairs: Annotated[
        str | None, option("Score each row of a table, in place of A and B.", metavar="TABLE")
    ] = None,
    column: Annotated[
        list[str] | None,
        option(
            "The two columns of --pairs, if it has more than two.", "--column", "-c", metavar="NAME"
        ),
    ] = None,
) -> None:
    """Print the similarity of two concepts, or of each pair in a table.

    \b
    Examples:
      ontokit sim icd9cm 428.0 413.9 --explain
      ontokit sim wordnet car automobile --words
    """
    if pairs is None:
        if a is None or b is None:
            raise OptionError("Give two concepts, or a table of them with --pairs.")
        if column or out != Output():
            raise OptionError("--column, --output and --format go with --pairs.")
        if explain and scoring.vectors:
            raise OptionError("--explain shows paths in the hierarchy, so not with --vectors.")
        scorer = scoring.on(source.load().poset, measure, [a, b])
        print(scorer.explain(a, b) if explain else f"{scorer(a, b):.6g}")
        return
    if a is not None or explain:
        raise OptionError("--pairs goes with neither A and B nor --explain.")
    from ontokit.io.tables.columns import joined
    from ontokit.linking.concept_tables import read_pairs

    out.check(source.source, pairs, scoring.vectors, *measure.files)
    scorer = scoring.on(poset := source.load().poset, measure)
    table, xs, ys = read_pairs(poset if scoring.is_plain else scorer, pairs, column or [])
    out.send(joined(table, {"score": scorer.pairs(xs, ys)}))


@grouped
def nearest(
    source: Source,
    measure: Measure,
    scoring: Scoring,
    out: Output,
    concept: Annotated[
        str | None, argument("A concept's id, IRI or label. Without one, every concept.", "CONCEPT")
    ] = None,
    k: Annotated[int, option("How many to list.", "-k", "--k")] = 10,
) -> None:
    """List the concepts that are most like one, or like each. A .ttl output is Turtle.

    \b
    Example:
      ontokit nearest icd9cm 428.0 -k 5
    """
    inputs = source.source, scoring.vectors, *measure.files
    is_turtle = out.output and out.output.lower().endswith((".ttl", ".ttl.gz"))
    if not scoring.is_plain and (is_turtle or not concept):
        raise OptionError("With --words or --vectors, name one concept, and write a table.")
    if out.output and is_turtle:
        check_paths(inputs, [out.output])
        ontology = source.load()
        ontology.export_nearest(
            out.output, measure.on(ontology.poset), k, [concept] if concept else None
        )
        return
    out.check(*inputs)
    scorer = scoring.on(source.load().poset, measure)
    out.send(scorer.nearest(concept, k) if concept else scorer.neighbours(k=k))


@grouped
def measures(out: Output) -> None:
    """List the measures, the sources of information content, and the ways to compare sets.

    sp is the fewest edges between a and b. level is the depth of their deepest common ancestor,
    and s the edges by way of it. D is the greatest depth. m is the greatest information content
    (IC) of a common ancestor. I and U are the intersection and the union of their ancestors.

    \b
    Example:
      ontokit measures --format csv
    """
    import pandas as pd

    from ontokit.similarity.information import STRUCTURAL
    from ontokit.similarity.measures import MEASURES
    from ontokit.similarity.sets import COMBINATIONS

    out.check()
    rows = [("measure", name, m.text, m.bounds.text, m.citation) for name, m in MEASURES.items()]
    rows += [
        ("ic", name, text, "from 0 up", citation)
        for name, (_, text, citation) in STRUCTURAL.items()
    ]
    rows += [("combine", name, text, "", "") for name, text in COMBINATIONS.items()]
    out.send(pd.DataFrame(rows, columns=["option", "name", "formula", "range", "citation"]))

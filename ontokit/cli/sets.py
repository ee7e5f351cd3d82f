"""ontokit nearest-sets."""

from __future__ import annotations

import os
from typing import Annotated, Any, Literal

from ontokit.cli.common import Cluster, Output, Source, argument, grouped, option, say
from ontokit.cli.scoring import Measure
from ontokit.errors import OptionError
from ontokit.util.messages import plural


@grouped
def nearest_sets(
    source: Source,
    table: Annotated[
        str, argument("Entities and their terms: a table, a GAF file or phenotype.hpoa.", "TABLE")
    ],
    measure: Measure,
    out: Output,
    cluster: Cluster,
    column: Annotated[
        list[str] | None, option("A column of terms. Repeatable.", "--column", "-c", metavar="NAME")
    ] = None,
    group_by: Annotated[str | None, option("The column of entities.", metavar="KEY")] = None,
    query: Annotated[
        list[str] | None,
        option("Rank the entities for these terms, as a,b,c. Repeatable.", metavar="TERMS"),
    ] = None,
    queries: Annotated[
        str | None,
        option(
            "Rank them for each entity of this table, which has the same columns or just two.",
            metavar="TABLE",
        ),
    ] = None,
    k: Annotated[int, option("How many to list for each.", "-k", "--k")] = 10,
    combine: Annotated[
        str, option("How to compare sets; see `ontokit measures`.", metavar="NAME")
    ] = "bma",
    database: Annotated[
        list[str] | None, option("Keep only this one, such as OMIM.", metavar="NAME")
    ] = None,
    aspect: Annotated[
        list[str] | None, option("Keep only this one, such as P.", metavar="NAME")
    ] = None,
    on_unmatched: Annotated[
        Literal["error", "ancestor", "ignore"],
        option("What to do with a term that links to no concept."),
    ] = "error",
    no_matches: Annotated[
        bool, option("Leave out which term matched which.", "--no-matches")
    ] = False,
) -> None:
    """List each entity's most similar others, or rank the entities for some terms.

    The column matches gives each term of the query with its best match and their score.

    \b
    Example:
      ontokit nearest-sets icd9cm examples/diagnoses.csv -c icd9_code --group-by stay -k 1
    """
    from ontokit.errors import FileError
    from ontokit.linking.annotations import read_annotations, terms_in
    from ontokit.similarity.index import match_texts

    if query and queries:
        raise OptionError("Give --query or --queries, not both.")
    if cluster.scheduler:
        from ontokit.batch.nearest_sets import Search, nearest_on_cluster

        cluster.check(table, out.output, queries)
        if not (column and group_by) or database or aspect or out.format:
            raise OptionError(
                "--scheduler needs --column and --group-by, and takes no --database, --aspect or "
                "--format."
            )
        poset = source.load().poset
        rows = nearest_on_cluster(
            measure.on(poset),
            table,
            group_by,
            column,
            str(out.output),
            Search(k, combine, not no_matches, on_unmatched),
            terms=terms_in(poset, query, on_unmatched) if query else None,
            queries=queries,
            **vars(cluster),
        )
        say(f"Wrote {plural(rows, 'row')} to {out.output}.")
        return
    out.check(source.source, table, queries, *measure.files)
    poset = source.load().poset
    filters: dict[str, Any] = {"database": database, "aspect": aspect, "on_unmatched": on_unmatched}
    named: dict[str, Any] = {"group_by": group_by, "column": column}
    sets = read_annotations(table, poset, **named, **filters)
    is_same = os.path.realpath(measure.annotations or "") == os.path.realpath(table)
    index = measure.on(poset, sets if is_same else None).index(sets, combine)

    asked = {"query": terms_in(poset, query, on_unmatched)} if query else None
    if queries:
        try:
            asked = read_annotations(queries, poset, **named, on_unmatched=on_unmatched)
        except FileError as error:
            if "no column" not in str(error):
                raise
            asked = read_annotations(queries, poset, on_unmatched=on_unmatched)
    found = index.nearest(asked, k, matches=not no_matches)
    if not no_matches:
        found["matches"] = match_texts(found["matches"])
    out.send(found.drop(columns="query") if query else found)

"""ontokit link."""

from typing import Annotated, Any, Literal

from ontokit.cli.common import Output, Source, Versions, argument, grouped, option, say
from ontokit.util.messages import plural, prefix_errors

RestoreZeros = Annotated[
    bool, option("Mend dotted codes that have been numbers, such as 8.45.", "--restore-zeros")
]


@grouped
def link(
    source: Source,
    table: Annotated[str, argument("A CSV, TSV, xlsx or Parquet file.", "TABLE")],
    column: Annotated[
        str, option("The column of codes or titles.", "--column", "-c", metavar="NAME")
    ],
    out: Output,
    versions: Versions,
    title_column: Annotated[
        str | None,
        option("The column of titles; in the dictionary, if there is one.", metavar="NAME"),
    ] = None,
    dictionary: Annotated[
        str | None, option("A table of codes and titles, such as D_ICD_DIAGNOSES.", metavar="FILE")
    ] = None,
    by: Annotated[
        Literal["auto", "code", "title"], option("Match by code and title, or by one alone.")
    ] = "auto",
    fuzzy: Annotated[
        bool, option("Also take the most similar title, with a score.", "--fuzzy")
    ] = False,
    min_score: Annotated[
        float | None, option("The least score for --fuzzy, from 0 to 1 (0.85).", metavar="SCORE")
    ] = None,
    ancestors: Annotated[
        bool, option("Link an unknown code to its nearest ancestor.", "--ancestors")
    ] = False,
    restore_zeros: RestoreZeros = False,
) -> None:
    """Link a column of codes or titles to concepts.

    Every row comes back, with the method that linked it, or as ambiguous, conflicting,
    unmatched or missing.

    \b
    Example:
      ontokit link icd9cm examples/diagnoses.csv --column icd9_code
    """
    from ontokit.io.tables import find_column, read_table
    from ontokit.io.tables.columns import joined
    from ontokit.linking.dictionary import titles_from, warn_of_versions
    from ontokit.mixed_versions import link_versions

    out.check(source.source, table, dictionary)
    posets = versions.sources(source)
    ontology = None if posets else source.load()
    own_titles = [title_column] if title_column and not dictionary else []
    frame = read_table(table, [column, *own_titles, *([versions.column] if posets else [])])
    if not posets:
        warn_of_versions(frame, [column])
    with prefix_errors(table):
        column = find_column(frame.columns, column)
        titles = frame[find_column(frame.columns, own_titles[0])].tolist() if own_titles else None
    if dictionary:
        titles = titles_from(dictionary, frame, column, title_column)
        if absent := titles.count(None):
            say(f"{dictionary} has no title for {plural(absent, 'row')}.")
    with prefix_errors(table):
        options: dict[str, Any] = {"ancestors": ancestors, "restore_zeros": restore_zeros, "by": by}
        options["fuzzy"] = fuzzy if min_score is None else min_score
        if ontology:
            links = ontology.link(frame[column], titles, **options)
        else:
            marks = frame[find_column(frame.columns, versions.column)]
            links = link_versions(
                posets, frame[column], marks, titles, map_to=versions.map_to, **options
            )
    out.send(joined(frame, links))
    methods = ", ".join(f"{n:,} {method}" for method, n in links["method"].value_counts().items())
    say(f"Linked {links['concept'].count():,} of {plural(len(links), 'row')} ({methods}).")

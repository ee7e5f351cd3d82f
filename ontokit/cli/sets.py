"""The command ``nearest-sets``."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ontokit.cli.cluster import ClusterOptions
from ontokit.cli.link import ON_UNMATCHED
from ontokit.cli.output import OutputOptions, say
from ontokit.cli.scoring import MeasureOptions
from ontokit.cli.source import SourceOptions
from ontokit.errors import OptionError
from ontokit.util.declarations import argument, option, rare
from ontokit.util.messages import plural, warn

if TYPE_CHECKING:
    from ontokit.poset import Poset
    from ontokit.similarity import Similarity


def nearest_sets(
    source: SourceOptions,
    measure: MeasureOptions,
    cluster: ClusterOptions,
    out: OutputOptions,
    table: str = argument("Entities and their terms: a table, GAF, GPAD or HPO file.", "TABLE"),
    column: Sequence[str] = option("Column of terms."),
    group_by: str | None = option("Column of entities, such as patients or genes.", "KEY"),
    query: Sequence[str] = option("Rank the entities for these terms, given as a,b,c.", "TERMS"),
    queries: str | None = option(
        "Rank them for each entity of this table. It has TABLE's columns, or just two.", "TABLE"
    ),
    k: int = option("Number of entities to list for each query.", default=10),
    combine: str = option("How to compare two sets; see `ontokit measures`.", default="bma"),
    database: Sequence[str] = rare("Keep only TABLE's rows from this database, such as OMIM."),
    aspect: Sequence[str] = rare("Keep only TABLE's rows of this aspect, such as P."),
    on_unmatched: str = option(
        "What to do with a term that matches no concept.", default="error", choices=ON_UNMATCHED
    ),
    no_matches: bool = rare("Leave out the column 'matches'."),
) -> None:
    r"""Find the entities with the most similar sets of terms.

    Each entity is a query, unless --query or --queries gives others. The column 'matches' lists
    each term of the query with its best match and their score.

    Example:
      ontokit nearest-sets icd9cm examples/diagnoses.csv -c icd9_code \
          --group-by stay -k 1
    """
    from ontokit.io.columns import MissingColumnError
    from ontokit.linking.annotations import read_annotations, terms_in
    from ontokit.similarity.index import match_texts

    if query and queries:
        raise OptionError("Give --query or --queries, not both.")
    if measure.measure and no_matches and combine in ("simgic", "simui"):
        warn(f"--measure is not used: {combine} compares the sets' ancestors.")

    def similarity(poset: "Poset", sets: dict[str, list[str]] | None = None) -> "Similarity":
        """The scorer. ``sets`` are those of TABLE, which --annotations may name too."""
        path = measure.annotations
        if path and (sets is None or os.path.realpath(path) != os.path.realpath(table)):
            sets = read_annotations(path, poset, on_unmatched=on_unmatched)
        return measure.on(poset, sets if path else None)

    if cluster.scheduler:
        from ontokit.batch.nearest_sets import SetSearch, nearest_on_cluster

        cluster.check(table, out.output, queries)
        if not (column and group_by):
            raise OptionError("--scheduler needs --column and --group-by.")
        if database or aspect or out.format:
            raise OptionError("--scheduler takes no --database, --aspect or --format.")
        poset = source.load().poset
        sim, search = similarity(poset), SetSearch(k, combine, not no_matches, on_unmatched)
        terms = terms_in(poset, query, on_unmatched) if query else None
        options = {"terms": terms, "queries": queries, **vars(cluster)}
        rows = nearest_on_cluster(sim, table, group_by, column, str(out.output), search, **options)
        say(f"Wrote {plural(rows, 'row')} to {out.output}.")
        return
    out.check(source.source, table, queries, *measure.files)
    poset = source.load().poset
    reading: dict[str, Any] = {"group_by": group_by, "column": column or None}
    filters: dict[str, Any] = {"database": database or None, "aspect": aspect or None}
    sets = read_annotations(table, poset, **reading, **filters, on_unmatched=on_unmatched)
    index = similarity(poset, sets).index(sets, combine)

    asked = {"query": terms_in(poset, query, on_unmatched)} if query else None
    if queries:
        try:
            asked = read_annotations(queries, poset, **reading, on_unmatched=on_unmatched)
        except MissingColumnError:
            asked = read_annotations(queries, poset, on_unmatched=on_unmatched)
    found = index.nearest(asked, k, matches=not no_matches)
    if not no_matches:
        found["matches"] = match_texts(found["matches"])
    out.send(found.drop(columns="query") if query else found)

"""ontokit evaluate pairs, and ontokit evaluate categories."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ontokit.cli.common import Output, Source, argument, grouped, option, say
from ontokit.cli.scoring import Measure, Relatives, Senses, load_model
from ontokit.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from ontokit.poset import Poset

AsJson = Annotated[
    bool, option("Print the first row as JSON, with every row under methods.", "--json")
]


@dataclass
class Methods:
    senses: Senses = None
    vectors: Annotated[
        list[str] | None,
        option("Also evaluate this model, or word2vec or GloVe file. Repeatable.", metavar="MODEL"),
    ] = None
    blend: Annotated[
        bool, option("Also evaluate the mean of --vectors and the hierarchy.", "--blend")
    ] = False
    relatives: Relatives = False

    def on(self, poset: Poset, measure: Measure, terms: Iterable[str]) -> dict[str, Any]:
        """What the user asked for most particularly comes first."""
        from ontokit.similarity.blend import Blend

        if (self.blend or self.relatives) and not self.vectors:
            raise OptionError("--blend and --relatives need --vectors.")
        paths, hierarchy = self.vectors or [], measure.on_words(poset, self.senses)
        names = [Path(path).name for path in paths]
        names = names if len({*names, hierarchy.measure, "blend"}) == len(names) + 2 else paths
        scorers: dict[str, Any] = {
            name: load_model(path, poset, terms, self.relatives)
            for name, path in zip(names, paths, strict=True)
        }
        scorers[hierarchy.measure] = hierarchy
        return ({"blend": Blend(scorers.values())} if self.blend else {}) | scorers


def report(results: pd.DataFrame, out: Output, as_json: bool, digits: int) -> None:
    if not as_json:
        out.send(results if out.output else results.round(digits))
        return
    rows = json.loads(results.to_json(orient="records", double_precision=15))
    print(json.dumps(rows[0] | {"methods": rows}, indent=2))
    if out.output:
        out.send(results)


@grouped
def pairs(
    source: Source,
    ratings: Annotated[str, argument("A table of two terms and their rating.", "RATINGS")],
    measure: Measure,
    methods: Methods,
    out: Output,
    column: Annotated[
        list[str] | None,
        option("The two columns of terms, if not plain.", "--column", "-c", metavar="NAME"),
    ] = None,
    rating_column: Annotated[str | None, option("The column of ratings.", metavar="NAME")] = None,
    distances: Annotated[
        bool | None,
        option("A lower rating is closer, as in a column called distance.", "--distances"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Correlate scores with people's ratings: Pearson and Spearman, with 95% intervals.

    Terms are words, labels or ids, and the default measure is faith. Pairs that a method does not
    cover are counted and left out. Compare methods by the rows marked shared.

    \b
    Example:
      ontokit evaluate pairs wordnet rg65.tsv --vectors glove.6B.50d.txt
    """
    from ontokit.evaluation.gold_files import read_ratings
    from ontokit.evaluation.pairs import correlations

    out.check(source.source, ratings, *measure.files, *(methods.vectors or []))
    table = read_ratings(ratings, column or [], rating_column, distances)
    scorers = methods.on(
        source.load().poset, measure, table.drop(columns="rating").to_numpy().ravel().tolist()
    )
    if spare := [name[2:] for name in table.columns[3:]]:
        say(f"Where a term is not covered, ids from {', '.join(spare)} stand in for it.")
    report(correlations(scorers, table), out, as_json, 3)


@grouped
def categories(
    source: Source,
    table: Annotated[str, argument("A table of words and their categories.", "TABLE")],
    measure: Measure,
    methods: Methods,
    out: Output,
    column: Annotated[
        str | None, option("The column of words.", "--column", "-c", metavar="NAME")
    ] = None,
    category_column: Annotated[str | None, option("That of categories.", metavar="NAME")] = None,
    choose_senses: Annotated[
        bool, option("Choose each word's sense from the other words.", "--choose-senses")
    ] = False,
    dim: Annotated[int | None, option("Compress to this many columns.", metavar="N")] = None,
    compression: Annotated[
        Literal["autoencoder", "svd", "random"] | None,
        option("How --dim compresses (autoencoder)."),
    ] = None,
    seeds: Annotated[int, option("How many times to cluster.", metavar="N")] = 5,
    as_json: AsJson = False,
) -> None:
    """Cluster the embeddings of words by k-means, and give the purity in percent.

    That is the mean over the seeds, with the least and the greatest. The default measure is faith.

    \b
    Example:
      ontokit evaluate categories wordnet ap.tsv --measure ps --senses 3
    """
    from ontokit.evaluation.categories import evaluate_categories
    from ontokit.evaluation.gold_files import read_categories

    if compression and not dim:
        raise OptionError("--compression needs --dim.")
    out.check(source.source, table, *measure.files, *(methods.vectors or []))
    words = read_categories(table, column, category_column)
    results = evaluate_categories(
        methods.on(source.load().poset, measure, words["word"].tolist()),
        words,
        choose_senses=choose_senses,
        dim=dim,
        compression=compression or "autoencoder",
        seeds=seeds,
    )
    report(results, out, as_json, 1)

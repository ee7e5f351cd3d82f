"""ontokit plot explanation, heatmap, embedding and hierarchy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from ontokit.cli.common import Source, argument, check_paths, grouped, option, say
from ontokit.cli.scoring import Measure, Scoring, load_model
from ontokit.errors import OptionError
from ontokit.util.messages import prefix_errors

if TYPE_CHECKING:
    from ontokit.poset import Poset

Picture = Annotated[str, option("A .png, .svg or .pdf file.", "--output", "-o", metavar="FILE")]
Concepts = Annotated[list[str] | None, argument("Codes, ids or labels.", "CONCEPT")]
Table = Annotated[str | None, option("Take them from a table, by --column.", metavar="TABLE")]
Column = Annotated[str | None, option("Its column of codes.", "--column", "-c", metavar="NAME")]


def _check(output: str, *inputs: str | None) -> None:
    from ontokit.plots.figures import check_picture

    check_picture(output)
    check_paths(inputs, [output])


def _save(figure: Any, output: str) -> None:
    from ontokit.plots.figures import save_figure

    save_figure(figure, output)
    say(f"Wrote {output}.")


def _chosen(
    poset: Poset | None, given: list[str] | None, table: str | None, column: str | None
) -> Any:
    """Linked to the poset's ids, if there is one."""
    import pandas as pd

    from ontokit.io.tables import as_text, find_column, read_table
    from ontokit.linking.concept_tables import concepts_in
    from ontokit.linking.dictionary import ONE_VERSION, warn_of_versions
    from ontokit.terminologies.catalogue import VERSION_COLUMN

    if bool(table) != bool(column) or (table and given):
        raise OptionError("Name concepts, or give both --table and --column.")
    if not table or not column:
        return given and (concepts_in(poset, pd.Series(given)) if poset else given)
    rows = read_table(table, [column], only=True, also=[VERSION_COLUMN])
    warn_of_versions(rows, [column], ONE_VERSION)
    with prefix_errors(table):
        cells = rows[find_column(rows.columns, column)].dropna()
        return concepts_in(poset, cells) if poset else as_text(cells).tolist()


@grouped
def explanation(
    source: Source,
    a: Annotated[str, argument("A concept's id, IRI or label.", "A")],
    b: Annotated[str, argument("Another.", "B")],
    output: Picture,
    measure: Measure,
    words: Annotated[bool, option("Take words, by their best senses.", "--words")] = False,
) -> None:
    """Draw why two concepts have their score.

    \b
    Example:
      ontokit plot explanation icd9cm 428.0 413.9 -o pair.png
    """
    from ontokit.plots.hierarchy import plot_explanation

    _check(output, source.source, *measure.files)
    poset = source.load().poset
    ends = _chosen(None if words else poset, [a, b], None, None)
    _save(plot_explanation(Scoring(words).on(poset, measure).explain(*ends)), output)


@grouped
def heatmap(
    source: Source,
    output: Picture,
    measure: Measure,
    scoring: Scoring,
    names: Concepts = None,
    table: Table = None,
    column: Column = None,
) -> None:
    """Draw the scores of some concepts with each other, clustered.

    \b
    Example:
      ontokit plot heatmap icd9cm --table examples/diagnoses.csv -c icd9_code -o heat.png
    """
    from ontokit.plots.scores import plot_heatmap

    _check(output, source.source, table, scoring.vectors, *measure.files)
    poset = source.load().poset
    chosen = _chosen(poset if scoring.is_plain else None, names, table, column) or []
    _save(plot_heatmap(scoring.on(poset, measure, chosen), chosen), output)


@grouped
def embedding(
    source: Source,
    output: Picture,
    names: Concepts = None,
    table: Table = None,
    column: Column = None,
    vectors: Annotated[
        str | None, option("Show these vectors, and not the hierarchy's own.", metavar="MODEL")
    ] = None,
    method: Annotated[Literal["tsne", "pca"], option("How to reach two dimensions.")] = "tsne",
    random_state: Annotated[int, option("The seed.", metavar="N")] = 0,
) -> None:
    """Draw the embeddings of some concepts, or of all, coloured by top-level ancestor.

    \b
    Example:
      ontokit plot embedding icd9cm -o map.png
    """
    from ontokit.plots.scores import plot_embedding

    _check(output, source.source, table, vectors)
    poset = source.load().poset
    model = vectors and load_model(vectors, poset, None, False)
    if model and not hasattr(model, "to_frame"):
        raise OptionError(f"{vectors} holds counts, and a map needs vectors.")
    options = {"concepts": _chosen(poset, names, table, column), "random_state": random_state}
    _save(
        plot_embedding(poset, model.to_frame() if model else None, method=method, **options), output
    )


@grouped
def hierarchy(
    source: Source,
    output: Picture,
    concept: Annotated[str | None, argument("The top. Without one, the roots.", "CONCEPT")] = None,
    depth: Annotated[int, option("How many levels to show below it.", metavar="N")] = 2,
) -> None:
    """Draw what lies below a concept.

    \b
    Example:
      ontokit plot hierarchy icd9cm 428 -o tree.png
    """
    from ontokit.plots.hierarchy import plot_hierarchy

    _check(output, source.source)
    poset = source.load().poset
    _save(
        plot_hierarchy(poset, concept and _chosen(poset, [concept], None, None)[0], depth), output
    )

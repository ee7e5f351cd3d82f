"""Draw scores, embeddings or a part of the hierarchy.

Example:
  ontokit plot explanation icd9cm 428.0 413.9 -o pair.png
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ontokit.cli.output import check_paths, output_option, say
from ontokit.cli.scoring import MeasureOptions, ScoringOptions, load_model
from ontokit.cli.source import SourceOptions
from ontokit.errors import OptionError
from ontokit.util.declarations import argument, option
from ontokit.util.messages import prefix_errors

if TYPE_CHECKING:
    from ontokit.poset import Poset

PICTURE = output_option("Picture to write: .png, .svg or .pdf.")
CONCEPTS = argument("The concepts to draw: codes, ids or labels.", "CONCEPT")
TABLE = option("Read the concepts from this table instead.", "TABLE")
COLUMN = option("Column of codes in --table.")


def _check(output: str, *inputs: str | None) -> None:
    from ontokit.plots.figures import check_picture

    check_picture(output)
    check_paths(inputs, [output])


def _save(figure: Any, output: str) -> None:
    from ontokit.plots.figures import save_figure

    save_figure(figure, output)
    say(f"Wrote {output}.")


def _chosen(
    poset: Poset | None, given: Sequence[str], table: str | None = None, column: str | None = None
) -> Any:
    """The names given or read from a table, or None. With a poset, they are linked to its ids."""
    import pandas as pd

    from ontokit.io.tables import as_text, find_column, read_table
    from ontokit.linking.concept_tables import concepts_in
    from ontokit.linking.versions import ONE_VERSION, warn_of_versions
    from ontokit.terminologies.catalogue import VERSION_COLUMN

    if bool(table) != bool(column) or (table and given):
        raise OptionError("Name concepts, or give both --table and --column.")
    if not table or not column:
        return concepts_in(poset, pd.Series(given)) if poset and given else given or None
    rows = read_table(table, [column], only=True, also=[VERSION_COLUMN])
    warn_of_versions(rows, [column], ONE_VERSION)
    with prefix_errors(table):
        cells = rows[find_column(rows.columns, column)].dropna()
        return concepts_in(poset, cells) if poset else as_text(cells).tolist()


def explanation(
    source: SourceOptions,
    measure: MeasureOptions,
    a: str = argument("A concept's id, IRI or label.", "A"),
    b: str = argument("The concept to compare it with.", "B"),
    output: str = PICTURE,
    words: bool = option("Treat A and B as words, and draw their most similar senses."),
) -> None:
    """Draw the paths that explain the score of two concepts.

    Example:
      ontokit plot explanation icd9cm 428.0 413.9 -o pair.png
    """
    from ontokit.plots.hierarchy import plot_explanation

    _check(output, source.source, *measure.files)
    poset = source.load().poset
    ends = _chosen(None if words else poset, [a, b])
    _save(plot_explanation(ScoringOptions(words).on(poset, measure).explain(*ends)), output)


def heatmap(
    source: SourceOptions,
    measure: MeasureOptions,
    scoring: ScoringOptions,
    names: Sequence[str] = CONCEPTS,
    table: str | None = TABLE,
    column: str | None = COLUMN,
    output: str = PICTURE,
) -> None:
    r"""Draw a clustered heat map of the scores between concepts.

    Example:
      ontokit plot heatmap icd9cm --table examples/diagnoses.csv -c icd9_code \
          -o heat.png
    """
    from ontokit.plots.scores import plot_heatmap

    _check(output, source.source, table, scoring.vectors, *measure.files)
    poset = source.load().poset
    chosen = _chosen(poset if scoring.is_plain else None, names, table, column) or []
    _save(plot_heatmap(scoring.on(poset, measure, chosen), chosen), output)


def embedding(
    source: SourceOptions,
    names: Sequence[str] = CONCEPTS,
    table: str | None = TABLE,
    column: str | None = COLUMN,
    output: str = PICTURE,
    vectors: str | None = option("Draw this model's vectors, not the hierarchy's.", "MODEL"),
    method: str = option("How to project to 2D.", default="tsne", choices=("tsne", "pca")),
    random_state: int = option("Random seed.", default=0),
) -> None:
    """Draw a map of the embeddings of some concepts, or of all.

    Each point has the colour of its top-level ancestor.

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
    frame = model.to_frame() if model else None
    _save(plot_embedding(poset, frame, method=method, **options), output)


def hierarchy(
    source: SourceOptions,
    concept: str | None = argument("The concept at the top. Default: the roots.", "CONCEPT"),
    depth: int = option("Number of levels to draw below the top.", default=2),
    output: str = PICTURE,
) -> None:
    """Draw a concept and its descendants.

    Example:
      ontokit plot hierarchy icd9cm 428 -o tree.png
    """
    from ontokit.plots.hierarchy import plot_hierarchy

    _check(output, source.source)
    poset = source.load().poset
    _save(plot_hierarchy(poset, concept and _chosen(poset, [concept])[0], depth), output)


SUBCOMMANDS = (explanation, heatmap, embedding, hierarchy)

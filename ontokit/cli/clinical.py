"""ontokit cohort, and ontokit evaluate outcome."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ontokit.cli.common import Output, Source, Versions, argument, check_paths, grouped, option, say
from ontokit.cli.evaluate import AsJson, report
from ontokit.util.messages import plural, warn

if TYPE_CHECKING:
    import pandas as pd

CURVES = "learning-curves.png"


@grouped
def cohort(
    folder: Annotated[str, argument("A folder with the tables of MIMIC-III or MIMIC-IV.", "DIR")],
    out: Output,
) -> None:
    """Build the cohort of Mumtaz & Giese: a row for each adult's first admission with an ICU stay.

    It has 18 features of the first 24 hours, the diagnoses and the outcome. What each step
    removed goes to standard error.

    \b
    Example:
      ontokit cohort mimic-iii -o cohort.parquet
    """
    from ontokit.datasets.cohort import OUTCOME, mimic_cohort

    out.check()
    rows = mimic_cohort(folder)
    say(f"{'table':<15}{'removed':>11}{'left':>12}  rows")
    for step in rows.attrs.pop("steps"):
        say(f"{step['table']:<15}{step['removed']:>11,}{step['left']:>12,}  {step['step']}")
    out.send(rows)
    say(f"The cohort has {plural(len(rows), 'patient')}, of whom {rows[OUTCOME].sum():,} died.")


def several(help: str, *names: str, metavar: str = "NAME") -> Any:
    return option(f"{help} Repeatable.", *names, metavar=metavar)


@grouped
def outcome(
    source: Source,
    table: Annotated[
        str, argument("A table with a row for each person, a cohort, or a MIMIC folder.", "TABLE")
    ],
    out: Output,
    versions: Versions,
    column: Annotated[
        list[str] | None,
        several("A column of codes, or a range such as dx01..dx15.", "--column", "-c"),
    ] = None,
    target: Annotated[str | None, option("The column of the outcome.", metavar="NAME")] = None,
    positive: Annotated[
        str | None, option("Its value for the event, if not 1, true or yes.", metavar="VALUE")
    ] = None,
    numeric: Annotated[list[str] | None, several("A column of numeric features.")] = None,
    primary_column: Annotated[
        str | None,
        option("The column of the main code. By default, the first code.", metavar="NAME"),
    ] = None,
    exclude: Annotated[
        list[str] | None, several("Remove this code, and those below it.", metavar="CODE")
    ] = None,
    on_unmatched: Annotated[
        Literal["error", "ancestor", "ignore"] | None,
        option("What to do with a value that links to no concept (error; in a cohort, ancestor)."),
    ] = None,
    setting: Annotated[
        list[str] | None, several("single (unseen main codes) or multi (all codes).")
    ] = None,
    encoding: Annotated[
        list[str] | None,
        several("one-hot, ancestors or a measure (one-hot, wup, lch, ps, ancestors)."),
    ] = None,
    model: Annotated[list[str] | None, several("network or logistic.")] = None,
    balance: Annotated[
        Literal["smote", "weights", "none"], option("How the network evens out the classes.")
    ] = "smote",
    train_size: Annotated[
        list[int] | None, several("Train on a sample of so many rows.", metavar="N")
    ] = None,
    seeds: Annotated[int, option("How many times to split and fit.", metavar="N")] = 5,
    curves: Annotated[
        str | None, option(f"Where to save the learning curves ({CURVES}).", metavar="FILE")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether the hierarchy helps to predict a binary outcome.

    It compares encodings of the codes, in the paper's network and in a logistic regression, by
    recall, ROC AUC and average precision. For research, not for clinical decisions.

    \b
    Examples:
      ontokit evaluate outcome icd mimic-iv/
      ontokit evaluate outcome icd9cm stays.csv -c dx01..dx15 --numeric age,sex --target died
    """
    from ontokit.evaluation.outcome import evaluate_outcome
    from ontokit.plots.curves import plot_learning_curves
    from ontokit.plots.figures import check_picture, save_figure

    out.check(source.source, table)
    if picture := curves or (find_spec("matplotlib") and CURVES):
        check_picture(picture)
        check_paths([source.source, table, out.output], [picture])
    else:
        warn('There will be no learning curves. They need: pip install "ontokit[plot]"')
    lists = {"settings": setting, "encodings": encoding, "models": model, "exclude": exclude}
    options: dict[str, Any] = {name: ",".join(v).split(",") for name, v in lists.items() if v}
    results = evaluate_outcome(
        versions.sources(source) or source.load().poset,
        table,
        column or (),
        target,
        numeric=numeric or (),
        positive=positive,
        primary_column=primary_column,
        on_unmatched=on_unmatched,
        balance=balance,
        train_sizes=train_size or (),
        seeds=seeds,
        **vars(versions),
        **options,
    )
    figure = plot_learning_curves(results) if picture else None
    results.attrs.clear()
    is_table = out.format == "table" or (not out.format and sys.stdout.isatty())
    report(
        _compact(results) if is_table and not (as_json or out.output) else results, out, as_json, 3
    )
    if picture:
        save_figure(figure, picture)
        say(f"Saved the learning curves to {picture}.")


def _compact(results: pd.DataFrame) -> pd.DataFrame:
    """Each interval beside its mean, to fit a terminal."""
    table = results.drop(columns=["test_rows"])
    for name in [
        column.removesuffix("_low") for column in results.columns if column.endswith("_low")
    ]:
        cells = zip(table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high"), strict=True)
        texts = (f"{mean:.3f} ({low:.2f} to {high:.2f})" for mean, low, high in cells)
        table[name] = [text.replace(" (nan to nan)", "").replace("0.", ".") for text in texts]
    return table

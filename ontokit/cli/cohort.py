"""The command ``cohort``."""

from ontokit.cli.output import OutputOptions, say
from ontokit.util.declarations import argument, option
from ontokit.util.messages import plural


def cohort(
    out: OutputOptions,
    directory: str = argument("Directory with the tables of MIMIC-III or MIMIC-IV.", "DIR"),
    date_order: str | None = option(
        "Order of day and month in dates such as 03/04/2150. Default: as each column shows.",
        choices=("dmy", "mdy"),
    ),
) -> None:
    """Build the ICU cohort of Mumtaz & Giese from MIMIC.

    Each row is an adult's first admission with an ICU stay. It has 18 features of the first 24
    hours, the diagnoses and the outcome. The number of rows that each step removed is printed on
    standard error.

    Example:
      ontokit cohort mimic-iii -o cohort.parquet
    """
    from ontokit.datasets.cohort import OUTCOME, mimic_cohort

    out.check()
    rows = mimic_cohort(directory, date_order=date_order)
    say(f"{'table':<15}{'removed':>11}{'left':>12}  rows")
    for step in rows.attrs.pop("steps"):
        say(f"{step['table']:<15}{step['removed']:>11,}{step['left']:>12,}  {step['step']}")
    out.send(rows)
    say(f"The cohort has {plural(len(rows), 'patient')}, of whom {rows[OUTCOME].sum():,} died.")

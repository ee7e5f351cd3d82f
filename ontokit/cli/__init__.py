"""The command line: parse, call, print. Commands import what they need when they run."""

from __future__ import annotations

import signal
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from ontokit._version import __version__
from ontokit.cli import (
    clinical,
    embed,
    evaluate,
    link,
    ontology,
    plot,
    serve,
    sets,
    similarity,
    text,
)
from ontokit.cli.common import say
from ontokit.errors import OntokitError, OntokitWarning

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    embed.embed,
    link.link,
    similarity.sim,
    similarity.nearest,
    sets.nearest_sets,
    similarity.measures,
    ontology.info,
    ontology.convert,
    ontology.query,
    text.annotate,
    text.train,
    clinical.cohort,
    serve.serve,
):
    app.command()(command)


def _add_group(name: str, about: str, example: str, *commands: Callable[..., None]) -> None:
    group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for member in commands:
        group.command()(member)
    app.add_typer(group, name=name, help=f"{about}\n\n\b\nExample:\n  ontokit {name} {example}")


_add_group(
    "evaluate",
    "Measure a method against known answers.",
    "pairs wordnet rg65.tsv",
    *(evaluate.pairs, evaluate.categories, clinical.outcome),
)
_add_group(
    "plot",
    "Draw a pair, a heat map, a map of embeddings, or a part of the hierarchy.",
    "explanation icd9cm 428.0 413.9 -o pair.png",
    *(plot.explanation, plot.heatmap, plot.embedding, plot.hierarchy),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ontokit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Link codes to a hierarchy, measure their similarity, and turn them into features.

    \b
    Example:
      ontokit embed icd9cm diagnoses.csv --column icd9_code --group-by stay -o stays.parquet
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in a message and exit status 1, not a traceback."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    if arguments is None and threading.current_thread() is threading.main_thread():
        # Unwind when terminated, so that no partly written file is left behind.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with warnings.catch_warnings():
        warnings.simplefilter("always", OntokitWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            app(arguments, prog_name="ontokit")
        except OntokitError as error:
            say(f"error: {error}")
            sys.exit(1)
        except MemoryError:
            say("error: out of memory. Work on a part of the data, or free some memory.")
            sys.exit(1)

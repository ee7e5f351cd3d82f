"""Plot a part of a hierarchy: a subtree, or the paths that explain a score."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

from ontokit.errors import LimitError, OptionError
from ontokit.plots.figures import captioned, new_figure, plain
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.similarity.explanation import VIRTUAL_ROOT, Explanation
from ontokit.util.checks import check_integer

MAX_ROWS = 300
LINE, PALE, ENDS, TOP = "#8894a0", "#f1f4f7", "#d7e8fa", "#fdeccd"


def plot_explanation(explanation: Explanation) -> Any:
    """A matplotlib Figure of two concepts' paths up to the ancestor that decides their score.

    >>> import ontokit
    >>> sim = ontokit.Similarity(ontokit.load("icd9cm"))
    >>> plot_explanation(sim.explain("428.0", "413.9")).get_suptitle()
    'ps(428.0, 413.9) = 0.343'
    """
    if not isinstance(explanation, Explanation):
        raise OptionError("Pass the Explanation that Similarity.explain returns.")
    e = explanation
    legs = [[c for c in reversed(path) if c != e.ancestor] for path in (e.path_a, e.path_b)]
    rows = max(map(len, legs))
    figure = new_figure(8, 0.78 * (rows + 1) + 0.5)
    axes = figure.subplots()

    def box(x: float, y: float, concept: str | None, colour: str) -> None:
        label = e.labels[concept] if concept else VIRTUAL_ROOT
        lines = textwrap.wrap(plain(label, 90), 46) if label != concept else []
        text = "\n".join([*([plain(concept, 46)] if concept else []), *lines])
        style = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": LINE}
        axes.text(x, y, text, ha="center", va="center", fontsize=9, bbox=style)

    for side, leg in zip((-1, 1) if all(legs) else (0, 0), legs, strict=True):
        axes.plot([0, *[side] * len(leg)], range(0, -len(leg) - 1, -1), color=LINE)
        for row, concept in enumerate(leg, 1):
            box(side, -row, concept, ENDS if row == len(leg) else PALE)
    box(0, 0, e.ancestor, TOP)
    axes.set(xlim=(-2, 2), ylim=(-rows - 0.5, 0.5))
    axes.set_axis_off()
    figure.suptitle(plain(f"{e.measure}({e.a}, {e.b}) = {e.score:.4g}", 100))
    return figure


def plot_hierarchy(source: Poset | HasPoset, concept: str | None = None, depth: int = 2) -> Any:
    """A matplotlib Figure of what lies up to ``depth`` levels below a concept, or below the roots.

    A concept with several parents appears under each. "(+3)" means three children are not shown.
    """
    poset, depth = poset_of(source), check_integer("depth", depth, 0)

    def walk(name: str, level: int) -> Iterator[tuple[str, int]]:
        yield name, level
        for child in poset.children(name) if level < depth else ():
            yield from walk(child, level + 1)

    tops = poset.roots if concept is None else poset.names.ids_of([poset.names.position(concept)])
    rows: list[tuple[str, int]] = []
    for entry in (entry for top in tops for entry in walk(top, 0)):
        rows.append(entry)
        if len(rows) > MAX_ROWS:
            raise LimitError(f"That is over {MAX_ROWS} rows. Choose a lower concept or less depth.")
    levels = max(32, 24 + max(level for _, level in rows))  # With room for the last label.
    figure = new_figure(9 * levels / 32, 0.22 * len(rows) + 0.2)
    axes, above = figure.subplots(), {}
    for row, (name, level) in enumerate(rows):
        above[level] = row
        if level:
            axes.plot([level - 1, level - 1, level], [above[level - 1], row, row], color=LINE, lw=1)
        hidden = len(poset.children(name)) if level == depth else 0
        text = captioned(name, poset.label(name), 100) + (f"  (+{hidden})" if hidden else "")
        axes.plot(level, row, "o", color=f"C{level}", markersize=5, zorder=3)
        axes.text(level + 0.4, row, text, va="center", fontsize=8.5, clip_on=True)
    axes.set(xlim=(-0.5, levels), ylim=(len(rows) - 0.4, -0.6))
    axes.set_axis_off()
    return figure

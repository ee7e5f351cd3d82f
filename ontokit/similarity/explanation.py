"""Explanation: the formula, values and common ancestor behind a pair's score."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape

import numpy as np

from ontokit.similarity.engine import Engine
from ontokit.similarity.meets import SYMBOLS

VIRTUAL_ROOT = "(virtual root)"


@dataclass(frozen=True)
class Explanation:
    """A score with the common ancestor that decides it. Print it for a summary.

    ``ancestor`` is None if that is the virtual root. ``path_a`` and ``path_b`` run from each
    concept up to the ancestor. ``values`` gives the value of each symbol in ``formula``.
    """

    __module__ = "ontokit"  # The name in pickles.

    a: str
    b: str
    measure: str
    score: float
    formula: str
    values: dict[str, float]
    ancestor: str | None
    path_a: list[str]
    path_b: list[str]
    lowest_common_ancestors: list[str]
    labels: dict[str, str]
    note: str

    def __str__(self) -> str:
        def line(concept: str) -> str:
            label = self.labels[concept]
            return concept if label == concept else f"{concept}  {label}"

        values = ", ".join(f"{name} = {value:.6g}" for name, value in self.values.items())
        lines = [
            f"{self.measure}({self.a}, {self.b}) = {self.score:.6g}",
            f"formula: {self.formula}, with {values}",
            "",
            VIRTUAL_ROOT if self.ancestor is None else line(self.ancestor),
        ]
        for path in (self.path_a, self.path_b):
            below = [concept for concept in reversed(path) if concept != self.ancestor]
            lines += ["  " * depth + line(concept) for depth, concept in enumerate(below, 1)]
        return "\n".join(lines + (["", self.note] if self.note else []))

    def _repr_html_(self) -> str:
        def line(concept: str) -> str:
            label = "" if self.labels[concept] == concept else self.labels[concept]
            text = f"<code>{escape(concept)}</code> {escape(label)}"
            return f"<b>{text}</b>" if concept in (self.a, self.b) else text

        def nested(path: list[str]) -> str:
            below = [concept for concept in reversed(path) if concept != self.ancestor]
            return "".join(f"<ul><li>{line(c)}" for c in below) + "</li></ul>" * len(below)

        heading, formula = map(escape, str(self).splitlines()[:2])
        top = VIRTUAL_ROOT if self.ancestor is None else line(self.ancestor)
        return (
            f'<div class="tex2jax_ignore"><p><b>{heading}</b><br>{formula}</p>{top}'
            f"{nested(self.path_a)}{nested(self.path_b)}<p>{escape(self.note)}</p></div>"
        )


def explain(engine: Engine, measure: str, x: int, y: int, score: float) -> Explanation:
    """Explain the score of the nodes x and y."""
    poset = engine.poset
    dag, ids, meets = poset.dag, poset.names.ids, engine.one(x, y)
    ranked = engine.ranked_ancestors(engine.context.meet(engine.measure.meet), x, y)
    # Of ancestors with the same key, show the nearest, and then the deepest.
    _, _, z = min(ranked, key=lambda entry: (*entry[:2], -int(dag.levels[entry[2]])))

    engine.score(meets)  # Afterwards ``meets`` has cached just the quantities that were read.
    read = vars(meets)
    values = {SYMBOLS[name]: np.ravel(read[name])[0] for name in SYMBOLS if name in read}
    values |= meets.parameters

    note = ""
    if meets.across_roots[0]:
        note = "The two have no common ancestor. " + (
            "They take the measure's lower bound."
            if engine.zero_across_roots
            else "A virtual root joins the top concepts, which so score like siblings; "
            'across_roots="zero" (--across-roots zero) gives such pairs the lower bound.'
        )
    paths = [[ids[node] for node in dag.path_up(end, z) if node < dag.size] for end in (x, y)]
    return Explanation(
        a=ids[x],
        b=ids[y],
        measure=measure,
        score=score,
        formula=engine.measure.text,
        values={name: float(value) for name, value in values.items()},
        ancestor=ids[z] if z < dag.size else None,
        path_a=paths[0],
        path_b=paths[1],
        lowest_common_ancestors=poset.lowest_common_ancestors(ids[x], ids[y]),
        labels={concept: poset.label(concept) for path in paths for concept in path},
        note=note,
    )

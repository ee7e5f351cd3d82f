"""The measures, each a formula over ``Meets``. docs/measures.md gives the source of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ontokit.similarity.context import Context, MeetName
from ontokit.similarity.meets import Meets
from ontokit.util.arrays import Floats

# Added to a divisor, it changes no other value, and makes 0/0 come out as 0.
TINY = np.finfo(np.float32).tiny


@dataclass(frozen=True)
class Bounds:
    text: str
    of: Callable[[Context], tuple[float, float]]


UNIT = Bounds("0 to 1", lambda context: (0.0, 1.0))
IC = Bounds("0 to the greatest IC", lambda context: (0.0, context.max_ic))
ROOT_IC = Bounds("0 to sqrt(greatest IC)", lambda context: (0.0, math.sqrt(context.max_ic)))
SIGNED_IC = Bounds("-2 to 1 times the greatest IC", lambda c: (-2 * c.max_ic, c.max_ic))
LOG_DEPTH = Bounds(
    "-ln((2D + 1) / 2D) to ln 2D",
    lambda c: (math.log(2 * c.max_depth / (2 * c.max_depth + 1)), math.log(2 * c.max_depth)),
)


@dataclass(frozen=True)
class Measure:
    """``meet`` is the ancestor that explains a score.

    If the formula reads nothing about the pair but that meet, it is ``tabular``: worked out once
    for each key, and then looked up. If ``reflexive``, a concept and itself get the upper bound.
    """

    formula: Callable[[Meets], Floats]
    text: str
    citation: str
    meet: MeetName
    tabular: bool = False
    reflexive: bool = False
    bounds: Bounds = UNIT
    parameters: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Ratio:
    """The formula ``top(m) / (floor + IC(x) + IC(y) - cut(m))``, which the sweep can do itself."""

    top: Callable[[Floats], Floats]
    cut: Callable[[Floats], Floats] | None = None
    floor: np.float32 = TINY

    def __call__(self, m: Meets) -> Floats:
        cut = self.cut(m.shared_ic) if self.cut else np.float32(0)
        return self.top(m.shared_ic) / (self.floor + (m.ic_x + m.ic_y - cut))


def ps(m: Meets) -> Floats:
    return m.decay ** (m.shortest / 2)


def level(m: Meets) -> Floats:
    return np.where(m.steps == 0, 1.0, m.decay ** (m.max_depth - m.level))


def path(m: Meets) -> Floats:
    return 1 / (1 + m.shortest)


def wup(m: Meets) -> Floats:
    depth = m.level + 1
    return 2 * depth / (2 * depth + m.steps)


def lch(m: Meets) -> Floats:
    return np.log(2 * m.max_depth / (m.shortest + 1))


def li(m: Meets) -> Floats:
    near = np.exp((-m.parameters["alpha"] * m.shortest).astype(np.float32))
    return np.asarray(near * np.tanh((m.parameters["beta"] * m.level).astype(np.float32)))


def pekar_staab(m: Meets) -> Floats:
    return np.where(m.steps == 0, 1.0, m.level / np.maximum(m.level + m.steps, 1))


def zhong(m: Meets) -> Floats:
    milestones = (0.5 ** (m.depth_x + 1)) + (0.5 ** (m.depth_y + 1))
    return np.asarray(1 - (np.exp2(-m.level) - milestones))


def wpath(m: Meets) -> Floats:
    return np.asarray(1 / (1 + m.shortest * np.exp(m.shared_ic * math.log(m.parameters["k"]))))


def resnik(m: Meets) -> Floats:
    return m.shared_ic


lin = Ratio(lambda m: 2 * m)
jcn = Ratio(np.ones_like, cut=lambda m: 2 * m, floor=np.float32(1))
faith = Ratio(lambda m: m, cut=lambda m: m)
relevance = Ratio(lambda m: 2 * m * (1 - np.exp(-m)))
simic = Ratio(lambda m: 2 * m * (1 - 1 / (1 + m)))


def pirro_seco(m: Meets) -> Floats:
    return 3 * m.shared_ic - (m.ic_x + m.ic_y)


def jaccard(m: Meets) -> Floats:
    return m.shared / m.union


def dice(m: Meets) -> Floats:
    return 2 * m.shared / (m.union + m.shared)


def batet(m: Meets) -> Floats:
    return 1 - np.log(np.maximum(m.union - m.shared, 1)) / np.log(np.maximum(m.union, 2))


def sanchez(m: Meets) -> Floats:
    return 1 - np.log2(2 - jaccard(m))


def graphic(m: Meets) -> Floats:
    return m.shared_ic_sum / (m.union_ic_sum + TINY)


def phenodigm(m: Meets) -> Floats:
    return np.sqrt(jaccard(m) * m.shared_ic)


def wang(m: Meets) -> Floats:
    return m.shared_contribution / m.total_contribution


_LIN = "2 m / (IC(a) + IC(b))"

MEASURES = {
    "ps": Measure(ps, "decay ** (sp / 2)", "Mumtaz & Giese 2021", "shortest", tabular=True),
    "level": Measure(
        level,
        "1 if a = b, else decay ** (D - level)",
        "Mumtaz & Giese 2020",
        "deepest",
        tabular=True,
    ),
    "path": Measure(path, "1 / (1 + sp)", "Mumtaz & Giese 2021, eq. 7", "shortest", tabular=True),
    "wup": Measure(
        wup, "2 (level + 1) / (2 (level + 1) + s)", "Wu & Palmer 1994", "deepest", tabular=True
    ),
    "lch": Measure(
        lch,
        "-ln((sp + 1) / (2 D))",
        "Leacock & Chodorow 1998",
        "shortest",
        tabular=True,
        bounds=LOG_DEPTH,
    ),
    "li": Measure(
        li,
        "exp(-alpha sp) tanh(beta level)",
        "Li, Bandar & McLean 2003",
        "deepest",
        parameters={"alpha": 0.2, "beta": 0.6},
    ),
    "pekar-staab": Measure(
        pekar_staab,
        "1 if a = b, else level / (level + s)",
        "Pekar & Staab 2002",
        "deepest",
        tabular=True,
    ),
    "zhong": Measure(
        zhong,
        "1 - (2 ** -level - (2 ** -depth(a) + 2 ** -depth(b)) / 2)",
        "Zhong et al. 2002",
        "deepest",
    ),
    "wpath": Measure(
        wpath, "1 / (1 + sp k ** m)", "Zhu & Iglesias 2017", "informative", parameters={"k": 0.8}
    ),
    "resnik": Measure(resnik, "m", "Resnik 1995", "informative", tabular=True, bounds=IC),
    "lin": Measure(lin, f"1 if a = b, else {_LIN}", "Lin 1998", "informative", reflexive=True),
    "jcn": Measure(jcn, "1 / (1 + IC(a) + IC(b) - 2 m)", "Jiang & Conrath 1997", "informative"),
    "faith": Measure(
        faith,
        "1 if a = b, else m / (IC(a) + IC(b) - m)",
        "Pirró & Euzenat 2010",
        "informative",
        reflexive=True,
    ),
    "pirro-seco": Measure(
        pirro_seco,
        "the greatest IC if a = b, else 3 m - IC(a) - IC(b)",
        "Pirró & Seco 2008",
        "informative",
        reflexive=True,
        bounds=SIGNED_IC,
    ),
    "relevance": Measure(
        relevance, f"(1 - exp(-m)) {_LIN}", "Schlicker et al. 2006", "informative"
    ),
    "simic": Measure(simic, f"(1 - 1 / (1 + m)) {_LIN}", "Li et al. 2010", "informative"),
    "jaccard": Measure(jaccard, "I / U", "Jaccard's index, on ancestors", "deepest"),
    "dice": Measure(dice, "2 I / (U + I)", "Dice 1945, on ancestors", "deepest"),
    "batet": Measure(
        batet, "1 if a = b, else -ln((U - I) / U) / ln U", "Batet, Sánchez & Valls 2011", "deepest"
    ),
    "sanchez": Measure(sanchez, "1 - log2(1 + (U - I) / U)", "Sánchez et al. 2012", "deepest"),
    "graphic": Measure(
        graphic, "1 if a = b, else IC(I) / IC(U)", "Deng et al. 2015", "informative", reflexive=True
    ),
    "phenodigm": Measure(
        phenodigm, "sqrt(m I / U)", "Smedley et al.", "informative", bounds=ROOT_IC
    ),
    "wang": Measure(wang, "S(I) / (S(a) + S(b))", "Wang et al. 2007", "deepest"),
}

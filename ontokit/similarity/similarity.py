"""Similarity: a measure on a hierarchy, by the names of its concepts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ontokit.errors import OptionError
from ontokit.io.files import StrPath
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.similarity import information
from ontokit.similarity.context import Context
from ontokit.similarity.engine import Engine
from ontokit.similarity.explanation import Explanation, explain
from ontokit.similarity.ic_files import read_ic_file
from ontokit.similarity.partial_scorer import check_same_length
from ontokit.similarity.score_matrix import Scores
from ontokit.similarity.scorer import best, short_float
from ontokit.similarity.settings import Formula, MeasureSettings, checked
from ontokit.util.arrays import Floats, Mask
from ontokit.util.state import Immutable, State, from_state
from ontokit.util.threads import thread_count

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_matrix

    from ontokit.similarity.index import Collection, Index


class Similarity(Immutable, format=1):
    """How alike two concepts are, by their places in a hierarchy.

    Every measure is symmetric and finite. An unknown concept is an error, never a score of 0.
    One Similarity may be used from several threads, and after a fork.

    Parameters
    ----------
    source
        An Ontology or a Poset.
    measure
        A name that ``ontokit measures`` lists, or a NumPy formula of your own, such as
        ``lambda m: 1 / (1 + m.shortest ** 2)``. docs/measures.md says what ``m`` holds.
    decay
        The factor for each step apart in ``ps`` and ``level``; between 0 and 1.
    ic, counts, annotations
        The source of information content; give at most one. ``ic`` is ``"seco"`` (the default),
        ``"sanchez"``, ``"zhou"``, ``"leaves"``, ``"depth"`` or ``{concept: value}``; on WordNet
        also ``"brown"``, ``"semcor"``, or another of NLTK's IC files by name or path.
        ``counts`` is ``{concept: own count}``. ``annotations`` is ``{entity: [concepts]}``.
    smoothing
        Added to every concept's own count.
    across_roots
        For a pair with no common ancestor: ``"join"`` scores it by way of the virtual root,
        and ``"zero"`` gives it the measure's lower bound.
    parameters, weights, bounds
        ``alpha`` and ``beta`` for ``li``, or ``k`` for ``wpath``; each relation's weight for
        ``wang``; the least and greatest score of your own formula, if not 0 and 1.
    n_jobs
        Threads for bulk calls, each of which can override it. None uses every core.

    Examples
    --------
    >>> import ontokit
    >>> sim = ontokit.Similarity(ontokit.load("icd9cm"), "ps")
    >>> sim("428.0", "413.9")
    0.343
    >>> sim.matrix(["428.0", "428.1"])
    array([[1. , 0.7],
           [0.7, 1. ]], dtype=float32)
    """

    def __init__(
        self,
        source: Poset | HasPoset,
        measure: str | Formula = "ps",
        *,
        decay: float = 0.7,
        ic: StrPath | Mapping[str, float] | None = None,
        counts: Mapping[str, float] | None = None,
        annotations: Mapping[Any, Iterable[str]] | None = None,
        smoothing: float = 1.0,
        across_roots: str = "join",
        parameters: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        bounds: tuple[float, float] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        poset = poset_of(source)
        thread_count(n_jobs)
        settings = checked(measure, decay, across_roots, n_jobs, parameters, weights, bounds)
        if sum(given is not None for given in (ic, counts, annotations)) > 1:
            raise OptionError("Give only one of ic, counts and annotations.")
        content: str | Floats
        if counts is not None:
            content = information.from_counts(poset, counts, smoothing)
        elif annotations is not None:
            content = information.from_annotations(poset, annotations)
        elif ic is None or (isinstance(ic, str) and ic in information.STRUCTURAL):
            content = "seco" if ic is None else ic
        elif isinstance(ic, str | PathLike):
            content = information.from_values(poset, read_ic_file(poset, ic))
        else:
            content = information.from_values(poset, ic)
        self._configure(poset, settings, content)
        if poset.partial or callable(measure):  # Refuse now what could not be scored later.
            self.engine.score(self.engine.one(0, 0))

    def _configure(self, poset: Poset, settings: MeasureSettings, ic: str | Floats) -> None:
        def content() -> Floats:
            return information.from_structure(poset.dag, ic) if isinstance(ic, str) else ic

        self._poset, self._settings, self._ic = poset, settings, ic
        factors = settings.factors(poset.relations)
        context = Context(poset.dag, settings.decay, content, settings.parameters, factors)
        is_zero = settings.across_roots == "zero"
        self.engine = Engine(context, settings.resolved(), is_zero, settings.n_jobs)

    def __repr__(self) -> str:
        return f"<Similarity {self.measure!r} on {len(self._poset):,} concepts>"

    @property
    def poset(self) -> Poset:
        """The hierarchy."""
        return self._poset

    @property
    def measure(self) -> str:
        """The measure's name; ``"custom"`` for a formula of your own."""
        return self._settings.measure if isinstance(self._settings.measure, str) else "custom"

    @property
    def concepts(self) -> list[str]:
        """Every id that can be scored, sorted."""
        return self._poset.concepts

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest score that the measure can give on this hierarchy."""
        return self.engine.bounds

    def covers(self, names: Iterable[str]) -> Mask:
        """For each name, whether it can be scored."""
        if isinstance(names, str):
            return np.asarray(names in self._poset)
        return np.array([name in self._poset for name in names], bool)

    def ic(self, concept: str) -> float:
        """The concept's information content."""
        return short_float(self.engine.context.ic[self._poset.names.position(concept)])

    def __call__(self, a: str, b: str) -> float:
        """The score of one pair."""
        names = self._poset.names
        meets = self.engine.one(names.position(a), names.position(b))
        return short_float(self.engine.score(meets)[0])

    def pairs(self, xs: Iterable[str], ys: Iterable[str], *, n_jobs: int | None = None) -> Floats:
        """The score of ``xs[i]`` and ``ys[i]`` for each i, as float32."""
        left, right = self._poset.positions(xs), self._poset.positions(ys)
        check_same_length(len(left), len(right))
        return self.engine.with_jobs(n_jobs).pairs(left, right)

    def matrix(
        self,
        xs: Iterable[str],
        ys: Iterable[str] | None = None,
        *,
        threshold: float | None = None,
        out: Floats | StrPath | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """The score of every x (rows) with every y (by default ``xs`` again), as float32.

        For results larger than memory, ``threshold`` gives a CSR matrix of the scores from there
        up, and ``out`` fills an array or memory map, or writes and maps a ``.npy`` file.
        """
        return self._scores(xs, ys, n_jobs).result(threshold, out)

    def neighbour_graph(
        self,
        xs: Iterable[str],
        ys: Iterable[str] | None = None,
        k: int = 10,
        *,
        n_jobs: int | None = None,
    ) -> csr_matrix:
        """Each x's nearest ys, for scikit-learn's ``metric="precomputed"`` with up to k neighbours.

        The values are distances: the upper bound less the score. A row has its ``k + 1`` nearest,
        in order. Without ``ys``, the first is the row itself, at distance 0.
        """
        return self._scores(xs, ys, n_jobs).neighbour_graph(k, ys is None, self.bounds[1])

    def _scores(self, xs: Iterable[str], ys: Iterable[str] | None, n_jobs: int | None) -> Scores:
        engine, rows = self.engine.with_jobs(n_jobs), self._poset.positions(xs)
        columns = rows if ys is None else self._poset.positions(ys)
        shape = len(rows), len(columns)
        return Scores(
            shape, lambda span, out: engine.matrix(rows[span], columns, out), engine.n_jobs
        )

    def set_matrix(
        self,
        sets: Collection,
        others: Collection | None = None,
        combine: str = "bma",
        *,
        threshold: float | None = None,
        out: Floats | StrPath | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """The score of every set of concepts with every other; the rest is as for ``matrix``.

        Sets come in a list, dict or Series. ``combine`` is ``bma``, ``bma-pooled``, ``bmm``,
        ``max``, ``average``, ``hausdorff``, ``simgic`` or ``simui``. An empty set scores NaN, and a
        term outside the chosen root is left out, each with a warning.

        >>> import ontokit
        >>> Similarity(ontokit.load("icd9cm")).set_matrix([["428.0"]], [["428.0", "428.1"]])
        array([[0.925]], dtype=float32)
        """
        from ontokit.similarity.index import set_matrix

        return set_matrix(self, sets, others, combine, n_jobs).result(threshold, out)

    def index(self, sets: Collection, combine: str = "bma", *, n_jobs: int | None = None) -> Index:
        """Prepare ``{key: concepts}`` for repeated exact searches.

        >>> import ontokit
        >>> stays = {"heart": ["428.0", "401.9"], "lungs": ["486"]}
        >>> Similarity(ontokit.load("icd9cm")).index(stays).search(["428.1"], k=1).key[0]
        'heart'
        """
        from ontokit.similarity.index import Index

        return Index(self, sets, combine, n_jobs)

    def nearest(self, x: str, k: int = 10, *, among: Iterable[str] | None = None) -> pd.DataFrame:
        """The ``k`` other concepts most like ``x``, from ``among`` or from all.

        The columns are ``concept``, ``label``, ``score`` and ``rank``. Ties are in id order.
        """
        import pandas as pd

        names = self._poset.names
        pool = np.arange(len(self._poset)) if among is None else np.unique(names.positions(among))
        pool = pool[pool != names.position(x)]
        places, scores = best(self, x, [names.ids[node] for node in pool.tolist()], k)
        return pd.DataFrame(
            {
                "concept": [names.ids[node] for node in pool[places]],
                "label": [names.label(node) for node in pool[places]],
                "score": scores,
                "rank": np.arange(1, len(places) + 1),
            }
        )

    def neighbours(
        self, xs: Iterable[str] | None = None, k: int = 10, *, n_jobs: int | None = None
    ) -> pd.DataFrame:
        """``nearest`` for many concepts, or by default for all, with a first column ``query``."""
        import pandas as pd

        names, asked = self._poset.names, self.concepts if xs is None else xs
        rows = names.positions(asked)
        ids = np.array(names.ids, object)
        columns, scores = self._scores(ids[rows], ids, n_jobs).top(k, own=rows)
        return pd.DataFrame(
            {
                "query": np.repeat(ids[rows], columns.shape[1]),
                "concept": ids[columns.ravel()],
                "label": list(map(names.label, columns.ravel().tolist())),
                "score": scores.ravel(),
                "rank": np.tile(np.arange(1, columns.shape[1] + 1), len(rows)),
            }
        )

    def explain(self, a: str, b: str) -> Explanation:
        """The score with its formula, the common ancestor that decides it, and the paths there."""
        x, y = self._poset.names.position(a), self._poset.names.position(b)
        return explain(self._poset, self.engine, self.measure, x, y, self(a, b))

    def _state(self) -> dict[str, Any]:
        return {
            "poset": self._poset.__getstate__(),
            "ic": str(self._ic) if isinstance(self._ic, str) else self._ic.astype("<f8").tobytes(),
            **vars(self._settings),
        }

    def _restore(self, state: State) -> None:
        ic = state["ic"] if isinstance(state["ic"], str) else np.frombuffer(state["ic"], "<f8")
        settings = MeasureSettings(
            **{f.name: state[f.name] for f in fields(MeasureSettings) if f.name in state}
        )
        self._configure(from_state("Poset", state["poset"]), settings, ic)

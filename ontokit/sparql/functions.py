"""The ``ok:`` functions, for one run of a query on any SPARQL engine."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from ontokit.errors import OntokitError, OptionError, QueryError
from ontokit.poset import Poset
from ontokit.similarity import Similarity
from ontokit.similarity.information_content import STRUCTURAL
from ontokit.similarity.measures import MEASURES
from ontokit.similarity.partial_scorer import PartialScorer, key_in, score_in
from ontokit.similarity.scorer import Scorer
from ontokit.similarity.scoring_context import MeetName
from ontokit.util.arrays import Floats, Mask
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, quote, warn

# Once a concept has been scored this often, its scores with all concepts are computed at once.
CALLS_FOR_A_ROW = 16
MAX_ROW_CELLS = 1 << 25

_NUMERIC = re.compile(r".*#(decimal|double|float|int|long|short|.*[iI]nteger)")


class ConceptIri(NamedTuple):
    """A function's result that is a concept, not a number."""

    iri: str


Value: TypeAlias = bool | int | float | ConceptIri | None


class Functions:
    """The ``ok:`` functions of one query.

    Engines swallow a function's exception, even Ctrl-C. So their adapters pass each to ``fail``,
    and ``check`` raises it.
    """

    def __init__(
        self, poset: Poset, scorers: Mapping[str, Scorer], built: dict[str, Similarity]
    ) -> None:
        """``built`` caches the measures with default settings from one query to the next."""
        given = scorers.values() if isinstance(scorers, Mapping) else [None]
        if not all(hasattr(scorer, "matrix") for scorer in given):
            raise OptionError('scorers must be a dict such as {"name": Similarity(...)}.')
        self._poset, self._scorers, self._built = poset, scorers, built
        self._nodes: dict[str, int] = {}
        self._unknown: dict[str, None] = {}
        self._ambiguous: dict[str, None] = {}
        self._error: BaseException | None = None
        self._calls: Counter[tuple[str, int]] = Counter()
        self._covered: dict[str, Mask] = {}
        self._rows: dict[tuple[str, int], Floats] = {}

    def call(self, name: str, arguments: Sequence[str]) -> Value:
        """Call a function by name. A result of None leaves the variable unbound."""
        function, count, find_measure = self.SIGNATURES[name]
        concepts, options = arguments[:count], arguments[count:]
        most = len(options) if name == "isA" else 1 if find_measure else 0
        if len(concepts) < count or len(options) > most:
            takes = plural(count, "concept")
            if find_measure:
                takes += " and perhaps a measure's name"
            raise QueryError(f"ok:{name} takes {takes}, not {len(arguments)} arguments.")
        if find_measure:
            options = options or ["default"]
            if isinstance(scorer := find_measure(self, *options), PartialScorer):
                return self._by_terms(scorer, concepts)
        nodes = list(map(self._node, concepts))
        return None if -1 in nodes else function(self, *nodes, *options)

    def fail(self, error: BaseException) -> None:
        """Keep the first error, which ends the query."""
        if self._error is None:
            self._error = QueryError(str(error)) if isinstance(error, OntokitError) else error

    @property
    def has_failed(self) -> bool:
        return self._error is not None

    def check(self) -> None:
        """Raise the error that ended the query, if there is one."""
        if self._error is not None:
            raise self._error

    def text_of(self, value: str, datatype: str | None) -> str:
        """An argument as a concept's name. A number may have lost zeros, so most are refused."""
        is_number = datatype and _NUMERIC.fullmatch(datatype)
        is_safe = value.isdecimal() and not self._poset.names.leading_zero
        return f"the number {value}" if is_number and not is_safe else value

    def finish(self) -> None:
        """Raise any error that a function met, and warn of the names that found no concept."""
        self.check()
        unbound, names = "The ok: functions left their result unbound for", self._poset.names
        if unknown := self._unknown:
            warn(f"{unbound} {plural(len(unknown), 'unknown concept')}: {listing(unknown, 3)}.")
        if ambiguous := list(self._ambiguous):
            concepts = listing(names.ids_of(names.candidates(ambiguous[0])))
            example = f"{quote(ambiguous[0])} could be {concepts}"
            warn(f"{unbound} {plural(len(ambiguous), 'ambiguous name')}: {example}.")

    def _node(self, name: str) -> int:
        """The position of a concept given by IRI, id, label or raw code; -1 if unknown."""
        if (node := self._nodes.get(name)) is None:
            found = self._poset.names.candidates(name)
            node = found[0] if len(found) == 1 else -1
            self._nodes[name] = node
            if len(found) > 1:
                self._ambiguous[name] = None
            elif not found:
                self._unknown[name] = None
        return node

    def _scorer(self, name: str) -> Scorer:
        if name in self._scorers:
            return self._scorers[name]
        return self._unconfigured("ps" if name == "default" else name)

    def _unconfigured(self, name: str) -> Similarity:
        if name not in self._built:
            check_choice("measure", name, {**MEASURES, **self._scorers})
            self._built[name] = Similarity(self._poset, name)
        return self._built[name]

    def _similarity(self, x: int, y: int, measure: str) -> float | None:
        scorer, ids = self._scorer(measure), self._poset.names.ids
        if measure not in self._covered:
            is_own = getattr(scorer, "poset", None) is self._poset
            self._covered[measure] = np.ones(len(ids), bool) if is_own else scorer.covers(ids)
        covered = self._covered[measure]
        if not (covered[x] and covered[y]):
            self._unknown |= {ids[node]: None for node in (x, y) if not covered[node]}
            return None
        for one, other in ((x, y), (y, x)):
            if (row := self._rows.get((measure, one))) is not None:
                return _number(row[other])
        self._calls.update([(measure, x), (measure, y)])
        frequent = max(x, y, key=lambda node: self._calls[measure, node])
        if self._calls[measure, frequent] < CALLS_FOR_A_ROW:
            return _number(scorer.pairs([ids[x]], [ids[y]])[0])
        if len(self._rows) * len(ids) > MAX_ROW_CELLS:
            self._rows.clear()
            self._calls.clear()
        row = self._rows[measure, frequent] = np.empty(len(ids), np.float32)
        row[covered] = scorer.matrix([ids[frequent]], compress(ids, covered.tolist()))[0]
        return _number(row[x + y - frequent])

    def _by_terms(self, scorer: PartialScorer, names: Sequence[str]) -> float | None:
        """Score words or terms. Text is passed as it is, and an IRI as its concept's id."""
        own = self._poset.names
        terms = [own.ids[own.by_iri[name]] if name in own.by_iri else name for name in names]
        score = _number(score_in(scorer, *terms))
        if score is None:
            self._unknown |= {term: None for term in terms if key_in(scorer, term) is None}
        return score

    def _best_meet(self, meet: MeetName, x: int, y: int) -> tuple[int, int, int]:
        engine = self._unconfigured("ps").engine
        return engine.ranked_ancestors(engine.context.meet(meet), x, y)[0]

    def _lca(self, x: int, y: int) -> ConceptIri | None:
        node = self._best_meet("deepest", x, y)[2]
        return ConceptIri(self._poset.names.iris[node]) if node < len(self._poset) else None

    def _distance(self, x: int, y: int) -> int:
        return self._best_meet("shortest", x, y)[1]

    def _depth(self, x: int) -> int:
        return self._poset.depth(self._poset.names.ids[x])

    def _ic_source(self, name: str) -> Similarity:
        """The Similarity that ``ok:ic`` reads: the user's, or one with a structural source."""
        if isinstance(scorer := self._scorers.get(name), Similarity):
            return scorer
        source = "seco" if name == "default" else name
        if (key := f"ic {source}") not in self._built:
            check_choice("source of information content", source, STRUCTURAL)
            self._built[key] = Similarity(self._poset, ic=source)
        return self._built[key]

    def _ic(self, x: int, source: str) -> float:
        return self._ic_source(source).ic(self._poset.names.ids[x])

    def _is_a(self, x: int, y: int, *relations: str) -> bool:
        if not relations:
            return y in self._poset.dag.climb(x)
        ids = self._poset.names.ids
        return self._poset.is_a(ids[x], ids[y], relations=relations)

    # Each function's method, how many concepts it takes, and, if the name of a measure may follow
    # those, the method that looks that name up. The names of relations may follow those of isA.
    SIGNATURES: Mapping[str, tuple[Callable[..., Value], int, Callable[..., Scorer] | None]] = {
        "similarity": (_similarity, 2, _scorer),
        "lca": (_lca, 2, None),
        "distance": (_distance, 2, None),
        "depth": (_depth, 1, None),
        "ic": (_ic, 1, _ic_source),
        "isA": (_is_a, 2, None),
    }


def _number(score: np.float32) -> float | None:
    """The shortest decimal that is this float32, so that a FILTER on 0.7 finds 0.7."""
    number = float(str(score))
    return None if math.isnan(number) else number

"""The ``ok:`` functions, for one run of a query on any SPARQL engine."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from ontokit.errors import OntokitError, OptionError, QueryError
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.similarity import Similarity
from ontokit.similarity.context import MeetName
from ontokit.similarity.information import STRUCTURAL
from ontokit.similarity.measures import MEASURES
from ontokit.similarity.partial_scorer import PartialScorer
from ontokit.similarity.scorer import Scorer
from ontokit.util.arrays import Floats, Mask
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, warn

# A concept that is scored so often gets its whole row worked out at once.
CALLS_FOR_A_ROW = 16
MAX_ROW_CELLS = 1 << 25

_NUMERIC = re.compile(r".*#(decimal|double|float|int|long|short|.*[iI]nteger)")


class Node(NamedTuple):
    iri: str


Value: TypeAlias = bool | int | float | Node | None


class Functions:
    """Engines swallow a function's exception, so faults are kept, and ``finish`` reports them."""

    # Each function, with how many concepts it takes, and whether a measure's name may follow.
    NAMES: Mapping[str, tuple[int, bool]] = {
        "similarity": (2, True),
        "lca": (2, False),
        "distance": (2, False),
        "depth": (1, False),
        "ic": (1, True),
        "isA": (2, False),
    }

    def __init__(
        self, poset: Poset, scorers: Mapping[str, Scorer], built: dict[str, Similarity]
    ) -> None:
        """``built`` holds the plain measures from one query to the next."""
        if not isinstance(scorers, Mapping) or not all(
            hasattr(s, "matrix") for s in scorers.values()
        ):
            raise OptionError('scorers must be a dict such as {"name": Similarity(...)}.')
        self._poset, self._scorers, self._built = poset, scorers, built
        self._nodes: dict[str, int] = {}
        self._unknown: dict[str, None] = {}
        self._error: BaseException | None = None
        self._calls: Counter[tuple[str, int]] = Counter()
        self._covered: dict[str, Mask] = {}
        self._rows: dict[tuple[str, int], Floats] = {}

    def call(self, name: str, arguments: Sequence[str]) -> Value:
        """None leaves the result unbound."""
        if self._error:
            return None
        try:
            count, takes_measure = self.NAMES[name]
            if not count <= len(arguments) <= count + takes_measure:
                more = " and perhaps a measure's name" if takes_measure else ""
                raise QueryError(
                    f"ok:{name} takes {plural(count, 'concept')}{more}, not {len(arguments)} "
                    "arguments."
                )
            measure = list(arguments[count:]) or (["default"] if takes_measure else [])
            if measure:
                scorer = (self._scorer if name == "similarity" else self._informer)(measure[0])
                if isinstance(scorer, PartialScorer):
                    return self._by_terms(scorer, arguments[:count])
            nodes = list(map(self._node, arguments[:count]))
            result: Value = (
                None if -1 in nodes else getattr(self, f"_{name.lower()}")(*nodes, *measure)
            )
        except BaseException as error:  # Ctrl-C too.
            self._error, result = error, None
        return result

    def text_of(self, value: str, datatype: str | None) -> str:
        """A term as a name. A number has lost its zeros, so it may not pass for a code."""
        is_number = datatype and _NUMERIC.fullmatch(datatype)
        is_safe = value.isdecimal() and not self._poset.names.leading_zero
        return f"the number {value}" if is_number and not is_safe else value

    def finish(self) -> None:
        if isinstance(self._error, OntokitError):
            raise QueryError(str(self._error))
        if self._error:
            raise self._error
        if self._unknown:
            warn(
                f"The ok: functions left their result unbound for "
                f"{plural(len(self._unknown), 'unknown concept')}: {listing(self._unknown, 3)}."
            )

    def _node(self, name: str) -> int:
        """By IRI, id or label, or by a code as data holds it; -1 for none."""
        if (node := self._nodes.get(name)) is None:
            found = self._poset.names.candidates(name)
            node = found[0] if len(found) == 1 else matcher_for(self._poset).by_code(name).position
            self._nodes[name] = node
            if node < 0:
                self._unknown[name] = None
        return node

    def _scorer(self, name: str) -> Scorer:
        if name in self._scorers:
            return self._scorers[name]
        return self._plain("ps" if name == "default" else name)

    def _plain(self, name: str) -> Similarity:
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
        """Text reaches a scorer of words as it stands. Only an IRI becomes a concept's id."""
        own = self._poset.names
        terms = [own.ids[own.by_iri[name]] if name in own.by_iri else name for name in names]
        keys = [key for term in terms if (key := scorer._key(term)) is not None]
        if len(keys) < 2:
            self._unknown |= {term: None for term in terms if scorer._key(term) is None}
            return None
        return _number(scorer._pairs(keys[:1], keys[1:])[0])

    def _ranked(self, meet: MeetName, x: int, y: int) -> tuple[int, int, int]:
        engine = self._plain("ps").engine
        return engine.ranked_ancestors(engine.context.meet(meet), x, y)[0]

    def _lca(self, x: int, y: int) -> Node | None:
        node = self._ranked("deepest", x, y)[2]
        return Node(self._poset.names.iris[node]) if node < len(self._poset) else None

    def _distance(self, x: int, y: int) -> int:
        return self._ranked("shortest", x, y)[1]

    def _depth(self, x: int) -> int:
        return self._poset.depth(self._poset.names.ids[x])

    def _informer(self, name: str) -> Similarity:
        """What ``ok:ic`` reads: a configured Similarity, or a structural source."""
        if isinstance(scorer := self._scorers.get(name), Similarity):
            return scorer
        source = "seco" if name == "default" else name
        if (key := f"ic {source}") not in self._built:
            check_choice("source of information content", source, STRUCTURAL)
            self._built[key] = Similarity(self._poset, ic=source)
        return self._built[key]

    def _ic(self, x: int, source: str) -> float:
        return self._informer(source).ic(self._poset.names.ids[x])

    def _isa(self, x: int, y: int) -> bool:
        return y in self._poset.dag.climb(x)


def _number(score: np.float32) -> float | None:
    """The shortest decimal that is this float32, so that a FILTER on 0.7 finds 0.7."""
    number = float(str(score))
    return None if math.isnan(number) else number

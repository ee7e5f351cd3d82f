"""What the numbers in a variable's bags stand for, and how two of them are scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ontokit.errors import OptionError
from ontokit.linking.versions import versioned
from ontokit.ontology import as_poset
from ontokit.similarity import Similarity
from ontokit.similarity.partial_scorer import PartialScorer
from ontokit.similarity.scorer import Scorer, is_scorer
from ontokit.util.arrays import Ints

VIRTUAL_ROOT_NAME = "virtual_root"


@dataclass(frozen=True)
class Space:
    """For a Similarity they are its nodes. For any other scorer they are places in ``terms``."""

    scorer: Scorer
    terms: Sequence[str] | None = None
    version: str | None = None

    @property
    def sim(self) -> Similarity:
        assert isinstance(self.scorer, Similarity)
        return self.scorer

    @property
    def is_hierarchy(self) -> bool:
        return self.terms is None

    @property
    def ids(self) -> Sequence[str]:
        return self.sim.poset.names.ids if self.terms is None else self.terms

    def named(self, numbers: Ints) -> list[str]:
        return list(map(self.ids.__getitem__, numbers.tolist()))

    def described(self, number: int) -> tuple[str | None, str | None, int | None]:
        """The id, the label and the depth. The virtual root has only the last."""
        if self.terms is not None:
            term, scorer = self.terms[number], self.scorer
            return term, scorer._label(term) if isinstance(scorer, PartialScorer) else term, None
        names, dag = self.sim.poset.names, self.sim.poset.dag
        if number >= dag.size:
            return None, None, 0
        return names.ids[number], names.label(number), int(dag.levels[number])

    def metadata(self) -> dict[str, Any]:
        if self.terms is None:
            sim = self.sim
            decay = sim.engine.context.decay
            return {"fingerprint": sim.poset.fingerprint, "measure": sim.measure, "decay": decay}
        poset = getattr(self.scorer, "poset", None)
        return {"fingerprint": poset and poset.fingerprint, "measure": repr(self.scorer)}


def spaces_of(source: object, measure: Any, decay: float) -> list[Space]:
    """One space, or one for each version, from an encoder's arguments."""
    if (sources := versioned(source)) is None:
        scorer = _scorer(source, measure, decay)
        return [Space(scorer, None if isinstance(scorer, Similarity) else ())]
    scorers = {version: _scorer(given, measure, decay) for version, given in sources.items()}
    if not all(isinstance(scorer, Similarity) for scorer in scorers.values()):
        raise OptionError("Sources by version must be hierarchies, or Similarity objects.")
    return [Space(scorer, None, version) for version, scorer in scorers.items()]


def _scorer(source: Any, measure: Any, decay: float) -> Any:
    if is_scorer(source) and measure == "ps":
        return source
    if not is_scorer(measure):
        return Similarity(as_poset(source), measure, decay=decay)
    own = getattr(measure, "poset", None)
    if own and own.fingerprint != as_poset(source).fingerprint:
        raise OptionError(
            f"measure is a {type(measure).__name__} on another hierarchy than source."
        )
    return measure

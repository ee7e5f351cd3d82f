"""From an encoder's ``source`` and ``measure`` to a scorer for each version of the codes."""

from __future__ import annotations

from typing import Any

from ontokit.errors import OptionError
from ontokit.linking.table_linker import Version
from ontokit.linking.versions import versioned
from ontokit.ontology import as_poset
from ontokit.similarity import Similarity
from ontokit.similarity.scorer import is_scorer


def scorers_of(source: object, measure: Any = "ps", decay: float = 0.7) -> dict[Version, Any]:
    """Load the source, or the source of each version. With no versions, the one key is None."""
    if (sources := versioned(source)) is None:
        return {None: _scorer(source, measure, decay)}
    scorers: dict[Version, Any]
    scorers = {version: _scorer(given, measure, decay) for version, given in sources.items()}
    if not all(isinstance(scorer, Similarity) for scorer in scorers.values()):
        raise OptionError("Sources by version must be hierarchies, or Similarity objects.")
    return scorers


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

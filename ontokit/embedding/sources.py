"""From an encoder's ``source`` and ``measure`` to a scorer for each version of the codes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from ontokit.errors import OptionError
from ontokit.linking.table_linker import Version
from ontokit.linking.versions import versioned
from ontokit.ontology import as_poset
from ontokit.similarity import Similarity
from ontokit.similarity.scorer import is_scorer
from ontokit.util.checks import warn_of_unused
from ontokit.util.messages import warn


class SecretUrl(str):
    """A URL with credentials, which its repr and its pickle leave out. A copy keeps them."""

    def __repr__(self) -> str:
        return repr(self.public)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return str, (self.public,)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __copy__(self) -> Self:
        return self

    @property
    def public(self) -> str:
        from ontokit.io.http import without_credentials

        return without_credentials(str(self))


def with_secrets_hidden(source: Any) -> Any:
    """A source with each URL that has credentials as a SecretUrl; the same object if none does."""
    if type(source) is str:
        is_secret = "://" in source and SecretUrl(source).public != source
        return SecretUrl(source) if is_secret else source
    if not isinstance(source, list | tuple | Mapping):
        return source
    parts = list(source.values() if isinstance(source, Mapping) else source)
    hidden = list(map(with_secrets_hidden, parts))
    if all(new is old for new, old in zip(hidden, parts, strict=True)):
        return source
    return dict(zip(source, hidden, strict=True)) if isinstance(source, Mapping) else hidden


class HidesSecrets:
    """Base of the classes whose ``source`` scikit-learn prints, alone and within a Pipeline."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, with_secrets_hidden(value) if name == "source" else value)


def scorers_of(source: object, measure: Any = "ps", decay: float = 0.7) -> dict[Version, Any]:
    """Load the source, or the source of each version. With no versions, the one key is None."""
    if (sources := versioned(source)) is None:
        return {None: scorer_of(source, measure, decay)}
    scorers: dict[Version, Any]
    scorers = {version: scorer_of(given, measure, decay) for version, given in sources.items()}
    if not all(isinstance(scorer, Similarity) for scorer in scorers.values()):
        raise OptionError("Sources by version must be hierarchies, or Similarity objects.")
    return scorers


def scorer_of(source: Any, measure: Any, decay: float) -> Any:
    """The scorer for one source. It warns of an argument that another overrides."""
    if is_scorer(measure) or (is_scorer(source) and measure == "ps"):
        reason = "with a scorer that is already built. Pass it to Similarity"
        warn_of_unused(Similarity, reason, decay=decay)
    if is_scorer(source):
        if measure == "ps":
            return source
        if source is not measure:
            warn(f"The measure and options of source, {source!r}, have no effect with measure=.")
    if not is_scorer(measure):
        return Similarity(as_poset(source), measure, decay=decay)
    own = getattr(measure, "poset", None)
    if own and own.fingerprint != as_poset(source).fingerprint:
        raise OptionError(
            f"measure is a {type(measure).__name__} on another hierarchy than source."
        )
    return measure


def warn_of_unused_measure(scorers: Mapping[Version, Any], reason: str) -> None:
    """Warn of a measure or its options, for features that rest on the hierarchy alone."""
    for scorer in scorers.values():
        if isinstance(scorer, Similarity):
            settings, ic = scorer.engine.settings, scorer.engine.context.ic_source
            given = {name: getattr(settings, name) for name in ("measure", "decay", "across_roots")}
            is_default = isinstance(ic, str) and ic == "seco"
            warn_of_unused(Similarity, reason, **given, ic=None if is_default else ic)

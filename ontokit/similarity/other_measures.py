"""Every measure, with the options that were given for one."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ontokit.errors import OptionError
from ontokit.similarity.blend import Blend
from ontokit.similarity.measures import MEASURES
from ontokit.similarity.scorer import Scorer
from ontokit.similarity.similarity import Similarity


def measure_in(scorer: Any) -> Similarity | None:
    """The measure on the hierarchy that a scorer is, or rests on."""
    if isinstance(scorer, Blend):
        return next(filter(None, map(measure_in, scorer.scorers)), None)
    return scorer if isinstance(scorer, Similarity) else getattr(scorer, "similarity", None)


def with_other_measures(scorers: Mapping[str, Scorer]) -> dict[str, Scorer]:
    """The others take the first scorer's decay, information content and rule across roots."""
    found = dict(scorers)
    if (given := measure_in(next(iter(scorers.values()), None))) is None:
        return found
    for name in (name for name in MEASURES if name not in found):
        own = given._settings.parameters if name == given.measure else MEASURES[name].parameters
        settings = replace(given._settings, measure=name, parameters=own)
        with suppress(OptionError):  # wang may lack a weight, and says so if it is asked for.
            other = object.__new__(Similarity)
            other._configure(given.poset, settings, given._ic)
            found[name] = other
    return found

"""A dict of groups as plain data, for pickles. Code sets store their hierarchy once in all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ontokit.code_sets.code_set import CodeSet
from ontokit.linking.selection import as_selectors
from ontokit.poset import Poset
from ontokit.poset.poset import lean_state
from ontokit.util.state import State, from_state


def selectors_state(groups: Mapping[Any, Any], fitted: Sequence[Poset]) -> dict[str, Any]:
    """The groups' selectors, and any hierarchies of their code sets besides the ``fitted`` ones.

    A code set becomes a tuple: the number of its hierarchy, and the rest of its state.
    """
    posets = list(fitted)

    def plain(given: Any) -> Any:
        if isinstance(given, CodeSet):
            if given.poset.fingerprint not in (poset.fingerprint for poset in posets):
                posets.append(given.poset)
            number = [poset.fingerprint for poset in posets].index(given.poset.fingerprint)
            return number, given.__getstate__() | {"poset": None}
        if isinstance(given, Mapping):
            return {str(name): plain(own) for name, own in given.items()}
        if isinstance(given, str):
            return str(given)
        selectors = as_selectors(given)
        return given if selectors and selectors[0] is given else list(map(plain, selectors))

    stored = plain(groups)
    return {"groups": stored, "posets": [lean_state(poset) for poset in posets[len(fitted) :]]}


def selectors_from(state: State, fitted: Sequence[Poset]) -> Any:
    """Undo ``selectors_state``."""
    posets = [*(lean_state(poset) for poset in fitted), *state["posets"]]

    def restored(given: Any) -> Any:
        if isinstance(given, tuple):
            return from_state("CodeSet", given[1] | {"poset": posets[given[0]]})
        if isinstance(given, dict):
            return {name: restored(own) for name, own in given.items()}
        return list(map(restored, given)) if isinstance(given, list) else given

    return restored(state["groups"])

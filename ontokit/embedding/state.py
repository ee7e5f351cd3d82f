"""A fitted encoder as plain data: dicts, lists, strings, numbers and bytes.

So a pickle names one class and nothing else, and does not depend on the version of any library.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ontokit.embedding.model import Model, Settings, Variable
from ontokit.embedding.space import Space
from ontokit.linking.cells import UNMATCHED_COLUMNS
from ontokit.poset import HasPoset, Poset, poset_of
from ontokit.similarity.scorer import is_scorer
from ontokit.util.state import from_state, tagged_state

FORMAT = 2  # Format 1 has one "similarity" where this has "spaces".

_DERIVED = ("_model", "features_", "unmatched_", "feature_names_in_")
_INTEGERS = ("seen", "seen_support", "columns", "support", "exact")


def encoder_state(encoder: Any) -> dict[str, Any]:
    model: Model | None = getattr(encoder, "_model", None)
    parameters = encoder.get_params(deep=False)
    state = {
        "format": FORMAT,
        "parameters": {
            name: _parameter_state(name, value, model) for name, value in parameters.items()
        },
        # What scikit-learn and users have put on the object, such as the choice of set_output.
        "attributes": {
            name: value
            for name, value in vars(encoder).items()
            if name not in parameters and name not in _DERIVED
        },
    }
    if model:
        unmatched = encoder.unmatched_.astype(object)
        names = getattr(encoder, "feature_names_in_", None)
        state["fitted"] = _model_state(model) | {
            "unmatched": unmatched.where(unmatched.notna(), None).to_numpy().tolist(),
            "columns": None if names is None else list(map(str, names)),
        }
    return state


def restore(state: Mapping[str, Any]) -> tuple[dict[str, Any], Model | None, dict[str, Any]]:
    """The constructor's arguments, the model if it was fitted, and the other attributes."""
    model, attributes = None, dict(state["attributes"])
    if fitted := state.get("fitted"):
        model = _restore_model(fitted)
        attributes["unmatched_"] = pd.DataFrame(fitted["unmatched"], columns=UNMATCHED_COLUMNS)
        if fitted["columns"] is not None:
            attributes["feature_names_in_"] = np.array(fitted["columns"], object)
    parameters = {
        name: _restore_parameter(kind, value, model)
        for name, (kind, value) in state["parameters"].items()
    }
    return parameters, model, attributes


def _model_state(model: Model) -> dict[str, Any]:
    spaces = model.known

    def variable_state(variable: Variable) -> dict[str, Any]:
        arrays = {name: _to_bytes(getattr(variable, name), "<i8") for name in _INTEGERS}
        return {
            "name": variable.name,
            "space": [space is variable.space for space in spaces].index(True),
            "components": _to_bytes(variable.components, "<f4"),
            "layers": [[_to_bytes(part, "<f4") for part in layer] for layer in variable.layers],
            **arrays,
        }

    return {
        "spaces": [(tagged_state(s.scorer), s.terms, s.version) for s in spaces],
        "settings": asdict(model.settings),
        "variables": list(map(variable_state, model.variables)),
    }


def _restore_model(state: Mapping[str, Any]) -> Model:
    settings = Settings(**state["settings"])
    described = state.get("spaces") or [(("Similarity", state["similarity"]),)]
    spaces = [Space(from_state(*scorer), *rest) for scorer, *rest in described]

    def variable(saved: Mapping[str, Any]) -> Variable:
        arrays = {name: _from_bytes(saved.get(name), "<i8") for name in _INTEGERS}
        components = _from_bytes(saved["components"], "<f4")
        if components is not None:
            components = components.reshape(settings.dim, -1)
        parts = [[_from_bytes(part, "<f4") for part in layer] for layer in saved.get("layers", ())]
        layers = [(weights.reshape(len(bias), -1), bias) for weights, bias in parts]
        space = spaces[saved.get("space", 0)]
        return Variable(saved["name"], space, components=components, layers=layers, **arrays)

    return Model(settings, list(map(variable, state["variables"])), spaces)


def _parameter_state(name: str, value: Any, model: Model | None) -> tuple[str, Any]:
    """A constructor argument with a tag for its kind. What was fitted is not stored twice."""
    scorers = [space.scorer for space in model.known] if model else []
    if is_scorer(value):
        places = [place for place, scorer in enumerate(scorers) if scorer is value]
        return ("fitted similarity", places[0]) if places else ("scorer", tagged_state(value))
    if isinstance(value, Poset | HasPoset):
        poset = poset_of(value)
        places = [p for p, scorer in enumerate(scorers) if getattr(scorer, "poset", None) is poset]
        return ("fitted poset", places[0]) if places else ("poset", poset.__getstate__())
    if isinstance(value, Mapping):
        return "mapping", {_plain(k): _parameter_state("", v, model) for k, v in value.items()}
    is_loaded = bool(scorers) and hasattr(scorers[0], "poset") and name == "source"
    if is_loaded and not _is_plain(_plain(value)):  # A Graph, say.
        return "fitted poset", 0
    return "plain", _plain(value)


def _restore_parameter(kind: str, value: Any, model: Model | None) -> Any:
    if kind.startswith("fitted"):
        assert model
        scorer = model.known[value or 0].scorer
        return scorer if kind == "fitted similarity" else poset_of(scorer)
    if kind == "mapping":
        return {key: _restore_parameter(k, v, model) for key, (k, v) in value.items()}
    if kind in ("similarity", "scorer"):
        return from_state(*value) if kind == "scorer" else from_state("Similarity", value)
    return from_state("Poset", value) if kind == "poset" else value


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _to_bytes(array: Any, dtype: str) -> bytes | None:
    return None if array is None else bytes(array.astype(dtype).tobytes())


def _from_bytes(data: bytes | None, dtype: str) -> Any:
    return None if data is None else np.frombuffer(data, dtype)

"""``align``: the mappings between two hierarchies, as a table with SSSOM's columns."""

from __future__ import annotations

import os
from numbers import Real

import pandas as pd

from ontokit.alignment.aligner import Aligner, ScoredPair
from ontokit.errors import OptionError
from ontokit.ontology import as_poset
from ontokit.util.messages import quote, warn

COLUMNS = ["subject_id", "subject_label", "predicate_id", "object_id", "object_label"]
COLUMNS += ["mapping_justification", "confidence", "comment"]


def align(
    source: object, target: object, *, min_confidence: float = 0.75, model: str | None = None
) -> pd.DataFrame:
    """Match the concepts of two hierarchies by name, and check the pairs against both hierarchies.

    The result has SSSOM's columns, and no concept occurs twice. ``predicate_id`` is
    ``skos:exactMatch`` if two names have the same words, and otherwise ``skos:closeMatch``.
    It works as the ``crosswalk`` of ``CodeSet.translate``, and ``write_mappings`` saves it.

    Parameters
    ----------
    source, target
        Each an Ontology, or anything that ``load`` takes.
    min_confidence
        Keep the pairs with at least this ``confidence``, from 0 to 1. It is not a probability.
    model
        A sentence model that also compares the names: its name on Hugging Face, such as
        ``"Xenova/all-MiniLM-L6-v2"``, or its directory. It needs the extra ``sentences``.

    Examples
    --------
    >>> old = pd.DataFrame({"id": ["A", "A1"], "parent": [None, "A"]})
    >>> new = pd.DataFrame({"id": ["10", "11"], "parent": [None, "10"]})
    >>> old["label"], new["label"] = ["Tumours", "Tumour of the lung"], ["tumor", "lung tumor"]
    >>> align(old, new)[["subject_id", "predicate_id", "object_id"]]
      subject_id     predicate_id object_id
    0          A  skos:exactMatch        10
    1         A1  skos:exactMatch        11
    """
    is_number = isinstance(min_confidence, Real) and not isinstance(min_confidence, bool)
    if not is_number or not 0 <= min_confidence <= 1:
        raise OptionError(f"min_confidence must be from 0 to 1, not {quote(min_confidence)}.")
    if model is not None and not (isinstance(model, str | os.PathLike) and str(model)):
        raise OptionError(f"model must be a model's name or directory, not {quote(model)}.")
    posets = as_poset(source), as_poset(target)
    aligner = Aligner(*posets)
    for role, names in zip(("source", "target"), aligner.scorer.names, strict=True):
        if not any(names):
            raise OptionError(f"The {role} has only codes, and no labels to align by.")
    first, second = aligner.scorer.languages
    if first != second and model is None:
        warn(
            f"The source's names are in {quote(first)} and the target's in {quote(second)}, so few "
            "will match. Give a multilingual sentence model as model=."
        )
    own, other = (poset.names for poset in posets)
    rows = []
    for (s, t), match in sorted(aligner.run(min_confidence, model).items()):
        predicate = "skos:exactMatch" if match.names.is_same else "skos:closeMatch"
        ends = own.ids[s], own.labels[s] or None, predicate, other.ids[t], other.labels[t] or None
        rows.append((*ends, _justification(match, model), round(match.confidence, 3), _why(match)))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"confidence": float})


def _justification(match: ScoredPair, model: str | None) -> str:
    if match.names.is_same:
        return "semapv:LexicalMatching"
    if match.support.above or match.support.below:
        return "semapv:CompositeMatching"
    return f"semapv:{'Lexical' if model is None else 'Semantic'}SimilarityThresholdMatching"


def _why(match: ScoredPair) -> str:
    """The names that matched, and what the hierarchies added."""
    names, (above, below, is_apart) = match.names, match.support
    notes = [f"{names.subject.text} {'=' if names.is_same else '~'} {names.object.text}"]
    if is_apart:
        notes.append("in unrelated branches")
    elif above:
        notes.append("parents match" if above == 1 else "ancestors match")
    if below:
        notes.append("children match")
    return "; ".join(notes)

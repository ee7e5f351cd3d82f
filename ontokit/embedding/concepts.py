"""A vector for every concept of a hierarchy."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.model import Model
from ontokit.errors import OptionError
from ontokit.ontology import as_poset
from ontokit.similarity import Similarity
from ontokit.similarity.scorer import Scorer, is_scorer
from ontokit.util.arrays import Ragged
from ontokit.util.checks import check_integer

DEFAULT_DIM = 256


def embed(
    source: object,
    dim: int = DEFAULT_DIM,
    *,
    measure: str | Scorer = "ps",
    decay: float = 0.7,
    compression: str = "random",
    random_state: int = 0,
) -> pd.DataFrame:
    """A fixed-size float32 vector for every concept, indexed by id, in ``poset.concepts``' order.

    Dot products approximate the measure (``ps`` or ``resnik``). Under the default compression a
    concept's vector depends on its ancestors alone, and equals the row that a HierarchyEncoder
    with the same options gives it. The options are HierarchyEncoder's. For a scorer other than a
    Similarity, the vectors compress each concept's similarities to all the others.

    >>> vectors = embed("icd9cm", dim=64)
    >>> vectors.shape
    (17736, 64)
    """
    is_other = any(is_scorer(s) and not isinstance(s, Similarity) for s in (source, measure))
    encoder = HierarchyEncoder(
        source if is_other or is_scorer(source) else as_poset(source),
        measure,
        "similarity" if is_other else "ancestors",
        decay=decay,
        dim=check_integer("dim", dim),
        compression=compression,
        random_state=random_state,
    )
    fit_to_concepts(encoder)
    model = encoder._model
    ids = pd.Index(model.spaces[0].ids, name="concept")
    rows = model.transform(every_concept(model))
    return pd.DataFrame(rows, ids, encoder.get_feature_names_out(), copy=False)


def fit_to_concepts(encoder: HierarchyEncoder) -> None:
    """Fit as if each concept were a row."""
    encoder.fit(pd.DataFrame({"concept": encoder._spaces()[0].scorer.concepts}))


def every_concept(model: Model) -> list[Ragged]:
    """The input that gives each concept a row."""
    if len(model.spaces) > 1:
        raise OptionError("This encoder has several versions, and so needs a table.")
    return [Ragged.singles(np.arange(len(model.spaces[0].ids)))] * len(model.variables)

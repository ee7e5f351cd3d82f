"""A vector for every concept of a hierarchy."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ontokit.embedding.base import linker_for
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.featurizers import ids_of
from ontokit.errors import OptionError
from ontokit.linking.table_linker import LinkedTable
from ontokit.ontology import as_poset
from ontokit.similarity import Similarity
from ontokit.similarity.scorer import Scorer, is_scorer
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
    linked = concept_rows(encoder)
    return pd.DataFrame(
        encoder.model_.transform(linked), linked.ids, encoder.get_feature_names_out(), copy=False
    )


def concept_rows(encoder: HierarchyEncoder) -> LinkedTable:
    """A linked table in which each concept has a row, with its id.

    An encoder that is not fitted is first fitted to those rows.
    """
    if not hasattr(encoder, "model_"):
        scorer = next(iter(linker_for(encoder, is_fitted=False).sources.values()))
        encoder.fit(pd.DataFrame({"concept": scorer.concepts}))
    variables = encoder.model_.variables
    if len(encoder.model_.versions) > 1:
        raise OptionError("This encoder has several versions, and so needs a table.")
    if isinstance(scorer := variables[0].scorer, Similarity):
        keys = np.arange(len(scorer.poset))
    else:
        keys = np.unique(np.concatenate([variable.codes for variable in variables]))
    linked = LinkedTable.of([variable.each(keys) for variable in variables])
    return replace(linked, ids=pd.Index(ids_of(scorer, keys), name="concept"))

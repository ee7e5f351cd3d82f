"""The table that ``Ontology.search`` returns: ranked candidates for each text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ontokit.errors import OptionError
from ontokit.io.columns import cell_text
from ontokit.io.files import StrPath
from ontokit.linking.link import as_column, distinct
from ontokit.linking.linker import is_missing
from ontokit.poset import Poset
from ontokit.poset.name_search import Hit
from ontokit.util.arrays import Ragged
from ontokit.util.checks import check_integer
from ontokit.util.memory import gc_paused
from ontokit.util.messages import quote

MODEL_WEIGHT = 0.7
RESCORED = 20  # So many candidates by words, and as many by meaning, get both scores.


def search(poset: Poset, texts: Iterable[Any], k: int, model: StrPath | None) -> pd.DataFrame:
    """See ``Ontology.search``. Each distinct text is searched once."""
    k = min(check_integer("k", k), max(len(poset), 1))
    if model is not None and not (model and hasattr(model, "__fspath__") | isinstance(model, str)):
        raise OptionError(f"model must be a model's name or directory, not {quote(model)}.")
    if isinstance(texts, bytes):
        raise OptionError("texts must be text, not bytes. Decode it first.")
    column = as_column("texts", texts)
    which, values = distinct(column)
    queries = ["" if is_missing(value) else cell_text(value) for value in values]
    if model is None:
        with gc_paused():
            found = poset.names.search.top(queries, k)
    else:
        found = _with_model(poset, queries, k, str(model))

    hits = [hit for each in found for hit in each]
    rows = Ragged.from_sizes(list(map(len, found)), np.arange(len(hits))).take(which)
    names = poset.names

    def texts_of(items: list[str]) -> Any:
        return np.array(items, object)[rows.items]

    table = {
        "value": column.array.take(rows.owners),
        "rank": np.arange(len(rows.items)) - rows.starts[rows.owners] + 1,
        "concept": texts_of([names.ids[hit.node] for hit in hits]),
        "label": texts_of([names.label(hit.node) for hit in hits]),
        "matched": texts_of([hit.name for hit in hits]),
        "score": np.array([hit.score for hit in hits], float)[rows.items],
    }
    return pd.DataFrame(table, index=column.index.take(rows.owners))


def _with_model(poset: Poset, queries: Sequence[str], k: int, model: str) -> list[list[Hit]]:
    """Mix each score with the cosine of the text and the label or matched name, if that is closer.

    The model also brings in the closest labels, which may share no word with the text.
    """
    from ontokit.search.sentence_model import sentence_vectors

    names, count = poset.names, max(k, RESCORED)
    found = names.search.top(queries, count)
    labels = [names.label(node).lower() for node in range(len(poset))]
    by_words = [hit.name.lower() for hits in found for hit in hits]
    texts = [query.lower() for query in queries]
    distinct_texts = list(dict.fromkeys([*labels, *by_words, *texts]))
    vectors = sentence_vectors(model, distinct_texts)
    place = {text: at for at, text in enumerate(distinct_texts)}
    label_vectors = vectors[[place[label] for label in labels]]
    for text, hits in zip(texts, found, strict=True):
        if not text or (hits and hits[0].kind == "code"):  # A code has no meaning to a model.
            continue
        vector, known = vectors[place[text]], {hit.node for hit in hits}
        cosines = label_vectors @ vector
        closest = np.argpartition(-cosines, min(count, len(cosines)) - 1)[:count]
        floor = hits[-1].score / 2 if len(hits) == count else 0.0
        for node in sorted(set(closest.tolist()) - known):
            hits.append(Hit(node, names.label(node), floor, "preferred", names.language))
        for at, hit in enumerate(hits):
            own = vectors[place[hit.name.lower()]] @ vector
            cosine = float(np.clip(max(own, cosines[hit.node]), 0, 1))
            mixed = MODEL_WEIGHT * cosine + (1 - MODEL_WEIGHT) * hit.score
            hits[at] = hit._replace(score=1.0 if hit.score == 1 else round(min(mixed, 0.99), 5))
        hits.sort(key=lambda hit: -hit.score)
    return [hits[:k] for hits in found]

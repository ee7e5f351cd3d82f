"""Vectors of labels from a sentence model in ONNX (extra ``sentences``)."""

from collections.abc import Sequence

from ontokit.util.arrays import Floats


def sentence_vectors(model: str, texts: Sequence[str]) -> Floats:
    """A float32 vector of length 1 for each text, from a model's name on a hub or its directory."""
    raise NotImplementedError

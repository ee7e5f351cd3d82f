"""Saving an encoder for the command line, and opening one without running any code in it."""

from __future__ import annotations

import pickle

from ontokit.embedding.base import TableEncoder
from ontokit.embedding.encoder import HierarchyEncoder
from ontokit.embedding.groups.encoder import GroupEncoder
from ontokit.embedding.target.encoder import HierarchyTargetEncoder
from ontokit.errors import FileError, OntokitError
from ontokit.io.files import StrPath, atomic_write, open_file
from ontokit.util.messages import prefix_errors

_ENCODERS = {
    kind.__name__: kind for kind in (HierarchyEncoder, HierarchyTargetEncoder, GroupEncoder)
}


class _EncoderUnpickler(pickle.Unpickler):
    """An encoder's pickle names one class. Refusing all others means no file can run code."""

    def find_class(self, module: str, name: str) -> type:
        if module not in ("ontokit", "ontokit.embedding.encoder") or name not in _ENCODERS:
            raise pickle.UnpicklingError(f"it holds a {module}.{name}")
        return _ENCODERS[name]


def read_encoder(path: StrPath) -> TableEncoder:
    """Open a fitted encoder of any kind."""
    with open_file(path) as stream, prefix_errors(path):
        try:
            encoder = _EncoderUnpickler(stream).load()
        except OntokitError:
            raise
        except Exception as error:  # pickle has no one error for a damaged file.
            raise FileError(f"not a saved encoder, or a damaged one ({error}).") from None
        if not isinstance(encoder, TableEncoder) or not encoder.__sklearn_is_fitted__():
            raise FileError("holds no fitted encoder. Fit the encoder before you save it.")
    return encoder


def write_encoder(encoder: TableEncoder, path: StrPath) -> None:
    """Pickle an encoder, so that the file appears whole or not at all."""
    with atomic_write(path) as stream:
        pickle.dump(encoder, stream, protocol=4)

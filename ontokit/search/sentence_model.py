"""Vectors of labels from a sentence model in ONNX (extra ``sentences``).

Only the model's graph, tokenizer and settings are read. None of its code is downloaded or run.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ontokit.errors import FileError, OntokitError, RemoteError
from ontokit.io import cache_files
from ontokit.util.arrays import Floats, spans
from ontokit.util.checks import require_extra
from ontokit.util.lazy import lazy
from ontokit.util.messages import listing

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
SETTINGS = POOLING, MODULES, LIMITS = (
    "1_Pooling/config.json",
    "modules.json",
    "sentence_bert_config.json",
)
EXAMPLE = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # For a model that states no limit.
BATCH_TEXTS = 32
# From (texts, tokens, width) to (texts, width), by the names that sentence-transformers uses.
POOLINGS: dict[str, Callable[[Floats], Any]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "lasttoken": lambda tokens: tokens[:, -1],
}


def sentence_vectors(model: str, texts: Sequence[str]) -> Floats:
    """A float32 vector of length 1 for each text, from a model's name on a hub or its directory."""
    require_extra("sentences", "huggingface_hub", "onnxruntime", "tokenizers")
    directory = Path(model).expanduser()
    directory = directory.resolve() if directory.is_dir() else _from_hub(str(model))
    present = [n for n in (*GRAPHS, TOKENIZER, *SETTINGS) if (directory / n).is_file()]
    graph = _graph_among(present, model)
    stats = [(directory / name).stat() for name in present]
    version = tuple((stat.st_size, stat.st_mtime_ns) for stat in stats)
    return _opened(directory, graph, version).vectors(texts)


def _graph_among(files: Sequence[str], model: str) -> str:
    """The name of the ONNX file. Raises an error unless it and the tokenizer are there."""
    if not (graphs := [name for name in GRAPHS if name in files]):
        raise FileError(
            f"The sentence model '{model}' has no ONNX file ({' or '.join(GRAPHS)}). "
            f"Export it to ONNX, or use a model such as '{EXAMPLE}'."
        )
    if TOKENIZER not in files:
        raise FileError(f"The sentence model '{model}' has no {TOKENIZER}.")
    return graphs[0]


def _from_hub(name: str) -> Path:
    """The model's directory in Hugging Face's cache. Only the first use needs the network."""
    hub = import_module("huggingface_hub")
    try:
        if isinstance(tokenizer := hub.try_to_load_from_cache(name, TOKENIZER), str):
            directory = Path(tokenizer).parent
            if any((directory / graph).is_file() for graph in GRAPHS):
                return directory
        files = hub.list_repo_files(name)
        graph = _graph_among(files, name)
        # The graph comes last, so that a download that was cut short never looks complete.
        wanted = [file for file in (*SETTINGS, TOKENIZER, f"{graph}_data", graph) if file in files]
        paths = {file: hub.hf_hub_download(name, file) for file in wanted}
    except OntokitError:
        raise
    except (hub.errors.HFValidationError, hub.errors.RepositoryNotFoundError):
        raise FileError(
            f"The sentence model '{name}' is neither a directory nor a model on Hugging Face that "
            f"you have access to. A name looks like '{EXAMPLE}'."
        ) from None
    except Exception as error:  # The kinds depend on the hub's HTTP library.
        raise RemoteError(
            f"The sentence model '{name}' is not a directory, and cannot be downloaded from "
            f"Hugging Face. Check the name and the network, or give a directory. Cause: {error}"
        ) from error
    return Path(paths[TOKENIZER]).parent


@contextmanager
def _using(path: Path) -> Iterator[None]:
    """Name the file in any error. onnxruntime's errors have no base class but Exception."""
    try:
        yield
    except Exception as error:
        raise FileError(f"Cannot use {path} in a sentence model: {error}") from error


class SentenceModel:
    """A model's files, and the vectors computed so far. ``version`` changes when the files do."""

    def __init__(self, directory: Path, graph: str, version: object) -> None:
        self._directory, self._graph = directory, directory / graph
        self._key = cache_files.key_for("sentences", str(directory), version)
        self._known: dict[str, Floats] = {}
        if stored := cache_files.read_sections(self._key):
            texts = json.loads(bytes(stored["texts"]))
            vectors = np.frombuffer(bytes(stored["vectors"]), np.float32).reshape(len(texts), -1)
            self._known.update(zip(texts, vectors, strict=True))
        self._stored = len(self._known)

    def vectors(self, texts: Sequence[str]) -> Floats:
        if not len(texts):
            return self.vectors(["width"])[:0]
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(dict(self._computed(new)))
        if len(self._known) > 1.1 * self._stored:  # A few new texts are not worth a rewrite.
            known = self._known.copy()
            names, rows = json.dumps(list(known)).encode(), np.array(list(known.values()))
            cache_files.write_sections(self._key, {"texts": names, "vectors": rows.tobytes()})
            self._stored = len(known)
        return np.array([self._known[text] for text in texts])

    def _computed(self, texts: list[str]) -> Iterator[tuple[str, Floats]]:
        """A batch holds texts of one length, so there is no padding to change a vector."""
        by_length = defaultdict(list)
        for text, encoding in zip(texts, self._tokenizer.encode_batch(texts), strict=True):
            by_length[len(encoding.ids)].append((text, encoding.ids))
        for group in by_length.values():
            for span in spans(len(group), BATCH_TEXTS):
                batch, ids = zip(*group[span], strict=True)
                yield from zip(batch, self._run(np.array(ids, np.int64)), strict=True)

    def _run(self, ids: Any) -> Floats:
        session, (output, poolings) = self._session, self._pooling
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        needed = {item.name for item in session.get_inputs()}
        with _using(self._graph):
            (found,) = session.run([output], {n: v for n, v in given.items() if n in needed})
            if found.ndim != (3 if poolings else 2):
                raise ValueError(f"its output '{output}' is not a vector for each token.")
        rows = np.hstack([POOLINGS[name](found) for name in poolings] or [found]).astype(np.float32)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))

    @contextmanager
    def _settings(self, name: str) -> Iterator[Any]:
        with _using(path := self._directory / name):
            yield json.loads(path.read_bytes()) if path.is_file() else {}

    @lazy
    def _session(self) -> Any:
        with _using(self._graph):
            runtime = import_module("onnxruntime")
            return runtime.InferenceSession(str(self._graph), providers=["CPUExecutionProvider"])

    @lazy
    def _tokenizer(self) -> Any:
        tokenizers = import_module("tokenizers")
        with self._settings(LIMITS) as limits:
            most = limits.get("max_seq_length")
        with _using(path := self._directory / TOKENIZER):
            tokenizer = tokenizers.Tokenizer.from_file(str(path))
            tokenizer.padding = None
            if most or tokenizer.truncation is None:
                tokenizer.truncation = tokenizers.Truncation(most or MAX_TOKENS)
            return tokenizer.compile()

    @lazy
    def _pooling(self) -> tuple[str, list[str]]:
        """The output to read, and its poolings: none if the graph does its own."""
        outputs = [item.name for item in self._session.get_outputs()]
        if "sentence_embedding" in outputs:
            return "sentence_embedding", []
        with self._settings(MODULES) as modules:
            kinds = {module["type"].rpartition(".")[2] for module in modules}
            if others := sorted(kinds - {"Transformer", "Pooling", "Normalize"}):
                raise ValueError(f"its ONNX file lacks the layers {listing(others)}.")
        with self._settings(POOLING) as settings:
            # The mode is either named, or marked by flags such as pooling_mode_cls_token.
            flags = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
            marked = [flag.removeprefix("pooling_mode_").rsplit("_token")[0] for flag in flags]
            names = np.atleast_1d(settings.get("pooling_mode") or marked or "mean").tolist()
            if unknown := [name for name in names if name not in POOLINGS]:
                raise ValueError(f"the pooling {listing(unknown)} is not {listing(POOLINGS)}.")
        return outputs[0], names


_opened = lru_cache(maxsize=2)(SentenceModel)

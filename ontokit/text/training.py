"""Train skip-gram vectors with gensim. The sequences are spooled to disk, to save memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from ontokit.errors import FileError
from ontokit.util.arrays import Floats, spans
from ontokit.util.checks import check_integer, check_seed, require_extra
from ontokit.util.progress import PROGRESS_DELAY, progress

LONGEST = 10_000  # gensim silently drops the tokens of a sequence beyond this many.
_DELIMITER = "\x1f"


@dataclass(frozen=True)
class SkipGram:
    """The training options of ``ConceptVectors.train``, checked before the corpus is read."""

    dim: int
    window: int
    epochs: int
    min_count: int
    n_jobs: int
    random_state: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            checked = check_seed(value) if name == "random_state" else check_integer(name, value)
            object.__setattr__(self, name, checked)
        require_extra("text", "gensim")

    def train(self, sequences: Iterable[list[str]]) -> tuple[list[str], Floats, list[int], int]:
        """The tokens with their vectors and counts, and the number of documents."""
        from gensim.models import Word2Vec

        with TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n") as spool:
            counts, documents, lines = Counter[str](), 0, 0
            for sequence in sequences:
                counts.update(sequence)
                documents += 1
                for span in spans(len(sequence), LONGEST):
                    spool.write(_DELIMITER.join(sequence[span]) + "\n")
                    lines += 1
            frequent = sum(count >= self.min_count for count in counts.values())
            if frequent < 2 or lines == counts.total():
                raise FileError("No two concepts occur together in the corpus: nothing to learn.")
            model = Word2Vec(
                vector_size=self.dim,
                window=self.window,
                min_count=self.min_count,
                sg=1,
                hs=1,
                negative=0,
                workers=self.n_jobs,
                seed=self.random_state,
            )
            model.build_vocab_from_freq(counts, corpus_count=lines)
            with progress("Training", self.epochs * lines, PROGRESS_DELAY) as advance:
                model.train(_Spooled(spool, advance), total_examples=lines, epochs=self.epochs)
        tokens = list(model.wv.index_to_key)
        return tokens, model.wv.vectors, [counts[token] for token in tokens], documents


@dataclass
class _Spooled:
    """The spooled sequences, which gensim reads again for each epoch."""

    spool: IO[str]
    advance: Callable[[int], None]

    def __iter__(self) -> Iterator[list[str]]:
        self.spool.seek(0)
        for line in self.spool:
            yield line[:-1].split(_DELIMITER)
            self.advance(1)

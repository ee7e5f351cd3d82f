"""Skip-gram by gensim, on sequences that are spooled to disk so that memory need not hold them."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from ontokit.errors import FileError
from ontokit.util.arrays import Floats, spans
from ontokit.util.checks import check_integer, check_seed, require_extra
from ontokit.util.progress import PROGRESS_DELAY, progress

LONGEST = 10_000  # gensim silently drops what a sequence has beyond this.
_APART = "\x1f"


@dataclass(frozen=True)
class SkipGram:
    dim: int
    window: int
    epochs: int
    min_count: int
    n_jobs: int
    random_state: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_seed(value) if name == "random_state" else check_integer(name, value)
        require_extra("text", "gensim")

    def train(self, sequences: Iterable[list[str]]) -> tuple[list[str], Floats, list[int], int]:
        """The tokens with their vectors and counts, and the number of documents."""
        from gensim.models import Word2Vec

        with tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="replace", newline="\n"
        ) as spool:
            counts, documents, lines = Counter[str](), 0, 0
            for sequence in sequences:
                counts.update(sequence)
                documents += 1
                for span in spans(len(sequence), LONGEST):
                    lines += bool(spool.write(_APART.join(sequence[span]) + "\n"))
            if (
                sum(count >= self.min_count for count in counts.values()) < 2
                or lines == counts.total()
            ):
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
    spool: IO[str]
    advance: Callable[[int], None]

    def __iter__(self) -> Iterator[list[str]]:
        self.spool.seek(0)
        for line in self.spool:
            yield line[:-1].split(_APART)
            self.advance(1)

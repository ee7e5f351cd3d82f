"""A matrix of scores that is computed in strips of rows, so that it need not fit in memory."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ontokit.errors import OptionError
from ontokit.io.files import atomic_write
from ontokit.util.arrays import Floats, Ints, spans
from ontokit.util.checks import check_integer
from ontokit.util.memory import check_memory
from ontokit.util.messages import quote
from ontokit.util.progress import with_progress
from ontokit.util.threads import map_in_threads

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

STRIP_CELLS = 1 << 25
MAX_INSERTED = 200  # Up to this k, insertion finds a row's best cells sooner than a sort.


@dataclass(frozen=True)
class ScoreMatrix:
    """A matrix that is not computed yet. ``fill(rows, out)`` writes rows to a float32 array."""

    shape: tuple[int, int]
    fill: Callable[[slice, Floats], object]
    n_jobs: int | None

    def result(self, threshold: float | None, out: Any) -> Any:
        """The whole matrix: dense, sparse from ``threshold`` up, or written to ``out``."""
        if threshold is not None and out is not None:
            raise OptionError("Give threshold or out, not both.")
        if threshold is not None:
            return self._sparse(threshold)
        if isinstance(out, str | os.PathLike):
            return self._in_file(out)
        if out is None:
            what = f"A {self.shape[0]:,} x {self.shape[1]:,} matrix"
            remedy = "Pass threshold= or out=, or ask for a neighbour_graph."
            check_memory(4 * math.prod(self.shape), what, remedy)
            out = np.empty(self.shape, np.float32)
        elif not (
            isinstance(out, np.ndarray)
            and out.shape == self.shape
            and out.dtype.kind == "f"
            and out.flags.writeable
        ):
            raise OptionError(
                f"out must be a path, or a writeable array of floats of shape {self.shape}."
            )
        if out.dtype == np.float32 and out.flags.c_contiguous:
            self.fill(slice(0, self.shape[0]), np.asarray(out))
        else:
            for span, strip in self.strips():
                out[span] = strip
        return out

    def strips(self) -> Iterator[tuple[slice, Floats]]:
        """Yield each strip's rows and scores. The next strip overwrites the same buffer."""
        parts = spans(self.shape[0], STRIP_CELLS // max(self.shape[1], 1))
        buffer = np.empty((parts[0].stop if parts else 0, self.shape[1]), np.float32)
        for span in with_progress(parts, len(parts), "Scoring"):
            self.fill(span, strip := buffer[: span.stop - span.start])
            yield span, strip

    def _in_file(self, path: str | os.PathLike[str]) -> Floats:
        if not os.fspath(path).endswith(".npy"):
            raise OptionError(f"{path}: out must name a .npy file.")
        with atomic_write(path) as stream:
            header = {"descr": "<f4", "fortran_order": False, "shape": self.shape}
            np.lib.format.write_array_header_1_0(stream, header)
            for _, strip in self.strips():
                stream.write(strip.astype("<f4", copy=False).ravel().data)
        mapped: Floats = np.load(os.path.expanduser(path), mmap_mode="r+")  # noqa: PTH111
        return mapped

    def _sparse(self, threshold: float) -> csr_matrix:
        from scipy.sparse import csr_matrix

        if not isinstance(threshold, Real) or math.isnan(threshold):
            raise OptionError(f"threshold must be a number, not {quote(threshold)}.")
        values, columns, sizes = [np.empty(0, np.float32)], [np.empty(0, np.int32)], [[0]]
        for span, strip in self.strips():
            cells = np.flatnonzero(strip >= np.float32(threshold))
            values.append(strip.ravel()[cells])
            columns.append((cells % self.shape[1]).astype(np.int32))
            row_starts = np.searchsorted(cells, np.arange(len(strip) + 1) * self.shape[1])
            sizes.append(np.diff(row_starts).tolist())
            what = f"The sparse result of {span.stop:,} rows"
            check_memory(8 * sum(map(len, values)), what, "Raise threshold.")
        starts = np.cumsum(np.concatenate(sizes))
        return csr_matrix((np.concatenate(values), np.concatenate(columns), starts), self.shape)

    def top(self, k: int, own: Ints | None = None, own_first: bool = False) -> tuple[Ints, Floats]:
        """The columns and scores of each row's ``k`` best cells. Ties go to the lower column.

        ``own`` gives each row's own column. That column is left out, or with ``own_first`` it
        comes first, in addition to the ``k``.
        """
        k, available = check_integer("k", k), self.shape[1]
        if own_first:
            k += 1
        elif own is not None:
            available -= 1
        k = max(min(k, available), 0)
        check_memory(12 * k * self.shape[0], "The result", "Lower k.")
        columns = np.empty((self.shape[0], k), np.int64)
        scores = np.empty((self.shape[0], k), np.float32)
        for span, strip in self.strips() if k else ():
            if own is not None:
                strip[np.arange(len(strip)), own[span]] = np.inf if own_first else -np.inf
            columns[span] = self._best(strip, k)
            scores[span] = np.take_along_axis(strip, columns[span], 1)
        return columns, scores

    def _best(self, strip: Floats, k: int) -> Ints:
        from ontokit.similarity.kernels.rows import top_columns

        def work(span: slice) -> Ints:
            if k > MAX_INSERTED:
                return np.argsort(-strip[span], axis=1, kind="stable")[:, :k]
            return top_columns(strip[span], k)

        return np.concatenate(map_in_threads(work, spans(len(strip), 256), self.n_jobs))

    def neighbour_graph(self, k: int, is_square: bool, greatest: float) -> csr_matrix:
        """Distances as scikit-learn's KNeighborsTransformer gives them: k + 1 to a row, sorted."""
        from scipy.sparse import csr_matrix

        k = check_integer("k", k)
        rows = np.arange(self.shape[0])
        columns, scores = self.top(k, rows, own_first=True) if is_square else self.top(k + 1)
        distances = np.maximum(greatest - scores.astype(np.float64), 0).ravel()
        starts = np.arange(len(rows) + 1) * columns.shape[1]
        return csr_matrix((distances, columns.ravel(), starts), self.shape)

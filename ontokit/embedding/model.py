"""What an encoder learns in ``fit``, and the rows that follow from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, hstack

from ontokit.embedding import vectors
from ontokit.embedding.autoencoder import Layers, encode, train_autoencoder
from ontokit.embedding.space import VIRTUAL_ROOT_NAME, Space
from ontokit.errors import OptionError
from ontokit.util.arrays import Floats, Ints, Ragged, spans
from ontokit.util.checks import check_seed
from ontokit.util.memory import check_memory
from ontokit.util.messages import quote

Rows: TypeAlias = "Floats | csr_matrix"

Support: TypeAlias = tuple[Ints, Ints]  # Sorted nodes, and the training rows for each.

CHUNK_CELLS = 1 << 25
MAX_CHUNK_ROWS = 1 << 16


@dataclass(frozen=True)
class Settings:
    method: str
    aggregate: str
    dim: int | None
    compression: str
    seed: int
    one_hot: bool = False

    def is_projected(self, space: Space) -> bool:
        """Whether rows are a random projection of ancestors, which needs nothing from ``fit``."""
        return self.dim is not None and self.compression == "random" and space.is_hierarchy

    def uses_ancestors(self, space: Space) -> bool:
        return self.method == "ancestors" or self.is_projected(space)

    @property
    def is_sparse(self) -> bool:
        return self.method == "ancestors" and self.dim is None


def check_method(settings: Settings, space: Space) -> None:
    if settings.one_hot and not settings.is_sparse:
        raise OptionError('one_hot goes with method="ancestors", and no dim.')
    if not settings.uses_ancestors(space):
        return
    if not space.is_hierarchy:
        raise OptionError(f'method="ancestors" is for codes, not for {space.scorer!r}.')
    if space.sim.measure not in vectors.SPARSE_MEASURES:
        option = "dim=" if settings.is_projected(space) else 'method="ancestors"'
        raise OptionError(
            f"{option} needs the measure ps or resnik. For {quote(space.sim.measure)}, use "
            'method="similarity", and with dim= also compression="svd" (--compression svd).'
        )
    if space.sim.engine.zero_across_roots:
        raise OptionError('across_roots="zero" needs method="similarity".')


@dataclass(frozen=True)
class Variable:
    """One input column, or the pool of them all. Supports count training rows.

    ``columns`` holds the nodes that are features before any compression, or is None for all.
    """

    name: str
    space: Space
    seen: Ints
    seen_support: Ints
    columns: Ints | None
    support: Ints
    components: Floats | None = None
    layers: Layers = ()
    exact: Ints | None = None  # Places in ``seen`` of the codes that also get a one-hot column.

    @property
    def title(self) -> str:
        return self.name if self.space.version is None else f"{self.name}_{self.space.version}"


@dataclass(frozen=True)
class Model:
    """Methods take ``bags``: for each variable, each row's concepts, sorted and without repeats."""

    settings: Settings
    variables: Sequence[Variable]
    known: Sequence[Space] = ()  # With versions that have no features, but are linked and mapped.

    @classmethod
    def fit(
        cls,
        settings: Settings,
        counted: Sequence[tuple[str, Space, Support, Support]],
        least: int | None,
        known: Sequence[Space],
    ) -> Model:
        """Each variable comes with the concepts that were seen, and with their ancestors."""
        model = cls(settings, ())
        return cls(settings, [model._fit_variable(*each, least) for each in counted], known)

    @property
    def spaces(self) -> list[Space]:
        return list({id(v.space): v.space for v in self.variables}.values())

    def knowing(self, terms: Sequence[str] | None) -> Model:
        """For bags that number these terms, of which the first are the fitted ones."""
        if terms is None:
            return self
        space = replace(self.spaces[0], terms=terms)
        return replace(self, variables=[replace(v, space=space) for v in self.variables])

    def _fit_variable(
        self, name: str, space: Space, own: Support, above: Support, least: int | None
    ) -> Variable:
        (seen, seen_support), settings = own, self.settings
        if settings.is_projected(space) and least is None:
            return Variable(name, space, seen, seen_support, None, seen_support[:0])
        nodes, support = above if settings.uses_ancestors(space) else own
        kept = support >= (least or 1)
        variable = Variable(name, space, seen, seen_support, nodes[kept], support[kept])
        if settings.one_hot:
            return replace(variable, exact=np.flatnonzero(seen_support >= (least or 1)))
        if settings.dim is None or settings.is_projected(space):
            return variable
        return self._compressed(variable, settings.dim)

    def _compressed(self, variable: Variable, dim: int) -> Variable:
        settings, width = self.settings, len(variable.support)
        if settings.compression == "random":
            assert variable.columns is not None
            signs = vectors.directions(variable.space.named(variable.columns), dim, settings.seed)
            return replace(variable, components=signs.T)
        most = min(len(variable.seen), width) if settings.compression == "svd" else width
        if dim > most:
            how = "SVD" if settings.compression == "svd" else "an autoencoder"
            where = "" if variable.name == "x0" else f" for {variable.title}"
            raise OptionError(f"dim={dim} is more than the {most} that {how} can give{where}.")
        if not settings.uses_ancestors(variable.space):
            size = 4 * len(variable.seen) * width
            check_memory(size, "The matrix to compress", 'Use method="ancestors".')
        rows = self._uncompressed(variable, Ragged.singles(variable.seen))
        if settings.compression == "autoencoder":
            return replace(variable, layers=train_autoencoder(rows, dim, settings.seed))
        from sklearn.utils.extmath import randomized_svd

        axes = randomized_svd(rows, dim, random_state=check_seed(settings.seed))[2]
        return replace(variable, components=np.asarray(axes, np.float32))

    def renamed(self, names: Sequence[str]) -> Model:
        """A name for each variable, which its versions share."""
        new = dict(zip(self.names, names, strict=True))
        return replace(self, variables=[replace(v, name=new[v.name]) for v in self.variables])

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(variable.name for variable in self.variables))

    def width_of(self, variable: Variable) -> int:
        exact = 0 if variable.exact is None else len(variable.exact)
        return self.settings.dim or len(variable.support) + exact

    @property
    def width(self) -> int:
        return sum(map(self.width_of, self.variables))

    def transform(self, bags: Sequence[Ragged]) -> Rows:
        count = bags[0].length
        if self.settings.is_sparse:
            return self._rows(bags)
        self.check_fits(count)
        if len(self._spans(count)) <= 1:
            return self._rows(bags)
        out = np.empty((count, self.width), np.float32)
        for span, rows in self.chunks(bags):
            out[span] = rows
        return out

    def check_fits(self, count: int) -> None:
        check_memory(
            4 * count * self.width,
            f"A dense result of {count:,} rows and {self.width:,} columns",
            'Use method="ancestors" with its sparse output, or a small dim=, '
            "or write it to a file in chunks with export.",
        )

    def chunks(self, bags: Sequence[Ragged]) -> Iterator[tuple[slice, Rows]]:
        """The same rows, in pieces of bounded size even when made dense."""
        for span in self._spans(bags[0].length):
            yield span, self._rows([lists.part(span) for lists in bags])

    def _spans(self, count: int) -> list[slice]:
        widest = max(
            self.width,
            *(len(v.support) for v in self.variables if v.components is not None or v.layers),
            1,
        )
        return spans(count, min(CHUNK_CELLS // widest, MAX_CHUNK_ROWS))

    def _rows(self, bags: Sequence[Ragged]) -> Rows:
        blocks = [self.block(*pair) for pair in zip(self.variables, bags, strict=True)]
        if len(blocks) == 1:
            return blocks[0]
        return hstack(blocks, format="csr") if self.settings.is_sparse else np.hstack(blocks)

    def block(self, variable: Variable, bags: Ragged) -> Rows:
        rows = self._uncompressed(variable, bags)
        if variable.exact is not None:
            exact = vectors.one_hot(bags, len(variable.space.ids), variable.seen[variable.exact])
            return hstack([rows, exact], format="csr")
        if variable.components is not None:
            return np.asarray(rows @ variable.components.T)
        if variable.layers:
            return np.where(bags.sizes[:, np.newaxis] > 0, encode(variable.layers, rows), 0)
        if (dim := self.settings.dim) is not None:
            sim = variable.space.sim
            return vectors.project(sim, rows, variable.columns, dim, self.settings.seed)
        return rows

    def _uncompressed(self, variable: Variable, bags: Ragged) -> Rows:
        (concepts, lists), space = bags.compacted(), variable.space
        if self.settings.uses_ancestors(space):
            sparse = vectors.ancestor_vectors(space.sim, concepts)
            sparse = sparse if variable.columns is None else sparse[:, variable.columns]
            return vectors.aggregate_sparse(lists, sparse, self.settings.aggregate)
        assert variable.columns is not None
        return vectors.aggregate_similarities(
            space, concepts, lists, variable.columns, self.settings.aggregate
        )

    def features(self) -> pd.DataFrame:
        rows: list[tuple[object, ...]] = []
        for variable in self.variables:
            title, version = variable.title, variable.space.version
            if self.settings.dim is not None:
                rows += [
                    (f"{title}_dim{n}", *[None] * 4, version) for n in range(self.settings.dim)
                ]
                continue
            assert variable.columns is not None
            for node, n in zip(variable.columns.tolist(), variable.support.tolist(), strict=True):
                id_, label, depth = variable.space.described(node)
                rows.append((f"{title}_{id_ or VIRTUAL_ROOT_NAME}", id_, label, depth, n, version))
            for place in () if variable.exact is None else variable.exact.tolist():
                id_, label, depth = variable.space.described(int(variable.seen[place]))
                n = int(variable.seen_support[place])
                rows.append((f"{title}_is_{id_}", id_, label, depth, n, version))
        columns = ["name", "concept", "label", "depth", "support", "version"]
        frame = pd.DataFrame(rows, columns=columns)
        return frame if self.spaces[0].version is not None else frame.drop(columns="version")

    def effects(self, weights: Floats, concepts: Ints | None) -> pd.DataFrame:
        """For each variable and concept, its row times each row of ``weights``."""
        frames, start = [], 0
        titles = ["effect"] if len(weights) == 1 else [f"effect_{n}" for n in range(len(weights))]
        for variable in self.variables:
            codes, space = variable.seen if concepts is None else concepts, variable.space
            own = weights[:, start : (start := start + self.width_of(variable))].T
            alone = replace(self, variables=[variable])
            effects = np.empty((len(codes), len(weights)))
            for span, rows in alone.chunks([Ragged.singles(codes)]):
                effects[span] = rows @ own
            support = np.zeros(len(space.ids), np.int64)
            support[variable.seen] = variable.seen_support
            columns = {
                "variable": variable.title,
                "concept": space.named(codes),
                "label": [space.described(p)[1] for p in codes.tolist()],
                "support": support[codes],
            }
            frames.append(pd.DataFrame(columns | dict(zip(titles, effects.T, strict=True))))
        return pd.concat(frames, ignore_index=True)

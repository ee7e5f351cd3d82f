"""Read any corpus as one sequence of tokens for each document: concept ids, and perhaps words."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ontokit.errors import FileError, OptionError
from ontokit.io.corpus import Corpus, CorpusLike, is_table, read_files
from ontokit.io.encoding import lines_of, preview
from ontokit.io.files import Stream
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.text.annotator_formats import MMI_LINE, PUBTATOR_TEXT, Lines, read_mmi, read_pubtator
from ontokit.text.normalisation import WORD, StringCache, plain
from ontokit.text.span_finder import SpanFinder
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

FORMATS = ("auto", "text", "ids", "codes", "pubtator", "mmi")
SAMPLE = 200  # The number of lines or rows from which the format is detected.


def word_token(poset: Poset, word: str) -> str:
    """The token of a word that names no concept. A prefix keeps it distinct from any id."""
    word = plain(word)
    return f"word:{word}" if word in poset.names.by_id else word


class Sequences:
    """Iterates once over a corpus, and yields the tokens of each document that has any.

    The arguments are those of ``ConceptVectors.train``. Afterwards ``format`` is the input format
    that was detected.
    """

    def __init__(
        self,
        poset: Poset,
        corpus: CorpusLike,
        input_format: str = "auto",
        column: str | Sequence[str] | None = None,
        group_by: str | None = None,
        keep_words: bool = False,
    ) -> None:
        check_choice("input_format", input_format, FORMATS)
        self.poset, self.corpus, self.keep_words = poset, corpus, keep_words
        self.group_by = group_by
        self.columns = [column] if isinstance(column, str) else list(column or ())
        self.format = "codes" if group_by and input_format == "auto" else input_format
        if group_by and self.format != "codes":
            raise OptionError("group_by is for a table of codes.")
        if self.format == "text" and len(self.columns) > 1:
            raise OptionError("Name one column of text. To use several, join them first.")
        self._ids, self._unknown = StringCache(self._concept), Counter[str]()
        self._finder = SpanFinder(poset)

    def __iter__(self) -> Iterator[list[str]]:
        known, ids, tokens = 0, self.poset.names.by_id, 0
        for sequence in self._sequences():
            if sequence:
                tokens += len(sequence)
                known = known or any(token in ids for token in sequence)
                yield sequence
        name = Corpus(self.corpus).name
        if self.keep_words and self.format != "text":
            raise OptionError(f"keep_words is for text, and {name} was read as {self.format}.")
        if not tokens or (self.format == "text" and not known):
            raise FileError(f"{name}: read as {self.format}, it holds no concept of this ontology.")
        if self._unknown:
            warn(
                f"{name}: {plural(len(self._unknown), 'id')} are not in the ontology, and are kept "
                f"as they are: {listing(self._unknown, 3)}."
            )

    def _sequences(self) -> Iterable[list[str]]:
        corpus: Any = self.corpus
        is_path = isinstance(corpus, str | os.PathLike)
        if self.format == "codes" or hasattr(corpus, "columns") or (is_path and self._is_table()):
            return self._from_table()
        if not is_path:
            return self._from_memory(corpus.values() if isinstance(corpus, dict) else corpus)
        if self.format == "text" or self.columns:
            return self._annotated(Corpus(corpus, *self.columns[:1]))
        return read_files(corpus, partial(self._in_file, Corpus(corpus)))

    def _is_table(self) -> bool:
        is_lines = self.format in ("ids", "pubtator", "mmi") and not self.columns
        return not is_lines and (is_table(str(self.corpus)) or len(self.columns) > 1)

    def _from_memory(self, items: Iterable[Any]) -> Iterable[list[str]]:
        items = iter(Corpus(items).source)  # type: ignore[arg-type]
        head = list(islice(items, SAMPLE))
        if any(isinstance(item, list | tuple | np.ndarray) for item in head):
            self.format = "ids"
            return map(self._resolved, chain(head, items))
        if any(isinstance(item, os.PathLike) for item in head):
            read = partial(self._in_file, Corpus(""))
            return chain.from_iterable(read_files(path, read) for path in chain(head, items))
        lines = [(n, text) for n, text in enumerate(head, 1) if isinstance(text, str)]
        if self._detected(lines) == "ids":
            return (self._resolved(_split(text)) for _, text in Corpus(chain(head, items)))
        return self._annotated(Corpus(chain(head, items)))

    def _in_file(
        self, reader: Corpus, name: str, stream: Stream, is_one_of_many: bool
    ) -> Iterator[list[str]]:
        sample = preview(stream.peek(1 << 16)).splitlines(keepends=True)
        kind = self._detected(list(enumerate(sample[:SAMPLE], 1)))
        if kind == "text":
            yield from self._annotated(reader.read_file(name, stream, is_one_of_many))
            return
        readers: dict[str, Callable[[str, Lines], Iterable[list[str]]]] = {
            "mmi": read_mmi,
            "pubtator": read_pubtator,
            "ids": lambda _, lines: (_split(line) for _, line in lines),
        }
        yield from map(self._resolved, readers[kind](name, lines_of(name, stream)))

    def _detected(self, lines: list[tuple[int, str]]) -> str:
        """The input format, detected from these lines unless an earlier file has decided it."""
        texts = [text for _, text in lines if text.strip()]
        if self.format == "auto" and texts:
            if any(map(MMI_LINE.match, texts)):
                self.format = "mmi"
            elif any(map(PUBTATOR_TEXT.match, texts)):
                self.format = "pubtator"
            else:
                self.format = "ids" if self._are_codes(texts) else "text"
        return "text" if self.format == "auto" else self.format

    def _are_codes(self, texts: Iterable[str]) -> bool:
        """Whether over 90% of the tokens are ids or contain a digit, which prose does not reach."""
        tokens, ids = [token for text in texts for token in _split(text)], self.poset.names.by_id
        codes = sum(token in ids or any(map(str.isdigit, token)) for token in tokens)
        return codes > 0.9 * len(tokens)

    def _concept(self, given: str) -> str:
        """The id that a token names, perhaps with a prefix such as MESH: or without its dot.

        An unknown token is recorded for a warning, and kept without any MESH: or UMLS: prefix.
        """
        matcher = matcher_for(self.poset)
        prefix, _, rest = given.partition(":")
        for form in (given, *([rest] if rest and not rest.isdecimal() else [])):
            if (node := matcher.by_code(form).position) >= 0:
                return self.poset.names.ids[node]
        self._unknown[given] += 1
        return rest if prefix.upper() in ("MESH", "UMLS") else given

    def _resolved(self, ids: Iterable[str]) -> list[str]:
        is_list = isinstance(ids, Iterable) and not isinstance(ids, str)
        if not is_list or not all(isinstance(id_, str) for id_ in ids):
            raise OptionError(f"A sequence must be a list of ids as strings, not {quote(ids)}.")
        return [self._ids[id_] for id_ in ids if id_]

    def _annotated(self, documents: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
        self.format, ids = "text", self.poset.names.ids
        words = StringCache(lambda word: word_token(self.poset, word))
        for _, text in documents:
            spans = self._finder.find(text)
            if not self.keep_words:
                yield [ids[nodes[0]] for _, _, nodes in spans]
                continue
            tokens, done = [], 0
            for start, end, nodes in spans:
                tokens += [*map(words.__getitem__, WORD.findall(text, done, start)), ids[nodes[0]]]
                done = end
            yield [t for t in (*tokens, *map(words.__getitem__, WORD.findall(text, done))) if t]

    def _from_table(self) -> Iterable[list[str]]:
        from ontokit.io.tables import find_column, find_columns, keys_of, read_table
        from ontokit.linking.cells import link_cells
        from ontokit.linking.versions import ONE_VERSION, warn_of_versions
        from ontokit.terminologies.catalogue import VERSION_COLUMN

        corpus: Any = self.corpus
        is_frame, keys = hasattr(corpus, "columns"), [self.group_by] if self.group_by else []
        several = len(self.columns) > 1 or re.search(r"\.\.|[*,]", "".join(self.columns))
        if self.format == "auto" and not several:
            sample = islice(Corpus(corpus, *self.columns), SAMPLE)
            self.format = "codes" if self._are_codes(text for _, text in sample) else "text"
        if self.format == "text":
            return self._annotated(Corpus(corpus, *self.columns[:1]))
        if not self.columns:
            raise OptionError("Name the column or columns of codes (--column).")
        self.format = "codes"
        wanted = [*self.columns, *keys]
        table = corpus if is_frame else read_table(corpus, wanted, only=True, also=[VERSION_COLUMN])
        warn_of_versions(table, self.columns, ONE_VERSION)
        with prefix_errors(Corpus(corpus).name):
            cells = [table[name] for name in find_columns(table.columns, self.columns)]
            key = table[find_column(table.columns, keys[0])] if keys else None
            groups = None if key is None else keys_of(key).factorize()[0]
            linked = link_cells(self.poset, cells, pool=True, groups=groups, on_unmatched="ignore")
        linked.summary.warn()
        bags = linked.bags[0]
        # Shuffle each list: it has no order, and sorted by id only relatives would share a window.
        random, ids = np.random.default_rng(0), np.array(self.poset.names.ids, object)
        lists = (bags.row(row).copy() for row in range(bags.length))
        return (ids[random.permutation(nodes)].tolist() for nodes in lists)


def _split(line: str) -> list[str]:
    return re.findall(r"[^\s,;|]+", line)

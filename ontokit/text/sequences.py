"""Read any corpus as one sequence of tokens for each document: concept ids, and perhaps words."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ontokit.errors import FileError, OptionError
from ontokit.io.corpus import Corpus, CorpusLike, has_columns, is_table, read_files
from ontokit.io.encoding import lines_of, preview
from ontokit.io.files import Stream
from ontokit.linking.matcher import matcher_for
from ontokit.poset import Poset
from ontokit.text.annotator_formats import MMI_LINE, PUBTATOR_LINE, Lines, read_mmi, read_pubtator
from ontokit.text.normalisation import WORD, StringCache, plain
from ontokit.text.span_finder import SpanFinder
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, plural, prefix_errors, quote, warn

FORMATS = ("auto", "text", "ids", "codes", "pubtator", "mmi")
LINE_FORMATS = ("ids", "pubtator", "mmi")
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
        self.input_format, self.group_by = input_format, group_by
        self.columns = [column] if isinstance(column, str) else list(column or ())
        self.format = "codes" if group_by and input_format == "auto" else input_format
        if group_by and self.format != "codes":
            raise OptionError("group_by is for a table of codes.")
        if self.format == "text" and len(self.columns) > 1:
            raise OptionError("Name one column of text. To use several, join them first.")
        self._ids, self._unknown = StringCache(self._concept), Counter[str]()
        self._notes = Counter[str]()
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
        if self.input_format not in ("auto", self.format):
            warn(f"input_format= is not used: {name} can only be read as {self.format}.")
        notes = [note.format(count) for note, count in self._notes.items() if count]
        if self._unknown:
            unknown = f"{plural(len(self._unknown), 'id')} are not in the ontology"
            notes.insert(0, f"{unknown}, and are kept as they are: {listing(self._unknown, 3)}.")
        if notes:
            warn(f"{name}: {' '.join(notes)}")

    def _sequences(self) -> Iterable[list[str]]:
        corpus: Any = self.corpus
        is_path = isinstance(corpus, str | os.PathLike)
        if self.format == "codes" or hasattr(corpus, "columns") or (is_path and self._is_table()):
            return self._from_table()
        if not is_path:
            return self._from_memory(corpus.values() if isinstance(corpus, dict) else corpus)
        if self.format == "text" or self.columns:
            return self._from_column(corpus)
        return read_files(corpus, partial(self._in_file, Corpus(corpus)))

    def _is_table(self) -> bool:
        is_lines = self.format in LINE_FORMATS and not self.columns
        return not is_lines and (is_table(str(self.corpus)) or len(self.columns) > 1)

    def _from_column(self, corpus: CorpusLike) -> Iterable[list[str]]:
        """Read a column as text, unless ``input_format`` says that it holds something else."""
        documents = Corpus(corpus, *self.columns[:1])
        if self.format in LINE_FORMATS:
            return self._from_texts(text for _, text in documents)
        return self._annotated(documents)

    def _from_memory(self, items: Iterable[Any]) -> Iterable[list[str]]:
        items = iter(Corpus(items).source)  # type: ignore[arg-type]
        head = list(islice(items, SAMPLE))
        items, paths = chain(head, items), [item for item in head if isinstance(item, os.PathLike)]
        if len(self.columns) == 1 and any(has_columns(str(path)) for path in paths):
            return self._from_column(items)
        if self.columns:
            warn("column= is not used: it is for a table, and the corpus is a list.")
        if any(isinstance(item, list | tuple | np.ndarray) for item in head):
            self.format = "ids"
            return map(self._resolved, items)
        if paths:
            return chain.from_iterable(
                read_files(path, partial(self._in_file, Corpus(path))) for path in items
            )
        return self._from_texts(text for _, text in Corpus(items))

    def _from_texts(self, texts: Iterator[str]) -> Iterable[list[str]]:
        """Read strings: documents, sequences of ids, or lines of another annotator's output."""
        head = list(islice(texts, SAMPLE))
        texts, kind = chain(head, texts), self._detected(head)
        if kind == "ids":
            return (self._resolved(_split(text)) for text in texts)
        if kind == _annotator_of([line for text in head for line in _lines(text)[:SAMPLE]]):
            lines = chain.from_iterable(map(_lines, texts))
            return self._in_lines(kind, "The corpus", enumerate(lines, 1))
        return self._annotated(("", text) for text in texts)

    def _in_file(
        self, reader: Corpus, name: str, stream: Stream, is_one_of_many: bool
    ) -> Iterator[list[str]]:
        kind = self._detected(preview(stream.peek(1 << 16)).splitlines()[:SAMPLE])
        if kind == "text":
            return self._annotated(reader.read_file(name, stream, is_one_of_many))
        return self._in_lines(kind, name, lines_of(name, stream))

    def _in_lines(self, kind: str, name: str, lines: Lines) -> Iterator[list[str]]:
        if kind == "ids":
            return (self._resolved(_split(line)) for _, line in lines)
        read = read_mmi if kind == "mmi" else read_pubtator
        return map(self._resolved, read(name, lines, self._notes))

    def _detected(self, lines: list[str]) -> str:
        """The input format, detected from these lines unless an earlier file has decided it."""
        texts = [text for text in lines if text.strip()]
        if self.format == "auto" and texts:
            self.format = _annotator_of(texts) or ("ids" if self._are_codes(texts) else "text")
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
        if self.format == "text" or (self.format in LINE_FORMATS and not several):
            return self._from_column(corpus)
        if not self.columns:
            raise OptionError("Name the column or columns of codes with column=.")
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


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _annotator_of(lines: list[str]) -> str | None:
    """The format of the annotator that wrote these lines, if one did."""
    if any(map(MMI_LINE.match, lines)):
        return "mmi"
    return "pubtator" if any(map(PUBTATOR_LINE.match, lines)) else None

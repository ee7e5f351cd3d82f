"""NCBI's taxdump, and the dumps that copy its format, such as GTDB's and Kraken's."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ontokit.errors import FileError
from ontokit.io.encoding import decode_lines, preview
from ontokit.io.files import Stream
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.poset.draft import IS_A, OWN_IRI, Draft
from ontokit.poset.names import Kind
from ontokit.util.messages import listing, plural, prefix_errors, quote

BATCH_LINES = 50_000

_FILE_NAME = r"(nodes|names|merged|delnodes)\.dmp"
_NAME = re.compile(rf"(?i)(?:^|[/\\]){_FILE_NAME}(?:\.(?:gz|bz2|xz|zst))*$")
# How many fields of each file are read, and how many of those are tax ids.
_FIELDS = {"nodes": (3, 2), "names": (4, 1), "merged": (2, 2), "delnodes": (1, 1)}
_SYNONYMS = ("synonym", "common name", "acronym", "equivalent name")
_KINDS: dict[str, Kind | None] = {"authority": None, "type material": None}
_KINDS |= {prefix + name: "synonym" for name in _SYNONYMS for prefix in ("", "genbank ")}


def _matches(file: SourceFile) -> bool:
    heads = (stream.peek(64)[:64] for name, stream in file.streams() if _NAME.search(name))
    return any(not head or "\t|" in preview(head) for head in heads)


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    dump, found = _Dump(), dict[str, str]()
    for file in files:
        for name, stream in file.streams():
            if named := _NAME.search(name):
                if (table := named[1].lower()) in found:
                    raise FileError(f"{name}: {found[table]} is read already. Give one taxdump.")
                found[table] = name
                with prefix_errors(name):
                    dump.add(table, stream)
    for table in ("nodes", "names"):
        if table not in found:
            remedy = "Give the folder or archive that has both nodes.dmp and names.dmp."
            raise FileError(f"{files[0].name}: the taxdump's {table}.dmp is missing. {remedy}")
    sink.add_draft(dump.finished())


def _batches(stream: Stream, width: int, ids: int) -> Iterator[list[list[str]]]:
    """The first ``width`` columns, for some lines at a time. The first ``ids`` hold numbers."""
    import pyarrow as pa
    import pyarrow.compute as pc

    lines, done, before = decode_lines(stream), 0, ""
    record = rf"^(\d+\t\|\t?){{{ids}}}([^\t]*\t\|\t?){{{width - ids}}}(.*\t\|)?$"
    while batch := list(islice(lines, BATCH_LINES)):
        rows = pc.utf8_trim_whitespace(pa.array(batch))
        is_filled = pc.not_equal(rows, "")
        bad = pc.index(pc.and_not(is_filled, pc.match_substring_regex(rows, record)), True).as_py()
        before, last = [before, *batch[-2:]][-2:]
        if bad < 0 and last.strip() and last[-1] != "\n" and last.count("|") < before.count("|"):
            bad = len(batch) - 1  # It is cut at the end of a field.
        if bad >= 0:
            raise FileError(
                f"line {done + bad + 1:,}: expected a tax id and fields that each end in a tab and "
                f"|, not {quote(batch[bad].strip())}. The file may be cut short."
            )
        fields = pc.split_pattern(rows.filter(is_filled), "\t|", max_splits=width)
        columns = (pc.utf8_trim_whitespace(pc.list_element(fields, i)) for i in range(width))
        yield [column.to_numpy(zero_copy_only=False).tolist() for column in columns]
        done, before = done + len(batch), last


class _Iris(dict[str, str]):
    """Each tax id's IRI, made once, so that millions of rows share their strings."""

    def __missing__(self, tax_id: str) -> str:
        iri = self[tax_id] = OWN_IRI + tax_id
        return iri


class _Dump:
    """The rows of the four files, which may come in any order."""

    def __init__(self) -> None:
        self.draft, self.iris, self.unread = Draft(edges={IS_A: []}), _Iris(), Counter[str]()
        self.retired: dict[str, list[str]] = {}

    def add(self, table: str, stream: Stream) -> None:
        is_empty = True
        for ids, *columns in _batches(stream, *_FIELDS[table]):
            iris, is_empty = list(map(self.iris.__getitem__, ids)), is_empty and not ids
            if table != "names":
                self.draft.notations.update(zip(iris, ids, strict=True))
            if table == "nodes":
                self._add_nodes(iris, ids, *columns)
            elif table == "names":
                self._add_names(iris, *columns)
            elif table == "merged":
                self.retired |= {i: [self.iris[new]] for i, new in zip(iris, *columns, strict=True)}
            else:
                self.retired |= {iri: [] for iri in iris if iri not in self.retired}
        if is_empty and table in ("nodes", "names"):
            raise FileError("the file is empty.")

    def _add_nodes(
        self, iris: list[str], ids: list[str], parents: list[str], ranks: list[str]
    ) -> None:
        draft = self.draft
        if len(set(iris)) < len(iris) or not draft.declared.isdisjoint(iris):
            again = (i for i, n in Counter(ids).items() if n > 1 or self.iris[i] in draft.declared)
            raise FileError(f"the tax id {next(again)} has two rows.")
        draft.declared.update(iris)
        edges = zip(iris, map(self.iris.__getitem__, parents), strict=True)
        draft.edges[IS_A] += [edge for edge in edges if edge[0] != edge[1]]  # The root's is a loop.
        names = {rank: rank for rank in set(ranks) - {"no rank", ""}}
        draft.level_names |= {i: names[r] for i, r in zip(iris, ranks, strict=True) if r in names}

    def _add_names(
        self, iris: list[str], texts: list[str], uniques: list[str], classes: list[str]
    ) -> None:
        labels, further = self.draft.labels, self.draft.further
        for iri, text, unique, name_class in zip(iris, texts, uniques, classes, strict=True):
            if name_class == "scientific name":
                if text and labels.setdefault(iri, text) != text:
                    further.setdefault("synonym", []).append((iri, text))
                if unique:  # It tells homonyms apart: "Morus <birds>".
                    further.setdefault("synonym", []).append((iri, unique))
            elif text and (kind := _KINDS.get(name_class, "related_synonym")):
                further.setdefault(kind, []).append((iri, text))
            else:
                self.unread[name_class] += 1

    def finished(self) -> Draft:
        draft, live = self.draft, self.draft.declared

        def note(what: str, iris: set[str]) -> None:
            if iris:
                ids = listing(sorted(iri.removeprefix(OWN_IRI) for iri in iris))
                draft.notes.append(f"{what.format(plural(len(iris), 'tax id'))}: {ids}.")

        if absent := {parent for _, parent in draft.edges[IS_A]} - live:
            draft.edges[IS_A] = [edge for edge in draft.edges[IS_A] if edge[1] in live]
            note("nodes.dmp lacks the rows of {}, whose children are kept as roots", absent)
        strays = {iri for names in draft.further.values() for iri, _ in names if iri not in live}
        strays |= draft.labels.keys() - live
        if strays:
            note("Left out the names of {} that nodes.dmp lacks", strays)
            draft.labels = {iri: text for iri, text in draft.labels.items() if iri in live}
            draft.further = {k: [n for n in v if n[0] in live] for k, v in draft.further.items()}
        if len(draft.labels) < len(live):
            note("names.dmp has no scientific name for {}", live - draft.labels.keys())
        note("Kept {} that nodes.dmp has, though merged or deleted", self.retired.keys() & live)
        draft.obsolete = {iri: new for iri, new in self.retired.items() if iri not in live}
        live.update(draft.obsolete)
        if self.unread:
            count, classes = plural(self.unread.total(), "name"), listing(sorted(self.unread))
            draft.notes.append(f"Left out {count} of the classes {classes}.")
        draft.notes.append("Left out the fields after the rank, and files such as division.dmp.")
        return draft


# Before the others, whose tests would each unpack the whole of taxdump.tar.gz.
PARSERS.register(ReleaseParser("taxdump", _matches, _read, _FILE_NAME, order=-1))

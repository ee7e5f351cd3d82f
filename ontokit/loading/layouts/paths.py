"""A path from the top for each concept: in level columns, in one column, or on each line."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TypeAlias
from unicodedata import normalize

from ontokit.errors import FileError
from ontokit.io.encoding import decode
from ontokit.io.tables.columns import header_key
from ontokit.loading.layouts.columns import ColumnRoles, is_header
from ontokit.loading.options import Options
from ontokit.poset.draft import IS_A, Draft
from ontokit.poset.names import fold
from ontokit.util.messages import listing, quote, warn

Path: TypeAlias = tuple[str, ...]

MAX_STEPS = 1_000
# So many subtrees that repeat whole, and none that differs, are no accident.
ENOUGH_SUBTREES = 10

_LEADING_ID = re.compile(
    r"([\w.:/-]+)(?: [-\u2013\u2014] |\s*[\t,;|]\s*|: )(.+)|([\w.-]*\d[\w.-]*) +(.+)"
)
_TRAILING_ID = re.compile(r"(.+)[\t,;|](\d+)")
_PLACEHOLDER = re.compile(r"-+|#?n/a|null|nan|\\N", re.IGNORECASE)
_HEADER = re.compile(
    r"(full ?|category ?)?(path|category|categories|taxonomy|hierarchy|breadcrumbs?)", re.I
)
_CATCH_ALL = re.compile(
    r"(all )?others?|misc(ellaneous)?\.?|general|unspecified|unknown|various|none|n/?a|nec|nos",
    re.I,
)


def _steps(text: str, separator: str, place: str) -> Path:
    steps = tuple(step.strip() for step in text.strip().strip(separator.strip()).split(separator))
    if not all(steps) or len(steps) > MAX_STEPS:
        raise FileError(f"{place}: {quote(text)} has an empty step, or over {MAX_STEPS:,} steps.")
    return steps


def _separator(texts: list[str], options: Iterable[str]) -> str | None:
    return next(
        (s for s in options if 4 * sum(s in text for text in texts) >= len(texts) > 0), None
    )


def from_path_lines(name: str, data: bytes, options: Options) -> Draft | None:
    """None if the text is not a path on each line."""
    numbered = enumerate(
        re.split(r"\r\n?|\n", normalize("NFC", decode(name, data)).replace("\xa0", " ")), 1
    )
    lines = {n: text for n, line in numbered if (text := line.strip()) and not text.startswith("#")}
    separator = _separator(list(lines.values()), (" > ", ">", " \u203a ", " \u00bb "))
    if not separator:
        return None
    above = takewhile(lambda text: separator not in text, lines.values())
    if any(len(cells := re.split(r"[\t,;|]", text)) > 1 and is_header(cells) for text in above):
        return None
    if all(matches := [_TRAILING_ID.fullmatch(text) for text in lines.values()]):
        lines = {n: f"{m[2]}\t{m[1]}" for n, m in zip(lines, matches, strict=True) if m}
    deep = [text for text in lines.values() if separator in text]
    if all(re.fullmatch(r'"[^"]*"|[^",]*', text) for text in deep):  # Saved as one column of CSV.
        lines = {n: text.strip('"') for n, text in lines.items()}
    splits = {n: _LEADING_ID.fullmatch(text) for n, text in lines.items()}
    ids = [m and (m[1] or m[3]) for n, m in splits.items() if separator in lines[n]]
    has_ids = all(ids) and all(re.search(r"\d", id_ or "") or "\t" in deep[0] for id_ in ids)
    has_ids = (
        has_ids
        and 2 * len(set(ids)) > len(ids)
        and not _is_first_step(deep, lines.values(), separator)
    )
    entries = {
        n: (m[1] or m[3], (m[2] or m[4]).strip('"')) if has_ids and m else (None, lines[n])
        for n, m in splits.items()
    }
    tops = {text.split(separator)[0].strip() for _, text in entries.values() if separator in text}
    for n, (id_, text) in list(
        entries.items()
    ):  # What stands above the first path may be a header.
        if separator in text or text in tops:
            break
        if (
            re.search(r"[\t,;|]", lines[n])
            and (_HEADER.search(lines[n]) or not has_ids)
            and not re.search(r"\d", id_ or "")
        ):
            if not has_ids and not re.search(r"[\t;|]|,\S", lines[n]):
                continue
            return None
        if _HEADER.fullmatch(text) or (has_ids and not id_):
            del entries[n]
    if separator == ">" and any("<" in text for text in deep):
        return None
    rows = []
    for n, (id_, text) in entries.items():
        is_tight = separator not in text and text.split(">")[0].strip() in tops  # Food>Veg
        rows.append((_steps(text, ">" if is_tight else separator, f"line {n}"), id_))
    return _from_paths(name, rows, options.same_label or "separate")[0]


def _is_first_step(deep: list[str], lines: Iterable[str], separator: str) -> bool:
    """Whether what looks like an id, as in ``3D Printers > Resin``, is part of a top concept."""
    tops = [text.split(separator)[0].strip() for text in deep]
    return len(set(tops)) < len(tops) or not set(tops).isdisjoint(lines)


def from_path_column(name: str, columns: ColumnRoles, options: Options) -> Draft:
    cells = columns.cells(columns.path)
    separator = (
        _separator([c for c in cells if c], (" > ", ">", "\u203a", "\u00bb", "|", "/", "\\", ";"))
        or ">"
    )
    paths = [
        _steps(c, separator, columns.place(row, columns.path)) if c else ()
        for row, c in enumerate(cells)
    ]
    return _from_rows(name, columns, paths, options.same_label or "separate")


def from_levels(name: str, columns: ColumnRoles, options: Options) -> Draft:
    paths = _level_paths(name, columns, columns.levels)
    if not columns.level_ids:
        return _from_rows(name, columns, paths, options.same_label)
    coded = _level_paths(name, columns, columns.level_ids)
    rows: list[tuple[Path, str | None]] = []
    for row, (path, codes) in enumerate(zip(paths, coded, strict=True)):
        if len(path) != len(codes):
            raise FileError(
                f"{columns.place(row, columns.level_ids[0])}: a level lacks its code or its name."
            )
        rows += [(path[: depth + 1], code) for depth, code in enumerate(codes)]
    return _from_rows(name, columns, paths, "separate", rows)


def _level_paths(name: str, columns: ColumnRoles, levels: list[str]) -> list[Path]:
    """Empty cells at the left repeat the row above, as merged cells and indented lists have it."""
    paths: list[Path] = []
    above: list[str | None] = [None] * len(levels)
    fillers = {
        c for level in levels for c in set(columns.cells(level)) if c and _PLACEHOLDER.fullmatch(c)
    }
    if fillers:
        warn(f"{name}: took {listing(sorted(fillers))} in the level columns to mean empty.")
    for row in zip(*map(columns.cells, levels), strict=True):
        cells = [None if cell in fillers else cell for cell in row]
        start = next((depth for depth, cell in enumerate(cells) if cell), None)
        if start is not None:
            above = [*above[:start], *cells[start:]]
        steps = [] if start is None else [step for step in above if step]
        # Some tables fill a short path up by repeating its last step.
        paths.append(
            tuple(s for depth, s in enumerate(steps) if not depth or s != steps[depth - 1])
        )
    return paths


def _from_rows(
    name: str,
    columns: ColumnRoles,
    paths: list[Path],
    same_label: str | None,
    level_ids: Sequence[tuple[Path, str | None]] = (),
) -> Draft:
    ids, labels = columns.cells(columns.id), columns.cells(columns.label)
    # A row that is not named by its last step is an item below that step.
    rows = zip(paths, labels, ids, strict=True)
    items = sum(bool(path and label and path[-1] not in (label, id_)) for path, label, id_ in rows)
    has_items = 2 * items > len(paths)
    if has_items and not columns.id and header_key(columns.label) == "description":
        columns.label, has_items = None, False
    if has_items:
        paths = [
            (*path, label) if label else path for path, label in zip(paths, labels, strict=True)
        ]
    for row, (path, id_) in enumerate(zip(paths, ids, strict=True)):
        if id_ and not path:
            raise FileError(
                f"{columns.place(row, columns.id)}: {quote(id_)} has no place in the hierarchy."
            )
    draft, iris = _from_paths(name, [*zip(paths, ids, strict=True), *level_ids], same_label)
    columns.describe(draft, iris[: len(paths)])
    if has_items:
        draft.notes.append(f"Each {quote(columns.label)} is a concept below its row's last level.")
    return draft


def _from_paths(
    name: str, rows: list[tuple[Path, str | None]], same_label: str | None
) -> tuple[Draft, list[str | None]]:
    """The draft, and the concept of each row. An id names the last step of its row's path."""
    children: dict[Path, set[str]] = defaultdict(set)
    given: dict[Path, list[str]] = defaultdict(list)
    for path, id_ in rows:
        for depth in range(len(path)):
            children[path[:depth]].add(path[depth])
        given[path] += [id_] if id_ and id_ not in given[path] else []
    places = defaultdict(list)
    for parent, labels in children.items():
        if len(forms := Counter(fold(label).rstrip(".") for label in labels)) < len(labels):
            twins = [label for label in labels if forms[fold(label).rstrip(".")] > 1]
            warn(
                f"{name}: {listing(sorted(twins), 4)} differ only in form, and are read as "
                "separate concepts."
            )
        for label in labels:
            places[label].append((*parent, label))
    repeated = {
        label: paths
        for label, paths in places.items()
        if len(paths) > 1 and not any(map(given.get, paths))
    }
    merged, notes = _to_merge(name, repeated, children, same_label)

    taken = {id_ for ids in given.values() for id_ in ids}
    draft, iris = Draft(notes=notes), dict[Path, list[str]]()
    for label, paths in places.items():
        for path in paths:
            is_alone = len(paths) == 1 and not _CATCH_ALL.fullmatch(label)
            is_free = label not in taken and (is_alone or label in merged)
            ids = given.get(path) or [label if is_free else " > ".join(path)]
            if len(ids) > 1 and path in children:
                raise FileError(
                    f"{quote(' > '.join(path))} has the ids {listing(ids)}, so its children have "
                    "no one parent."
                )
            iris[path] = list(map(draft.declare, ids))
            for iri in iris[path]:
                if draft.labels.setdefault(iri, label) != label:
                    raise FileError(
                        f"the id {quote(draft.notations[iri])} is given to {quote(label)} and "
                        f"{quote(draft.labels[iri])}."
                    )
    draft.edges[IS_A] = sorted(
        {(iri, iris[path[:-1]][0]) for path in iris for iri in iris[path] if len(path) > 1}
    )
    return draft, [
        draft.declare(id_) if id_ else iris[path][0] if path else None for path, id_ in rows
    ]


def _to_merge(
    name: str,
    repeated: dict[str, list[Path]],
    children: dict[Path, set[str]],
    same_label: str | None,
) -> tuple[set[str], list[str]]:
    """The repeated labels that are one concept with several parents, and any note on that.

    A table that spells out such a concept repeats all its children wherever it stands.
    """
    labels = {label for label in repeated if not _CATCH_ALL.fullmatch(label)}
    if same_label or not labels:
        return set(repeated) if same_label == "merge" else set(), []
    below = [{frozenset(children.get(path, ())) for path in repeated[label]} for label in labels]
    is_one = all(len(sets) == 1 for sets in below)
    reading = "one concept with several parents" if is_one else "separate concepts"
    note = (
        f"A label at several places ({listing(sorted(labels), 3)}) is read as {reading}. "
        f'same_label="{"separate" if is_one else "merge"}" (--same-label) does otherwise.'
    )
    if is_one and sum(sets != {frozenset()} for sets in below) < ENOUGH_SUBTREES:
        warn(f"{name}: {note}")
        return labels, []
    return labels if is_one else set(), [note]

"""Reading what the rows of a hierarchy table say of their concepts, apart from the edges."""

import re
from collections.abc import Sequence

from ontokit.io.columns import header_key
from ontokit.loading.header_languages import main_tag, split_language
from ontokit.loading.labelling import choose_language, relabel
from ontokit.loading.layouts.columns import LIST_COLUMNS, OBSOLETE_COLUMNS, ColumnRoles, split_list
from ontokit.loading.layouts.fact_columns import NO_LANGUAGE, fact_column, summary_kind
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.poset.facts import FactKind
from ontokit.util.languages import is_foreign
from ontokit.util.messages import listing, plural, quote, warn

_YES = {"true", "t", "yes", "y", "1", "x", "obsolete", "deprecated"}
_NO = {"false", "f", "no", "n", "0", "-", "na", "n/a", "null"}


def describe_rows(
    columns: ColumnRoles,
    draft: Draft,
    iris: list[str | None],
    layout: str,
    used: Sequence[str | None] = (),
) -> None:
    """Add each row's label, other names and obsolete flag to the draft, for its IRI.

    Also note how the table was read, and what was left out. ``layout`` describes it, as in
    "paths in 'x'", and ``used`` lists the columns that it has read.
    """
    roles = (("ids", columns.id), ("labels", columns.label))
    others = "".join(f", {role} in {quote(column)}" for role, column in roles if column)
    draft.notes.insert(0, f"Read with {layout}{others}.")
    read = [*used, columns.id, columns.label, *columns.translations]
    first: dict[str, str] = {}
    for row, (iri, label) in enumerate(zip(iris, columns.labels, strict=True)):
        if iri and label and first.setdefault(iri, label) != label:
            both = f"{quote(label)} here, and {quote(first[iri])} above"
            remedy = "Give each concept an id of its own."
            id_ = quote(draft.notations.get(iri, iri))
            raise columns.error(row, columns.label, f"{id_} is {both}. {remedy}")
    draft.labels |= first
    for kind in ("alias", "replaced"):
        name = LIST_COLUMNS[kind]
        if (column := columns.named(name, name[:-1])) and column != columns.label:
            rows = zip(iris, columns.cells(column), strict=True)
            draft.further[kind] = [(i, t) for i, c in rows if i and c for t in split_list(c)]
            read.append(column)
    read += _add_facts(columns, draft, iris, read)
    read.append(column := columns.named(*OBSOLETE_COLUMNS))
    if column:
        flags = [flag and flag.lower().removesuffix(".0") for flag in columns.cells(column)]
        draft.obsolete |= {i: [] for i, f in zip(iris, flags, strict=True) if i and f in _YES}
        if unclear := sorted({flag for flag in flags if flag} - _YES - _NO):
            warn(f"{columns.name}: took {listing(unclear)} in {quote(column)} to mean no.")
    read.append(_add_level_names(columns, draft, iris))
    _note_omissions(columns, draft, iris, read)


def _add_facts(
    columns: ColumnRoles, draft: Draft, iris: list[str | None], read: list[str | None]
) -> list[str]:
    """Add the labels' languages, and the columns of other facts. Returns the latter."""
    wanted = columns.options.language
    if columns.label and (columns.translations or columns.label in columns.translated):
        for column in (columns.label, *columns.translations):
            tag = split_language(column, wanted)[1]
            for iri, text in zip(iris, columns.cells(column), strict=True):
                if iri and text:
                    draft.add_fact("preferred", iri, text, tag)
    found = {
        c: fact for c in columns.unclaimed if c not in read and (fact := fact_column(c, wanted))
    }
    summaries: list[tuple[FactKind, str, str]] = []
    for column, (kind, tag) in found.items():
        is_prose = kind == "definition" and "definitions" not in header_key(column)
        is_summary = not tag and summary_kind(kind, "", "") == kind
        for iri, cell in zip(iris, columns.cells(column), strict=True):
            if iri and cell:
                for text in [cell] if is_prose else split_list(cell):
                    if is_summary:
                        summaries.append((kind, iri, text))
                    else:
                        draft.add_fact(kind, iri, text, "" if tag == NO_LANGUAGE else tag)
    # A name in "synonyms" is no second name if another column gives its kind or language.
    choices = {wanted, Options().language} if summaries else ()
    languages = {choose_language(draft, choice) for choice in choices}
    detailed = {
        (summary_kind(kind, text, draft.labels.get(iri, "")), iri, text)
        for kind, rows in (draft.facts.items() if summaries else ())
        for iri, text, tag in rows
        if not all(is_foreign(tag, language) for language in languages)
    }
    for row in summaries:
        if row not in detailed:
            draft.add_fact(*row)
    has_preferred = any(kind == "preferred" for kind, _ in found.values())
    if has_preferred and wanted != Options().language and not columns.options.label_column:
        relabel(draft, wanted)
    return list(found)


def _add_level_names(columns: ColumnRoles, draft: Draft, iris: list[str | None]) -> str | None:
    """Name each row's level from a column such as "rank", unless that holds numbers."""
    for column in [] if draft.level_names else columns.ranks:
        if not any(re.fullmatch(r"[-+\d.]+", c) for c in set(columns.cells(column)) if c):
            rows = zip(iris, columns.cells(column), strict=True)
            draft.level_names = {i: c for i, c in rows if i and c and c != "no rank"}
            draft.notes.append(f"The names of the levels are in {quote(column)}.")
            return column
    return None


def _note_omissions(
    columns: ColumnRoles, draft: Draft, iris: list[str | None], read: list[str | None]
) -> None:
    is_filled = columns.frame.notna().to_numpy()
    filled = zip(columns.header, columns.frame.count(), strict=True)
    if unread := [column for column, has_cells in filled if has_cells and column not in read]:
        draft.notes.append(f"Left out {plural(len(unread), 'column')}: {listing(unread, 100)}.")
    if rows := [row for row, iri in enumerate(iris) if not iri and is_filled[row].any()]:
        numbers = f"{columns.frame.index.name} {listing(columns.frame.index[rows], 20)}"
        warn(f"{columns.name}: left out {plural(len(rows), 'row')} with no concept: {numbers}.")
    language = columns.options.language
    if main_tag(language) != "en" and all(columns.language_rank(c) > 1 for c in read if c):
        problem = f"language={quote(language)} has no effect, as no column that is read names it."
        others = f" The labels are in {listing(columns.translated)}." if columns.translated else ""
        warn(f"{columns.name}: {problem}{others}")

"""Text with a path on each line, such as ``1 - Food > Fruit``, with or without ids."""

import re
from collections.abc import Iterable
from itertools import takewhile

from ontokit.loading.header_languages import main_tag
from ontokit.loading.layouts.columns import is_header
from ontokit.loading.layouts.paths import (
    ARROW,
    common_separator,
    from_paths,
    has_arrows,
    split_path,
)
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import quote, warn

_URI = r"(?:[A-Za-z][\w+.-]*+://|urn:)[^\s,;|>]+"
_LEADING_ID = (
    rf"({_URI}|[\w.:/-]+)(?:\s+[-\u2013\u2014:=]\s++(?!>)|\t\|\t| *[\t,;|]\s*|:\s+)(.+)"
    rf"|({_URI}|(?=[\w.:-]*\d)[\w.:-]++) +(?![>\u203a\u00bb])(.+)"
)
_HEADER = r"(?i)(full ?|category ?)?(path|category|categories|taxonomy|hierarchy|breadcrumbs?)"
_QUOTED = r'"(?:[^"]|"")*+"'
_DELIMITER = r"[\t,;|]"
_ID = rf"(?P<id>{_URI}|(?=[\w.:-]*\d)[\w.:-]++)"
_ID_IN_LAST_CELL = re.compile(rf"(?P<path>.+){_DELIMITER}{_ID}")
# In these places an id could also be part of a label, as in "Sizes > EU - 38".
_ID_BESIDE_PATH = (
    re.compile(rf"[(\[]{_ID}[)\]] +(?P<path>.+)"),
    re.compile(rf"(?P<path>.+) [(\[]{_ID}[)\]]"),
    re.compile(rf"(?P<path>.+)(?: [-\u2013\u2014=]|:) {_ID}"),
)


def from_path_lines(name: str, whole: str, options: Options, skipped: list[int]) -> Draft | None:
    """The draft, or None if the text does not have a path on each line.

    The numbers of the lines with comments or a header are added to ``skipped``.
    """
    if not any(mark in whole for mark in ">\u203a\u00bb"):
        return None
    numbered = list(enumerate(whole.split("\n"), 1))
    lines = {n: text for n, line in numbered if (text := line.strip()) and not text.startswith("#")}
    if has_arrows(list(lines.values())):
        lines = {n: ARROW.sub(" > ", text) for n, text in lines.items()}
    separator = common_separator(list(lines.values()), (" > ", ">", " \u203a ", " \u00bb "))
    if not separator:
        return None
    above = takewhile(lambda text: separator not in text, lines.values())
    if any(map(_is_header, above)):
        return None
    lines = _with_ids_first(lines, separator)
    deep = [text for text in lines.values() if separator in text]
    if all(
        re.fullmatch(rf'{_QUOTED}|[^",]*', text) for text in deep
    ):  # Saved as one column of CSV.
        lines = {n: _unquoted(text) for n, text in lines.items()}
    splits = dict(zip(lines, map(re.compile(_LEADING_ID).fullmatch, lines.values()), strict=True))
    ids = [m and (m[1] or m[3]) for n, m in splits.items() if separator in lines[n]]
    has_ids = all(id_ and (re.search(r"\d|://|^urn:", id_) or "\t" in deep[0]) for id_ in ids)
    if 2 * len(set(ids)) <= len(ids) or _is_first_step(deep, lines.values(), separator):
        has_ids = False
    if all(ids) and _tops_have_ids(lines, splits, separator):
        has_ids = True
    entries = {
        n: (m[1] or m[3], _unquoted(m[2] or m[4])) if has_ids and m else (None, lines[n])
        for n, m in splits.items()
    }
    tops = {text.split(separator)[0].strip() for _, text in entries.values() if separator in text}
    for n, (id_, text) in list(entries.items()):  # A line above the first path may be a header.
        if separator in text or text in tops:
            break
        may_be_header = not has_ids or re.search(_HEADER, lines[n])
        if may_be_header and re.search(_DELIMITER, lines[n]) and not re.search(r"\d", id_ or ""):
            if has_ids or re.search(r"[\t;|]|,\S", lines[n]):
                return None  # The header of a table with several columns.
        elif re.fullmatch(_HEADER, text) or (has_ids and not id_):
            del entries[n]
    if separator == ">" and any("<" in text for text in deep):
        return None
    rows = []
    for n, (id_, text) in entries.items():
        lacks_spaces = separator not in text and text.split(">")[0].strip() in tops  # Food>Veg
        rows.append(
            (split_path(text, ">" if lacks_spaces else separator, n, "line {}".format), id_)
        )
    draft = from_paths(name, rows, options.same_label or "separate", {})[0]
    draft.notes.insert(0, "Read as a path on each line.")
    if main_tag(options.language) != "en":
        warn(f"{name}: language={quote(options.language)} has no effect on a list of paths.")
    skipped += [n for n, line in numbered if line.strip() and n not in entries]
    return draft


def _is_header(line: str) -> bool:
    """Whether a line heads a table. One that starts with an id, as in ``1,Bar code``, does not."""
    match, cells = re.fullmatch(_LEADING_ID, line), re.split(_DELIMITER, line)
    has_id = match and re.fullmatch(rf"{_URI}|(\w+[-:])?[\d.]+", match[1] or "")
    return len(cells) > 1 and not has_id and is_header(cells)


def _with_ids_first(lines: dict[int, str], separator: str) -> dict[int, str]:
    """The lines as an id, a tab and a path, if all have an id at the end or in brackets."""
    for form in (_ID_IN_LAST_CELL, *_ID_BESIDE_PATH):
        if not all(map(form.fullmatch, lines.values())):
            continue
        found = {n: m for n, text in lines.items() if (m := form.fullmatch(text))}
        paths = {m["path"].strip() for m in found.values()}
        ids = {m["id"] for m in found.values()}
        has_parents = any(path.rpartition(separator)[0].strip() in paths for path in paths)
        are_ids = len(ids) == len(lines) and (has_parents or all("://" in id_ for id_ in ids))
        if form is _ID_IN_LAST_CELL or are_ids:
            return {n: f"{m['id']}\t{m['path'].strip()}" for n, m in found.items()}
    return lines


def _unquoted(text: str) -> str:
    """A cell without CSV's quotes. Any other quotation mark stays, such as that of inches."""
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text


def _tops_have_ids(
    lines: dict[int, str], splits: dict[int, re.Match[str] | None], separator: str
) -> bool:
    """Whether each top concept has a line of its own, with another id than the lines below it."""
    rests = {n: _unquoted(m[2] or m[4]) for n, m in splits.items() if m}
    own_lines = {rest for rest in rests.values() if separator not in rest}
    deep, whole = [n for n in lines if separator in lines[n]], set(lines.values())
    return all(
        rests[n].split(separator)[0].strip() in own_lines
        and lines[n].split(separator)[0].strip() not in whole
        for n in deep
    )


def _is_first_step(deep: list[str], lines: Iterable[str], separator: str) -> bool:
    """Whether what looks like an id, as in ``3D Printers > Resin``, is part of a top concept."""
    tops = [text.split(separator)[0].strip() for text in deep]
    return len(set(tops)) < len(tops) or not set(tops).isdisjoint(lines)

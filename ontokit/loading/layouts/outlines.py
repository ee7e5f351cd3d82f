"""Text with a concept on each line, indented below its parent, with or without a code."""

import csv
import re
from itertools import groupby, islice

import pandas as pd

from ontokit.errors import FileError
from ontokit.io.table_formats.header import SAMPLE_ROWS
from ontokit.loading.content import HEAD_BYTES
from ontokit.loading.layouts.columns import ColumnRoles, is_header
from ontokit.loading.layouts.indents import from_rows_above, rows_above
from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.messages import listing, plural, quote, warn

# Spaces and the strokes of a drawn tree, then any bullet, then the text.
_LINE = re.compile(
    r"((?:[\s\u2500-\u257f]|[|`+\\]--+ |\|(?=\s))*+)"
    r"(?:([-*+\u2013\u2014]+)(?:\s+|$)|([\u00b7\u2022\u2023\u2043\u25a0-\u25ff])\s*)?(.*)"
)
_CODED = re.compile(
    r"(?:([^\t]+?) *\t|((?i:chapter |section |part )?(?:[^\s\d]*\d\S*?|[A-Z]{1,3}|[IVX]+))[.:)]? )"
    r"\s*(?:[-\u2013\u2014:=]\s+)?(\S.*)"
)
_NUMBERED = re.compile(r"\(?(?:\d{1,3}|[A-Za-z]|[ivx]+|[IVX]+)[.)]\s+(\S.*)")
_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_COMMENT = re.compile(r"#|\s*#+\s")


def from_outline(name: str, text: str, options: Options, skipped: list[int]) -> Draft | None:
    """The draft, or None if the text is no outline. Lines of comments are added to ``skipped``."""
    text = _without_headings(text)
    head = [line for line in text[:HEAD_BYTES].split("\n") if line.strip()]
    head = [line.rstrip(" ") for line in head if not _COMMENT.match(line)]
    if not any(re.match(r'[^\w"]|"\W', line) for line in head) or _has_header(head):
        return None
    filled = {n: line for n, whole in enumerate(text.split("\n"), 1) if (line := whole.rstrip())}
    lines = {n: line for n, line in filled.items() if not _COMMENT.match(line)}
    lines = _without_csv(lines)
    found = {n: m for n, line in lines.items() if (m := _LINE.fullmatch(line))}
    parts = {n: m for n, m in found.items() if m[4]}
    texts = [m[4] for m in parts.values()]
    above = _above(parts, 8)
    if all(up is None for up in above) or (options.layout is None and _is_other(texts, above)):
        return None
    numbers = list(parts)
    if options.layout is None:
        _refuse_markup(dict(zip(numbers, texts, strict=True)))
    for other in (_above(parts, 2), _above(parts, 4)):
        if rows := [row for row, up in enumerate(other) if up != above[row]]:
            problem = f"the parent of {quote(texts[rows[0]])} depends on the width of a tab"
            raise FileError(f"line {numbers[rows[0]]}: {problem}. Indent with tabs or with spaces.")
    if (last := max(found)) not in parts and re.fullmatch(r"\s*\S", lines[last]):
        raise FileError(f"line {last}: a bullet with no text. The file may have been cut short.")
    _warn_of_uneven(name, parts, above)
    codes, titles = _codes_and_titles(name, texts, above)
    if not any(codes) and all(texts[up].endswith(":") for up in above if up is not None):  # YAML
        titles = [title and (title.removesuffix(":") or title) for title in titles]
    frame = pd.DataFrame({"code": codes, "title": titles}, pd.Index(numbers, name="line"))
    columns = ColumnRoles(name, frame, options)
    draft = from_rows_above(columns, above, "indents")
    draft.notes[0] = f"Read as an indented outline of {'codes and ' * any(codes)}titles."
    skipped += [n for n in filled if n not in parts]
    return draft


def _without_headings(text: str) -> str:
    """Markdown's headings as indents, if the other lines are bullets. Other text stays as it is."""
    if not re.match(r"\s*#{1,6} ", text):
        return text
    lines = text.split("\n")
    found = [_HEADING.fullmatch(line) for line in lines]
    kinds = [m[1] if m else "" for m, line in zip(found, lines, strict=True) if line.strip()]
    others = (line for m, line in zip(found, lines, strict=True) if not m and line.strip())
    are_comments = len(list(groupby(kinds))) <= 1 + ("" in kinds)  # All alike, and at the top.
    if are_comments or not all(re.match(r"\s*([-*+]|\d+[.)])(\s|$)", line) for line in others):
        return text
    rows = zip(found, lines, strict=True)
    return "\n".join(" " * len(m[1]) + m[2] if m else " " * 8 + line for m, line in rows)


def _refuse_markup(texts: dict[int, str]) -> None:
    """Refuse indented text whose lines are not concepts: JSON, XML, or records in YAML."""
    remedy = 'If it is an outline, pass layout="indents".'
    for number, text in texts.items():
        if re.fullmatch(r"[\[\]{}]+[,;]?|</[\w:.-]+>", text):
            problem = "this looks like JSON or XML, but the file does not start as they do"
            raise FileError(f"line {number}: {problem}. Remove what stands before it. {remedy}")
    keys = [m[1] for text in texts.values() if (m := re.match(r"([^\W\d]+): ", text))]
    if 2 * len(keys) >= len(texts) and len(set(keys)) < len(keys):
        raise FileError(f"this looks like records in YAML. Save it as JSON. {remedy}")


def _indents(parts: dict[int, re.Match[str]], tab: int) -> list[int]:
    """Each line's indent. At the same margin, a bullet or a longer one is further in."""
    return [100 * len(m[1].expandtabs(tab)) + len(m[2] or m[3] or "") for m in parts.values()]


def _above(parts: dict[int, re.Match[str]], tab: int) -> list[int | None]:
    return rows_above(_indents(parts, tab))


def _has_header(lines: list[str]) -> bool:
    if lines[1:] and all(map(_is_code, lines[1:])) and not lines[1][0].isspace():
        return not _is_code(lines[0])  # One column of codes.
    for delimiter in "\t,;|":
        for line in islice(lines, SAMPLE_ROWS):
            if delimiter in line.strip() and is_header(line.split(delimiter)):
                is_margin = (
                    delimiter == "\t" and not line[0].isspace() and not re.match(r"\S*\d\t", line)
                )
                if (is_margin and line is lines[0]) or _is_shared(delimiter, lines):
                    return True
    return False


def _is_shared(delimiter: str, lines: list[str]) -> bool:
    return 4 * sum(delimiter in line for line in lines) > 3 * len(lines)


def _without_csv(lines: dict[int, str]) -> dict[int, str]:
    """Undo a spreadsheet's saving: quotes round a line, and empty cells as the indent."""
    for delimiter in ",;":
        has_empty_column = all(line.endswith(delimiter) for line in lines.values())
        if not has_empty_column and not any(line[0] in delimiter + '"' for line in lines.values()):
            continue  # A comma at the end of a line is then part of its text.
        cell = rf'{delimiter}*+(?:"(?:[^"]|"")*+"|[^"{delimiter}]*+){delimiter}*+'
        if all(re.fullmatch(cell, line) and "\0" not in line for line in lines.values()):
            rows = zip(lines, csv.reader(lines.values(), delimiter=delimiter), strict=True)
            return {n: "\t".join(cells).rstrip() for n, cells in rows}
    return lines


def _is_other(texts: list[str], above: list[int | None]) -> bool:
    """Whether the lines are paths, edges or the rows of a table, with stray indents."""
    if 2 * sum(">" in text[1:] for text in texts) > len(texts):
        return True
    if any("\t" in text and not _is_code(text.split("\t")[0]) for text in texts[:1]):
        return True
    if all(re.search(r"\S[,;|]\S", text) for text in texts):
        return True
    pairs = [re.split(r"\s*[,;|]\s*|\s+", text.removesuffix(" {}")) for text in texts]
    if any(len(pair) != 2 for pair in pairs):
        return False
    firsts, seconds = map(set, zip(*pairs, strict=True))
    is_rare = 2 * above.count(None) > len(above)
    are_linked = not firsts.isdisjoint(seconds) or all(map(_is_code, seconds))
    return (is_rare and are_linked) or all(map(_is_code, firsts | seconds))


def _is_code(text: str) -> bool:
    return bool(re.fullmatch(r"\S*\d\S*|[A-Z]+", text.strip()))


def _warn_of_uneven(name: str, parts: dict[int, re.Match[str]], above: list[int | None]) -> None:
    """Warn of lines that step back to a margin at which no line above them stands."""
    margins: dict[int | None, int] = {}
    uneven = []
    for number, indent, up in zip(parts, _indents(parts, 8), above, strict=True):
        uneven += [number] if margins.get(up, indent) != indent else []
        margins[up] = indent
    if uneven:
        problem = f"uneven indent in {plural(len(uneven), 'line')}: {listing(uneven, 20)}"
        warn(f"{name}: {problem}. Each is put below the nearest line that is less indented.")


def _codes_and_titles(
    name: str, texts: list[str], above: list[int | None]
) -> tuple[list[str | None], list[str | None]]:
    """Each line's code and title, if most lines start with a code, inner ones included."""
    found = [_CODED.fullmatch(text) for text in texts]
    codes = [m and (m[1] or m[2]) for m in found]
    titles = [m[3] if m else text for m, text in zip(found, texts, strict=True)]
    pairs = {(code, title) for code, title in zip(codes, titles, strict=True) if code}
    has_codes = 3 * sum(map(bool, codes)) > 2 * len(codes)
    has_codes &= any(codes[up] for up in above if up is not None) or any("\t" in t for t in texts)
    has_codes &= any(re.search(r"\d|\t", text) for text in texts) or all(codes)
    leaves = set(range(len(texts))).difference(above)  # As codes below headings that have none.
    has_codes |= all(re.match(r"\S*\d\S*\d\S* +(\W +)?[A-Z]", texts[row]) for row in leaves)
    if has_codes and len(dict(pairs)) == len(pairs):
        return list(codes), list(titles)
    numbered = [_NUMBERED.fullmatch(text) for text in texts]
    if 2 * sum(map(bool, numbered)) > len(texts):  # Numbers that start again in each list.
        texts = [m[1] if m else text for m, text in zip(numbered, texts, strict=True)]
    elif has_codes:
        twice = sorted({code for code, _ in pairs - set(dict(pairs).items())})
        warn(f"{name}: {listing(twice)} has several titles, so each whole line is read as a title.")
    return [None] * len(texts), list(texts)

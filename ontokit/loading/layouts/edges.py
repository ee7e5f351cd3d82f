"""Lists of edges whose columns do not say which is the parent, or that have no header at all."""

import re
from collections.abc import Collection
from dataclasses import replace

from ontokit.errors import FileError
from ontokit.loading.layouts.columns import ColumnRoles, named_columns
from ontokit.loading.layouts.headerless import COMMENT, NUMBERED_PAIR
from ontokit.loading.layouts.parents import from_parents
from ontokit.loading.layouts.paths import ARROW, has_arrows
from ontokit.poset.draft import Draft
from ontokit.util.messages import plural, quote

FAR_FEWER = 2  # One direction is taken if the other gives this many times as many roots.

ENDS = [("source", "target"), ("from", "to"), ("src", "dst")]
_DRAWING = re.compile(r"\s*((strict )?digraph\b[^{>]*\{|(graph|flowchart) (TD|TB|BT|LR|RL)\b)")
_SPACED_PAIR = re.compile(r"\s*(\S+) +(\S+)(?: \{\})?\s*")  # networkx ends each line with {}.
_CODE_AND_TITLE = re.compile(
    r"\s*([^\s\d,;|]*\d[^\s,;|]*) +(?:[-\u2013:] +)?([^\d\s]+(?: [^\t]*)?)"
)


def is_spaced(head: str) -> bool:
    """Whether the first lines of a text have spaces, and no delimiter in common."""
    filled = [line.strip() for line in COMMENT.sub("", head).split("\n") if line.strip()]
    has_delimiter = any(
        4 * sum(d in line for line in filled) > 3 * len(filled[1:]) for d in "\t,;|"
    )
    return len(filled) > 1 and " " in filled[0] and not has_delimiter


def arrows_as_tabs(text: str) -> str | None:
    """Text with one ``a -> b`` on each line, as TSV; None for any other text."""
    if ">" not in text:
        return None
    if _DRAWING.match(COMMENT.sub("", text[:1000])):
        raise FileError("DOT and Mermaid are not read. Save the edges as two columns.")
    lines = text.split("\n")
    filled = {n: t for n, t in enumerate(lines, 1) if t.strip() and not COMMENT.match(t)}
    ends = {n: [end.strip() for end in ARROW.split(line)] for n, line in filled.items()}
    texts, widths = list(filled.values()), list(map(len, ends.values()))
    is_table = "\t" in text or any(all(d in line for line in texts) for d in ",;|")
    is_outline = len({len(line) - len(line.lstrip()) for line in texts}) > 1
    if is_table or is_outline or widths[:1] != [2] or max(widths) > 2 or not has_arrows(texts):
        return None
    pairs = [pair for pair in ends.values() if len(pair) == 2]
    firsts, seconds = ({pair[end] for pair in pairs} for end in (0, 1))
    if firsts.isdisjoint(seconds) and len(seconds) >= len(firsts):
        return None  # They are paths of two steps, which may have ids.
    last = max(ends)
    if cut := [n for n, pair in ends.items() if not all(pair) or (len(pair) < 2 and n == last)]:
        raise _not_a_pair(cut[0], filled[cut[0]])
    rows = {n: "\t".join([*pair, ""][:2]) for n, pair in ends.items()}
    return "\n".join(rows.get(n, line) for n, line in enumerate(lines, 1))


def with_tabs(text: str, skipped: list[int]) -> str | None:
    """Text with two columns that are separated by spaces, as TSV; None for any other text.

    The numbers of the lines with comments are added to ``skipped``.
    """
    lines = COMMENT.sub("", text).split("\n")
    filled = [line for line in lines if line.strip()]
    for form in (_CODE_AND_TITLE, _SPACED_PAIR):
        if 10 * sum(bool(form.fullmatch(line)) for line in filled[:-1]) < 9 * len(filled[1:]):
            continue
        pairs = list(map(form.fullmatch, lines))
        for number, (line, pair) in enumerate(zip(lines, pairs, strict=True), 1):
            if line.strip() and not pair:
                raise _not_a_pair(number, line)
        skipped += [n for n, line in enumerate(text.split("\n"), 1) if COMMENT.match(line)]
        return "\n".join(f"{m[1]}\t{m[2]}" if m else "" for m in pairs)
    return None


def without_comments(text: str, skipped: list[int]) -> str:
    """A list of edges with its comments blanked. Below the top, ``#1,a`` is an edge."""
    lines, is_top = text.split("\n"), True
    for index, line in enumerate(lines):
        if COMMENT.match(line) and (is_top or not re.match(r"\s*[#%/]+\w.*[\t,;|]", line)):
            lines[index] = ""
            skipped.append(index + 1)
        is_top &= not lines[index].strip()
    return "\n".join(lines)


def check_last_line(text: str) -> None:
    """Refuse a list of edges that stops before the delimiter of its last line."""
    start, _, last = text.rstrip("\n ").rpartition("\n")
    if not re.search(r"[\t,;|]", last):
        raise _not_a_pair(start.count("\n") + 2, last)


def _not_a_pair(number: int, line: str) -> FileError:
    return FileError(f"line {number}: {quote(line.strip())} is not a pair, as the other lines are.")


def count_roots(edges: Collection[tuple[str, str]]) -> tuple[int, int]:
    """The number of roots if each pair is a child and its parent, and if it is the reverse."""
    firsts, seconds = ({edge[end] for edge in edges if edge[0] != edge[1]} for end in (0, 1))
    return len(seconds - firsts), len(firsts - seconds)


def is_child_first(roots: tuple[int, int]) -> bool | None:
    """Whether the child comes first, by ``count_roots``; None if neither way has far fewer."""
    is_plain = 0 < FAR_FEWER * min(roots) <= max(roots)
    return roots[0] < roots[1] if is_plain else None


def direction_error(first: str, second: str, roots: tuple[int, int]) -> FileError:
    """The question which of two columns or keys holds the parents."""

    def reading(child: str, parent: str, count: int) -> str:
        return f'id_column="{child}" and parent_column="{parent}" ({plural(count, "root")})'

    return FileError(
        "this looks like a list of edges, but does not show which end is the parent.\n"
        f"Pass {reading(first, second, roots[0])}, or {reading(second, first, roots[1])}."
    )


def edge_ends(columns: ColumnRoles) -> tuple[str, str] | None:
    """The two columns that hold the ends of edges, if no header tells the parent from the child."""
    if named_columns(columns.options):
        return None
    for names in ENDS:
        first, second = map(columns.named, names)
        # Beside a label, "from" and "to" are more often dates.
        if first and second and (first == columns.header[0] or not columns.label):
            return first, second
    if columns.header != NUMBERED_PAIR:
        return None
    rows = set(zip(*map(columns.cells, NUMBERED_PAIR), strict=True))
    firsts, seconds = ({row[end] for row in rows} - {None} for end in (0, 1))
    # In a list of codes and titles, no cell is in both columns, and few recur.
    is_linked = not firsts.isdisjoint(seconds) or 3 * min(len(firsts), len(seconds)) <= 2 * len(
        rows
    )
    return (columns.header[0], columns.header[1]) if is_linked else None


def from_edges(columns: ColumnRoles, first: str, second: str) -> Draft:
    """The draft of two columns of concepts, in the direction that gives far fewer roots."""
    rows = list(zip(columns.cells(first), columns.cells(second), strict=True))
    roots = count_roots([(a, b) for a, b in rows if a and b])
    if (is_upward := is_child_first(roots)) is None:
        raise direction_error(first, second, roots)
    child, parent = (first, second) if is_upward else (second, first)
    options = replace(columns.options, id_column=child, parent_column=parent)
    frame = columns.frame.copy()
    is_alone = frame[child].isna()  # A concept with no edge may stand in either column.
    frame[child], frame[parent] = frame[child].fillna(frame[parent]), frame[parent].mask(is_alone)
    draft = from_parents(ColumnRoles(columns.name, frame, options))
    counts = f"{plural(min(roots), 'root')}, and the reverse {max(roots):,}"
    draft.notes.insert(1, f"That direction gives {counts}. id_column= and parent_column= set it.")
    return draft

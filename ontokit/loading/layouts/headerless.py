"""Tables with no header, whose columns the user names by their first cells or by number."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import pandas as pd

from ontokit.io.columns import MissingColumnError, as_text, find_columns, header_key
from ontokit.io.table_formats.header import SAMPLE_ROWS
from ontokit.loading.layouts.columns import is_header
from ontokit.loading.options import Options
from ontokit.util.messages import listing, warn

NUMBERED_PAIR = ["column 1", "column 2"]
COMMENT = re.compile(r"(?m)^[ \t]*(?:#|%|//).*")

_SEP_LINE = re.compile(r'^"?sep=.*')
_NUMBERED = r"(?i)column ?\d+((\.\.|, ?)column ?\d+)*"
_HEADER_WORD = r"(?i)(.*[\W_])?(id|code|name|label|title|child|parent|path)s?"
_EDGE_WORD = re.compile(
    r"(source|target|from|to|src|dst|sub|super|hypo?nym|hypernym|narrower|broader|isa|reportsto"
    r"|employee|manager|boss|item|type|kind|group|category|class|concept|term|node|parent|child)+"
    r"(of|id|code|name|s|\d)?"
)


def with_first_row(
    name: str, parse: Callable[[Sequence[str]], pd.DataFrame], wanted: list[str], options: Options
) -> pd.DataFrame:
    """The table that has the ``wanted`` columns, with its first row as data if that is no header.

    ``parse`` reads the table, with the row that has the given names as its header.
    """
    try:
        frame = parse(wanted)
    except MissingColumnError:
        named = [column for column in wanted if not re.fullmatch(_NUMBERED, column)]
        if named == wanted:
            raise
        frame = parse(named)  # A column with a blank header is named by its number.
        if not named:
            if is_header(cells := list(frame.columns)):
                advice = "If that is a header, name the columns as it does."
                warn(f"{name}: {listing(cells)} is read as a row of data. {advice}")
            return _header_as_row(frame, [f"column {n + 1}" for n in range(frame.shape[1])])
    if not _is_data(name, frame, options):
        return frame
    names = list(frame.columns)
    warn(f"{name}: has no header, so {listing(names)} is read as a row of data.")
    whole = parse([])  # The names may be those of a later row.
    is_longer = len(whole) > len(frame) and whole.shape[1] == len(names)
    return _header_as_row(whole if is_longer else frame, names)


def may_lack_header(head: str) -> bool:
    """Whether a text starts with a row of two cells, and shows no header, even in a comment."""
    lines = [line.strip(" ") for line in _SEP_LINE.sub("", head).split("\n") if line.strip()]
    rows = [re.split(r"[\t,;|]", line) for line in lines]
    rows = [row if any(row[2:]) else row[:2] for row in rows]
    first = next((row for row in rows if not COMMENT.match(row[0])), [])
    if not first[1:] or (len(first) > 2 and '"' not in head):
        return False
    for row in (row for row in rows if len(row) == 2 and is_header(row)):
        named = [_is_column_name(cell.strip(' "')) for cell in row]
        if all(named) or row is first or (any(named) and COMMENT.match(row[0])):
            return False
    return True


def without_header(frame: pd.DataFrame, is_sure: bool) -> pd.DataFrame | None:
    """A table of two columns with its header as the first row, if that is plainly data.

    It is if one of its cells recurs below, or if it starts with a code like those below.
    So it is if a later row that looks like a header, such as ``post code,code``, holds concepts.
    """
    if list(frame.columns[2:]) == ["column 3"] and frame["column 3"].isna().all():
        frame = frame.iloc[:, :2]  # Each line ends with a delimiter.
    names = list(frame.columns)
    if len(names) != 2 or all(map(_is_column_name, names)):
        return None
    first, second = (set(as_text(frame.iloc[:, n]).dropna()) for n in (0, 1))
    is_code = bool(re.search(r"\d", names[0])) and _shape(names[0]) in map(_shape, first)
    top = frame.head(SAMPLE_ROWS).fillna("").to_numpy().tolist()
    uses = Counter(frame.to_numpy().ravel().tolist())
    has_false_header = any(is_header(row) and max(map(uses.__getitem__, row)) > 1 for row in top)
    recurs = not (first | second).isdisjoint(names) or names[0] == names[1]
    if is_sure or is_code or recurs or has_false_header:
        return _header_as_row(frame, NUMBERED_PAIR)
    return None


def check_header(name: str, frame: pd.DataFrame) -> None:
    """Warn if a header of two cells, such as ``mother,parent``, may be an edge."""
    names = list(frame.columns)
    if (
        len(names) == 2
        and not all(map(_is_column_name, names))
        and frame.isin(names).any(axis=None)
    ):
        _warn_of_doubt(name, f"{listing(names)} is read as the header, but names a concept too")


def _is_column_name(name: str) -> bool:
    return bool(re.fullmatch(_HEADER_WORD, name) or _EDGE_WORD.fullmatch(header_key(name)))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _header_as_row(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    cells = [None if c == f"column {n}" else c for n, c in enumerate(frame.columns, 1)]
    line = frame.index[0] - 1 if len(frame) else 1
    first = pd.DataFrame([cells], pd.Index([line], name=frame.index.name), names, dtype=object)
    return pd.concat([first, frame.astype(object).set_axis(names, axis=1)])


def _is_data(file: str, frame: pd.DataFrame, options: Options) -> bool:
    """Whether the names of the columns that give the hierarchy are concepts in it."""
    given = [options.id_column, options.parent_column, options.path_column, *options.level_columns]
    names = find_columns(frame.columns, filter(None, given))
    has_header_word = any(re.fullmatch(_HEADER_WORD, name) for name in frame.columns)
    if has_header_word:  # As in a header, but "child" or "post code" may be a concept.
        others = [name for name in names if not re.fullmatch(_HEADER_WORD, name)]
        return bool(options.parent_column) and _are_concepts(file, frame[names], others)
    if not names:
        return False
    cells = {name: set(as_text(frame[name]).dropna()) for name in names}

    def recurs(name: str) -> bool:
        if options.path_column:
            top = re.split("[>|/]", name)[0].strip()
            return ">" in name or any(re.split("[>|/]", c)[0].strip() == top for c in cells[name])
        if options.layout == "prefixes":
            return any(cell.startswith(name) for cell in cells[name])
        return any(name in cells[other] for other in ([name] if options.level_columns else names))

    if any(map(recurs, names)):
        return True
    # Codes of the same form as those below, such as GO:0001.
    are_codes = all(re.search(r"\d", n) and _shape(n) in map(_shape, cells[n]) for n in names)
    if are_codes and not is_header(names):
        return True
    # Nothing tells a header from an edge that is joined to no other, as in "oak,tree".
    is_pair = bool(options.parent_column) and len(names) == len(frame.columns) == 2
    are_alike = all(
        any(n.islower() == c.islower() for c in cells[n] if c[:1].isalpha()) for n in names
    )
    is_pair &= all(len(name) > 1 for name in names)  # Not x,y.
    if is_pair and are_alike and not is_header(names) and not any(map(_is_column_name, names)):
        _warn_of_doubt(file, f"{listing(frame.columns)} is read as the header")
    return False


def _warn_of_doubt(file: str, problem: str) -> None:
    warn(f"{file}: {problem}. If it is data, call the columns 'column 1' and so on.")


def _are_concepts(file: str, edges: pd.DataFrame, names: list[str]) -> bool:
    """Whether one of these names is in the next row too. If only further down, warn of it."""
    columns = [as_text(column) for _, column in edges.items()] if names else []
    found = [column.isin(names) for column in columns]
    if any(is_name.iloc[:1].any() for is_name in found):
        return True
    if any(is_name.any() for is_name in found):
        problem = f"{listing(edges.columns)} is read as the header, but names a concept too"
        _warn_of_doubt(file, problem)
    return False

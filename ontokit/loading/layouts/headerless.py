"""Tables with no header, whose columns the user names by their first cells or by number."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from ontokit.io.columns import MissingColumnError, as_text, find_columns
from ontokit.loading.layouts.columns import is_header
from ontokit.loading.options import Options
from ontokit.util.messages import listing, warn

_NUMBERED = r"(?i)column ?\d+((\.\.|, ?)column ?\d+)*"
_HEADER_WORD = r"(?i)(.*[\W_])?(id|code|name|label|title|child|parent|path)s?"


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

    def shape(text: str) -> str:
        return re.sub(r"\d+", "0", text)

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
    are_codes = all(re.search(r"\d", n) and shape(n) in map(shape, cells[n]) for n in names)
    return are_codes and not is_header(names)


def _are_concepts(file: str, edges: pd.DataFrame, names: list[str]) -> bool:
    """Whether one of these names is in the next row too. If only further down, warn of it."""
    columns = [as_text(column) for _, column in edges.items()] if names else []
    found = [column.isin(names) for column in columns]
    if any(is_name.iloc[:1].any() for is_name in found):
        return True
    if any(is_name.any() for is_name in found):
        problem = f"{listing(edges.columns)} is read as the header, but names a concept too"
        warn(f"{file}: {problem}. If it is data, call the columns 'column 1' and so on.")
    return False

"""The layouts ``levels`` and ``paths``: each row gives the labels from the top down."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from sys import intern

from ontokit.errors import FileError
from ontokit.io.columns import header_key
from ontokit.loading.layouts.columns import ColumnRoles
from ontokit.loading.layouts.rows import describe_rows
from ontokit.poset.draft import IS_A, Draft
from ontokit.poset.names import fold
from ontokit.util.messages import listing, quote, warn

LabelPath = tuple[str, ...]
PathWithId = tuple[LabelPath, str | None]
LevelNames = dict[LabelPath, str]

MAX_STEPS = 1_000
# If this many repeated labels have identical subtrees, they are merged without a warning.
ENOUGH_SUBTREES = 10

ARROW = re.compile(r" ?(?:-{1,3}|={1,2}|>)> ?")
_SEPARATORS = (" > ", ">", "\u203a", "\u00bb", "|", "/", "\\", ";")
_PLACEHOLDER = re.compile(r"-+|#?n/a|null|nan|\\N", re.IGNORECASE)
_NAME_SUFFIX = re.compile(r"(?i)[\W_]*(name|title|label|description)$")
_CODE = re.compile(r"[^\s\d]*\d\S*|[A-Z]{1,3}|[IVX]+")
CATCH_ALL = re.compile(
    r"(?i)(all )?others?|misc(ellaneous)?\.?|general|unspecified|unknown|various|none|n/?a|nec|nos"
)


def split_path(text: str, separator: str, row: int, locate: Callable[[int], str]) -> LabelPath:
    """The labels in a path such as ``Food > Fruit``. ``locate`` names the row in an error."""
    pieces = text.strip().strip(separator.strip()).split(separator)
    steps = tuple(map(intern, map(str.strip, pieces)))  # Paths share their upper steps.
    if not all(steps) or len(steps) > MAX_STEPS:
        problem = f"has an empty step, or over {MAX_STEPS:,} steps"
        raise FileError(f"{locate(row)}: {quote(text)} {problem}.")
    return steps


def common_separator(texts: list[str], candidates: Iterable[str]) -> str | None:
    """The first candidate that occurs in at least a quarter of the texts."""
    return next((s for s in candidates if 4 * sum(s in t for t in texts) >= len(texts) > 0), None)


def has_arrows(texts: list[str]) -> bool:
    """Whether paths are written as ``A -> B``, ``A => B`` or ``A >> B``, and not as ``A > B``."""
    has_many = 4 * sum(bool(ARROW.search(text)) for text in texts if ">" in text) >= len(texts)
    return has_many and not any(">" in ARROW.sub("", text) for text in texts)


def from_path_column(columns: ColumnRoles) -> Draft:
    """The draft of a table with a whole path in one column."""
    column, cells = columns.path, columns.cells(columns.path)
    if has_arrows(list(filter(None, cells))):
        cells = [cell and ARROW.sub(" > ", cell) for cell in cells]
    separator = common_separator(list(filter(None, cells)), _SEPARATORS) or ">"
    locate = partial(columns.location, column=column)
    paths = [split_path(c, separator, row, locate) if c else () for row, c in enumerate(cells)]
    same_label = columns.options.same_label or "separate"
    return _from_rows(columns, f"paths in {quote(column)}", [column], paths, same_label, {})


def from_levels(columns: ColumnRoles) -> Draft:
    """The draft of a table with a column for each level, and perhaps another for its codes."""
    paths, names = _level_paths(columns, columns.levels)
    if columns.level_ids:
        names = {path: _NAME_SUFFIX.sub("", column) or column for path, column in names.items()}
    layout = f"levels in {listing(columns.levels, 20)}"
    if not columns.level_ids:
        return _from_rows(columns, layout, columns.levels, paths, columns.options.same_label, names)
    coded = _level_paths(columns, columns.level_ids)[0]
    rows: list[PathWithId] = []
    for row, (path, codes) in enumerate(zip(paths, coded, strict=True)):
        if len(path) != len(codes):
            raise columns.error(row, columns.level_ids[0], "a level lacks its code or its name.")
        rows += [(path[: depth + 1], code) for depth, code in enumerate(codes)]
    last_codes = [codes[-1] if codes else None for codes in coded]
    if (
        not columns.options.id_column
        and not columns.label
        and columns.cells(columns.id) != last_codes
    ):
        columns.assign(None, None)  # The levels have their ids, so this column numbers the rows.
    used = [*columns.levels, *columns.level_ids]
    same_label = columns.options.same_label or "separate"
    return _from_rows(columns, layout, used, paths, same_label, names, rows)


def _level_paths(columns: ColumnRoles, levels: list[str]) -> tuple[list[LabelPath], LevelNames]:
    """Each row's path, and the column of each step.

    Empty cells at the left repeat the row above, as with merged cells.
    """
    paths: list[LabelPath] = []
    names: LevelNames = {}
    above: list[str | None] = [None] * len(levels)
    distinct = set().union(*map(columns.cells, levels))
    if fillers := {cell for cell in distinct if cell and _PLACEHOLDER.fullmatch(cell)}:
        warn(f"{columns.name}: took {listing(sorted(fillers))} in the level columns to mean empty.")
    for row in zip(*map(columns.cells, levels), strict=True):
        cells = [None if cell in fillers else cell for cell in row] if fillers else row
        start = 0 if cells[0] else next((depth for depth, cell in enumerate(cells) if cell), None)
        if start is not None:
            above = [*above[:start], *cells[start:]]
        path: LabelPath = ()
        for step, column in zip(above, levels, strict=True) if start is not None else ():
            if step and (step,) != path[-1:]:  # Some tables pad a path by repeating its last step.
                path += (step,)
                names.setdefault(path, column)
        paths.append(path)
    return paths, names


def _from_rows(
    columns: ColumnRoles,
    layout: str,
    used: Sequence[str | None],
    paths: list[LabelPath],
    same_label: str | None,
    level_names: LevelNames,
    level_ids: Sequence[PathWithId] = (),
) -> Draft:
    ids, labels, options = columns.cells(columns.id), columns.labels, columns.options
    # A row that is not named by its last step is an item below that step.
    rows = zip(paths, labels, ids, strict=True)
    items = sum(bool(path and label and path[-1] not in (label, id_)) for path, label, id_ in rows)
    has_items = 2 * items > len(paths)
    if has_items and not level_ids and _are_titles(columns, paths):
        has_items = False
        titled = {
            (path[-1], label) for path, label in zip(paths, labels, strict=True) if path and label
        }
        if len(titled) > len(dict(titled)):  # The codes start again below each parent.
            same_label = same_label or "separate"
    elif has_items and not columns.id and not options.label_column:
        is_long = header_key(columns.label).startswith("desc")
        if is_long or options.level_columns or options.path_column:
            columns.leave_out_labels()
            has_items = False
    if has_items:
        paths = [(*p, label) if label else p for p, label in zip(paths, labels, strict=True)]
    with_ids = list(zip(paths, ids, strict=True))
    for row, (path, id_) in enumerate(with_ids):
        if id_ and not path:
            raise columns.error(row, columns.id, f"{quote(id_)} has no place in the hierarchy.")
    draft, iris = from_paths(columns.name, [*with_ids, *level_ids], same_label, level_names)
    describe_rows(columns, draft, iris[: len(paths)], layout, used)
    if has_items:
        draft.notes.append(f"Each {quote(columns.label)} is a concept below its row's last level.")
    return draft


def _are_titles(columns: ColumnRoles, paths: list[LabelPath]) -> bool:
    """Whether the labels name the rows' last steps, and not items below them."""
    rows = {
        (path, label) for path, label in zip(paths, columns.labels, strict=True) if path and label
    }
    titled = {path for path, _ in rows}
    inner = {path[:-1] for path in titled if len(path) > 1}
    are_codes = 2 * sum(bool(_CODE.fullmatch(path[-1])) for path in titled) > len(titled)
    is_outline = bool(inner) and inner <= titled
    if len(rows) > len(titled):  # In an outline of codes, a rare second title is a mistake.
        return are_codes and is_outline and 4 * len(rows) <= 5 * len(titled)
    if columns.id:
        return are_codes and is_outline
    return are_codes or bool(columns.options.label_column)


def from_paths(
    name: str, rows: list[PathWithId], same_label: str | None, level_names: LevelNames
) -> tuple[Draft, list[str | None]]:
    """The draft of these paths, and each row's IRI. A row's id names its path's last step."""
    children: dict[LabelPath, set[str]] = defaultdict(set)
    given: dict[LabelPath, list[str]] = defaultdict(list)
    for path, id_ in rows:
        known = (
            len(path) - 1 if path and path[:-1] in children else 0
        )  # Steps that rows above gave.
        for depth in range(known, len(path)):
            children[path[:depth]].add(path[depth])
        if id_ and id_ not in given[path]:
            given[path].append(id_)
    occurrences = defaultdict(list)
    for parent, labels in children.items():
        if len(forms := Counter(fold(label).rstrip(".") for label in labels)) < len(labels):
            alike = [label for label in labels if forms[fold(label).rstrip(".")] > 1]
            names = listing(sorted(alike), 4)
            warn(f"{name}: {names} differ only in form, and are read as separate concepts.")
        for label in labels:
            occurrences[label].append((*parent, label))
    repeated = {k: v for k, v in occurrences.items() if len(v) > 1 and not any(map(given.get, v))}
    merged, notes = _to_merge(name, repeated, children, same_label)
    if same_label == "merge":
        ids_of = {k: {tuple(given.get(p, ())) for p in v} for k, v in occurrences.items()}
        if apart := sorted(label for label, ids in ids_of.items() if len(ids) > 1):
            warn(f'{name}: same_label="merge" does not join {listing(apart)}, whose ids differ.')

    taken = {id_ for ids in given.values() for id_ in ids}
    draft, iris = Draft(notes=notes), dict[LabelPath, list[str]]()
    for label, paths in occurrences.items():
        for path in paths:
            is_alone = len(paths) == 1 and not CATCH_ALL.fullmatch(label)
            is_free = label not in taken and (is_alone or label in merged)
            ids = given.get(path) or [label if is_free else " > ".join(path)]
            if len(ids) > 1 and path in children:
                problem = f"{quote(' > '.join(path))} has the ids {listing(ids)}"
                raise FileError(f"{problem}, so its children have no one parent.")
            iris[path] = list(map(draft.declare, ids))
            for iri in iris[path]:
                if draft.labels.setdefault(iri, label) != label:
                    both = f"{quote(label)} and {quote(draft.labels[iri])}"
                    raise FileError(f"the id {quote(draft.notations[iri])} is given to {both}.")
    edges = ((i, iris[path[:-1]][0]) for path, own in iris.items() if len(path) > 1 for i in own)
    draft.edges[IS_A] = list(edges)
    for path, level in level_names.items():
        for iri in iris[path]:
            own = draft.level_names.setdefault(iri, level)
            if level not in own.split("|"):
                draft.level_names[iri] = f"{own}|{level}"
    row_iris = [draft.declare(id_) if id_ else iris[p][0] if p else None for p, id_ in rows]
    return draft, row_iris


def _to_merge(
    name: str,
    repeated: dict[str, list[LabelPath]],
    children: dict[LabelPath, set[str]],
    same_label: str | None,
) -> tuple[set[str], list[str]]:
    """The repeated labels that are one concept with several parents, and any note on that.

    A table lists all the children of such a concept again under each of its parents.
    """
    labels = {label for label in repeated if not CATCH_ALL.fullmatch(label)}
    if same_label or not labels:
        return set(repeated) if same_label == "merge" else set(), []
    below = [{frozenset(children.get(path, ())) for path in repeated[label]} for label in labels]
    is_one = all(len(sets) == 1 for sets in below)
    reading = "one concept with several parents" if is_one else "separate concepts"
    note = (
        f"A label at several places ({listing(sorted(labels), 3)}) is read as {reading}. "
        f'same_label="{"separate" if is_one else "merge"}" does otherwise.'
    )
    if is_one and sum(sets != {frozenset()} for sets in below) < ENOUGH_SUBTREES:
        warn(f"{name}: {note}")
        return labels, []
    return labels if is_one else set(), [note]

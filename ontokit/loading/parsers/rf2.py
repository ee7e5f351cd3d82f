"""SNOMED CT in Release Format 2: active concepts, inferred is-a, terms and replacements."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ontokit.errors import FileError
from ontokit.io.files import Stream
from ontokit.loading.labelling import add_ranked_names
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.release_tables import (
    TEXT,
    Cell,
    chosen_relations,
    header_of,
    joined,
    read_columns,
    rows_among,
)
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.languages import normal_tag
from ontokit.util.messages import listing, plural, quote, warn

if TYPE_CHECKING:
    from pandas import DataFrame

NAMESPACE = "http://snomed.info/id/"
FILE_NAME = r"[xz]?(sct2|der2)_.*\.(txt|tsv|csv)"

_IS_A_TYPE, _INFERRED, _STATED = 116680003, 900000000000011006, 900000000000010007
_FULL_NAME, _SYNONYM, _PREFERRED = 900000000000003001, 900000000000013009, 900000000000548007
_REPLACEMENTS = [900000000000526001, 900000000000527005]  # REPLACED BY and SAME AS.
# POSSIBLY EQUIVALENT TO, ALTERNATIVE, POSSIBLY REPLACED BY and PARTIALLY EQUIVALENT TO.
_CANDIDATES = [900000000000523009, 900000000000530003, 1186921001, 1186924009]
_US, _GB = 900000000000509007, 900000000000508004
# The language reference sets of a tag, best first. Other languages go by a term's languageCode.
_DIALECTS = {
    "en": [_US],
    "en-us": [_US],
    "en-gb": [999001261000000100, 999000691000001104, _GB],  # The NHS's clinical and pharmacy sets.
    "en-au": [32570271000036106, _GB],
    "en-ca": [19491000087109],
    "en-ie": [21000220103, _GB],
    "en-nz": [271000210107, _GB],
    "es": [450828004],
    "es-uy": [5641000179103, 450828004],
    "fr": [722131000],
    "fr-be": [21000172104, 722131000],
    "fr-ca": [20581000087109, 722131000],
    "nl": [31000146106],
    "nl-be": [31000172101],
    "nb": [61000202103],
    "nn": [91000202106],
}

_ID = Cell(r"[1-9]\d{0,17}", "a SNOMED CT id", "int64")
_COMMON = {
    "id": _ID,
    "effectiveTime": Cell(r"\d{8}|", "a date as YYYYMMDD"),
    "active": Cell("[01]", "0 or 1", "int8"),
}
_MEMBER = _COMMON | {"id": Cell(".+", "an id"), "refsetId": _ID, "referencedComponentId": _ID}
_TABLES = {
    "Concept": _COMMON | {"definitionStatusId": _ID},
    "Description": _COMMON | {"conceptId": _ID, "languageCode": TEXT, "typeId": _ID, "term": TEXT},
    "Relationship": _COMMON
    | dict.fromkeys(["sourceId", "destinationId", "typeId", "characteristicTypeId"], _ID),
    "Language": _MEMBER | {"acceptabilityId": _ID},
    "Association": _MEMBER | {"targetComponentId": _ID},
}
_TABLES["TextDefinition"] = _TABLES["Description"]
_REQUIRED = ("Concept", "Description", "Relationship")
_SIGNATURES = {kind: {name.lower() for name in columns} for kind, columns in _TABLES.items()}
_NAMED = re.compile(rf"sct2_({'|'.join(_REQUIRED)})_|der2_cRefset_(Language|Association)")
_RELEASE_TYPE = re.compile("Snapshot|Full|Delta")


def _kind(name: str, stream: Stream) -> str:
    """Which table a file is, by its header or else by its name; "" for any other file."""
    if twin := re.search("_(StatedRelationship|TextDefinition)_", Path(name).name):
        return twin[1] if twin[1] in _TABLES else ""  # They have the headers of other tables.
    header, named = set(header_of(stream, _SIGNATURES.values())), _NAMED.search(Path(name).name)
    kinds = (kind for kind, signature in _SIGNATURES.items() if signature <= header)
    return next(kinds, (named[1] or named[2]) if named else "")


def _members(files: list[SourceFile]) -> Iterator[tuple[str, Stream, str]]:
    for file in files:
        yield from ((name, stream, _kind(name, stream)) for name, stream in file.streams())


def _is_rf2_name(name: str) -> bool:
    return bool(re.match(FILE_NAME, Path(name).name))


def _matches(file: SourceFile) -> bool:
    return any(kind or _is_rf2_name(name) for name, _, kind in _members([file]))


def _release_type(name: str) -> str:
    found = _RELEASE_TYPE.findall(Path(name).name)
    return str(found[-1]) if found else "Snapshot"


def _holds_all(path: Path, files: list[SourceFile]) -> bool:
    return bool(path.name) and all(Path(file.name).is_relative_to(path) for file in files)


def _chosen_files(files: list[SourceFile], notes: list[str]) -> set[str]:
    """The names of the files to read: each Snapshot, and each Full file that has no Snapshot."""
    kinds = {name: kind for name, _, kind in _members(files) if kind or _is_rf2_name(name)}
    present = {Path(name).name for name in kinds}
    deltas = {name for name in kinds if _release_type(name) == "Delta"}
    histories = {name for name in kinds if _release_type(name) == "Full"}
    doubles = {n for n in histories if _RELEASE_TYPE.sub("Snapshot", Path(n).name) in present}
    current = kinds.keys() - deltas - doubles
    found, source = {kinds[name] for name in current}, Path(files[0].name)
    source = next((up for up in (source, *source.parents) if _holds_all(up, files)), source)
    if "Concept" not in found and any(kinds[name] == "Concept" for name in deltas):
        problem = "an RF2 Delta holds only the changes since the last release"
        raise FileError(f"{source}: {problem}. Give the Snapshot or Full files.")
    if missing := [f"sct2_{kind}_Snapshot" for kind in _REQUIRED if kind not in found]:
        problem = f"SNOMED CT also needs the file {' and '.join(missing)}"
        raise FileError(f"{source}: {problem}. Give the release's zip or folder.")
    if "Language" not in found:
        warn(f"{source}: has no der2_cRefset_Language file, so the labels are not preferred terms.")
    if deltas:
        notes.append(f"Did not read {plural(len(deltas), 'Delta file')}.")
    if others := sorted(Path(name).name for name in current if not kinds[name]):
        notes.append(f"Did not read {listing(others, 3)}.")
    return {name for name in current if kinds[name]}


def _latest(rows: DataFrame) -> DataFrame:
    """The latest row of each id. No date means unpublished. Of one date, an active row wins."""
    if rows["id"].is_unique:
        return rows
    rows = rows.assign(effectiveTime=rows["effectiveTime"].replace("", "99999999"))
    return rows.sort_values(["effectiveTime", "active"]).drop_duplicates("id", keep="last")


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    draft = Draft()
    chosen = _chosen_files(files, draft.notes)
    parts: dict[str, list[DataFrame]] = {kind: [] for kind in _TABLES}
    for name, stream, kind in _members(files):
        if name in chosen:  # Each table but the associations ends in a metadata id of 18 digits.
            last_cell = "" if kind == "Association" else r"\d{18}"
            parts[kind] += read_columns(name, stream, _TABLES[kind], last_cell)
    tables = {kind: _latest(joined(parts.pop(kind), _TABLES[kind])) for kind in _TABLES}
    concepts = tables.pop("Concept")
    active = {kind: rows[rows["active"] == 1] for kind, rows in tables.items()}
    del tables
    ids = concepts["id"]
    iris = {id_: draft.declare(str(id_), f"{NAMESPACE}{id_}") for id_ in ids.tolist()}
    terms = rows_among(ids, active["Description"], ["conceptId"], "descriptions", draft.notes)
    _add_names(draft, iris, _ranked(terms, active["Language"], sink.options.language, draft.notes))
    _add_definitions(draft, iris, active["TextDefinition"])
    _add_edges(draft, iris, ids, active["Relationship"], sink)
    _add_inactive(draft, iris, ids, ids[concepts["active"] == 0], active["Association"])
    sink.applied.add("language")
    sink.add_draft(draft)


def _ranked(terms: DataFrame, members: DataFrame, language: str, notes: list[str]) -> DataFrame:
    """The terms, with each concept's best label first. ``language`` may be a reference set's id."""
    import numpy as np

    terms = terms[terms["typeId"].isin([_FULL_NAME, _SYNONYM]) & (terms["term"] != "")]
    preferred = members[members["acceptabilityId"] == _PREFERRED]
    is_synonym = terms["typeId"] == _SYNONYM

    def is_preferred(refset: int | None) -> Any:
        rows = preferred if refset is None else preferred[preferred["refsetId"] == refset]
        return is_synonym & terms["id"].isin(rows["referencedComponentId"])

    tag = language.lower().replace("_", "-")
    main = tag.partition("-")[0]
    refsets = [int(tag)] if re.fullmatch(_ID.pattern, tag) else _DIALECTS.get(tag)
    dialects = [is_preferred(refset) for refset in refsets or _DIALECTS.get(main, [])]
    codes = terms["languageCode"].str.lower()
    is_wanted = codes == ("no" if main in ("nb", "nn") else main)
    if tag != "en" and not any(found.any() for found in dialects):
        if not is_wanted.any():
            notes.append(
                f"No label is in {quote(language)}. They are in {listing(codes.unique())}."
            )
        elif refsets:
            notes.append(f"It has no language reference set for {quote(language)}.")
    tests = [*dialects, is_wanted, codes == "en", *map(is_preferred, (_US, _GB, None)), ~is_synonym]
    return terms.iloc[np.lexsort([terms["id"], *(~test for test in reversed(tests))])]


def _add_names(draft: Draft, iris: dict[int, str], terms: DataFrame) -> None:
    names = defaultdict(list)
    columns = (terms[column].tolist() for column in ("conceptId", "term", "languageCode"))
    for id_, term, tag in zip(*columns, strict=True):
        names[id_].append((term, tag))
    for id_, ranked in names.items():
        add_ranked_names(draft, iris[id_], ranked)
    draft.language = normal_tag("".join(terms["languageCode"].head(1)))


def _add_definitions(draft: Draft, iris: dict[int, str], rows: DataFrame) -> None:
    for id_, text, tag in rows[["conceptId", "term", "languageCode"]].to_numpy(object).tolist():
        if id_ in iris:
            draft.add_fact("definition", iris[id_], text, tag)


def _inferred(rows: DataFrame, notes: list[str]) -> DataFrame:
    """The inferred relationships, and the stated is-a of any concept that would have no parent."""
    origins, is_a = rows["characteristicTypeId"], rows["typeId"] == _IS_A_TYPE
    is_placed = rows["sourceId"].isin(rows["sourceId"][is_a & (origins == _INFERRED)])
    is_needed = is_a & (origins == _STATED) & ~is_placed
    if is_needed.any():
        ids = listing(rows["sourceId"][is_needed].unique())
        notes.append(f"Kept the stated is-a of concepts that have no inferred one: {ids}.")
    is_kept = is_needed | (origins == _INFERRED)
    if others := int((~is_kept).sum()):
        notes.append(f"Left out {plural(others, 'relationship')}, as not inferred.")
    return rows[is_kept]


def _add_edges(
    draft: Draft, iris: dict[int, str], ids: Any, rows: DataFrame, sink: TripleSink
) -> None:
    rows = _inferred(rows, draft.notes)
    types = rows["typeId"].value_counts().index.tolist()
    names = {t: draft.labels.get(iris.get(t, ""), str(t)) for t in types if t != _IS_A_TYPE}
    chosen = {IS_A: _IS_A_TYPE} | chosen_relations(sink.options.relations, names)
    is_chosen, ends = rows["typeId"].isin(chosen.values()), ["sourceId", "destinationId"]
    if others := int((~is_chosen).sum()):
        kinds = listing((name for t, name in names.items() if t not in chosen.values()), 3)
        count = plural(others, "relationship")
        draft.notes.append(f"Left out {count} of the types {kinds}. relations= keeps them.")
    edges = rows_among(ids, rows[is_chosen], ends, "relationships", draft.notes)
    if 2 * len(edges) < is_chosen.sum():
        warn("Most relationships name absent concepts. Load an extension with its edition.")
    for name, type_ in chosen.items():
        columns = (edges.loc[edges["typeId"] == type_, end].tolist() for end in ends)
        draft.edges[name] = [(iris[a], iris[b]) for a, b in zip(*columns, strict=True)]


def _add_inactive(
    draft: Draft, iris: dict[int, str], ids: Any, inactive: Any, members: DataFrame
) -> None:
    """Inactive concepts are obsolete. Only a certain association gives a replacement."""
    draft.obsolete = {iris[id_]: [] for id_ in inactive.tolist()}
    ends = ["referencedComponentId", "targetComponentId"]
    is_certain = members["refsetId"].isin(_REPLACEMENTS)
    rows = rows_among(ids, members[is_certain], ends, "replacements", draft.notes)
    for old, new in rows[rows[ends[0]].isin(inactive)][ends].to_numpy().tolist():
        draft.obsolete[iris[old]].append(iris[new])
    is_candidate = members["refsetId"].isin(_CANDIDATES)
    for old, new in (
        members[is_candidate & members[ends[0]].isin(inactive)][ends].to_numpy().tolist()
    ):
        draft.add_fact("consider", iris[old], str(new))
    if others := int((~is_certain & ~is_candidate & members[ends[0]].isin(inactive)).sum()):
        draft.notes.append(
            f"Left out {plural(others, 'association')}, such as WAS A: they give no replacement, "
            "and no term to consider."
        )


PARSERS.register(ReleaseParser("RF2", _matches, _read, FILE_NAME))

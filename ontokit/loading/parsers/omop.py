"""The OMOP vocabularies, as Athena's download has them.

A concept's parents come from "Is a", from CONCEPT_ANCESTOR, and from "Maps to", which leads to
standard concepts that mean the same or are broader. So a code keeps all its targets.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ontokit.errors import FileError, OptionError
from ontokit.io.files import Stream
from ontokit.loading.header_languages import split_language
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.release_tables import (
    TEXT,
    Cell,
    chosen_relations,
    header_of,
    joined,
    read_columns,
    relation_key,
    rows_among,
)
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, plural, quote, warn

if TYPE_CHECKING:
    from pandas import DataFrame

FILE_NAME = r"concept(_relationship|_ancestor|_synonym|_cpt4)?\.(csv|tsv|txt)"

_ID = Cell(r"-?\d{1,18}(\.0)?", "a whole number", "int64")
_LEVELS = Cell(r"\d{1,4}(\.0)?", "a whole number", "int16")
_NAME = Cell(".+", "a name")
_INVALID = {"invalid_reason": Cell(r'(?i)[DU]|NULL|NA|\\N|""|', "D, U or empty")}
_LANGUAGE = {"language_concept_id": TEXT}
_ENGLISH = "4180186"
_ENDS, _LINEAGE = ["concept_id_1", "concept_id_2"], ["descendant_concept_id", "ancestor_concept_id"]
_TABLES = {
    "CONCEPT": {"concept_id": _ID}
    | dict.fromkeys(["concept_name", "vocabulary_id", "concept_code"], TEXT),
    "CONCEPT_RELATIONSHIP": dict.fromkeys(_ENDS, _ID) | {"relationship_id": _NAME},
    "CONCEPT_ANCESTOR": dict.fromkeys(_LINEAGE[::-1], _ID) | {"min_levels_of_separation": _LEVELS},
    "CONCEPT_SYNONYM": {"concept_id": _ID, "concept_synonym_name": TEXT},
}
_OTHER_CONCEPT_COLUMNS = {"domain_id", "concept_class_id", "standard_concept", "invalid_reason", ""}
_OTHER_CONCEPT_COLUMNS |= {"valid_start_date", "valid_end_date"}
_REPLACED = ["Concept replaced by", "Concept same_as to"]
_REVERSES = {
    "Subsumes": "Is a",
    "Mapped from": "Maps to",
    "Concept replaces": "Concept replaced by",
    "Concept same_as from": "Concept same_as to",
}


def _members(files: list[SourceFile]) -> Iterator[tuple[str, Stream, str]]:
    """Each table, known by its header or else by Athena's name for it."""
    for name, stream in (member for file in files for member in file.streams()):
        header = set(header_of(stream, _TABLES.values()))
        kind = next((kind for kind, columns in _TABLES.items() if columns.keys() <= header), "")
        named = re.match(r"(CONCEPT_(?:RELATIONSHIP|ANCESTOR|SYNONYM))\.csv", Path(name).name)
        if kind == "CONCEPT" and _is_own_table(name, header):
            continue
        if kind := kind or (named[1] if named else ""):
            yield name, stream, kind


def _is_own_table(name: str, header: set[str]) -> bool:
    """Whether a table of concepts is one that a user made, such as with a column of parents."""
    added = header - _OTHER_CONCEPT_COLUMNS - _TABLES["CONCEPT"].keys()
    is_named = re.match(FILE_NAME, Path(name).name, re.IGNORECASE)
    return any("parent" in column or not is_named for column in added)


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    kinds = {kind for _, _, kind in _members(files)}
    if "CONCEPT" not in kinds or kinds.isdisjoint(["CONCEPT_RELATIONSHIP", "CONCEPT_ANCESTOR"]):
        missing = (
            "CONCEPT_RELATIONSHIP.csv or CONCEPT_ANCESTOR" if "CONCEPT" in kinds else "CONCEPT"
        )
        problem = f"the OMOP vocabularies also need {missing}.csv"
        raise FileError(f"{files[0].name}: {problem}. Give Athena's zip or folder.")
    draft = Draft()
    tables, relations = _read_tables(files, sink, draft.notes)
    concepts = _distinct(tables.pop("CONCEPT"))
    ids = concepts["concept_id"]
    links = rows_among(ids, tables.pop("CONCEPT_RELATIONSHIP"), _ENDS, "relationships", draft.notes)
    lineage = rows_among(ids, tables.pop("CONCEPT_ANCESTOR"), _LINEAGE, "ancestors", draft.notes)
    synonyms = rows_among(ids, tables["CONCEPT_SYNONYM"], ["concept_id"], "synonyms", draft.notes)
    languages = _languages(concepts, synonyms)
    if sink.options.scheme:
        concepts = _in_vocabulary(concepts, sink.options.scheme, draft.notes)
        sink.applied.add("scheme")
    elif len(vocabularies := concepts["vocabulary_id"].value_counts().index) > 1:
        found = f"{len(vocabularies)} vocabularies, read as one: {listing(vocabularies)}"
        draft.notes.append(f"It has {found}. scheme= keeps one.")
    iris = {id_: draft.declare(str(id_)) for id_ in concepts["concept_id"].tolist()}
    _add_names(draft, iris, concepts, synonyms, languages)
    _add_codes(draft, iris, concepts, ids)
    mappings = _add_links(draft, iris, concepts, links, relations)
    ranked = _pairs(iris, _nearest_ancestors(lineage, concepts["concept_id"]))
    draft.edges[IS_A] = list(dict.fromkeys(draft.edges[IS_A] + ranked))
    _add_mappings(draft, mappings, {parent for _, parent in ranked})
    sink.add_draft(draft)


def _read_tables(
    files: list[SourceFile], sink: TripleSink, notes: list[str]
) -> tuple[dict[str, DataFrame], dict[str, str]]:
    """The tables, with only the valid relationships that are used; and the chosen relations."""
    parts: dict[str, list[DataFrame]] = {kind: [] for kind in _TABLES}
    counts, invalid = Counter[str](), 0
    used = {*_REVERSES, *_REVERSES.values()}
    asked = {relation_key(name) for name in sink.options.relations}
    for name, stream, kind in _members(files):
        header = header_of(stream, [_TABLES[kind]])
        has_validity = "invalid_reason" in header
        columns = _TABLES[kind] | (_INVALID if has_validity else {})
        columns |= _LANGUAGE if _LANGUAGE.keys() <= set(header) else {}
        for part in read_columns(name, stream, columns):
            rows = part
            if kind in ("CONCEPT", "CONCEPT_RELATIONSHIP"):
                is_invalid = has_validity and part.pop("invalid_reason").isin(list("DUdu"))
                rows = part.assign(is_invalid=is_invalid)
            if kind == "CONCEPT_RELATIONSHIP":
                invalid += int(rows["is_invalid"].sum())
                rows = rows[~rows["is_invalid"]]
                found = rows["relationship_id"].value_counts()
                counts.update(dict(zip(found.index, found.tolist(), strict=True)))
                used |= {
                    each for each in counts.keys() - used if asked and relation_key(each) in asked
                }
                rows = rows[rows["relationship_id"].isin(used)]
            parts[kind].append(rows)
    if invalid:
        notes.append(f"Left out {plural(invalid, 'invalid relationship')}.")
    if others := Counter({name: count for name, count in counts.items() if name not in used}):
        kinds = listing((name for name, _ in others.most_common()), 3)
        rest = plural(others.total(), "relationship")
        notes.append(f"Left out {rest} of the kinds {kinds}. relations= keeps them.")
    if not any(map(len, parts["CONCEPT"])):
        raise FileError(f"{files[0].name}: CONCEPT.csv has no rows.")
    relations = chosen_relations(sink.options.relations, {name: name for name in counts})
    return {kind: joined(parts.pop(kind), _TABLES[kind]) for kind in _TABLES}, relations


def _distinct(concepts: DataFrame) -> DataFrame:
    """One row an id. CONCEPT_CPT4.csv repeats rows of CONCEPT.csv, without their names."""
    if concepts["concept_id"].is_unique:
        return concepts
    concepts = concepts.sort_values("concept_name", ascending=False, kind="stable")
    concepts = concepts.drop_duplicates(["concept_id", "vocabulary_id", "concept_code"])
    if twice := concepts["concept_id"][concepts["concept_id"].duplicated()].tolist():
        raise FileError(f"CONCEPT.csv: the concept_id {twice[0]} has rows with different codes.")
    return concepts


def _in_vocabulary(concepts: DataFrame, scheme: str, notes: list[str]) -> DataFrame:
    inside = concepts["vocabulary_id"].str.lower() == scheme.lower()
    if not inside.any():
        choices = listing(sorted(concepts["vocabulary_id"].unique()), 20)
        raise OptionError(f"scheme: {quote(scheme)} must be one of {choices}.")
    if outside := int((~inside).sum()):
        notes.append(f"Left out {plural(outside, 'concept')} of other vocabularies.")
    return concepts[inside]


def _pairs(iris: dict[int, str], rows: DataFrame) -> list[tuple[str, str]]:
    """The first two columns as IRIs, for the rows whose concepts are both kept."""
    ends = zip(rows.iloc[:, 0].tolist(), rows.iloc[:, 1].tolist(), strict=True)
    return [(iris[a], iris[b]) for a, b in ends if a in iris and b in iris]


def _texts(iris: dict[int, str], ids: Any, texts: Any) -> Iterator[tuple[str, str]]:
    pairs = zip(ids.tolist(), texts.tolist(), strict=True)
    return ((iris[id_], text) for id_, text in pairs if text and id_ in iris)


def _languages(concepts: DataFrame, synonyms: DataFrame) -> dict[str, str]:
    """The tag of each language_concept_id but English's, the language of OMOP's own names.

    CONCEPT names a language as "Spanish language". One that it lacks gets a tag for private use.
    """
    tags = {}
    for cell in set(synonyms.get("language_concept_id", ())):
        id_ = str(cell).removesuffix(".0")
        if re.fullmatch(r"[1-9][0-9]{0,17}", id_) and id_ != _ENGLISH:
            name = "".join(concepts["concept_name"][concepts["concept_id"] == int(id_)])
            if not name or name.endswith(" language"):  # Not so "Genetic nomenclature".
                tags[cell] = split_language(name, "en")[1] or f"x-{id_}"
    return tags


def _add_names(
    draft: Draft,
    iris: dict[int, str],
    concepts: DataFrame,
    synonyms: DataFrame,
    languages: dict[str, str],
) -> None:
    draft.labels = dict(_texts(iris, concepts["concept_id"], concepts["concept_name"]))
    for id_, tag in languages.items():
        is_in = synonyms["language_concept_id"] == id_
        rows, synonyms = synonyms[is_in], synonyms[~is_in]
        for iri, text in _texts(iris, rows["concept_id"], rows["concept_synonym_name"]):
            draft.add_fact("synonym", iri, text, tag)
    names = _texts(iris, synonyms["concept_id"], synonyms["concept_synonym_name"])
    draft.further["synonym"] = [(iri, text) for iri, text in names if text != draft.labels.get(iri)]


def _add_codes(draft: Draft, iris: dict[int, str], concepts: DataFrame, all_ids: Any) -> None:
    """Each code becomes an alias, with its vocabulary's name and, where that is safe, without."""
    concepts = concepts[concepts["concept_code"] != ""]
    ids, codes = concepts["concept_id"], concepts["concept_code"]
    full_codes, invalid = concepts["vocabulary_id"] + ":" + codes, concepts["is_invalid"]
    # The linker also finds a code without its point. pandas' isin is slow for Arrow's strings.
    keys = codes.str.replace(".", "", regex=False).astype(object)
    is_an_id = keys.isin(list(map(str, all_ids.tolist()))) & (keys != ids.astype(str))
    # A valid concept's alias would win over the name of an invalid one, and not be ambiguous.
    is_unsafe = keys.isin(keys[invalid]) & keys.duplicated(keep=False)
    is_unsafe |= is_an_id & keys.isin(list(map(str, ids[invalid].tolist())))
    draft.further["alias"] = [
        *_texts(iris, ids, full_codes),
        *_texts(iris, ids[~is_unsafe], codes[~is_unsafe]),
    ]
    if is_unsafe.any():
        draft.notes.append(
            "These codes need their vocabulary's name, as they are shared with an invalid "
            f"concept: {listing(full_codes[is_unsafe], 3)}."
        )
    if is_an_id.any():
        warn(
            f"The codes {listing(full_codes[is_an_id], 3)} are also the concept_id of another "
            "concept. A plain number means the id, if that concept is loaded, so put the "
            "vocabulary's name before such codes."
        )


def _add_links(
    draft: Draft,
    iris: dict[int, str],
    concepts: DataFrame,
    rows: DataFrame,
    relations: dict[str, str],
) -> list[tuple[str, str]]:
    """Add edges and replacements, stated in either direction. Returns valid concepts' mappings."""

    def links(*kinds: str) -> list[tuple[str, str]]:
        reverses = [reverse for reverse, kind in _REVERSES.items() if kind in kinds]
        found = _pairs(iris, rows.loc[rows["relationship_id"].isin(kinds), _ENDS])
        found += _pairs(iris, rows.loc[rows["relationship_id"].isin(reverses), _ENDS[::-1]])
        return list(dict.fromkeys(found))

    rows = rows[(rows[_ENDS[0]] != rows[_ENDS[1]]) & (rows[_ENDS] != 0).all(axis=1)]  # 0 is "none".
    invalid = concepts.loc[concepts["is_invalid"], "concept_id"].tolist()
    draft.obsolete = {iris[id_]: [] for id_ in invalid}
    for old, new in links(*_REPLACED):
        draft.obsolete.get(old, []).append(new)
    replaced = {old for old, new in draft.obsolete.items() if new}
    mappings = links("Maps to")
    for old, new in mappings:
        if old not in replaced:
            draft.obsolete.get(old, []).append(new)
    draft.edges = {name: links(kind) for name, kind in ({IS_A: "Is a"} | relations).items()}
    return [edge for edge in mappings if edge[0] not in draft.obsolete]


def _add_mappings(draft: Draft, mappings: list[tuple[str, str]], classes: set[str]) -> None:
    """Put each concept below its targets, unless it is one of ``classes`` or that makes a cycle.

    ATC's classes map to ingredients, yet CONCEPT_ANCESTOR has them above drugs and ingredients.
    """
    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    if kept := [edge for edge in mappings if edge[0] not in classes]:
        nodes, iris = pd.factorize(np.array(kept + draft.edges[IS_A], object).ravel())
        below, above = nodes[::2], nodes[1::2]
        graph = csr_matrix((np.ones(len(below), bool), (below, above)), shape=(len(iris),) * 2)
        _, groups = connected_components(graph, connection="strong")
        kept = list(compress(kept, groups[below] != groups[above]))
    if kept:
        draft.edges[IS_A] = list(dict.fromkeys(draft.edges[IS_A] + kept))
        draft.notes.append(f'Read {plural(len(kept), "edge")} from "Maps to".')
    if others := len(mappings) - len(kept):
        draft.notes.append(
            f"Left out {plural(others, 'mapping')} that would make a cycle, or from concepts "
            "that are ancestors in CONCEPT_ANCESTOR."
        )


def _nearest_ancestors(rows: DataFrame, ids: Any) -> DataFrame:
    """The rows of CONCEPT_ANCESTOR among ``ids`` that are one level apart, or that no others imply.

    The latter lead past concepts that the download lacks.
    """
    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_matrix

    index = pd.Index(ids)
    below, above = (index.get_indexer(rows[end]).astype(np.int32) for end in _LINEAGE)
    is_kept = (below != above) & (below >= 0) & (above >= 0)

    def matrix(mask: Any) -> Any:
        entries = np.ones(mask.sum(), bool), (below[mask], above[mask])
        return csr_matrix(entries, shape=(len(index), len(index)))

    closure = matrix(is_kept)
    direct = matrix(is_kept & (rows["min_levels_of_separation"].to_numpy() == 1))
    cyclic = closure.multiply(closure.T)  # Such rows would imply each other, and all be dropped.
    rest = closure > (direct + (direct > cyclic) @ closure)
    children, parents = (direct + (rest > (rest > cyclic) @ closure)).nonzero()
    return pd.DataFrame({"child": index[children], "parent": index[parents]})


PARSERS.register(ReleaseParser("OMOP", lambda file: any(_members([file])), _read, FILE_NAME))

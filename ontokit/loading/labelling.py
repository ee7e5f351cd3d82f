"""Choosing each concept's label, and the language of a hierarchy."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter

from ontokit.loading.options import Options
from ontokit.poset.draft import Draft
from ontokit.util.languages import language_rank, main_language, normal_tag

# With fewer of its labels in English, a hierarchy that is loaded with the default is not English.
MIN_DEFAULT_SHARE = 0.1

_Row = tuple[str, str, str, str]


def choose_labels(draft: Draft, rows: Iterable[_Row], wanted: str) -> None:
    """Give each concept the best of its (concept, text, language, rank) rows as its label.

    In each language, the best is a preferred name, as is all of rank 1. The rest are synonyms.
    """
    rank_of = cache(lambda tag: language_rank(tag, wanted))
    first: dict[str, _Row] = {}
    later = defaultdict[str, list[_Row]](list)
    for row in rows:
        if row[1] and first.setdefault(row[0], row) is not row:
            later[row[0]].append(row)
    draft.labels |= zip(first, map(itemgetter(1), first.values()), strict=True)
    only = [
        (c, text, normal_tag(tag)) for c, text, tag, _ in first.values() if tag and c not in later
    ]
    draft.facts.setdefault("preferred", []).extend(only)
    for concept, others in later.items():
        own = sorted((rank_of(tag), rank, text) for _, text, tag, rank in (first[concept], *others))
        draft.labels[concept] = own[0][2]
        preferred: dict[str, set[str]] = {}
        for (_, tag), rank, text in own:
            if tag not in preferred or rank == "1":
                preferred.setdefault(tag, set()).add(text)
                draft.add_fact("preferred", concept, text, tag)
            elif text not in preferred[tag]:
                draft.add_fact("synonym", concept, text, tag)


def add_ranked_names(draft: Draft, concept: str, names: Sequence[tuple[str, str]]) -> None:
    """Add (text, language) names, best first: the label, and the preferred one of each language."""
    preferred: dict[str, str] = {}
    for text, tag in names:
        draft.labels.setdefault(concept, text)
        if tag not in preferred:
            preferred[tag] = text
            if tag or len({each[1] for each in names}) > 1:
                draft.add_fact("preferred", concept, text, tag)
        elif text != preferred[tag]:
            draft.add_fact("synonym", concept, text, tag)


def relabel(draft: Draft, wanted: str) -> None:
    """Label each concept with its preferred name in the wanted language, where it has one."""
    preferred = draft.facts.get("preferred", [])
    rows = [row for row in preferred if main_language(row[2]) == main_language(wanted)]
    rows.sort(key=lambda row: (language_rank(row[2], wanted), row[1] != draft.labels.get(row[0])))
    draft.labels |= {concept: text for concept, text, _ in reversed(rows)}


def choose_language(draft: Draft, wanted: str) -> str:
    """The wanted language if the labels have it or have none, else their commonest.

    It is "" if no name or definition has a language.
    """
    tags = set(map(itemgetter(2), chain(*draft.facts.values()))) - {""}
    if all(main_language(tag) == main_language(wanted) for tag in tags):
        return normal_tag(wanted) if tags else ""
    concepts = draft.declared.union(*chain(*draft.edges.values())) - draft.obsolete.keys()
    labels, counts = draft.labels, Counter[str]()
    rows = draft.facts.get("preferred", [])
    rows = [row for row in rows if row[0] in concepts and labels.get(row[0]) == row[1]]
    for tag, count in Counter(map(itemgetter(2), set(rows))).items():
        counts[main_language(tag)] += count
    total = len(concepts.intersection(labels))
    counts[""] += total - len(set(map(itemgetter(0), rows)))
    is_default = wanted == Options().language
    if counts[main_language(wanted)] > is_default * MIN_DEFAULT_SHARE * total:
        return normal_tag(wanted)
    commonest = min(counts, key=lambda tag: (-counts[tag], language_rank(tag, wanted)))
    return commonest if commonest not in ("", main_language(wanted)) else normal_tag(wanted)

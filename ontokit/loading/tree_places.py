"""The edges that MeSH's tree numbers imply, whether a tree file or a table holds them."""

import re
from collections.abc import Callable, Iterable

from ontokit.errors import FileError
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, plural, quote

TREE_NUMBER = re.compile(r"[A-Z]\d\d(?:\.\d{3})*+")


def add_places(
    draft: Draft, places: Iterable[tuple[int, str, str]], locate: Callable[[int], str]
) -> None:
    """Add the edges that tree numbers imply, and the numbers as alternative ids.

    A place is a row, a concept's IRI, and one of its tree numbers. ``locate`` names a row.
    """
    owners: dict[str, str] = {}
    for row, iri, number in places:
        if not TREE_NUMBER.fullmatch(number):
            raise FileError(f"{locate(row)}: {quote(number)} is not a tree number such as A01.236.")
        if (owner := owners.setdefault(number, iri)) != iri:
            problem = f"{number} is already the place of {quote(draft.notations[owner])}"
            raise FileError(f"{locate(row)}: {problem}.")
    edges, absent = draft.edges.setdefault(IS_A, []), set()
    for number, iri in owners.items():
        above = number
        while (above := above.rpartition(".")[0]) and above not in owners:
            absent.add(above)
        if above:
            edges.append((iri, owners[above]))
    aliases = [(iri, number) for number, iri in owners.items() if draft.notations[iri] != number]
    draft.further.setdefault("alias", []).extend(aliases)
    if absent:
        draft.notes.append(
            f"No heading is at {plural(len(absent), 'tree number')}: {listing(sorted(absent))}. "
            "What is below each goes under the nearest heading above it, if there is one."
        )

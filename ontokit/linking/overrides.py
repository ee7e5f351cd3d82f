"""Overrides: the concepts that a person has chosen for values, which come before any matching."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from ontokit.errors import LinkError
from ontokit.linking.linker import is_missing, number_text
from ontokit.poset.spellings import Match
from ontokit.util.messages import quote

OVERRIDE = "override"
NO_CONCEPT = Match("no_concept")


def text_of(cell: object) -> str:
    """A cell as the text by which it is looked up. Case counts, as "ALL" is not "all"."""
    return "" if is_missing(cell) else unicodedata.normalize("NFC", number_text(cell).strip())


class Choice(NamedTuple):
    """The match that was chosen, and the number of titles that its value had in the data."""

    match: Match
    titles: int = 1


class Overrides:
    """The choices for one hierarchy, as ``{value: {title: Choice}}``. No title is ""."""

    def __init__(self, choices: Mapping[str, Mapping[str, Choice]]) -> None:
        self.choices = choices

    def title_for(self, value: str, title: str | None) -> str | None:
        """The title of the choice that applies, if any. ``title`` is None in data without titles.

        A choice that was made for one of a value's titles must not reach the value's other rows.
        """
        own = self.choices.get(value, {})
        if title in own:
            return title
        if "" in own and own[""].titles == 1:
            return ""
        if title is not None or not own or not value:
            return None
        nodes = {choice.match.position for choice in own.values()}
        if len(nodes) > 1 or any(choice.titles > len(own) for choice in own.values()):
            raise LinkError(
                f"The choice for {quote(value)} depends on its title, and there are no titles "
                "here. Link the table with its titles first, and use the column 'concept'."
            )
        return next(iter(own))

    def match(self, value: object, title: str | None = None) -> Match | None:
        """What was chosen for a value, or None."""
        text = text_of(value)
        found = self.title_for(text, title)
        return None if found is None else self.choices[text][found].match

"""Choosing among language tags, for parsers that pick their labels as they read."""

from collections.abc import Iterable

from ontokit.loading.options import Options
from ontokit.util.languages import language_rank, main_language
from ontokit.util.messages import listing, quote


def best_language(tags: Iterable[str], wanted: str) -> str:
    """The tag asked for, or else its other regions, no tag, English, or the first."""
    return min(tags, key=lambda tag: language_rank(tag, wanted)[0], default="")


def language_notes(tags: set[str], wanted: str) -> list[str]:
    """A note for the report, if the user asked for a language that the source lacks."""
    if main_language(wanted) in (Options().language, *map(main_language, tags)):
        return []
    others = f" They are in {listing(sorted(tags - {''}), 20)}." if any(tags) else ""
    return [f"No label is in {quote(wanted)}.{others}"]

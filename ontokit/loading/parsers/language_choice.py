"""Choosing among language tags, for parsers that pick their labels as they read."""

from collections.abc import Iterable

from ontokit.loading.options import Options
from ontokit.util.messages import listing, quote


def main_language(tag: str) -> str:
    """A tag without its region: "pt" for "pt-BR"."""
    return tag.lower().replace("_", "-").partition("-")[0]


def best_language(tags: Iterable[str], wanted: str) -> str:
    """The tag asked for, or else its other regions, no tag, English, or the first."""

    def demerit(tag: str) -> tuple[bool, ...]:
        main, is_exact = main_language(tag), tag.lower() == wanted.lower().replace("_", "-")
        return not is_exact, main != main_language(wanted), bool(tag), main != "en"

    return min(tags, key=demerit, default="")


def language_notes(tags: set[str], wanted: str) -> list[str]:
    """A note for the report, if the user asked for a language that the source lacks."""
    if main_language(wanted) in (Options().language, *map(main_language, tags)):
        return []
    others = f" They are in {listing(sorted(tags - {''}), 20)}." if any(tags) else ""
    return [f"No label is in {quote(wanted)}.{others}"]

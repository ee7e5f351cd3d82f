"""Comparing language tags."""

import re
from functools import lru_cache

_NO_LANGUAGE = ("", "mul", "und", "zxx")  # For many languages, an unknown one, and none.


@lru_cache(maxsize=1024)
def normal_tag(tag: str) -> str:
    """A tag as RDF stores it: "pt-br" for "pt_BR". "" for text that cannot be a tag."""
    tag = tag.strip().lower().replace("_", "-")
    return tag if re.fullmatch(r"[a-z]+(-[a-z0-9]+)*", tag) else ""


def main_language(tag: str) -> str:
    """A tag without its region: "pt" for "pt-BR"."""
    return tag.lower().replace("_", "-").partition("-")[0]


def is_foreign(tag: str, language: str) -> bool:
    """Whether a tag names a language, and that is not ``language`` in any of its regions."""
    return main_language(tag) not in (*_NO_LANGUAGE, main_language(language))


def language_rank(tag: str, wanted: str) -> tuple[int, str]:
    """Sort key of a language tag: as asked for, its other regions, none, English, the rest."""
    tag = normal_tag(tag)
    main = main_language(tag)
    tests = [tag == normal_tag(wanted), main == main_language(wanted), not tag, main == "en", True]
    return tests.index(True), tag

"""The language that a column's header names, as in ``Description_EN`` or ``French title``."""

import locale
import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_LONG_TAGS = {"eng": "en", "fra": "fr", "fre": "fr", "deu": "de", "ger": "de", "spa": "es"}
_LONG_TAGS |= {"ita": "it", "nld": "nl", "por": "pt", "rus": "ru", "chinese": "zh", "arabic": "ar"}
_TAGS = {name.partition("_")[0] for name in locale.locale_alias if re.match("[a-z]{2}_", name)}
# More often an abbreviation than a language, so these count only if they are asked for.
_DOUBTFUL = {"id", "no", "nr", "sk", "ts", "ss", "is", "as", "or", "my"}


def main_tag(language: str) -> str:
    """A language tag without its region: ``en`` for ``en-GB``."""
    tag = re.split("[-_]", language.lower())[0]
    return _LONG_TAGS.get(tag, tag)


def split_language(header: str, wanted: str) -> tuple[str, str]:
    """A header's other words, joined, and the language at its end or start, or "" for none."""
    words = [word.lower() for word in _WORD.findall(header)]

    def tag_of(word: str) -> str:
        named = locale.locale_alias.get(word, "")[:2] if len(word) > 4 else ""
        tag = _LONG_TAGS.get(word) or named or word
        return tag if tag == main_tag(wanted) or tag in _TAGS - _DOUBTFUL else ""

    if len(words) > 2 and len(words[-1]) == 2 and (tag := tag_of(words[-2])):
        return "".join(words[:-2]), f"{tag}-{words[-1]}"
    if words and (tag := tag_of(words[-1])):
        return "".join(words[:-1]), tag
    if words and (tag := tag_of(words[0])):
        return "".join(words[1:]), tag
    return "".join(words), ""


def language_rank(header: str, wanted: str) -> int:
    """0 for a column in the wanted language, then its other regions, none, English, the rest."""
    tag = split_language(header, wanted)[1]
    is_exact = tag == wanted.lower().replace("_", "-")
    tests = [is_exact, main_tag(tag) == main_tag(wanted), not tag, main_tag(tag) == "en", True]
    return tests.index(True)

"""Reading what ``convert`` puts in OBO's extension points: IRIs, languages and kinds of name."""

import re

from ontokit.loading.parsers.obo_syntax import QUOTED, split_value, unescaped, words_of
from ontokit.util.languages import normal_tag

# The synonym types that are the predicate of their synonyms.
NAME_TYPES = re.compile(r"\s+(skos:(?:pref|alt|hidden)Label|ok:shortTitle)\s")

_OWN_IRI = re.compile(
    rf"^id:(.*)\n(?:(?!id:|\[).*\n)*?property_value: ok:iri ({QUOTED})", re.MULTILINE
)
_LANGUAGE = re.compile(r'(?<!\\)(?:\\\\)*\{ok:language="([A-Za-z0-9_-]*)"\}$')


def stated_iris(text: str) -> dict[str, str]:
    """The IRI of each id whose stanza states one."""
    found = _OWN_IRI.findall(text) if "property_value: ok:iri " in text else ()
    ids = ((words_of(split_value(id_).text), quoted) for id_, quoted in found)
    return {words[0]: unescaped(quoted[1:-1]) for words, quoted in ids if words}


def language_suffix(value: str, default: str) -> str:
    """What follows a clause's text in Turtle: "@fr" by its qualifier or by ``default``, or ""."""
    match = _LANGUAGE.search(value) if value.endswith('"}') else None
    tag = match[1] if match else default
    is_valid = tag and re.fullmatch(r"[a-z]+(-[a-z0-9]+)*", tag := normal_tag(tag))
    return f"@{tag}" if is_valid else ""

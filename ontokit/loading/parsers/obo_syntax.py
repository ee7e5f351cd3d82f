"""The value of an OBO clause, by OBO 1.4's grammar: ``value {key="text", ...} ! comment``."""

import re
from typing import NamedTuple

QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_KEY = r'[^\s=,{}"]++'
_OPENING = rf"\{{\s*+{_KEY}\s*+="
# Braces that hold no key=value are text, as in the names of chemicals.
_BLOCKS = rf"(?:{_OPENING}(?:{QUOTED}|\\.|[^{{}}])*+\}}\s*+)++(?=!|$)"
_VALUE = re.compile(rf"((?:[^\\!{{]++|\\.?|(?!{_BLOCKS})\{{)*+)({_BLOCKS})?(!.*)?")
_QUALIFIER = re.compile(rf"[{{,\s]({_KEY})\s*+=\s*+({QUOTED}|[^\s,}}]*+)")
_UNCLOSED = re.compile(rf"(?<!\\){_OPENING}")
_WORD = re.compile(r"(?:[^\s\\]++|\\.?)++")
_ESCAPE = re.compile(r"\\(.)")
# OBO 1.2 lets a backslash continue a line. It is not taken to swallow a tag or a stanza.
_CONTINUED = re.compile(r"^(?:.*\\\n(?![ \t]*(?:[\w-]+:|\[\w+\]|$)))+.*", re.MULTILINE)


class Value(NamedTuple):
    """``text`` still has its escapes. ``has_inner_mark`` is true if "!" cut it inside a word."""

    text: str
    qualifiers: dict[str, str]
    has_inner_mark: bool


def split_value(value: str) -> Value:
    """Take the qualifiers and the comment off a value that is not in quotes."""
    match = _VALUE.fullmatch(value)
    assert match
    text, blocks, comment = match.groups("")
    qualifiers = {key: given.strip('"') for key, given in _QUALIFIER.findall(blocks)}
    return Value(text.strip(), qualifiers, bool(comment and not blocks and text[-1:].strip()))


def has_unclosed_block(text: str) -> bool:
    """Whether the text that ``split_value`` left still holds the start of a qualifier."""
    return "{" in text and bool(_UNCLOSED.search(text))


def words_of(text: str) -> list[str]:
    """The ids in a value, without their escapes. An escaped space is part of an id."""
    words = _WORD.findall(text) if "\\" in text else text.split()
    return [unescaped(word) for word in words if word != "{}"]


def unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda m: {"n": "\n", "t": "\t", "W": " "}.get(m[1], m[1]), text)


def with_whole_lines(text: str) -> str:
    """The text with plain line ends, and continued lines joined. Lines keep their numbers."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\\\n" not in text:
        return text
    return _CONTINUED.sub(lambda m: m[0].replace("\\\n", "") + "\n" * m[0].count("\n"), text)

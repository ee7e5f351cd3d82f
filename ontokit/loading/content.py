"""A text file's content, with what parsers need to recognise their format in it."""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from ontokit.errors import FileError, LimitError
from ontokit.util.lazy import lazy

HEAD_BYTES = 1 << 16
MAX_JSON_NESTING = 200

_LEADING_COMMENTS = rb"(?:\s++|[#!][^\r\n]*+)*+"
_XML_START = rb"(?i)<(\?|!|[\w.-]++(:[\w.-]++)?\s|html>)"
XML_PROLOG = rb"(?is)(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+"
# Turtle may start with a blank node, as in "[] a owl:Ontology". That is not an empty JSON list.
_JSON_START = rb'\{\s*("|\}|$)|\[\s*([\[{]|\](?!\s*[<a])|$)'
_JSON_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'


class XmlRoot(NamedTuple):
    """The root element of an XML file. ``name`` has no prefix, and is empty if there is no root."""

    name: str
    start_tag: bytes
    line: int


class Content:
    """A file's name, and its ``data`` in UTF-8. ``head`` is from ``start``, after comments."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self.start = start = len(self._match(_LEADING_COMMENTS))
        self.head = data[start : start + HEAD_BYTES]
        if not self.head:
            raise FileError(f"the file {'holds only comments' if data.strip() else 'is empty'}.")
        if self.head.startswith(b"version https://git-lfs"):
            raise FileError("line 1: this is a Git LFS pointer, not the file. Run git lfs pull.")

    def _match(self, pattern: bytes) -> bytes:
        return match[0] if (match := re.match(pattern, self.data)) else b""

    def starts_with(self, pattern: bytes) -> bool:
        """Whether the head matches a regular expression."""
        return bool(re.match(pattern, self.head))

    @lazy
    def xml_root(self) -> XmlRoot | None:
        """The root element, or None if the file is not XML. An HTML page is an error."""
        bare = re.match(rb"<([\w.:-]++>)", self.head)  # With no end tag, it is an IRI of Turtle.
        if not (self.starts_with(_XML_START) or (bare and b"</" + bare[1] in self.data)):
            return None
        prolog = self._match(XML_PROLOG)
        rest = self.data[len(prolog) : len(prolog) + HEAD_BYTES]
        tag = re.match(rb"<(?:[\w.-]+:)?([\w.-]+)[^>]*>", rest) or (b"", b"")
        root = XmlRoot(tag[1].decode(), tag[0], prolog.count(b"\n") + 1)
        if b"<!doctype html" in prolog.lower() or root.name.lower() in ("html", "head", "body"):
            problem = "this is an HTML page, not an ontology. A download may have failed."
            raise FileError(f"line {root.line}: {problem}")
        return root

    @lazy
    def json(self) -> Any:
        """The parsed JSON, or None if the file does not start as JSON does."""
        if not self.starts_with(_JSON_START):
            return None
        _check_json_nesting(self.data)
        try:
            return json.loads(self.data)
        except json.JSONDecodeError as error:
            position = f"line {error.lineno}, column {error.colno}"
            raise FileError(f"{position}: not valid JSON ({error.msg}).") from None
        except ValueError as error:
            raise FileError(f"not valid JSON ({error}).") from None


def _check_json_nesting(data: bytes) -> None:
    """Refuse JSON that is nested deep enough to overflow the stack of a recursive parser."""
    other_bytes = bytes(set(range(256)) - set(b"[]{}\n"))
    marks = np.frombuffer(re.sub(_JSON_STRING, b"", data).translate(None, other_bytes), np.uint8)
    depths = np.cumsum(np.isin(marks, list(b"[{")).astype(np.int32) - np.isin(marks, list(b"]}")))
    if depths.max(initial=0) > MAX_JSON_NESTING:
        line = np.count_nonzero(marks[: np.argmax(depths > MAX_JSON_NESTING)] == ord("\n")) + 1
        raise LimitError(f"line {line}: nested over {MAX_JSON_NESTING} deep.")

"""Plain JSON and JSON Lines that hold a hierarchy. ``layouts/json_trees.py`` finds its shape."""

import json
import re
from collections import Counter
from typing import Any

from ontokit.errors import FileError, LimitError, OptionError
from ontokit.loading.content import MAX_JSON_NESTING
from ontokit.loading.options import TABLE_OPTIONS
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.util.messages import quote

_JSON_LD = rb'"@(context|id|graph)"'
_TWO_LINES = rb'\{[ \t]*"[^\r\n]*\}[ \t]*[\r\n]\s*\{'


def _is_plain(content: Content) -> bool:
    return content.json is not None and not re.search(_JSON_LD, content.data)


def _is_lines(content: Content) -> bool:
    is_other = re.search(_JSON_LD + rb'|"resourceType"', content.head)
    return not is_other and bool(re.match(rb"\s*" + _TWO_LINES, content.data))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Of two values for one key, ``json`` would keep the last in silence."""
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[key] != value for key, value in pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise FileError(f"an object has the key {quote(twice)} twice. Join or rename them.")
    return found


def _decoder() -> json.JSONDecoder:
    from ontokit.loading.layouts.json_values import Number

    return json.JSONDecoder(
        object_pairs_hook=_object,
        parse_int=Number,
        parse_float=Number,
        parse_constant=lambda _: None,
    )


def _text(data: bytes) -> str:
    """JSON as text, with a replacement for each half of a surrogate pair that stands alone."""
    escape = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)|\\\\"
    return re.sub(escape, lambda m: "\ufffd" if m[1] else m[0], data.decode(errors="replace"))


def _read(content: Content, sink: TripleSink) -> str | None:
    del content.json  # It is parsed again, to keep numbers as they are written.
    return _add(content, _decoder().decode(_text(content.data)), [], sink)


def _read_lines(content: Content, sink: TripleSink) -> str | None:
    decoder, records = _decoder(), {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _text(content.data)), 1):
        try:
            if line.strip():
                records[number] = decoder.decode(line)
                if line.count("{") + line.count("[") > MAX_JSON_NESTING:
                    _ = Content(content.name, line.encode()).json  # This checks the nesting.
        except json.JSONDecodeError as error:
            position = f"line {number}, column {error.colno}"
            raise FileError(f"{position}: not valid JSON ({error.msg}).") from None
        except FileError as error:
            raise FileError(f"line {number}: {error}") from None
        except (LimitError, RecursionError):
            raise LimitError(f"line {number}: nested over {MAX_JSON_NESTING} deep.") from None
    return _add(content, list(records.values()), list(records), sink)


def _add(content: Content, top: object, lines: list[int], sink: TripleSink) -> str | None:
    from ontokit.loading.layouts.json_trees import read_json_tree

    has_options = any(getattr(sink.options, option) for option in TABLE_OPTIONS)
    try:
        draft = read_json_tree(content.name, top, sink.options, lines)
    except FileError as error:
        if has_options:
            raise OptionError(str(error)) from None  # A FileError would have it tried as CSV.
        raise
    if draft is None:
        problem = "JSON, but neither JSON-LD nor OBO Graphs, and no concept in it has a parent"
        raise FileError(f"line 1: {problem}: {quote(content.data[:80].decode(errors='ignore'))}.")
    sink.add_draft(draft)
    # A table may have these options, and chooses its own labels by language.
    return "table" if has_options or sink.options.language != "en" else None


# Before the other tests of JSON, to which a second line is an error.
PARSERS.register(Parser("JSON Lines", (), _is_lines, _read_lines, order=-1))
PARSERS.register(Parser("JSON", (), _is_plain, _read, order=1))

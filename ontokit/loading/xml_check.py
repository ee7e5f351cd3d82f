"""Making XML safe for the fast parsers.

They take a truncated file for a whole one, abort on nested entities, and read only UTF-8.
So expat checks each file first, and they get it as UTF-8 with its entities expanded.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ontokit.errors import FileError, LimitError
from ontokit.io.encoding import decode
from ontokit.util.messages import quote

MAX_ENTITY = 10_000
MAX_NESTING = 10_000

_TRUNCATION_CODES = (3, 5, 6)  # expat's "no element found", "unclosed token", "partial character".
_DECLARATION = re.compile(rb"\s*<\?xml[^>]*\?>")
_USE = re.compile(rb"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|&([^#;&\s]+);", re.DOTALL)
_REFERENCE = re.compile(r"&([^#;&\s]+);")


def as_utf8(name: str, data: bytes) -> bytes:
    """Text in any supported encoding as UTF-8 without a byte-order mark.

    Text that is not valid UTF-8 is read in the encoding that its XML declaration states, if any.
    """
    declaration = _DECLARATION.match(data)
    stated = declaration and re.search(rb"encoding\s*=\s*[\"']([\w.-]+)", declaration[0])
    if b"\0" not in data[:4]:  # UTF-16 without a byte-order mark can pass for UTF-8.
        with suppress(UnicodeDecodeError):  # Valid UTF-8 wins over the declaration.
            if not data.isascii():
                data.decode()
            return data.removeprefix(b"\xef\xbb\xbf")
        if stated and not re.match(rb"utf|iso-8859-1$|us-ascii", stated[1], re.IGNORECASE):
            try:
                return data.decode(stated[1].decode()).encode()
            except (LookupError, UnicodeError) as error:
                problem = f"cannot be read in its stated encoding: {error}"
                raise FileError(f"{name}: {problem}.") from None
    return decode(name, data).encode()


def checked_xml(data: bytes) -> bytes:
    """Check that UTF-8 XML is complete, and return it with no DOCTYPE, own entities or CDATA."""
    if declaration := _DECLARATION.match(data):
        data = b"\n" * declaration[0].count(b"\n") + data[declaration.end() :]
    parser = expat.ParserCreate("utf-8")
    entities: dict[str, str] = {}
    depth, root_at = 0, -1

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        location = f"line {parser.CurrentLineNumber}: the entity {quote(name)}"
        if value is None or is_parameter:
            raise FileError(f"{location} is external or a parameter entity, and is not read.")
        entities[name] = value
        _expand(name, entities, location)

    def start(*_: object) -> None:
        nonlocal depth, root_at
        if root_at < 0:
            root_at = parser.CurrentByteIndex
        depth += 1
        if depth > MAX_NESTING:
            raise LimitError(f"line {parser.CurrentLineNumber}: nested over {MAX_NESTING:,} deep.")

    def end(_: object) -> None:
        nonlocal depth
        depth -= 1

    def finish_declarations() -> None:
        for name in entities:  # One may refer to another that is declared after it.
            _expand(name, entities, f"line {parser.CurrentLineNumber}: the entity {quote(name)}")

    parser.ordered_attributes = True
    parser.EntityDeclHandler, parser.EndDoctypeDeclHandler = declare, finish_declarations
    parser.StartElementHandler, parser.EndElementHandler = start, end
    _parse(parser, data)
    if b"<!DOCTYPE" not in data[:root_at] and b"<![CDATA[" not in data:
        return data
    escapes = str.maketrans({'"': "&quot;", "'": "&apos;", "\n": "&#10;"})
    values = {name.encode(): value.translate(escapes).encode() for name, value in entities.items()}
    lines = b"\n" * data.count(b"\n", 0, root_at)  # Later errors still give the right line.

    def expand(use: re.Match[bytes]) -> bytes:
        if use[1] is None:
            return values.get(use[2], use[0])
        return use[1].replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")

    return lines + _USE.sub(expand, data[root_at:])


def xml_tree(data: bytes) -> Element:
    """The root element of UTF-8 XML. Names stay as they are written, such as ``xml:lang``."""
    parser, builder = expat.ParserCreate("utf-8"), TreeBuilder()
    parser.buffer_text, parser.CharacterDataHandler = True, builder.data
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    _parse(parser, checked_xml(data))
    return builder.close()


def visit_tags(
    data: bytes, visit: Callable[[str, dict[str, str]], Callable[[str], None] | None]
) -> None:
    """Call ``visit`` with each start tag's name and attributes, without building a tree.

    If it returns a function, that gets the text up to the next start tag, perhaps in pieces.
    A KeyError from ``visit`` is reported as an attribute that the tag lacks.
    """
    parser = expat.ParserCreate("utf-8")

    def start(tag: str, attributes: dict[str, str]) -> None:
        try:
            parser.CharacterDataHandler = visit(tag, attributes)
        except KeyError as error:
            raise FileError(f"line {parser.CurrentLineNumber}: <{tag}> has no {error}.") from None

    parser.StartElementHandler = start
    _parse(parser, checked_xml(data))


def _parse(parser: expat.XMLParserType, data: bytes) -> None:
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        line, problem = f"line {error.lineno}", expat.ErrorString(error.code)
        if error.code == expat.errors.codes[expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH]:
            raise LimitError(f"{line}: entities expand the file over 100 times.") from None
        hint = " The file may have been cut short." if error.code in _TRUNCATION_CODES else ""
        position = f"{line}, column {error.offset + 1}"
        raise FileError(f"{position}: not valid XML ({problem}).{hint}") from None


def _expand(name: str, entities: dict[str, str], location: str) -> None:
    """Replace the references in an entity's value, within the limit on its size."""
    for _ in range(20):
        value = entities[name]
        inner = [entities[other] for other in _REFERENCE.findall(value) if other in entities]
        if len(value) + sum(map(len, inner)) > MAX_ENTITY:
            break
        if not inner:
            return
        entities[name] = _REFERENCE.sub(lambda m: entities.get(m[1], m[0]), value)
    raise LimitError(f"{location} refers to itself, or expands to over {MAX_ENTITY:,} characters.")

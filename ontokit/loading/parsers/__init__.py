"""The ontology formats. Each module here registers its own in ``PARSERS``.

A file's format is told from its content. Extensions only decide which files count as ontologies
in a directory or an archive, among imports, and at a URL. Every module here is imported to learn
them, so import a heavy library inside the function that uses it.

The content tests run in this order. The first that passes wins.

1. Each ``ReleaseParser``, by ``order`` and then by name.
2. The test for a binary table, such as Parquet.
3. Each ``Parser``, by ``order`` and then by name. Order 0, the default, is for exact tests, such
   as of the root element. 1 takes all other XML and JSON. 2 is Turtle and 3 is OBO. 4 is a guess.
4. Anything else is read as a table.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ontokit.io.formats import Formats
from ontokit.loading.content import Content
from ontokit.loading.source_file import SourceFile
from ontokit.loading.triple_sink import TripleSink

__all__ = ["PARSERS", "Content", "Parser", "ReleaseParser", "SourceFile", "TripleSink"]


class Parser(NamedTuple):
    """A text format in which each file stands alone, and is read into memory.

    ``read`` adds a file's triples to the sink. The report gives ``name`` as the syntax, unless
    ``read`` returns another. The caller puts the file's name before the message of any error.
    """

    name: str
    extensions: tuple[str, ...]
    matches: Callable[[Content], object]
    read: Callable[[Content, TripleSink], str | None]
    order: int = 0


class ReleaseParser(NamedTuple):
    """A format whose release is several files, which are read together and may be streamed.

    ``read`` is called once, with every file or archive that ``matches``. ``file_names`` is a
    regular expression for the release's files. In a directory that has any, no others are read.
    """

    name: str
    matches: Callable[[SourceFile], object]
    read: Callable[[list[SourceFile], TripleSink], str | None]
    file_names: str = ""
    extensions: tuple[str, ...] = ()
    order: int = 0


PARSERS = Formats[Parser | ReleaseParser](__name__)

P = TypeVar("P", Parser, ReleaseParser)


def in_order(kind: type[P]) -> list[P]:
    """The parsers of one kind, in the order in which their content tests run."""
    return sorted((p for p in PARSERS if isinstance(p, kind)), key=lambda parser: parser.order)

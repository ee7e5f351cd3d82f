"""OntokitError, its kinds, and helpers that word messages."""


class OntokitError(Exception):
    """A mistake in the input. The message gives the cause, the place and the remedy."""


class OptionError(OntokitError, ValueError):
    """An argument has a value that cannot be used."""


class FileError(OntokitError, ValueError):
    """An ontology, table or stored result cannot be read or written."""


class UnknownConceptError(OntokitError, LookupError):
    """A name belongs to no concept."""


class AmbiguousConceptError(OntokitError, LookupError):
    """A name belongs to several concepts."""


class LinkError(OntokitError, ValueError):
    """Values cannot be linked to concepts."""


class QueryError(OntokitError, ValueError):
    """A SPARQL query is malformed or not allowed."""


class RemoteError(OntokitError):
    """A URL cannot be reached, refuses, or gives less than the whole answer."""


class LimitError(OntokitError):
    """The work is past a stated limit, or would not fit in memory."""


class MissingExtraError(OntokitError, ImportError):
    """A feature needs a library that is not installed. The message gives the command."""


class OntokitWarning(UserWarning):
    """The result stands, but something in the input deserves a look."""

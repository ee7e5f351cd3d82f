"""The UMLS Metathesaurus: MRCONSO.RRF (names) and MRREL.RRF (relations), streamed, as SKOS."""

import re
from itertools import chain

from ontokit.errors import FileError, OptionError
from ontokit.io.encoding import lines_of
from ontokit.io.files import Stream
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.poset.draft import OWN_IRI
from ontokit.sparql.templates import iri, literal
from ontokit.util.messages import listing, quote

NAMES_FIELDS, RELATIONS_FIELDS = 18, 16
BATCH_SIZE = 100_000

_ROW = re.compile(rb"(?:\xef\xbb\xbf)?CL?\d{6,7}\|[^\r\n]*")
_CUI = re.compile(r"CL?\d{6,7}")
_LANGUAGES = {"en": "ENG", "es": "SPA", "fr": "FRE", "de": "GER", "it": "ITA", "pt": "POR"}
_LANGUAGES |= {"nl": "DUT", "ja": "JPN", "ru": "RUS", "cs": "CZE", "sv": "SWE", "pl": "POL"}
_UPWARD = {("PAR", ""), ("PAR", "inverse_isa")}  # REL says what the second concept is to the first.
_DOWNWARD = {("CHD", ""), ("CHD", "isa")}


def _field_count(stream: Stream) -> int | None:
    """The number of fields in a row, or None if the stream is neither MRCONSO nor MRREL."""
    row = _ROW.match(stream.peek(1 << 13))
    width = row[0].rstrip().count(b"|") if row else None
    return width if width in (NAMES_FIELDS, RELATIONS_FIELDS) else None


def _matches(file: SourceFile) -> bool:
    return any(_field_count(stream) for _, stream in file.streams())


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    widths = set()
    for name, stream in chain.from_iterable(file.streams() for file in files):
        if width := _field_count(stream):
            widths.add(width)
            _read_rows(name, stream, width, sink)
    if len(widths) == 1:
        raise FileError("The UMLS needs both MRCONSO.RRF and MRREL.RRF. Give their folder.")


def _read_rows(name: str, stream: Stream, width: int, sink: TripleSink) -> None:
    """Add one file's triples, in batches. The option ``scheme`` names one source, such as MSH."""
    options, sources, statements = sink.options, set(), [f"@prefix : <{OWN_IRI}> .\n"]
    language = _LANGUAGES.get(options.language[:2].lower(), options.language.upper())
    for number, line in lines_of(name, stream):
        fields = line.rstrip().split("|")
        if line.isspace():
            continue
        ids = fields[:1] if width == NAMES_FIELDS else fields[:5:4]
        if len(fields) != width + 1 or not all(map(_CUI.fullmatch, ids)):
            raise FileError(
                f"{name}: line {number:,}: expected a CUI and {width} fields that each end in |, "
                f"not {quote(line.strip())}. The file may be cut short."
            )
        sources.add(source := fields[11 if width == NAMES_FIELDS else 10])
        if fields[-3] in ("O", "E", "Y") or (options.scheme or source) != source:
            continue  # Obsolete or suppressed, or of another vocabulary.
        statements.append(_name(fields, language) if width == NAMES_FIELDS else _edge(fields))
        if len(statements) >= BATCH_SIZE:
            sink.add_turtle("".join(statements), "RRF")
            del statements[1:]
    if options.scheme and width == NAMES_FIELDS and options.scheme not in sources:
        choices = listing(sorted(sources), 20)
        raise OptionError(f"scheme: {quote(options.scheme)} must be one of {choices}.")
    sink.add_turtle("".join(statements), "RRF")


def _name(fields: list[str], language: str) -> str:
    cui, source = fields[0], fields[11]
    concept = f":{cui} a skos:Concept ; skos:inScheme {iri(f'urn:ontokit:scheme:{source}')}"
    if fields[1] != language:
        return concept + " .\n"
    is_preferred = (fields[2], fields[4], fields[6]) == ("P", "PF", "Y")
    predicate = "skos:prefLabel" if is_preferred else "rdfs:label"
    return f"{concept} ; {predicate} {literal(fields[14])} .\n"


def _edge(fields: list[str]) -> str:
    first, second, relation = fields[0], fields[4], (fields[3], fields[7])
    if first == second or relation not in _UPWARD | _DOWNWARD:
        return ""
    return f":{first} skos:{'broader' if relation in _UPWARD else 'narrower'} :{second} .\n"


PARSERS.register(ReleaseParser("RRF", _matches, _read, r"MR(CONSO|REL)\.RRF"))

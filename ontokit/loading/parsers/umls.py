"""The UMLS Metathesaurus, from MRCONSO.RRF and MRREL.RRF, as SKOS. The files are streamed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ontokit.errors import FileError, OptionError
from ontokit.io.encoding import lines_of
from ontokit.io.files import Stream
from ontokit.loading.options import Options
from ontokit.loading.triples import HEADER
from ontokit.poset.draft import OWN_IRI
from ontokit.sparql.templates import iri, literal
from ontokit.util.messages import listing, quote

NAMES_FIELDS, RELATIONS_FIELDS = 18, 16
STATEMENTS_AT_ONCE = 100_000

_ROW = re.compile(rb"(?:\xef\xbb\xbf)?CL?\d{6,7}\|[^\r\n]*")
_CUI = re.compile(r"CL?\d{6,7}")
_LANGUAGES = {"en": "ENG", "es": "SPA", "fr": "FRE", "de": "GER", "it": "ITA", "pt": "POR"}
_LANGUAGES |= {"nl": "DUT", "ja": "JPN", "ru": "RUS", "cs": "CZE", "sv": "SWE", "pl": "POL"}
_UPWARD = {("PAR", ""), ("PAR", "inverse_isa")}  # REL says what the second concept is to the first.
_DOWNWARD = {("CHD", ""), ("CHD", "isa")}


def rrf_width(head: bytes) -> int | None:
    """The number of fields, if this is the start of one of the two files."""
    row = _ROW.match(head)
    width = row[0].rstrip().count(b"|") if row else None
    return width if width in (NAMES_FIELDS, RELATIONS_FIELDS) else None


def rrf_turtle(name: str, stream: Stream, width: int, options: Options) -> Iterator[bytes]:
    """Turtle in parts. ``scheme`` names one source vocabulary, such as MSH."""
    header, sources, statements = f"{HEADER}@prefix : <{OWN_IRI}> .\n", set(), []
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
        if len(statements) >= STATEMENTS_AT_ONCE:
            yield (header + "".join(statements)).encode()
            statements.clear()
    if options.scheme and width == NAMES_FIELDS and options.scheme not in sources:
        raise OptionError(
            f"scheme: {quote(options.scheme)} must be one of {listing(sorted(sources), 20)}."
        )
    yield (header + "".join(statements)).encode()


def _name(fields: list[str], language: str) -> str:
    cui, source = fields[0], fields[11]
    concept = f":{cui} a skos:Concept ; skos:inScheme {iri(f'urn:ontokit:scheme:{source}')}"
    if fields[1] != language:
        return concept + " .\n"
    is_preferred = (fields[2], fields[4], fields[6]) == ("P", "PF", "Y")
    return (
        f"{concept} ; {'skos:prefLabel' if is_preferred else 'rdfs:label'} {literal(fields[14])} "
        ".\n"
    )


def _edge(fields: list[str]) -> str:
    first, second, relation = fields[0], fields[4], (fields[3], fields[7])
    if first == second or relation not in _UPWARD | _DOWNWARD:
        return ""
    return f":{first} skos:{'broader' if relation in _UPWARD else 'narrower'} :{second} .\n"

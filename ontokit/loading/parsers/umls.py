"""The UMLS Metathesaurus: MRCONSO.RRF (names) and MRREL.RRF (relations), streamed, as SKOS."""

import re
from collections import Counter

from ontokit.errors import FileError, OptionError
from ontokit.io.encoding import lines_of
from ontokit.io.files import Stream
from ontokit.loading.options import Options
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.parsers.rrf_files import FILE_NAME, NAMES_FIELDS, is_rrf, rrf_tables
from ontokit.poset.draft import OWN_IRI, relation_iri
from ontokit.sparql.templates import iri, literal
from ontokit.util.messages import listing, plural, quote

BATCH_SIZE = 100_000

_PREFIX = f"@prefix : <{OWN_IRI}> .\n"
_CUI = re.compile(r"CL?[0-9]{6,7}")
_LANGUAGES = dict(
    re.findall(
        r"(\w+):(\w+)",
        "ar:ARA cs:CZE da:DAN de:GER el:GRE en:ENG es:SPA et:EST eu:BAQ fi:FIN fr:FRE he:HEB "
        "hr:SCR hu:HUN is:ISL it:ITA ja:JPN ko:KOR lt:LIT lv:LAV nb:NOR nl:DUT no:NOR pl:POL "
        "pt:POR ru:RUS sv:SWE tr:TUR uk:UKR zh:CHI",
    )
)
# The term types (TTY) of a vocabulary's own heading for a concept, best first.
_HEADINGS = {
    tty: i for i, tty in enumerate(["PN", "MH", "NM", "PT", "HT", "SCN", "IN", "LC", "FN"])
}
# REL and RELA say what the second concept is to the first.
_UPWARD = {("PAR", ""), ("PAR", "inverse_isa"), ("RB", "inverse_isa")}
_DOWNWARD = {("CHD", ""), ("CHD", "isa"), ("RN", "isa")}


def _read(files: list[SourceFile], sink: TripleSink) -> None:
    converter, widths = _UmlsConverter(sink, sink.options), set()
    for name, stream, width in rrf_tables(files):
        widths.add(width)
        converter.read_rows(name, stream, width)
    if len(widths) == 1:
        raise FileError("The UMLS needs both MRCONSO.RRF and MRREL.RRF. Give their folder.")
    converter.finish()


def _language_code(tag: str) -> str:
    """The UMLS's code (LAT) for a language tag, or for such a code."""
    is_code = tag.upper() in _LANGUAGES.values()
    return tag.upper() if is_code else _LANGUAGES.get(tag[:2].lower(), tag.upper())


class _UmlsConverter:
    """Adds triples to the sink in batches. The option ``scheme`` names one source, such as MSH."""

    def __init__(self, sink: TripleSink, options: Options) -> None:
        self.sink, self.options, self.language = sink, options, _language_code(options.language)
        self.statements: list[str] = []
        self.sources: set[str] = set()
        self.languages: set[str] = set()
        self.best: dict[str, tuple[int, str, bool]] = {}  # Rank, text, and if in the language.
        self.relations: set[str] = set()
        self.skipped = Counter[str]()

    def _add(self, statement: str) -> None:
        self.statements.append(statement)
        if len(self.statements) >= BATCH_SIZE:
            self._flush()

    def _flush(self) -> None:
        self.sink.add_turtle(_PREFIX + "".join(self.statements), "RRF")
        self.statements.clear()

    def read_rows(self, name: str, stream: Stream, width: int) -> None:
        read = self._name if width == NAMES_FIELDS else self._relation
        for number, line in lines_of(name, stream):
            fields = line.strip().split("|")
            if "| " in line or " |" in line:
                fields = [field.strip() for field in fields]
            if not any(fields[width:]):  # A spreadsheet may add empty columns.
                del fields[width + 1 :]
            ids = fields[:1] if width == NAMES_FIELDS else fields[:5:4]
            if len(fields) == width + 1 and all(map(_CUI.fullmatch, ids)):
                read(fields)
            elif any(fields) and fields[0] not in ("CUI", "CUI1"):  # Not empty, nor a header.
                raise FileError(
                    f"{name}: line {number:,}: expected a CUI and {width} fields that each end in "
                    f"|, not {quote(line.strip())}. The file may be cut short."
                )

    def _name(self, fields: list[str]) -> None:
        cui, language, source, text = fields[0], fields[1], fields[11], fields[14]
        self.sources.add(source)
        scheme = self.options.scheme or source
        is_wanted = language == self.language
        is_translation = is_wanted and source == scheme + language  # As MSHFRE is of MSH.
        if _is_suppressed(fields) or not (source == scheme or is_translation):
            return
        if source == scheme:
            in_scheme = iri(f"urn:ontokit:scheme:{source}")
            self._add(f":{cui} a skos:Concept ; skos:inScheme {in_scheme} .\n")
        if not text.strip():
            return
        self.languages.add(language)
        name = _rank(fields, is_wanted), text, is_wanted
        if (other := self.best.setdefault(cui, name)) != name:
            self.best[cui], (_, synonym, is_kept) = sorted([name, other])
            if is_kept:
                self._add(f":{cui} rdfs:label {literal(synonym)} .\n")

    def _relation(self, fields: list[str]) -> None:
        first, second, kind, detail = fields[0], fields[4], fields[3], fields[7]
        if _is_suppressed(fields) or (self.options.scheme or fields[10]) != fields[10]:
            return
        self.relations.add(detail)
        if first == second:
            return
        if (kind, detail) in _UPWARD:
            self._add(f":{first} skos:broader :{second} .\n")
        elif (kind, detail) in _DOWNWARD:
            self._add(f":{first} skos:narrower :{second} .\n")
        elif detail in self.options.relations:
            self._add(f":{second} {iri(relation_iri(detail))} :{first} .\n")
        elif kind == "CHD":
            self.skipped[detail] += 1

    def finish(self) -> None:
        options = self.options
        if options.scheme and options.scheme not in self.sources:
            choices = listing(sorted(self.sources), 20)
            raise OptionError(f"scheme: {quote(options.scheme)} must be one of {choices}.")
        if options.language != Options().language and self.language not in self.languages:
            self.sink.notes.append(f"No label is in {quote(options.language)}.")
        if self.skipped:
            rows, kinds = plural(self.skipped.total(), "CHD row"), listing(sorted(self.skipped))
            self.sink.notes.append(f"Left out {rows} of {kinds}. relations= keeps them.")
        for name in self.relations.intersection(options.relations):
            self._add(
                f"{iri(relation_iri(name))} a owl:ObjectProperty ; rdfs:label {literal(name)} .\n"
            )
        while self.best:
            cui, (_, text, _) = self.best.popitem()
            self._add(f":{cui} skos:prefLabel {literal(text)} .\n")
        self._flush()


def _is_suppressed(fields: list[str]) -> bool:
    return fields[-3] in ("O", "E", "Y")


def _rank(fields: list[str], is_wanted: bool) -> int:
    """A name's rank as a label, lowest first: by language, then by TS, STT, TTY and ISPREF."""
    language = 0 if is_wanted else 1 if fields[1] == "ENG" else 2
    term, form, atom = fields[2] != "P", fields[4] != "PF", fields[6] != "Y"
    heading = _HEADINGS.get(fields[12], len(_HEADINGS))
    return language << 8 | (term or form or atom) << 7 | term << 6 | form << 5 | heading << 1 | atom


# The release keeps the files in zip archives that are named as 2025ab-1-meta.nlm is.
PARSERS.register(ReleaseParser("RRF", is_rrf, _read, rf"{FILE_NAME}|\d{{4}}a[a-z]-\d-meta\.nlm"))

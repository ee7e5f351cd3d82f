"""NLTK's copy of the WordNet database, as the triples of the VU's WordNet-RDF, with glosses.

The data and index files are parsed here, because NLTK's reader takes ten times as long.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ontokit.errors import FileError
from ontokit.io.nltk_data import download_command, read_member
from ontokit.loading.parsers import PARSERS, ReleaseParser, SourceFile, TripleSink
from ontokit.loading.source_file import WordNetDatabase
from ontokit.sparql.templates import literal

HEADER = """\
@prefix : <http://purl.org/vocabularies/princeton/wn30/> .
@prefix vu: <http://purl.org/vocabularies/princeton/wordnet/schema#> .
@prefix w3c: <http://www.w3.org/2006/03/wn/wn20/schema/> .
"""

_UPWARD = {"@": "w3c:hyponymOf", "@i": "vu:instanceOf"}
_ID_DIGIT = {"noun": 1, "verb": 2}
_PUNCTUATION = re.compile(r"[^A-Za-z0-9-]")


def _matches(file: SourceFile) -> bool:
    return isinstance(file, WordNetDatabase)


def _read(files: list[SourceFile], sink: TripleSink) -> str:
    for package in (file.content for file in files if isinstance(file, WordNetDatabase)):
        try:
            statements = [line for pos in _ID_DIGIT for line in _statements(package, pos)]
        except FileError:  # It is a ValueError too, and already says what is wrong.
            raise
        except (LookupError, ValueError) as error:
            raise FileError(
                f"{package}: the WordNet database is cut short or damaged (at {error}). Delete it, "
                f"and get it again with: {download_command('wordnet')}"
            ) from None
        sink.add_turtle(HEADER + "".join(statements), "Turtle")
    return "Turtle"


def _records(package: Path, member: str) -> list[str]:
    """The lines of a database file, without the indented licence at its top."""
    lines = read_member(package, member).decode().splitlines()
    return [line for line in lines if line and not line.startswith(" ")]


def _statements(package: Path, pos: str) -> Iterator[str]:
    senses = {}  # Each word's offsets, commonest sense first.
    for line in _records(package, f"index.{pos}"):
        fields = line.split()
        senses[fields[0]] = fields[-int(fields[2]) :]

    synsets = {}
    for line in _records(package, f"data.{pos}"):
        head, _, gloss = line.partition("|")
        offset, _, _, word_count, *rest = head.split()
        end = 2 * int(word_count, 16)
        words, pointers = rest[:end:2], rest[end + 1 :][: 4 * int(rest[end])]
        names = [
            f"{_PUNCTUATION.sub('_', word)}-{pos}-{senses[word.lower()].index(offset) + 1}"
            for word in words
        ]
        synsets[offset] = words, names, pointers, gloss.strip()
    if lost := {offset for offsets in senses.values() for offset in offsets} - synsets.keys():
        raise KeyError(min(lost))

    for offset, (words, names, pointers, gloss) in synsets.items():
        labels = [f"{literal(word.replace('_', ' '))}@en-us" for word in words]
        upward = "".join(
            f"{_UPWARD[symbol]} :synset-{synsets[target][1][0]} ; "
            for symbol, target in zip(pointers[::4], pointers[1::4], strict=True)
            if symbol in _UPWARD
        )
        yield (
            f":synset-{names[0]} a w3c:{pos.title()}Synset ; rdfs:label {labels[0]} ; {upward}"
            f"w3c:synsetId {_ID_DIGIT[pos]}{offset} ; w3c:gloss {literal(gloss)}@en-us ; "
            f"w3c:senseLabel {', '.join(labels)} ; "
            f"w3c:containsWordSense :wordsense-{', :wordsense-'.join(names)} .\n"
        )


# Before the others, whose tests would try to open a directory as a file.
PARSERS.register(ReleaseParser("WordNet", _matches, _read, order=-1))

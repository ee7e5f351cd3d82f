"""The command ``search``."""

from collections.abc import Sequence

from ontokit.cli.output import OutputOptions, say
from ontokit.cli.source import SourceOptions
from ontokit.errors import OptionError
from ontokit.util.declarations import argument, option
from ontokit.util.messages import listing, plural, prefix_errors

TEXTS = argument("Texts to search for, or with --column a table.", "TEXT...")


def search(
    source: SourceOptions,
    out: OutputOptions,
    texts: Sequence[str] = TEXTS,
    column: str | None = option("Search for each distinct text in this column of the table."),
    k: int = option("Number of candidates for each text.", default=5),
    model: str | None = option("Sentence model to rank by meaning too: a name or directory."),
) -> None:
    """Find the concepts whose names or codes are most like a text.

    Word order, inflection, accents, punctuation and British spelling do not matter, and a typo or
    the start of a word still matches. The output has a row for each candidate, with the name that
    matched and a score from 0 to 1.

    Example:
      ontokit search icd9cm "hart failure, congestive" pneumonia
    """
    from pathlib import Path

    from ontokit.io.columns import as_text
    from ontokit.io.tables import find_column, read_table

    if not texts:
        raise OptionError("Give a text to search for, or a table and --column.")
    out.check(source.source, *(texts if column else ()))
    if column:
        if len(texts) > 1:
            raise OptionError(f"--column takes one table, not {listing(texts)}.")
        frame = read_table(texts[0], [column])
        with prefix_errors(texts[0]):
            texts = as_text(frame[find_column(frame.columns, column)]).dropna().tolist()
    elif files := [t for t in texts if "." in t and len(t) < 200 and Path(t).is_file()]:
        raise OptionError(f"{files[0]} is a file. Name its column of texts with --column.")
    texts = list(dict.fromkeys(filter(str.strip, texts)))
    found = source.load().search(texts, k, model=model)
    out.send(found.reset_index(drop=True))
    matched = set(found["value"])
    if unmatched := [text for text in texts if text not in matched]:
        say(f"Nothing matches {plural(len(unmatched), 'text')}: {listing(unmatched)}.")

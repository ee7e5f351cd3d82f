"""ontokit annotate, and ontokit train."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from ontokit.cli.common import Source, argument, check_paths, grouped, option, say
from ontokit.errors import OptionError
from ontokit.util.messages import plural

CorpusPath = Annotated[
    str, argument("A document a line, a folder, JSON Lines or a table; packed or not.", "CORPUS")
]


@grouped
def annotate(
    source: Source,
    corpus: CorpusPath,
    output: Annotated[
        str | None,
        option(
            "A .csv or .tsv of mentions, .jsonl, or .txt of id sequences; perhaps .gz.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ] = None,
    column: Annotated[
        str | None, option("The column or field of text.", "--column", "-c", metavar="NAME")
    ] = None,
    row_id: Annotated[
        str | None, option("That which names the documents.", "--id", metavar="KEY")
    ] = None,
    on_ambiguous: Annotated[
        Literal["first", "skip"], option("What to do with a term that names several concepts.")
    ] = "first",
) -> None:
    """Find the concepts that each document mentions, with their character spans.

    \b
    Example:
      ontokit annotate icd9cm examples/notes.txt
    """
    from ontokit.io.files import output as whole_output
    from ontokit.io.tables import table_format
    from ontokit.text.annotator import Annotator
    from ontokit.text.writing import ENDINGS, annotation_lines

    check_paths([source.source, corpus], [output])
    kind = table_format(output, ENDINGS).split(".")[1] if output else "csv"
    annotator, counts = Annotator(source.load(), on_ambiguous=on_ambiguous), Counter[str]()

    def documents() -> Iterator[Any]:
        for id_, mentions in annotator.annotate(corpus, column=column, id=row_id):
            counts.update(document=1, mention=len(mentions))
            yield id_, mentions

    lines = annotation_lines(annotator.poset, documents(), kind)
    if output:
        with whole_output(output) as stream:
            stream.writelines(line.encode("utf-8", "replace") for line in lines)
    else:
        sys.stdout.writelines(lines)
    say(
        f"Found {plural(counts['mention'], 'mention')} in {plural(counts['document'], 'document')}."
    )


@grouped
def train(
    source: Source,
    corpus: CorpusPath,
    output: Annotated[
        str,
        option(
            "Where to save the model; .bin for binary word2vec.", "--output", "-o", metavar="MODEL"
        ),
    ],
    method: Annotated[
        Literal["skip-gram", "ppmi", "doc-cosine", "cer", "lm-jsd", "ri", "lsa"],
        option("Skip-gram, or one of the six baselines."),
    ] = "skip-gram",
    input_format: Annotated[
        Literal["auto", "text", "ids", "codes", "pubtator", "mmi"], option("What CORPUS holds.")
    ] = "auto",
    column: Annotated[
        list[str] | None,
        option(
            "The column of text, or a column of codes. Repeatable.",
            "--column",
            "-c",
            metavar="NAME",
        ),
    ] = None,
    group_by: Annotated[
        str | None,
        option("Make one list of the codes of each value of this column.", metavar="KEY"),
    ] = None,
    dim: Annotated[int | None, option("Dimensions (100; ri 500; lsa 50).", metavar="N")] = None,
    window: Annotated[int | None, option("The radius of the context (10).", metavar="N")] = None,
    epochs: Annotated[int | None, option("Passes over the corpus (5).", metavar="N")] = None,
    min_count: Annotated[int | None, option("Leave out what is rarer (1).", metavar="N")] = None,
    keep_words: Annotated[
        bool | None, option("Train the concepts among the other words.", "--keep-words")
    ] = None,
    retrofit: Annotated[
        float | None,
        option("Draw vectors to their parents and children, as by 0.75.", metavar="STRENGTH"),
    ] = None,
    relatives: Annotated[
        bool | None,
        option("Give concepts that the corpus lacks a vector from relatives.", "--relatives"),
    ] = None,
    n_jobs: Annotated[
        int | None, option("Threads (1). Only one repeats exactly.", metavar="N")
    ] = None,
    random_state: Annotated[int, option("The seed.", metavar="N")] = 0,
) -> None:
    """Learn concept vectors from text, from other annotators' output, or from lists of codes.

    Other commands take the model as --vectors.

    \b
    Examples:
      ontokit train mesh.ttl abstracts.txt.xz -o mesh.vec
      ontokit train icd9cm examples/diagnoses.csv -c icd9_code --group-by stay -o codes.vec
    """
    from ontokit.text.corpus_similarity import CorpusSimilarity
    from ontokit.text.vectors import ConceptVectors

    check_paths([source.source, corpus], [output, f"{output}.json"])
    own: dict[str, Any] = {
        "window": window,
        "epochs": epochs,
        "min_count": min_count,
        "keep_words": keep_words,
    }
    own = {name: value for name, value in (own | {"n_jobs": n_jobs}).items() if value is not None}
    shared: dict[str, Any] = {"input_format": input_format, "column": column, "group_by": group_by}
    shared |= {"random_state": random_state} | ({} if dim is None else {"dim": dim})
    if retrofit is not None and not 0 <= retrofit < 1e6:
        raise OptionError("--retrofit must be 0 or more.")
    if method != "skip-gram":
        if own or retrofit or relatives:
            raise OptionError(f"{method} takes none of skip-gram's options, but for --dim.")
        counted = CorpusSimilarity(source.load(), corpus, method, **shared)
        counted.save(output)
        say(f"Wrote the counts of {plural(len(counted.concepts), 'concept')} to {output}.")
        return
    vectors = ConceptVectors.train(source.load(), corpus, **shared, **own)
    about = vectors.metadata
    say(f"Read {plural(about['documents'], 'document')} with concepts, as {about['input_format']}.")
    vectors = vectors.retrofit(retrofit) if retrofit else vectors
    vectors = vectors.with_relatives() if relatives else vectors
    vectors.save(output)
    say(f"Wrote {plural(len(vectors.concepts), 'vector')} to {output}.")

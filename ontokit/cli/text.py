"""The commands ``annotate`` and ``train``."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ontokit.cli.output import check_paths, output_option, say
from ontokit.cli.source import SourceOptions
from ontokit.errors import OptionError
from ontokit.text.sequences import FORMATS
from ontokit.util.declarations import OptionGroup, argument, option, rare
from ontokit.util.messages import plural, warn

CORPUS = argument(
    "Text with one document per line, a directory, JSON Lines or a table. May be compressed.",
    "CORPUS",
)
# text.baselines has the registry, but it imports scipy, which is too slow for --help.
METHODS = ("skip-gram", "ppmi", "doc-cosine", "cer", "lm-jsd", "ri", "lsa")


def annotate(
    source: SourceOptions,
    corpus: str = CORPUS,
    column: str | None = option("Column or JSON field of the text."),
    row_id: str | None = option("Column or JSON field of the documents' ids.", "KEY"),
    on_ambiguous: str = option(
        "What to do with an ambiguous term.", default="first", choices=("first", "skip")
    ),
    output: str | None = output_option(
        "Mentions (.csv, .tsv, .jsonl) or sequences of ids (.txt). Add .gz to compress."
    ),
) -> None:
    """Find mentions of concepts in text, with their character spans.

    Example:
      ontokit annotate icd9cm examples/notes.txt
    """
    from ontokit.io.files import output as whole_output
    from ontokit.io.tables import table_format
    from ontokit.text.annotator import Annotator
    from ontokit.text.mention_output import ENDINGS, annotation_lines

    check_paths([source.source, corpus], [output])
    kind = table_format(output, ENDINGS).split(".")[1] if output else "csv"
    if row_id and kind == "txt":
        warn("--id is not used: a .txt file has a line of concepts for each document, and no id.")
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
    mentions = plural(counts["mention"], "mention")
    say(f"Found {mentions} in {plural(counts['document'], 'document')}.")


class CorpusOptions(OptionGroup, heading="Corpus"):
    """The options that say how to read sequences of concepts from CORPUS."""

    input_format: str = option("What CORPUS holds.", default="auto", choices=FORMATS)
    column: Sequence[str] = option("Column of text, or of codes.")
    group_by: str | None = option("Make one list of codes for each value of this column.", "KEY")


class SkipGramOptions(OptionGroup, heading="Skip-gram"):
    """The options of training that the baselines do not take."""

    window: int | None = option("Context size on each side. Default: 10.")
    epochs: int | None = option("Number of passes over the corpus. Default: 5.")
    min_count: int | None = option("Leave out concepts that occur less often. Default: 1.")
    keep_words: bool = option("Keep the other words as context for the concepts.")
    n_jobs: int | None = rare("Number of threads. Only 1 is reproducible. Default: 1.")


def train(
    source: SourceOptions,
    reading: CorpusOptions,
    skip_gram: SkipGramOptions,
    corpus: str = CORPUS,
    output: str = output_option("Model to write. Use .bin for binary word2vec.", metavar="MODEL"),
    method: str = option("How to learn a concept's vector.", default="skip-gram", choices=METHODS),
    dim: int | None = option("Vector size. Default: 100, or 500 for ri and 50 for lsa."),
    retrofit: float | None = option(
        "Pull vectors towards parents and children. Try 0.75.", "STRENGTH", heading="Skip-gram"
    ),
    relatives: bool = option("Give unseen concepts a vector from relatives.", heading="Skip-gram"),
    random_state: int = rare("Random seed.", default=0),
) -> None:
    r"""Learn concept vectors from text or from lists of codes.

    The methods other than skip-gram are baselines that count co-occurrences. CORPUS may also be
    the output of PubTator or MetaMap. Other commands take the model as --vectors.

    Examples:
      ontokit train mesh.ttl abstracts.txt.xz -o mesh.vec
      ontokit train icd9cm examples/diagnoses.csv -c icd9_code --group-by stay \
          -o codes.vec
    """
    from ontokit.text.corpus_similarity import CorpusSimilarity
    from ontokit.text.vectors import ConceptVectors

    check_paths([source.source, corpus], [output, f"{output}.json"])
    own, shared = skip_gram.given(), reading.given()
    shared["random_state"] = random_state
    if dim is not None:
        shared["dim"] = dim
    if retrofit is not None and not 0 <= retrofit < 1e6:
        raise OptionError("--retrofit must be 0 or more.")
    if method != "skip-gram":
        if own or retrofit or relatives:
            raise OptionError(f"{method} takes none of skip-gram's options, except --dim.")
        if retrofit is not None:
            warn(f"--retrofit is not used by {method}.")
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

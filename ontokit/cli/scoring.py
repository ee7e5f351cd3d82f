"""The options that choose a scorer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ontokit.cli.common import assignments, option
from ontokit.errors import OptionError

if TYPE_CHECKING:
    from ontokit.poset import Poset
    from ontokit.similarity import Similarity
    from ontokit.words.similarity import WordSimilarity

Senses = Annotated[
    str | None, option("How many of a word's first senses to use (all).", metavar="N|all")
]


Relatives = Annotated[
    bool, option("Give concepts that --vectors lacks a vector from relatives.", "--relatives")
]


def load_model(path: str, poset: Poset, only: Iterable[str] | None, relatives: bool) -> Any:
    from ontokit.text.corpus_similarity import CorpusSimilarity, is_saved_counts
    from ontokit.text.vectors import ConceptVectors

    if is_saved_counts(path):
        if relatives:
            raise OptionError(f"--relatives is for vectors, and {path} holds counts. Try --blend.")
        return CorpusSimilarity.load(path, poset)
    vectors = ConceptVectors.load(path, poset, only=only)
    return vectors.with_relatives() if relatives else vectors


@dataclass
class Measure:
    measure: Annotated[
        str | None,
        option(
            "ps (the default), or another that `ontokit measures` lists.",
            "--measure",
            "-m",
            metavar="NAME",
        ),
    ] = None
    decay: Annotated[float | None, option("The factor for each step in ps and level (0.7).")] = None
    ic: Annotated[
        str | None,
        option(
            "Information content: seco (the default), sanchez, zhou, leaves or depth; on WordNet "
            "also brown, semcor or an IC file.",
            metavar="NAME",
        ),
    ] = None
    annotations: Annotated[
        str | None,
        option(
            "Information content from GAF, HPOA, or a table of entity and term.", metavar="FILE"
        ),
    ] = None
    counts: Annotated[
        str | None,
        option("Information content from a table of concept and count.", metavar="TABLE"),
    ] = None
    corpus: Annotated[
        str | None,
        option("Information content from text: a file, a folder or nltk:genesis.", metavar="PATH"),
    ] = None
    smoothing: Annotated[
        float | None, option("Added to each count of --counts or --corpus (1).", metavar="N")
    ] = None
    across_roots: Annotated[
        Literal["join", "zero"] | None,
        option("Score pairs with no common ancestor by a virtual root (join), or lowest (zero)."),
    ] = None

    parameter: Annotated[
        list[str] | None, option("alpha or beta for li, or k for wpath.", metavar="NAME=VALUE")
    ] = None
    weight: Annotated[
        list[str] | None, option("A relation's weight in wang.", metavar="NAME=VALUE")
    ] = None
    n_jobs: Annotated[int | None, option("Threads to use. The default is all.", metavar="N")] = None

    @property
    def files(self) -> list[str | None]:
        return [self.ic, self.annotations, self.counts, self.corpus]

    def on_words(self, poset: Poset, senses: str | None) -> WordSimilarity:
        from ontokit.words.similarity import DEFAULT_MEASURE, WordSimilarity

        sim = replace(self, measure=self.measure or DEFAULT_MEASURE).on(poset)
        return WordSimilarity(poset, sim, int(senses) if senses and senses.isdecimal() else senses)

    def on(self, poset: Poset, annotations: dict[str, list[str]] | None = None) -> Similarity:
        """``annotations`` are those of --annotations, if the caller has read that file already."""
        from ontokit.similarity import Similarity

        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in {"parameter", "weight"} & given.keys():
            try:
                given[f"{name}s"] = {k: float(v) for k, v in assignments(given.pop(name)).items()}
            except ValueError:
                raise OptionError(f"--{name} takes NAME=NUMBER.") from None
        if sum(map(bool, self.files)) > 1:
            raise OptionError("Give only one of --ic, --annotations, --counts and --corpus.")
        if self.corpus:
            from ontokit.words.counting import count_concepts

            given["counts"] = count_concepts(poset, given.pop("corpus"))
        if self.counts:
            from ontokit.linking.concept_tables import read_counts

            given["counts"] = read_counts(poset, self.counts)
        if self.annotations:
            from ontokit.linking.annotations import read_annotations

            given["annotations"] = annotations or read_annotations(self.annotations, poset)
        return Similarity(poset, **given)


@dataclass
class Scoring:
    """What is scored, if not concepts by the hierarchy alone."""

    words: Annotated[
        bool, option("Take words or labels, by their best senses. The measure is faith.", "--words")
    ] = False
    senses: Senses = None
    vectors: Annotated[
        str | None,
        option("Score by a trained model, or a word2vec or GloVe file.", metavar="MODEL"),
    ] = None
    blend: Annotated[bool, option("Take the mean of --vectors and the hierarchy.", "--blend")] = (
        False
    )
    relatives: Relatives = False

    def __post_init__(self) -> None:
        if self.senses and not self.words:
            raise OptionError("--senses goes with --words.")
        if (self.blend or self.relatives) and not self.vectors:
            raise OptionError("--blend and --relatives need --vectors.")

    @property
    def is_plain(self) -> bool:
        return not (self.words or self.vectors)

    def name_of(self, scorer: Any) -> str:
        """What queries and the server call the scorer."""
        if self.vectors:
            return "blend" if self.blend else "vectors"
        return "words" if self.words else str(scorer.measure)

    def on(self, poset: Poset, measure: Measure, only: Iterable[str] | None = None) -> Any:
        if self.is_plain:
            return measure.on(poset)
        if not self.vectors:
            return measure.on_words(poset, self.senses)
        from ontokit.similarity.blend import Blend

        if not self.blend and (measure != Measure(n_jobs=measure.n_jobs) or self.senses):
            raise OptionError("--vectors takes the place of a measure. To use both, add --blend.")
        vectors = load_model(self.vectors, poset, only, self.relatives)
        return Blend([vectors, measure.on_words(poset, self.senses)]) if self.blend else vectors

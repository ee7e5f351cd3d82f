"""Link codes to a hierarchy, measure their similarity, and turn them into features.

>>> import ontokit
>>> ontokit.Similarity(ontokit.load("icd9cm"))("428.0", "413.9")
0.343
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ontokit._version import __version__
from ontokit.errors import (
    AmbiguousConceptError,
    FileError,
    LimitError,
    LinkError,
    MissingExtraError,
    OntokitError,
    OntokitWarning,
    OptionError,
    QueryError,
    RemoteError,
    UnknownConceptError,
)

if TYPE_CHECKING:
    from ontokit.clinical.cohort import mimic_cohort
    from ontokit.clinical.network import BimodalClassifier
    from ontokit.clinical.splitting import UnseenCodeSplit
    from ontokit.embedding.concepts import embed
    from ontokit.embedding.encoder import HierarchyEncoder
    from ontokit.embedding.stored import read_embedding
    from ontokit.evaluation.categories import evaluate_categories
    from ontokit.evaluation.outcome import evaluate_outcome
    from ontokit.evaluation.pairs import evaluate_pairs
    from ontokit.linking.annotations import read_annotations
    from ontokit.mixed import link_versions
    from ontokit.ontology import Ontology, load
    from ontokit.plots.curves import plot_learning_curves
    from ontokit.plots.hierarchy import plot_explanation, plot_hierarchy
    from ontokit.plots.scores import plot_embedding, plot_heatmap
    from ontokit.poset import Poset
    from ontokit.similarity import Similarity
    from ontokit.similarity.blend import Blend
    from ontokit.text.annotator import Annotator
    from ontokit.text.corpus_similarity import CorpusSimilarity
    from ontokit.text.vectors import ConceptVectors
    from ontokit.words.counting import count_concepts
    from ontokit.words.similarity import WordSimilarity

__all__ = [
    "AmbiguousConceptError",
    "Annotator",
    "BimodalClassifier",
    "Blend",
    "ConceptVectors",
    "CorpusSimilarity",
    "FileError",
    "HierarchyEncoder",
    "LimitError",
    "LinkError",
    "MissingExtraError",
    "OntokitError",
    "OntokitWarning",
    "Ontology",
    "OptionError",
    "Poset",
    "QueryError",
    "RemoteError",
    "Similarity",
    "UnknownConceptError",
    "UnseenCodeSplit",
    "WordSimilarity",
    "__version__",
    "count_concepts",
    "embed",
    "evaluate_categories",
    "evaluate_outcome",
    "evaluate_pairs",
    "link_versions",
    "load",
    "mimic_cohort",
    "plot_embedding",
    "plot_explanation",
    "plot_heatmap",
    "plot_hierarchy",
    "plot_learning_curves",
    "read_annotations",
    "read_embedding",
]

# Imported on first use, so that `import ontokit` loads no heavy library.
_HOMES = {
    "Annotator": "text.annotator",
    "BimodalClassifier": "clinical.network",
    "Blend": "similarity.blend",
    "ConceptVectors": "text.vectors",
    "CorpusSimilarity": "text.corpus_similarity",
    "HierarchyEncoder": "embedding.encoder",
    "Ontology": "ontology",
    "Poset": "poset",
    "Similarity": "similarity",
    "UnseenCodeSplit": "clinical.splitting",
    "WordSimilarity": "words.similarity",
    "count_concepts": "words.counting",
    "embed": "embedding.concepts",
    "evaluate_categories": "evaluation.categories",
    "evaluate_outcome": "evaluation.outcome",
    "evaluate_pairs": "evaluation.pairs",
    "link_versions": "mixed",
    "load": "ontology",
    "mimic_cohort": "clinical.cohort",
    "plot_embedding": "plots.scores",
    "plot_explanation": "plots.hierarchy",
    "plot_heatmap": "plots.scores",
    "plot_hierarchy": "plots.hierarchy",
    "plot_learning_curves": "plots.curves",
    "read_annotations": "linking.annotations",
    "read_embedding": "embedding.stored",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ontokit' has no attribute {name!r}")
        return getattr(import_module(f"ontokit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

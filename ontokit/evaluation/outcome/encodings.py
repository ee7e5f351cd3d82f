"""The encodings of codes that ``evaluate_outcome`` compares, by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from ontokit.embedding.featurizers import AGGREGATES, METHODS, SPARSE_MEASURES, OneHot
from ontokit.embedding.fitting import Fitter
from ontokit.embedding.groups.encoder import GroupEncoder
from ontokit.embedding.model import FeatureSettings
from ontokit.embedding.target.encoder import HierarchyTargetEncoder
from ontokit.errors import OptionError
from ontokit.evaluation.outcome.baselines import mean_outcomes, rolled_up, shuffled
from ontokit.evaluation.outcome.data import OutcomeData
from ontokit.evaluation.outcome.features import Features, joined, of_rows
from ontokit.linking.table_linker import LinkedTable
from ontokit.similarity import Similarity
from ontokit.similarity.measures import MEASURES
from ontokit.terminologies.groupers import GROUPERS
from ontokit.util.arrays import Ints
from ontokit.util.checks import check_choice
from ontokit.util.messages import quote

ONE_HOT = OneHot.name
NAMED: dict[str, type[Encoding]] = {}

# What an encoding knows. Each has to beat those that know less to be recommended.
NOTHING, CODES, HIERARCHY = range(3)


class Encoding(ABC):
    """One way to encode codes. Declare one as ``class Mine(Encoding, name="mine")``."""

    knows: ClassVar[int] = HIERARCHY
    is_in_paper_study = False

    def __init_subclass__(cls, name: str = "") -> None:
        NAMED.update({name: cls} if name else {})

    def __init__(self, name: str, options: Sequence[str]) -> None:
        if options:
            raise OptionError(f"The encoding {name} has no option {quote(options[0])}.")

    @abstractmethod
    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        """Fit to the training rows of ``linked``."""

    @abstractmethod
    def call(self, source: str, options: Sequence[str]) -> str:
        """How a user gets these features, given the source and the linking options as Python."""


def parse_encoding(text: object) -> list[Encoding]:
    """Parse a name such as ``ps``, ``ancestors:sum:0.9`` or ``one-hot+ancestors``."""
    methods, found = [method for method in METHODS if method != "similarity"], []
    for part in str(text).split("+"):
        name, *options = part.strip().split(":")
        check_choice("encoding", name, [*NAMED, *methods, *MEASURES])
        found.append(NAMED.get(name, Unsupervised)(name, options))
    return found


class NoCodes(Encoding, name="none"):
    """A constant, which leaves a model with only the covariates."""

    knows = NOTHING

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        return of_rows(lambda rows: sparse.csr_matrix((len(rows), 1), dtype=np.float32), train)

    def call(self, source: str, options: Sequence[str]) -> str:
        return "no codes"


class Codes(Encoding, name=ONE_HOT):
    """A 0/1 column for each code of the training rows."""

    knows = CODES
    is_in_paper_study = True

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        one_hots = [OneHot(data.sources[column.version], "max") for column in linked.columns]
        seen = [np.unique(column.bags.items) for column in linked.take(train).columns]

        def encode(rows: Ints) -> Any:
            blocks = map(OneHot.transform, one_hots, linked.take(rows).columns, seen)
            return sparse.hstack(list(blocks), format="csr")

        return of_rows(encode, train)

    def call(self, source: str, options: Sequence[str]) -> str:
        return "scikit-learn's OneHotEncoder() (for lists, MultiLabelBinarizer())"


class RollUp(Codes, name="roll-up"):
    """One-hot, of the codes' ancestors at one depth."""

    knows = HIERARCHY
    is_in_paper_study = False

    def __init__(self, name: str, options: Sequence[str]) -> None:
        if len(options) != 1 or not options[0].isdecimal() or not int(options[0]):
            raise OptionError(f"The encoding {name} needs one depth from 1 up, as in {name}:2.")
        self.depth = int(options[0])

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        return super().fit(data, rolled_up(data, linked, self.depth), train, seed)

    def call(self, source: str, options: Sequence[str]) -> str:
        ancestors = f"the codes' ancestors at depth {self.depth} (see Ontology.roll_up)"
        return f"{super().call(source, options)} on {ancestors}"


class Grouped(Encoding):
    """GroupEncoder's flags, named by the grouper. They are a baseline for the hierarchy to beat."""

    knows = CODES

    def __init__(self, name: str, options: Sequence[str]) -> None:
        super().__init__(name, options)
        self.name = name

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        encoder = GroupEncoder(
            data.sources.get(None, data.sources),
            self.name,
            sparse_output=True,
            pool=True,
            version_column=data.columns.version,
        )
        # The groups are fixed, so the fit learns nothing from the test rows.
        flags = sparse.csr_matrix(encoder.fit_transform(linked.take(slice(0, len(linked.ids)))))
        return of_rows(flags.__getitem__, train)

    def call(self, source: str, options: Sequence[str]) -> str:
        return f"ontokit.GroupEncoder({', '.join([source, repr(self.name), *options])})"


NAMED.update(dict.fromkeys(GROUPERS, Grouped))


class FlatTarget(Encoding, name="flat-target"):
    """scikit-learn's target encoding of the codes."""

    knows = CODES

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        columns = [column for table in self.tables(data, linked, train) for column in table.columns]
        parts = [mean_outcomes(data, column.bags, train, seed) for column in columns]
        return joined(parts, np.hstack).fitted(StandardScaler())

    def tables(self, data: OutcomeData, linked: LinkedTable, train: Ints) -> list[LinkedTable]:
        """The codes to encode."""
        return [linked]

    def call(self, source: str, options: Sequence[str]) -> str:
        return "scikit-learn's TargetEncoder()"


class LevelTarget(FlatTarget, name="level-target"):
    """scikit-learn's target encoding of the codes' ancestors at each depth."""

    knows = HIERARCHY

    def tables(self, data: OutcomeData, linked: LinkedTable, train: Ints) -> list[LinkedTable]:
        deepest = max(
            data.sources[column.version].poset.dag.levels[column.bags.items].max(initial=1)
            for column in linked.take(train).columns
        )
        return [rolled_up(data, linked, depth) for depth in range(1, deepest + 1)]

    def call(self, source: str, options: Sequence[str]) -> str:
        return f"{super().call(source, options)} on the codes' ancestors at each depth"


class HierarchyTarget(Encoding, name="target"):
    """HierarchyTargetEncoder. Its features are scaled, for the sake of linear models."""

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        encoder = HierarchyTargetEncoder(
            data.sources.get(None, data.sources),
            pool=True,
            target_type=data.target.type,
            version_column=data.columns.version,
            random_state=seed,
        )
        y, groups = data.target.y[train], data.groups[train]
        crossed = encoder.fit_transform(linked.take(train), y, groups=groups)
        features = Features(crossed, lambda rows: encoder.transform(linked.take(rows)))
        return features.fitted(StandardScaler())

    def call(self, source: str, options: Sequence[str]) -> str:
        return f"ontokit.HierarchyTargetEncoder({', '.join([source, *options])})"


class ShuffledTarget(HierarchyTarget, name="shuffled-target"):
    """A control: what HierarchyTargetEncoder gains by its shrinkage, with no true hierarchy."""

    knows = CODES

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        return super().fit(data, shuffled(data, linked, seed), train, seed)

    def call(self, source: str, options: Sequence[str]) -> str:
        return f"{super().call(source, options)}, for its shrinkage alone,"


class Unsupervised(Encoding):
    """HierarchyEncoder, named by its method or by the measure of its similarities."""

    def __init__(self, name: str, options: Sequence[str]) -> None:
        self.is_in_paper_study = name == "ancestors" or name in MEASURES
        self.given: dict[str, Any] = {"method": name}
        if name not in METHODS:
            self.given = {"method": "similarity", "measure": name}
        for option in options:
            if option in AGGREGATES:
                self.given["aggregate"] = option
            elif name in METHODS and option in SPARSE_MEASURES:
                self.given["measure"] = option
            elif option.replace(".", "", 1).isdecimal():
                self.given["decay"] = float(option)
            else:
                super().__init__(name, [option])

    def fit(self, data: OutcomeData, linked: LinkedTable, train: Ints, seed: int) -> Features:
        chosen: Any = {"measure": "ps", "aggregate": "max", "decay": 0.7} | self.given
        scorers = {
            version: Similarity(source.poset, chosen["measure"], decay=chosen["decay"])
            for version, source in data.sources.items()
        }
        settings = FeatureSettings(chosen["method"], chosen["aggregate"], None, "random", 0)
        fitter = Fitter(settings, scorers, None)
        model = fitter.fit(fitter.count(linked.take(train)))
        return of_rows(lambda rows: model.transform(linked.take(rows)), train)

    def call(self, source: str, options: Sequence[str]) -> str:
        own = [f"{name}={value!r}" for name, value in self.given.items()]
        return f"ontokit.HierarchyEncoder({', '.join([source, *own, *options])})"

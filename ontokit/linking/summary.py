"""LinkSummary: how many codes were linked, and which were not."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from ontokit.linking.overrides import NO_CONCEPT
from ontokit.util.messages import listing, plural, warn

NO_EQUIVALENT = "no_equivalent"
LISTED = "listed"  # A grouper's list covers the value.


@dataclass(frozen=True)
class LinkSummary:
    """Counts of codes, which add up across partitions.

    ``unmatched`` counts each value that names no concept. Its keys are the value, the outcome of
    matching it, and the id of any ancestor that was taken in its place.
    """

    codes: int = 0
    linked: int = 0
    unmatched: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)

    def __add__(self, other: LinkSummary) -> LinkSummary:
        unmatched = self.unmatched + other.unmatched
        return LinkSummary(self.codes + other.codes, self.linked + other.linked, unmatched)

    def to_frame(self) -> pd.DataFrame:
        """The unmatched values as a table, in the form of an encoder's ``unmatched_``."""
        rows = [(*key, count) for key, count in self.unmatched.items()]
        return pd.DataFrame(rows, columns=["value", "method", "concept", "count"])

    def warn(self) -> None:
        """Warn of the values that were ignored or replaced, the most frequent first."""
        actions = {"ancestor": "Took the nearest ancestor for", LISTED: "Grouped by their prefixes"}
        found = {action: Counter[str]() for action in (*actions.values(), "Ignored")}
        for (value, method, _), count in self.unmatched.most_common():
            # Mapping between versions has already warned of the first, and the second was chosen.
            if method not in (NO_EQUIVALENT, NO_CONCEPT.method):
                found[actions.get(method, "Ignored")][value] += count
        for action, values in found.items():
            if values:
                warn(
                    f"{action} {values.total():,} of {plural(self.codes, 'code')}, "
                    f"which link to no concept: {listing(values)}."
                )

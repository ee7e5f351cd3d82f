"""Finding: one defect of a source, and the kinds that there are."""

from typing import NamedTuple

# Each kind with its severity, in the order of the table. An error makes the source wrong, and a
# warning may be meant.
SEVERITIES = {
    "cycle": "error",
    "self_loop": "error",
    "undeclared_parent": "error",
    "obsolete_parent": "error",
    "invalid_link": "error",
    "unsatisfiable": "error",
    "skos_s9": "error",
    "skos_s13": "error",
    "skos_s14": "error",
    "skos_s27": "error",
    "skos_s37": "error",
    "skos_s46": "error",
    "orphan": "warning",
    "external_parent": "warning",
    "undeclared": "warning",
    "missing_label": "warning",
    "duplicate_label": "warning",
    "several_labels": "warning",
    "redundant_edge": "warning",
}


class Finding(NamedTuple):
    """A defect. ``concept`` is an id, or the IRI of a resource that has none."""

    kind: str
    concept: str
    message: str

"""Read a formula and its citation from a docstring, so that neither is written twice."""

import re


def formula_and_citation(function: object) -> tuple[str, str]:
    """The text of the docstring's lines ``Formula: ...`` and ``Citation: ...``; empty if absent."""
    fields = dict(re.findall(r"^ *(Formula|Citation): (.+)$", function.__doc__ or "", re.MULTILINE))
    return fields.get("Formula", ""), fields.get("Citation", "")

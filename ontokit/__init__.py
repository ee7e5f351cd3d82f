"""Link codes to a hierarchy, measure their similarity, and turn them into features.

>>> import ontokit
>>> ontokit.Similarity(ontokit.load("icd9cm"))("428.0", "413.9")
0.343
"""

import sys

import lazy_loader

from ontokit.util import state

# __init__.pyi lists the names. Each is imported on first use, so this loads no heavy library.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
# Users get objects of these classes but never construct them. They are here for pickles.
__all__ = sorted(set(_names) - {"Explanation", "Index", "Mention", "Report"})

state.public_class = __getattr__

# Pickles of earlier releases name these modules, whose public names are now found here.
for _old in ("cohort", "network", "splitting"):
    sys.modules[f"{__name__}.clinical.{_old}"] = sys.modules[__name__]
for _old in ("clinical", "embedding.stored", "mixed"):
    sys.modules[f"{__name__}.{_old}"] = sys.modules[__name__]


def __dir__() -> list[str]:
    return __all__

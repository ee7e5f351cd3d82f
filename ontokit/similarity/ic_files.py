"""The information content files of WordNet::Similarity, which NLTK ships as ``wordnet_ic``."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path

from ontokit.errors import FileError, OptionError
from ontokit.io.compression import open_single_file
from ontokit.io.encoding import decode
from ontokit.io.files import StrPath, refuse_url
from ontokit.io.nltk_data import need_package, read_member
from ontokit.poset import Poset
from ontokit.poset.names import PARTS_OF_SPEECH
from ontokit.similarity.information_content import STRUCTURAL
from ontokit.util.checks import check_choice
from ontokit.util.messages import listing, quote

CORPORA = ("brown", "semcor", "semcorraw", "bnc", "shaks", "treebank")

_NAME = re.compile(rf"(?:ic-)?((?:{'|'.join(CORPORA)})(?:-resnik)?(?:-add1)?)(?:\.dat)?")
_LINE = re.compile(r"(\d{1,8})([nv])\s+(\d+(?:\.\d*)?(?:e[-+]?\d+)?)(\s+ROOT)?", re.ASCII)


def read_ic_file(poset: Poset, source: StrPath) -> dict[str, float]:
    """Read each synset's IC, ``-ln p``, from a file or from NLTK's file of that name.

    The counts in these files are already summed up the hierarchy.
    """
    refuse_url(source)
    name, text = _name_and_text(os.fspath(source))
    names = poset.names
    if names.senses is None:
        raise OptionError(f"ic={quote(name)} is for WordNet. Pass counts= or values of your own.")
    letter, counts, total = PARTS_OF_SPEECH[names.senses.pos], {}, 0.0
    for number, line in enumerate(text.splitlines(), 1):
        if not (found := _LINE.fullmatch(line.strip())):
            if line.strip() and not line.startswith("wnver::"):
                raise FileError(
                    f"{name}: line {number}: expected an offset and a count, as in '1740n 12', "
                    f"not {quote(line)}."
                )
        elif found[2] == letter:
            counts[f"{found[1]:0>8}-{letter}"] = float(found[3])
            total += float(found[3]) if found[4] else 0
    if not total:
        raise FileError(f"{name}: holds no ROOT with a count for {names.senses.pos}s.")
    known = {text: node for node, text in names.further("alias") if text in counts}
    if foreign := [key for key in counts if key not in known and key not in names.absent]:
        raise FileError(
            f"{name}: is for another version of WordNet, or this source has no offsets. No synset "
            f"has {listing(foreign, 3)}."
        )
    # The published files leave out a few verbs that have no relatives.
    allowed = len(poset) / 200 if letter == "v" else 0
    if (lacking := len(poset) - len(set(known.values()))) > allowed:
        raise FileError(f"{name}: has no line for {lacking:,} synsets. It may be cut short.")
    most: dict[str, float] = {}  # The members of a cycle are one concept.
    for key, node in known.items():
        most[names.ids[node]] = max(counts[key], most.get(names.ids[node], 0))
    return {id_: math.log(total / count) if count else math.inf for id_, count in most.items()}


def _name_and_text(source: str) -> tuple[str, str]:
    if (known := _NAME.fullmatch(source)) and not os.path.isfile(source):  # noqa: PTH113
        return source, read_member(need_package("wordnet_ic"), f"ic-{known[1]}.dat").decode()
    if not Path(source).suffix and not os.path.isfile(source):  # noqa: PTH113
        check_choice("ic", source, [*STRUCTURAL, *CORPORA[:2]])
    with open_single_file(source) as stream:
        return source, decode(source, stream.read())

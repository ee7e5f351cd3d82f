"""English base forms, by WordNet's rules of detachment as NLTK applies them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ontokit.io.nltk_data import find_package, read_member

ENDINGS = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
}
_RULES = {pos: [rule.split(">") for rule in rules.split()] for pos, rules in ENDINGS.items()}


@dataclass(frozen=True)
class Morphology:
    """Finds the base forms of inflected words, for one part of speech.

    ``irregular`` gives the bases of forms such as "mice". It is empty without NLTK's data.
    """

    pos: str
    irregular: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, pos: str) -> Morphology:
        """The morphology of "noun" or "verb", with NLTK's irregular forms if they are installed."""
        package = find_package("wordnet")
        lines = read_member(package, f"{pos}.exc").decode().splitlines() if package else []
        rows = [[word.replace("_", " ") for word in line.split()] for line in lines]
        return cls(pos, {row[0]: row[1:] for row in rows if row})

    def forms(self, word: str) -> list[str]:
        """The word itself, followed by every base form that it might have.

        >>> Morphology("noun", {}).forms("axes")
        ['axes', 'axe', 'ax']
        """
        bases = self.irregular.get(word) or [
            word.removesuffix(old) + new for old, new in _RULES[self.pos] if word.endswith(old)
        ]
        return list(dict.fromkeys([word, *bases]))

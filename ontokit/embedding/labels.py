"""Concepts' labels: their words, which link different branches, and their use in feature names."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W_]{2,}")

# LightGBM refuses these characters in a feature's name, or XGBoost does.
_SAFE = str.maketrans(dict(zip('[]{}",:', "()()'  ", strict=True)) | {"<": " less than "})


def words_of(label: str) -> list[str]:
    """A label's distinct words of two or more characters, in lower case.

    >>> words_of("Acute, or acute on chronic, type 2")
    ['acute', 'or', 'on', 'chronic', 'type']
    """
    return list(dict.fromkeys(_WORD.findall(label.casefold())))


def labelled_names(names: Iterable[str], labels: Iterable[str]) -> list[str]:
    """Each name with its label, made unique, and with no character that boosting libraries refuse.

    >>> labelled_names(["x_HP:1", "x_HP_1"], ["Weight < 2 kg, [NOS]"] * 2)
    ['x_HP_1 Weight less than 2 kg (NOS)', 'x_HP_1 Weight less than 2 kg (NOS) (2)']
    """
    unique: dict[str, str] = {}
    for name, label in zip(names, labels, strict=True):
        text = f"{name.replace(':', '_')} {label}".replace("<=", " at most ").translate(_SAFE)
        text = first = " ".join(text.split())
        number = 1
        while (key := text.replace(" ", "_")) in unique:  # LightGBM reads a space as "_".
            number += 1
            text = f"{first} ({number})"
        unique[key] = text
    return list(unique.values())

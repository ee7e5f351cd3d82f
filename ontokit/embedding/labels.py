"""The words of concepts' labels, which link concepts in different branches."""

import re

_WORD = re.compile(r"[^\W_]{2,}")


def words_of(label: str) -> list[str]:
    """A label's distinct words of two or more characters, in lower case.

    >>> words_of("Acute, or acute on chronic, type 2")
    ['acute', 'or', 'on', 'chronic', 'type']
    """
    return list(dict.fromkeys(_WORD.findall(label.casefold())))

"""Codes that are padded with zeros to one length, such as 1000, 1100 and 1110, or 11-0000.

A zero may be padding or a digit: UNSPSC's 10101510 is a sibling of 10101511, while ISCO's 1110 is
the parent of 1111. The list as a whole shows after which digits a level can end.
"""

import re
from collections import Counter
from math import gcd
from typing import NamedTuple

_PADDED = re.compile(r"[A-Za-z]{0,3}\d[\d. -]{0,28}\d")
_CHECK_DIGIT = re.compile(r"\d{8}-\d")  # CPV
_EXTENDED = re.compile(r"\d\d-\d{4}\.\d\d")  # O*NET's subdivisions of SOC's codes


class Padded(NamedTuple):
    """Each code's parent, and whether the codes could hardly be mere serial numbers."""

    parents: dict[str, str]
    is_plain: bool


def parents_by_padding(codes: list[str]) -> Padded:
    """Each of these distinct codes below the nearest that has zeros in place of its last digits."""
    known, parents = set(codes), {}
    for code in filter(_EXTENDED.fullmatch, codes):
        if bases := [b for b in (code[:-3], code[:-2] + "00") if b in known and b != code]:
            parents[code] = bases[0]
    by_digits = _by_digits([code for code in codes if code not in parents])
    if not by_digits:
        return Padded({}, False)
    start = len(re.split(r"\d", first := next(iter(by_digits.values())))[0])
    cuts = _cuts({key[start:] for key in by_digits}, first[start:])
    direct = len(parents)
    for key, code in by_digits.items():
        above = [key[:start] + stem for stem in _above(key[start:], cuts)]
        if found := [by_digits[stem] for stem in above if stem in by_digits]:
            parents[code] = found[0]
            direct += above[0] in by_digits
    numbers = [int(key[start:]) for key in by_digits]
    step, span = gcd(*numbers) or 1, max(numbers) - min(numbers)
    is_serial = len(numbers) > span // step or 2 * len(numbers) > span
    is_plain = 2 * len(parents) >= len(codes) and 2 * direct > len(parents) and not is_serial
    return Padded(parents, is_plain)


def _by_digits(codes: list[str]) -> dict[str, str]:
    """The codes by their letters and digits, or nothing unless they all have one form."""
    width = max(map(len, codes), default=0)
    # A spreadsheet drops the zeros in front, so that 0110 becomes 110.
    has_lost_zeros = not any(code.startswith("0") and code != "0" for code in codes)
    found, forms = {}, Counter[str]()
    for code in codes:
        is_short = code == "0" or (has_lost_zeros and code.isdigit() and code.endswith("0"))
        full = code.zfill(width) if is_short else code
        if _CHECK_DIGIT.fullmatch(code) or _EXTENDED.fullmatch(code):
            full = code[: max(code.rfind("-"), code.rfind("."))]
        if not _PADDED.fullmatch(full):
            return {}
        forms[re.sub(r"[A-Za-z]", "A", re.sub(r"\d", "0", full))] += 1
        found[re.sub(r"[. -]", "", full)] = code
    return found if len(forms) == 1 and len(found) == len(codes) else {}


def _above(digits: str, cuts: list[int]) -> list[str]:
    """The codes that could stand above this one, the nearest first."""
    stems = (digits[:cut].ljust(len(digits), "0") for cut in reversed(cuts))
    return [stem for stem in stems if stem != digits]


def _cuts(codes: set[str], example: str) -> list[int]:
    """The numbers of digits after which a level may end."""
    width = len(next(iter(codes)))
    singles, pairs = list(range(1, width)), list(range(2, width, 2))

    def are_common(pattern: str) -> bool:
        return 50 * sum(bool(re.match(pattern, code)) for code in codes) > len(codes)

    def gaps(cuts: list[int]) -> int:
        return sum(above[0] not in codes for code in codes if (above := _above(code, cuts)))

    # A level of one digit counts from 1, so a zero before another digit shows a level of two.
    has_pairs = width % 2 == 0 and are_common(r".+0[1-9]") and not are_common(r"(..)+00.*[1-9]")
    if has_pairs and (are_common(r"(..)+0[1-9]") or 10 * gaps(pairs[1:]) < gaps(singles[2:])):
        return pairs
    if are_common(r".+0[1-9]$"):
        singles.pop()
    lacks_tops = any(code[0].ljust(width, "0") not in codes for code in codes)
    if re.match(r"\d\d\D|\d{8}-", example) or (lacks_tops and are_common(r".0.*[1-9]")):
        return singles[1:]
    return singles

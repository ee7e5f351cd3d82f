"""The codes that ClaML's modifiers make, such as E11.9 from the class E11 and the value ".9"."""

import re
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ontokit.errors import FileError, LimitError
from ontokit.util.messages import listing

MAX_CODES = 2_000_000  # Each further modifier multiplies the codes of a class.

_ICD_CODE = re.compile(r"[A-Z]\d\d(\.\w*)?")


class Modified(NamedTuple):
    code: str
    parent: str
    value: Element  # Its <ModifierClass>.
    alias: str


def modified_codes(
    root: Element, classes: dict[str, Element], parents: dict[str, list[str]], notes: list[str]
) -> Iterator[Modified]:
    """The codes below each class that has no subclass, each after its parent."""
    if next(root.iter("ModifiedBy"), None) is None:
        return
    values = _values(root, notes)
    inner = {parent for above in parents.values() for parent in above}
    has_points = any(_ICD_CODE.fullmatch(code) and "." in code for code in classes)
    count = 0
    for code, uses in _uses(classes, parents).items():
        if code in inner or classes[code].find("SubClass") is not None:
            continue
        ends = [(code, set[tuple[str, str]]())]  # With the modifier and value of each step so far.
        for use in sorted(uses.values(), key=lambda use: _position(use) or 99):
            longer = []
            for stem, steps in ends:
                made = _apply(use, values[use.attrib["code"]], stem, steps, has_points)
                if (count := count + len(made)) > MAX_CODES:
                    raise LimitError(f"its modifiers make over {MAX_CODES:,} codes, at {code}.")
                yield from made
                above = {each.parent for each in made}
                longer += [
                    (each.code, steps | {(use.attrib["code"], each.value.attrib["code"])})
                    for each in made
                    if each.code not in above
                ] or [(stem, steps)]
            ends = longer


def _values(root: Element, notes: list[str]) -> dict[str, dict[str, Element]]:
    """Each modifier's classes by their codes, the shortest first."""
    values, qualifiers = defaultdict[str, dict[str, Element]](dict), set()
    for value in sorted(root.iter("ModifierClass"), key=lambda value: len(value.attrib["code"])):
        modifier, code = value.get("modifier", "").strip(), value.attrib["code"]
        if code.startswith("xxx"):  # The ICF's ratings, such as xxx.2 for a moderate problem.
            qualifiers.add(modifier)
        else:
            values[modifier][code] = value
    used = {use.attrib["code"] for use in root.iter("ModifiedBy")}
    if absent := used - values.keys() - qualifiers:
        notes.append(f"Left out modifiers whose classes are absent: {listing(sorted(absent))}.")
    if qualifiers:
        notes.append(f"Left out qualifiers, which make no codes: {listing(sorted(qualifiers))}.")
    if root.find(".//ValidModifierClass/ValidModifierClass") is not None:
        notes.append("Did not apply nested <ValidModifierClass>, so some codes may be invalid.")
    return values


def _uses(
    classes: dict[str, Element], parents: dict[str, list[str]]
) -> dict[str, dict[str, Element]]:
    """The <ModifiedBy> of each modifier that holds for each class, the inherited ones first."""
    try:
        order = list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        problem = f"the classes {listing(error.args[1][1:])} form a cycle"
        raise FileError(f"{problem}, so their modifiers cannot be inherited.") from None
    uses: dict[str, dict[str, Element]] = {}
    for code in order:
        uses[code] = {name: use for up in parents[code] for name, use in uses[up].items()}
        for excluded in classes[code].findall("ExcludeModifier"):
            uses[code].pop(excluded.attrib["code"], None)
        uses[code] |= {use.attrib["code"]: use for use in classes[code].findall("ModifiedBy")}
    return uses


def _position(use: Element) -> int:
    """Which character a modifier gives, or 0. WHO states it only in names such as S04E10_4."""
    found = re.search(r"_(\d\d?)$", f"_{use.get('position')}") or re.search(
        r"_(\d)$", use.attrib["code"]
    )
    return int(found[1]) if found else 0


def _apply(
    use: Element,
    values: dict[str, Element],
    stem: str,
    steps: set[tuple[str, str]],
    has_points: bool,
) -> list[Modified]:
    """The codes that one modifier makes of ``stem``, which the modifiers in ``steps`` made."""
    valid = {each.attrib["code"] for each in use.findall("ValidModifierClass")}
    takes_all = use.get("all", "false" if valid else "true") not in ("false", "0")
    is_icd = has_points and _ICD_CODE.fullmatch(stem)
    made: dict[str, Modified] = {}
    for ending, value in values.items():
        if not (takes_all or ending in valid) or steps & _barred_after(value):
            continue
        code, alias = stem + ending, ""
        if is_icd and code.count(".") > 1:  # The class has a fourth character of its own.
            continue
        if is_icd and "." not in code:  # As a fifth character, it is also written T08.X0.
            code, alias = f"{stem}.{ending}", f"{stem}.X{ending}" if _position(use) == 5 else ""
        above = [
            made[c].code for up in value.findall("SuperClass") if (c := up.get("code")) in made
        ]
        made[ending] = Modified(code, above[0] if above else stem, value, alias)
    return list(made.values())


def _barred_after(value: Element) -> set[tuple[str, ...]]:
    """The modifiers and values that this value cannot follow, each written as "S04E10_4 .0"."""
    rules = (m for m in value.findall("Meta") if m.get("name") == "excludeOnPrecedingModifier")
    words = [rule.get("value", "").split() for rule in rules]
    return {(rule[0], ending) for rule in words for ending in rule[1:]}

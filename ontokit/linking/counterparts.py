"""Pairs each word of a text with a word of a name, and says how far apart they are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, permutations

from rapidfuzz.distance import OSA

from ontokit.linking.usage import Usage
from ontokit.linking.vetoes import read, rivals_of
from ontokit.search.words import stem
from ontokit.util.languages import main_language

# What each difference costs. Several of one kind are better than one of the next.
INFLECTION, ORDER, UNSPECIFIED, DERIVATION, TYPO = 1, 10, 100, 1_000, 10_000
NEVER = 1_000_000

_FILLERS = frozenset(["the", "an", "of", "in"])
_INVERTED = re.compile(r"[,(]|[ _](of|in)[ _]", re.I)
_UNSPECIFIED = frozenset(["unspecified", "nos"])


def _endings(text: str, both_orders: bool = True) -> list[tuple[str, str]]:
    """Pairs of endings. "ic:ia,y" pairs -ic with -ia and with -y."""
    entries = (entry.split(":") for entry in text.split())
    pairs = [(one, other) for one, others in entries for other in others.split(",")]
    return pairs + [(other, one) for one, other in pairs if both_orders]


_INFLECTIONS = _endings("""
    s: ses:s,sis xes:x zes:z hes:h oes:o ies:y ae:a,as i:us a:um mata:ma
    ices:ex,ix ves:f,fe men:man ren: eet:oot eeth:ooth
    re:er res:er,ers re:ers mme:m mmes:m,ms ogue:og ogues:og,ogs
""")
# An adjective or participle with its noun. A stemmer would also join "police" and "policy".
_DERIVATIONS = _endings("""
    ic:ia,y,ism,es,us,a,ical ics:ia,es tic:sis,sia,sy,sm,x stic:sia al:,a,um,e,us ive:ion
    ed:,e,ion,ation,ment,ement ing:ion,ation,ment,ement ness: ity:e,ous icity:ic ility:le
    ent:ence,ency ant:ance,ancy ence:ency ance:ancy ly: ia:y,ism ular:le ar:a,us ality:al
    ial:e,y,um,us eal:us,a,um ine:us inal:en etal:eton ary:,a,y ose:osis ous:a,us,e,y,osis ory:ion
    oid:oidism
""")
_STATES = _endings(
    "ed:ment,ement,ion,ation ic:ia tic:sis stic:sia ent:ence,ency :ness,ity", both_orders=False
)
# The letters in which British spelling may differ. The stemmer decides if it does.
_BRITISH = re.compile(
    r"[ao](?=e)|(?<=o)u|(?<=l)l|(?<=[iyn])[szc](?=[aei])|ph|f|(?<=eu)[ck]|(?<=gr)[ae]"
)
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# Letters that are typed for each other: neighbours on a keyboard, and those that sound alike.
_SLIPS = {
    *(pair for row in _KEYBOARD for keys in pairwise(row) for pair in permutations(keys)),
    *(pair for alike in ("aeiouy", "cks", "sz") for pair in permutations(alike, 2)),
}


def distance(
    text: str, name: str, usage: Usage, language: str = "", is_terse: bool = False
) -> int | None:
    """The cost of giving every word of each a counterpart in the other. None if one has none.

    A terse name, such as a short title, may have left out "of".
    """
    ours, theirs = _content(text), _content(name)
    if not ours or len(ours) > 2 * len(theirs) or len(theirs) > 2 * len(ours):
        return None
    ours, theirs = _joined(ours, theirs), _joined(theirs, ours)
    if len(ours) != len(theirs):
        return None
    total = UNSPECIFIED * (_is_unspecified(text) != _is_unspecified(name))
    free, places = dict(enumerate(theirs)), {}
    # Equal words pair first, so that a variant does not take another word's counterpart.
    for at, word in sorted(enumerate(ours), key=lambda each: each[1] not in theirs):
        costs = ((_cost(word, other, usage, language), place) for place, other in free.items())
        cost, places[at] = min(costs)
        other = free.pop(places[at])
        # A short word that stands alone may be an abbreviation, and nothing confirms a typo.
        if cost == NEVER or (cost == TYPO and len(ours) == 1 and len(other) < 6):
            return None
        total += cost
    # "Science museums" is not "Museum science", but either may be "Museums, science".
    is_reordered = any(at != place for at, place in places.items())
    if is_reordered and not _INVERTED.search(f"{text} {name}"):
        if _is_state(ours[0], theirs[-1]) or _is_state(theirs[0], ours[-1]):
            return total + ORDER
        pairs = ((ours[at], theirs[place], place == len(ours) - 1) for at, place in places.items())
        return None if any(_changes_role(*pair, language) for pair in pairs) else total + ORDER
    # "History of art" is not "History art". A text may leave out "of", but a full name does not.
    if not is_reordered and not is_terse and "of" in read(text).words and _is_compound(name):
        return None
    return total


def _changes_role(word: str, other: str, is_head: bool, language: str) -> bool:
    """Whether a word's form shows that another order is another meaning.

    "Law libraries" is not "Library law", nor "art education" "Educational art". But "pains chest"
    is "Chest pain": the plural is on the name's head, its last word.
    """
    cost = _form_cost(word, other, language) if word != other else 0
    is_other_number = cost == INFLECTION and not _is_spelling(word, other)
    return cost == DERIVATION or (is_other_number and not (is_head and word.endswith("s")))


def _is_state(adjective: str, noun: str) -> bool:
    """Whether a noun is the state of being so, as in "enlarged liver" and "liver enlargement"."""
    nouns = {noun, noun.removesuffix("s"), re.sub("ies$", "y", noun)}
    return any(_is_spelling(form, n) for form in _forms(adjective, _STATES, 4) for n in nouns)


def _is_compound(name: str) -> bool:
    """Whether nothing but their order relates a name's words."""
    return not _INVERTED.search(name) and not re.search(r"\w-\w|:", name)


@lru_cache(1 << 16)
def _content(name: str) -> tuple[str, ...]:
    """The words that need a counterpart. "In" at an end is no filler: "check in", "in patient"."""
    found = read(name).words
    found = found[:-1] if found and found[-1] in _UNSPECIFIED else found
    found = found[1:] if found[:1] == ("unspecified",) else found
    kept = {len(found) - 1, *([0] if found[:1] == ("in",) else [])}
    return tuple(word for at, word in enumerate(found) if at in kept or word not in _FILLERS)


def _is_unspecified(name: str) -> bool:
    return not _UNSPECIFIED.isdisjoint(read(name).words)


def _joined(words: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """The words, with two as one where the other name writes them so: "heart beat"."""
    joined: list[str] = []
    compounds = {word.removesuffix("s") for word in others}
    for word in words:
        if joined and word.isalpha() and (joined[-1] + word).removesuffix("s") in compounds:
            joined[-1] += word
        else:
            joined.append(word)
    return tuple(joined)


def _cost(word: str, other: str, usage: Usage, language: str) -> int:
    """The cost of reading a text's word as a name's other word."""
    if word == other:
        return 0
    cost = _form_cost(word, other, language)
    if cost == NEVER and _is_typo(word, other) and not usage.knows(word):
        return TYPO
    return cost


@lru_cache(1 << 16)
def _form_cost(word: str, other: str, language: str) -> int:
    if word[0] != other[0] and word[0] not in "aoe":
        return NEVER
    if main_language(language) not in ("", "en"):
        is_form = OSA.distance(word, other) <= 2 and stem(word, language) == stem(other, language)
        return INFLECTION if is_form else NEVER
    forms = _forms(word, _INFLECTIONS, 1) if min(len(word), len(other)) > 2 else iter(())
    if any(_is_spelling(form, other) for form in (word, *forms)):
        return INFLECTION
    ours, theirs = ({w, _singular(w)} for w in (word, other))
    forms = (form for each in ours for form in _forms(each, _DERIVATIONS, 4))
    is_derived = any(_is_spelling(form, each) for form in forms for each in theirs)
    return DERIVATION if is_derived else NEVER


def _singular(word: str) -> str:
    """A field such as "politics" is no plural."""
    return word if word.endswith("ics") else word.removesuffix("s")


def _forms(word: str, endings: list[tuple[str, str]], min_root: int) -> Iterator[str]:
    for old, new in endings:
        if word.endswith(old) and len(word) - len(old) >= min_root:
            yield word.removesuffix(old) + new


def _is_spelling(x: str, y: str) -> bool:
    """Whether two words are the same, perhaps in British and American spelling."""
    return x == y or (_BRITISH.sub("", x) == _BRITISH.sub("", y) and stem(x) == stem(y))


def _is_typo(word: str, other: str) -> bool:
    """Whether a word may be a slip for another. The shorter they are, the less may differ."""
    length = max(len(word), len(other))
    if length < 5 or word[0] != other[0] or not word.isalpha() or max(word) > "\u052f":
        return False
    # Two edits often make another word: hyperkalemia, hypercalcemia. Doubled letters do not.
    if (edits := OSA.distance(word, other)) > 1 and _undoubled(word) != _undoubled(other):
        return False
    changed = [pair for pair in zip(word, other, strict=False) if pair[0] != pair[1]]
    is_replaced = len(word) == len(other) and len(changed) == 1
    if is_replaced and length < 10 and (length < 7 or changed[0] not in _SLIPS):
        return False
    # "hypetension" is as near to hypotension as to hypertension.
    return all(OSA.distance(word, rival) > edits for rival in rivals_of(other))


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)

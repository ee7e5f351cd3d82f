"""Concepts, ranges and wildcards, as papers write them."""

import random
import re

import pytest

import ontokit
from ontokit import Poset
from ontokit.linking.selection import nodes_under


def selected(poset, selectors):
    return set(poset.names.ids_of(nodes_under(poset, selectors).nonzero()[0]))


def codes(poset, selectors):
    return {code for code in selected(poset, selectors) if "-" not in code}


def like(poset, pattern):
    return {code for code in filter(re.compile(pattern).match, poset) if "-" not in code}


@pytest.fixture(scope="module")
def icd10():
    return ontokit.load("icd10cm").poset


@pytest.mark.parametrize(
    ("selectors", "pattern"),
    [
        (["410-414", "410 \u2013 414", "410 to 414", "410.x-414.x", "410.00-414.99"], "41[0-4]"),
        (["428", "428.x", "428.XX", "428.*", "428%", "4280-4289", "428.00-428.99"], "428"),
        (["425.4-425.9", "425.4-.9", "4254-4259"], r"425\.[4-9]"),
        (["410-412.9", "410.x, 411.x; 412"], "41[0-2]"),
        (["413.9-414.1"], r"413\.9|414\.[01]"),
        (["V42.x", "v42*", "V420-V429"], "V42"),
        (["E880-E888", "E880-888", "E8800-E8889"], "E88[0-8]"),
        (["042.0-044.9", "042-044"], "042"),
        (["250.x0", "250x0", "250.*0"], r"250\..0"),
        (["250.x1-250.x3"], r"250\..[123]"),
        (["41*-42*", "410-429"], "4[12]"),
        (["chf nos", "4280", "428.0x"], r"428\.0"),
    ],
)
def test_icd_9(icd, selectors, pattern):
    for selector in selectors:
        assert codes(icd.poset, selector) == like(icd.poset, pattern), selector


@pytest.mark.parametrize(
    ("selectors", "pattern"),
    [
        (["I60-I64", "I60-64", "I60.--I64.-"], "I6[0-4]"),
        (["I60-I69", "i60\u2013i69", "I60.x-I69.x"], "I6"),
        (["C00-D49", "C00.x-D49.x"], "C|D[0-4]"),
        (["C77-C80"], "C7[7-9]|C80"),  # C7A and C7B come before C76.
        (["C45-C58"], "C4[5-9]|C5[0-8]"),
        (["C40-C49"], "C4"),
        (["C43-C4A"], "C4[3A]"),
        (["C7A-C76"], "C7[AB6]"),
        (["I21.-", "I21.x"], "I21"),
        (["I21.0-I21.9"], r"I21\.\d"),
        (["T36.0X5A", "t360x5a"], r"T36\.0X5A"),
        (["T36.0X1-T36.0X4"], r"T36\.0X[1-4]"),
        (["S72.xxxA"], r"S72\....A"),
        (["M21.6X"], r"M21\.6X"),
    ],
)
def test_icd_10(icd10, selectors, pattern):
    for selector in selectors:
        assert codes(icd10, selector) == like(icd10, pattern), selector


def test_random_ranges_match_a_comparison_of_digits(icd):
    order, rng = icd.poset, random.Random(0)
    inner = {parent for code in order for parent in order.parents(code)}
    leaves = {code: code.replace(".", "") for code in order if code not in inner}
    numeric = sorted(code for code in codes(order, "001-999"))
    for _ in range(30):
        at = rng.randrange(len(numeric) - 200)
        low, high = numeric[at], numeric[at + rng.randrange(200)]
        first, last = low.replace(".", "").ljust(5, "0"), high.replace(".", "").ljust(5, "9")
        expected = {code for code, key in leaves.items() if first <= key.ljust(5, "0") <= last}
        for selector in (f"{low}-{high}", f"{low}-{high}".replace(".", "")):
            assert selected(order, selector) & leaves.keys() == expected, selector


def test_a_block_is_in_a_range_that_has_all_of_it(icd10):
    assert selected(icd10, "I60.x-I69.x") == set(icd10.descendants("I60-I69"))
    assert "I60-I69" not in selected(icd10, ["I60-I68", "I60*"])


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("414-410", "is backwards"),
        ("428.9-428.0", "is backwards"),
        ("I60-I64", "range 'I60-I64' matches no code"),
        ("42.x", "wildcard '42.x' matches no code"),
        ("42-44", "leading zeros"),
        ("425.4-9", "both ends in full"),
        ("E00-E07", "does not have the form"),
        ("800-V10", "two kinds"),
        ("250.x0-251.x3", "wildcard inside"),
        ("428.7", "Unknown concept"),
        ("410, 428.7", "Unknown concept '428.7'"),
        ("", "Unknown concept"),
        (428, "by a string"),
        ({"a": "428"}, "not a dict"),
    ],
)
def test_a_selector_that_selects_nothing_is_an_error(icd, selector, message):
    with pytest.raises(ontokit.OntokitError, match=message):
        nodes_under(icd.poset, selector)


def test_a_code_that_ends_in_x_is_not_taken_for_a_wildcard_in_silence(icd10):
    with pytest.raises(ontokit.AmbiguousConceptError, match=r"'M21.6X' for the code"):
        nodes_under(icd10, "M21.6x")


def test_an_outline_counts_on_past_9():
    poset = Poset.from_edges([(f"{a}.{b}", str(a)) for a in range(1, 13) for b in range(1, 13)])
    assert selected(poset, "1.1-1.3") == {"1.1", "1.2", "1.3"}
    assert selected(poset, "1.9-1.11") == {"1.9", "1.10", "1.11"}
    assert selected(poset, "1.x") == set(poset.descendants("1"))
    assert selected(poset, "9-10") == {*poset.descendants("9"), *poset.descendants("10")}


def test_a_flat_list_says_what_a_range_of_numbers_leaves_out():
    poset = Poset.from_edges([(code, "heart") for code in ("4280", "4281", "42821", "4290")])
    with pytest.warns(ontokit.OntokitWarning, match="leaves out '42821'"):
        assert selected(poset, "4280-4289") == {"4280", "4281"}
    for selector in ("4280*-4289*", "428.x"):
        assert selected(poset, selector) == {"4280", "4281", "42821"}


def test_ids_that_hold_a_dash():
    jobs = ["15-1211", "15-1252", "15-2011", "17-1011"]
    poset = Poset.from_edges([(job, job[:2]) for job in jobs] + [("x-ray", "17")])
    assert selected(poset, "15-1211-15-1299") == selected(poset, "15-12*") == set(jobs[:2])
    assert selected(poset, ["15-1252 to 15-2011", "X-ray"]) == {*jobs[1:3], "x-ray"}
    with pytest.raises(ontokit.UnknownConceptError, match="Unknown concept '15-9999'"):
        nodes_under(poset, "15-9999")


def test_an_x_that_tells_codes_apart_is_a_letter():
    leaves = ["0W60", "0W6X", "0X60", "0X6X", "0X70", "0Y60"]
    edges = {(code[:size], code[: size - 1]) for code in leaves for size in (2, 3, 4)}
    pcs = Poset.from_edges(sorted(edges))
    for selector, pattern in {
        "0X*": "0X",
        "0x6*": "0X6",
        "0Xxx": "0X",
        "0W6X*": "0W6X",
        "0W-0X": "0[WX]",
        "0X-0Y": "0[XY]",
        "0X6-0X7": "0X",
        "0*60": "0.60",
    }.items():
        found = set(selected(pcs, selector)).intersection(leaves)
        assert found == {code for code in leaves if re.match(pattern, code)}, selector
    with pytest.raises(ontokit.AmbiguousConceptError, match="letter or a wildcard"):
        selected(pcs, "0w-0x")

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr

from ontokit import (
    ConceptVectors,
    FileError,
    OntokitWarning,
    Similarity,
    WordSimilarity,
    evaluate_categories,
    evaluate_pairs,
)

ROWS = [
    ("cod", "trout", 3.5),
    ("cod", "cod", 4),
    ("cod", "dog", 3.75),
    ("cod", "flute", 0),
    ("cod", "unicorn", 1),
]
SCORES, RATINGS = [1 / 3, 1, 1 / 4, 1 / 7], [3.5, 4, 3.75, 0]


def text(header="", separator="\t", point="."):
    return header + "".join(
        separator.join(map(str, row)).replace(".", point) + "\n" for row in ROWS
    )


@pytest.fixture
def words(small_wordnet):
    return WordSimilarity(small_wordnet, "path")


@pytest.mark.parametrize(
    "content",
    [
        text("word1\tword2\tscore\n"),
        text(),
        text(separator=" "),
        text("0,1,2\n", ","),
        "".join(f"{a}-n {b}-n {score}\n" for a, b, score in ROWS),
        text("# A note\n\n"),
        text("Word 1,Word 2,Human (mean)\n", ","),
        text("links;rechts;Wert\n", ";", ","),
        "".join(f"{score},{a},{b}\n" for a, b, score in ROWS),
        "id,term1,term2,distance\n" + "".join(f"7,{a},{b},{9 - score}\n" for a, b, score in ROWS),
    ],
)
def test_rating_files(words, write, content):
    row = evaluate_pairs(words, write("ratings", content)).iloc[0]
    assert (row.covered, row.total) == (4, 5)
    assert row.pearson == pytest.approx(pearsonr(SCORES, RATINGS)[0])
    assert row.spearman == pytest.approx(spearmanr(SCORES, RATINGS)[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            text("a\tb\tscore\n") + "cod\tdog\thigh\n",
            "line 7, column 'score': 'high' is not a number",
        ),
        (text("a\tb\tscore\n") + "cod\t\t1\n", "line 7, column 'b': the cell is empty"),
        ("term1,term2,doctors,coders\ncod,dog,1,2\n", "Give rating_column="),
        ("word1,word2,score\n", "no rows"),
        ("cod\tdog\tNA\n" + text(), "line 1.*'NA' is not a number"),
        (text().replace("\n", "\t1\n"), "'column 3', 'column 4' holds the ratings"),
        ('a\tb\tscore\n"cod\tdog\t1\ninch"\tdog\t2\n', "joins several lines"),
    ],
)
def test_bad_rating_files(words, write, content, message):
    with pytest.raises(FileError, match=message):
        evaluate_pairs(words, write("ratings", content))


def test_columns_by_number(words, write):
    path = write("rw.txt", text().replace("\n", "\t1\n"))
    assert evaluate_pairs(words, path, rating_column="3").total.item() == 5
    assert evaluate_pairs(words, ROWS, column=[0, 1], rating_column=2).total.item() == 5


def test_intervals_match_fishers_and_repeat():
    random = np.random.default_rng(0)
    angles = random.normal(1.5, 0.2, 400)
    names = ["origin", *map(str, range(400))]
    vectors = ConceptVectors(names, [[1, 0], *np.column_stack([np.cos(angles), np.sin(angles)])])
    rated = pd.DataFrame(
        {"word1": "origin", "word2": names[1:], "score": random.normal(-angles, 0.2)}
    )
    row = evaluate_pairs(vectors, rated).iloc[0]
    fisher = pearsonr(np.cos(angles), rated.score).confidence_interval()
    assert (row.pearson_low, row.pearson_high) == pytest.approx(fisher, abs=0.02)
    assert row.equals(evaluate_pairs(vectors, rated).iloc[0])


def test_no_coverage_is_said(words):
    with pytest.warns(OntokitWarning, match="covers 0 of 1 pairs"):
        assert np.isnan(evaluate_pairs(words, [("x", "y", 1)]).pearson.item())


def test_methods_are_compared_on_the_same_pairs(small_wordnet, cli, write):
    write("r.tsv", text())
    write("v.txt", "cod 1 0\ntrout 1 1\ndog 1 3\nunicorn 0 1\n")
    found = json.loads(
        cli("evaluate", "pairs", "wordnet", "r.tsv", "--vectors", "v.txt", "--json").out
    )
    assert (found["method"], found["covered"], found["total"]) == ("v.txt", 4, 5)
    rows = [(row["method"], row["pairs"], row["covered"]) for row in found["methods"]]
    assert rows[1:] == [("faith", "own", 4), ("v.txt", "shared", 3), ("faith", "shared", 3)]
    blend = cli("evaluate", "pairs", "wordnet", "r.tsv", "--vectors", "v.txt", "--blend").out
    assert blend.splitlines()[1].startswith("blend,own,5,5,")


def test_purity(words):
    gold = {"cod": "a", "trout": "a", "fish": "b", "cello": "b", "flute": "b", "unicorn": "c"}
    row = evaluate_categories(words, gold).iloc[0]
    assert (row.covered, row.total, row.categories, row.purity) == (5, 6, 2, 100 * 4 / 5)


def test_spellings_of_a_category_are_one(words):
    gold = {"cod": "fish", "trout": "Fish.", "cello": "caf\u00e9", "flute": "cafe\u0301"}
    with pytest.warns(OntokitWarning, match="'Fish.'.* other spellings"):
        assert evaluate_categories(words, gold).categories.item() == 2


def test_categories_reach_nothing_but_the_purity(words, monkeypatch):
    seen = []
    monkeypatch.setattr("ontokit.evaluation.categories.purity", lambda v, *_: seen.append(v) or 0)
    for labels in ("aabbb", "ababa"):
        gold = dict(zip(["cod", "trout", "bass", "cello", "flute"], labels, strict=True))
        evaluate_categories(words, gold, choose_senses=True, seeds=1)
    np.testing.assert_array_equal(*seen)


def test_the_categories_command(small_wordnet, cli, write):
    write(
        "c.csv",
        "Category,Word\nfish,cod\nfish,trout\nfish,bass\nmusic,bass\nmusic,cello\nmusic,flute\n",
    )
    write("v.txt", "cod 1 0\ncello 1 0.1\ntrout 0 1\nflute 0.1 1\n")
    run = cli("evaluate", "categories", "wordnet", "c.csv", "--vectors", "v.txt", "--json")
    assert [row["purity"] for row in json.loads(run.out)["methods"]] == [50, 100]
    assert "Left out 2 of 6 rows" in run.err
    write("bare.csv", "cod,fish\nflute,music\n")
    assert "expected a header" in cli("evaluate", "categories", "wordnet", "bare.csv").err


def test_a_compression_without_dim_draws_a_warning(icd):
    codes = {"428.0": "heart", "428.1": "heart", "481": "lung", "486": "lung"}
    with pytest.warns(OntokitWarning, match="compression= has no effect without dim="):
        evaluate_categories(Similarity(icd), codes, compression="svd", seeds=1)


def test_a_random_state_is_a_seed_for_the_intervals(icd):
    rated = [("428.0", b, n % 3) for n, b in enumerate(["428.1", "486", "413.9", "401.9", "428"])]
    first, second = (
        evaluate_pairs(Similarity(icd), rated, random_state=np.random.RandomState(0)) for _ in "ab"
    )
    pd.testing.assert_frame_equal(first, second)

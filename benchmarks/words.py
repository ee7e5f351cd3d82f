"""Tables 2 to 5 of Mumtaz & Giese beside plain NLTK's and ours, our defaults, and speed.

    python -m benchmarks.words [tables] [defaults] [speed]

The printed figures and plain NLTK's are read from words/expected/nltk-reference.tsv.
"""

import os
import sys
import warnings

import numpy as np
import pandas as pd

import ontokit
from benchmarks.harness import Results, data, medians, run, seconds, show
from ontokit import Blend, ConceptVectors, WordSimilarity, evaluate_categories, evaluate_pairs

PAIRS = {
    "mc30": "MC-30",
    "rg65": "RG-65",
    "wordsim353-sim": "WordSim-sim",
    "card660": "Card-660",
    "rw": "RW",
}
CATEGORIES = {"ap": "AP", "bless": "BLESS", "battig": "Battig", "esslli2008": "ESSLLI"}
VECTORS = {"word2vec": "word2vec-googlenews-300.sample.txt.gz", "glove": "glove-6b-50.txt.gz"}
STRUCTURAL = ["path", "wup", "lch", "ps"]


def by_ic(*corpora):
    return [f"{measure}_{corpus}" for corpus in corpora for measure in ("res", "lin", "jcn")]


def short(value):
    return f"{value:.2f}".replace("0.", ".")


def vectors(name):
    return ConceptVectors.load(data(f"words/vectors/{VECTORS[name]}"))


def purity(scorer, name, **options):
    return evaluate_categories(scorer, data(f"words/categories/{name}.tsv"), **options).iloc[0]


def correlation(scorer, name):
    return evaluate_pairs(scorer, data(f"words/pairs/{name}.tsv")).iloc[0]


def papers_scorers(wordnet):
    sources = {"brown": {"ic": "brown"}, "semcor": {"ic": "semcor"}}
    sources["genesis"] = {"counts": ontokit.count_concepts(wordnet, "nltk:genesis"), "smoothing": 0}
    scorers = {measure: WordSimilarity(wordnet, measure, 3) for measure in STRUCTURAL}
    for name in by_ic(*sources):
        measure, corpus = name.replace("res_", "resnik_").split("_")
        scorers[name] = WordSimilarity(wordnet, measure, 3, **sources[corpus])
    return scorers | {name: vectors(name) for name in VECTORS}


def tables(results, wordnet):
    reference = pd.read_csv(data("words/expected/nltk-reference.tsv"), sep="\t")
    reference = reference[reference.variant == "as_written"]
    theirs = reference.set_index(["dataset", "measure", "statistic"]).to_dict("index")
    scorers, close = papers_scorers(wordnet), []
    print("\nEach cell is: printed / plain NLTK / ours.")
    for title, names in (
        ("Table 2", by_ic("brown", "semcor")),
        ("Table 3", by_ic("genesis") + STRUCTURAL),
    ):
        rows = []
        for key, shown in PAIRS.items():
            ours = {name: correlation(scorers[name], key) for name in names}
            for statistic, other in (("pearson", "spearman"), ("spearman", "pearson")):
                rows.append([shown, statistic.title()])
                for name in names:
                    cell = theirs[key, name, statistic]
                    values = cell["paper"], cell["value"], ours[name][statistic]
                    rows[-1].append(" / ".join(map(short, values)))
                    close.append(
                        [abs(cell["paper"] - ours[name][s]) <= 0.03 for s in (statistic, other)]
                    )
        show(title, ["set", "", *names], rows)
    printed, exchanged = np.sum(close, axis=0)
    print(
        f"\nOf {len(close)} printed cells, {printed} are within .03 of ours, and {exchanged} with "
        "the "
        "Pearson and Spearman rows exchanged."
    )

    found = {}
    for title, names in (
        ("Table 4", [*VECTORS, *STRUCTURAL]),
        ("Table 5", by_ic("brown", "semcor", "genesis")),
    ):
        rows = []
        for key, shown in CATEGORIES.items():
            rows.append([shown])
            for name in names:
                cell = theirs[key, name, "purity_pct"]
                found[key, name] = cell["paper"], cell["value"], purity(scorers[name], key).purity
                rows[-1].append(" / ".join(f"{value:.0f}" for value in found[key, name]))
        show(title, ["set", *names], rows)
    reached = sum(ours >= paper - 5 for paper, _, ours in found.values())
    print(f"\nOf {len(found)} printed purities, ours is higher or within 5 points for {reached}.")
    compressed = purity(scorers["ps"], "battig", dim=300).purity
    print(f"Battig with ps through the autoencoder, at 300 dimensions: {compressed:.1f}.")
    gaps = [
        abs(np.subtract(*found[k, m][1:]))
        for k in ("ap", "bless", "battig")
        for m in ("ps", "path")
    ]
    results.later(
        "purity of ps and path against NLTK", f"{max(gaps):.1f} apart at most", "5", max(gaps) <= 5
    )


def defaults(results, wordnet):
    words = WordSimilarity(wordnet)
    scorers = {
        "the default: `faith`, all senses": words,
        "`jcn`": WordSimilarity(wordnet, "jcn"),
        "`faith` with Brown's IC": WordSimilarity(wordnet, ic="brown"),
        "blend with the verbs": Blend([words, WordSimilarity(ontokit.load("wordnet", pos="verb"))]),
        "blend with word2vec": Blend([words, vectors("word2vec")]),
        "blend with word2vec and GloVe": Blend([words, *map(vectors, VECTORS)]),
    }
    found = {name: [correlation(s, key) for key in PAIRS] for name, s in scorers.items()}
    rows = [[name, *(f"{r.pearson:.3f} ({r.covered})" for r in row)] for name, row in found.items()]
    show("Pearson, and the pairs covered", ["", *PAIRS.values()], rows)
    least, own = (0.82, 0.86, 0.68, 0.68, 0.34), [r.pearson for r in next(iter(found.values()))]
    results.later("the default's Pearson", "above", str(least), all(np.greater_equal(own, least)))

    rows = []
    for measure in ("ps", "path", "faith"):
        words = WordSimilarity(wordnet, measure)
        both = [
            [purity(words, k, choose_senses=c).purity for k in CATEGORIES] for c in (False, True)
        ]
        gain = np.mean(both[1]) - np.mean(both[0])
        rows.append(
            [
                f"`{measure}`",
                *(f"{a:.1f} to {b:.1f}" for a, b in zip(*both, strict=True)),
                f"{gain:+.1f}",
            ]
        )
        results.later(f"sense choice with {measure}", f"{gain:+.1f} points", "+3", gain >= 3)
    show(
        "Purity over all senses, and with sense choice",
        ["", *CATEGORIES.values(), "mean gain"],
        rows,
    )


def speed(results, wordnet):
    from nltk.corpus import wordnet as nltk_wordnet

    timed = "import time; {}; start = time.perf_counter(); {}; print(time.perf_counter() - start)"

    def in_new_process(setup, work):
        return min(float(run([sys.executable, "-c", timed.format(setup, work)])) for _ in range(3))

    ours = in_new_process("from ontokit import load", "load('wordnet').poset.concepts")
    theirs = in_new_process("from nltk.corpus import wordnet", "list(wordnet.all_synsets('n'))")
    measured = f"{theirs / ours:,.0f}x as fast ({ours:.2f} s)"
    results.later(
        "a cached load with its ids, against listing NLTK's nouns",
        measured,
        "20x",
        theirs >= 20 * ours,
    )
    same = sorted(s.name() for s in nltk_wordnet.all_synsets("n")) == wordnet.poset.concepts
    results.later("every id is NLTK's", str(same), "True", same)

    listed = pd.read_csv(data("words/categories/battig.tsv"), sep="\t", keep_default_na=False).word
    listed = [
        word for word in listed.drop_duplicates(keep=False) if nltk_wordnet.synsets(word, "n")
    ]
    sample = np.random.default_rng(0).choice(listed, (3000, 2)).tolist()

    def plain():
        senses = [[nltk_wordnet.synsets(word, "n")[:3] for word in pair] for pair in sample]
        return [max(x.path_similarity(y) for x in xs for y in ys) for xs, ys in senses]

    np.testing.assert_allclose(
        WordSimilarity(wordnet, "path", 3).pairs(*zip(*sample, strict=True)), plain(), 1e-6
    )
    (ours,) = medians(lambda: WordSimilarity(wordnet, "path", 3).matrix(listed))
    ratio = min(seconds(plain) for _ in range(3)) / len(sample) / (ours / len(listed) ** 2)
    work = f"the `path` matrix of Battig's {len(listed):,} words, a cell, against NLTK on 3,000"
    results.later(work, f"{ratio:,.0f}x as fast ({ours:.2f} s)", "5,000x", ratio >= 5000)


def main():
    os.environ["NLTK_DATA"] = str(data("words/nltk_data"))
    warnings.simplefilter("ignore", ontokit.OntokitWarning)
    with Results() as results:
        results.run(tables, defaults, speed, given=[ontokit.load("wordnet")])


if __name__ == "__main__":
    main()

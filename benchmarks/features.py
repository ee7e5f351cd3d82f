"""HierarchyTargetEncoder on real prediction tasks, beside other ways to encode codes.

python -m benchmarks.features [tasks] [rivals] [lists] [unseen] [noise] [speed]

The rivals' scores are kept in build/rival-scores.json. Delete it to run them again.
"""

import json
from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

import ontokit
from benchmarks.feature_protocol import SEEDS, SIZES, is_binary, levels, predict, score, split
from benchmarks.feature_rivals import RIVALS
from benchmarks.feature_speed import speed
from benchmarks.feature_tasks import DIAGNOSES, TASKS, load_task
from benchmarks.harness import REPOSITORY, Results, run, show
from benchmarks.peers import python_of

RIVAL_SCORES = REPOSITORY / "build" / "rival-scores.json"
SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"
MEANS = {1000: (0.50, 0.53), 5000: (0.605, 0.62)}  # The target, and the one to reach for.
LEAF_ROWS = 20  # The trees cannot split on a 0/1 column with fewer ones.

# An encoding takes the ontology, the training rows and the test rows, and gives both features.


def encoded(encoder, columns, train, test):
    return encoder.fit_transform(train[columns], train.y), encoder.transform(test[columns])


def ours(ontology, train, test, columns=("code",), **options):
    return encoded(ontokit.HierarchyTargetEncoder(ontology, **options), list(columns), train, test)


def pooled(ontology, train, test):
    return ours(ontology, train, test, DIAGNOSES, pool=True)


def pooled_and_main(*given):
    return [np.hstack(parts) for parts in zip(pooled(*given), ours(*given), strict=True)]


def flat(_, train, test, columns=("code",)):
    folds, kind = (StratifiedKFold, "binary") if is_binary(train) else (KFold, "continuous")
    encoder = TargetEncoder(target_type=kind, cv=folds(5, shuffle=True, random_state=0))
    return encoded(encoder, list(columns), train, test)


def per_level(ontology, train, test):
    return flat(ontology, train, test, levels(train))


def ancestors(ontology, train, test):
    """Only the columns that a tree can split on, as the trees need them dense."""
    both = encoded(ontokit.HierarchyEncoder(ontology), ["code"], train, test)
    both = list(map(csr_matrix, both))
    usable = np.flatnonzero((both[0] != 0).sum(axis=0) >= LEAF_ROWS)
    return [features[:, usable].toarray() for features in both]


def one_hot(_, train, test, columns=("code",)):
    cells = [rows[list(columns)].fillna("").to_numpy().tolist() for rows in (train, test)]
    encoder = CountVectorizer(analyzer=lambda row: set(row) - {""}, min_df=LEAF_ROWS)
    return encoder.fit_transform(cells[0]).toarray(), encoder.transform(cells[1]).toarray()


def score_of(encoding, ontology, train, test):
    return score(test, predict(train, test, *encoding(ontology, train, test)))


@cache
def task_scores(encoding):
    """The mean score over the seeds, with a row for each task and a column for each size."""

    def mean(ontology, table, size):
        return np.mean([score_of(encoding, ontology, *split(table, size, s)) for s in SEEDS])

    return pd.DataFrame([[mean(*load_task(t), n) for n in SIZES] for t in TASKS], TASKS, SIZES)


def rival_scores(rival, scratch):
    """Like task_scores. Only what the file of scores lacks is run."""
    kept = json.loads(RIVAL_SCORES.read_text()) if RIVAL_SCORES.exists() else {}
    scores = kept.setdefault(rival, {})
    for task in (task for task in TASKS if task not in scores):
        load_task(task)[1].to_parquet(path := scratch / "task.parquet")
        printed = run([python_of("encoders"), "-m", "benchmarks.feature_rivals", rival, path])
        scores[task] = json.loads(printed.splitlines()[-1])
        RIVAL_SCORES.write_text(json.dumps(kept, indent=1))
    return pd.DataFrame([[np.mean(scores[t][str(n)]) for n in SIZES] for t in TASKS], TASKS, SIZES)


def figure(value, sign=""):
    return f"{value:{sign}.3f}".replace("0.", ".", 1)


def show_tasks(title, scores):
    """A table for each size, with each row's best score in bold."""
    for size in SIZES:
        table = pd.DataFrame({name: found[size] for name, found in scores.items()})
        table.loc["mean"] = table.mean()
        rows = [
            [task, *(f"**{figure(v)}**" if v == row.max() else figure(v) for v in row)]
            for task, row in table.iterrows()
        ]
        show(f"{title}, {size:,} training rows", ["task", *scores], rows)


def tasks(results):
    encodings = {"ontokit": ours, "flat": flat, "levels": per_level, "ancestors": ancestors}
    scores = {name: task_scores(encoding) for name, encoding in encodings.items()}
    show_tasks("Encoders", scores)
    for size, (target, reach) in MEANS.items():
        mean, gains = scores["ontokit"][size].mean(), (scores["ontokit"] - scores["flat"])[size]
        targets = f"{figure(target)}; reach: {figure(reach)}"
        results.later(f"{size:,} rows: the mean score", figure(mean), targets, mean >= target)
        work = f"{size:,} rows: the least gain over flat ({gains.idxmin()})"
        results.later(work, figure(gains.min(), "+"), "-.010", gains.min() >= -0.01)


def rivals(results):
    theirs = {rival: rival_scores(rival, results.scratch) for rival in RIVALS}
    theirs = {"levels": task_scores(per_level), "flat": task_scores(flat)} | theirs
    show_tasks("Rivals", {"ontokit": task_scores(ours)} | theirs)
    for size in SIZES:
        best = pd.concat([scores[size] for scores in theirs.values()], axis=1).max(axis=1)
        wins = (task_scores(ours)[size] > best).sum()
        work = f"{size:,} rows: tasks on which ontokit beats every rival"
        results.later(work, str(wins), f"reach: {len(TASKS)}")


def lists(results):
    ontology, table = load_task("NHDS, stay")
    encodings = {
        "one-hot, pooled": lambda *given: one_hot(*given, DIAGNOSES),
        "flat, for each column": lambda *given: flat(*given, DIAGNOSES),
        "ontokit, pooled": pooled,
        "ontokit, pooled and `dx01`": pooled_and_main,
    }
    scores = {
        name: [score_of(encoding, ontology, *split(table, 5000, seed)) for seed in SEEDS]
        for name, encoding in encodings.items()
    }
    rows = [[name, *map(figure, [*found, np.mean(found)])] for name, found in scores.items()]
    show("Lists", ["encoding", *(f"seed {seed}" for seed in SEEDS), "mean"], rows)
    mean, both = (np.mean(found) for found in list(scores.values())[-2:])
    results.later("lists, pooled: R² for the stay", figure(mean), ".325", mean >= 0.325)
    results.later("lists, pooled and `dx01`: R² for the stay", figure(both), "reach: .360")


def unseen(results):
    ontology, table = load_task("NHDS, death")
    table = pd.get_dummies(table, columns=["other_adm_type"], dtype=float)
    encodings = {
        "one-hot": one_hot,
        "ontokit, no labels": lambda *given: ours(*given, label_words=False),
        "ontokit, words": ours,
        "ontokit, words and sentence model": lambda *given: ours(
            *given, label_model=SENTENCE_MODEL
        ),
    }
    models = {"trees": None, "logistic": make_pipeline(StandardScaler(), LogisticRegression())}
    records = []
    for inside, outside in ontokit.UnseenCodeSplit(ontology).split(table.code):
        train, test = table.iloc[inside].sample(25_000, random_state=0), table.iloc[outside]
        for name, encoding in encodings.items():
            features = encoding(ontology, train, test)
            found = {n: score(test, predict(train, test, *features, m)) for n, m in models.items()}
            records.append({"encoding": name, **found})
    means = pd.DataFrame(records).groupby("encoding", sort=False).mean()
    rows = [[name, *map(figure, row)] for name, row in means.iterrows()]
    show("Unseen codes", ["encoding", *models], rows)
    for name, auc in means.trees.drop("one-hot").items():
        gain = figure(auc - means.loc["one-hot"].max(), "+")
        results.later(f"unseen codes: trees on {name}, over the best one-hot", gain, "reach: +.140")


def noise(results):
    """Trees learn from half of the training features, and are scored on the other half."""
    ontology, table = load_task("NHDS, death")
    frequent = table[table.code.isin(table.code.value_counts().index[:5])]
    cases = {
        "5 codes": (frequent, ["code"]),
        "all main codes": (table, ["code"]),
        "lists": (table, DIAGNOSES),
    }
    rows = []
    for name, (source, columns) in cases.items():
        scores = []
        for seed in range(10):
            train = split(source, 5000, seed)[0][columns]
            train = train.assign(y=np.random.default_rng([1, seed]).random(len(train)) < 0.5)
            crossed, leaked = ours(ontology, train, train, columns, pool=len(columns) > 1)
            halves = train.iloc[::2], train.iloc[1::2]
            compared = crossed, flat(ontology, train, train, columns)[0], leaked
            scores.append([score(halves[1], predict(*halves, f[::2], f[1::2])) for f in compared])
        means = np.mean(scores, axis=0)
        rows.append([name, *map(figure, means)])
        results.later(f"a random outcome, {name}: AUC", figure(means[0]), ".520", means[0] <= 0.52)
    show("A random outcome", ["codes", "ontokit", "flat", "ontokit, not cross-fitted"], rows)


if __name__ == "__main__":
    with Results() as results:
        results.run(tasks, rivals, lists, unseen, noise, speed)

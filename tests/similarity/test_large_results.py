import os
import pty
import select
import subprocess
import sys
import termios
import tracemalloc

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors

import ontokit
from ontokit import Similarity
from ontokit.similarity import score_matrix as results
from tests.helpers import python


@pytest.fixture
def case(icd, monkeypatch):
    monkeypatch.setattr(results, "STRIP_CELLS", 20_000)
    sim, xs = Similarity(icd, "lin"), icd.poset.concepts[::-60]
    return sim, xs, sim.matrix(xs)


def test_a_threshold_keeps_exactly_the_scores_from_there_up(case, icd):
    sim, xs, whole = case
    np.testing.assert_array_equal(sim.matrix(xs, threshold=0.3).toarray(), whole * (whole >= 0.3))
    assert Similarity(icd).matrix(["428.0"], ["428.1", "413.9"], threshold=0.7).nnz == 1
    assert sim.matrix([], xs, threshold=0.3).shape == (0, len(xs))


def test_out_fills_a_map_an_array_or_a_file(case, tmp_path):
    sim, xs, whole = case
    mapped = np.memmap(tmp_path / "raw", np.float32, "w+", shape=whole.shape)
    for out in (mapped, np.empty(whole.shape, order="F")):
        assert sim.matrix(xs, out=out, n_jobs=2) is out
        np.testing.assert_array_equal(out, whole)
    assert isinstance(sim.matrix(xs, out=tmp_path / "m.npy"), np.memmap)
    np.testing.assert_array_equal(np.load(tmp_path / "m.npy"), whole)
    with pytest.raises(ontokit.OptionError, match="shape"):
        sim.matrix(xs[1:], out=mapped)


@pytest.mark.parametrize("k", [3, 250])
def test_scikit_learn_takes_the_neighbour_graph(case, k):
    sim, xs, whole = case
    graph = sim.neighbour_graph(xs, k=k)
    model = NearestNeighbors(n_neighbors=k, metric="precomputed").fit(graph)
    np.testing.assert_allclose(model.kneighbors()[0], np.sort(1 - whole)[:, 1 : k + 1], atol=1e-6)
    assert model.kneighbors(sim.neighbour_graph(xs[7:9], xs, k))[1][:, 0].tolist() == [7, 8]
    assert len(DBSCAN(metric="precomputed").fit_predict(graph)) == len(xs)


def test_neighbours_of_many_equal_nearest_of_each(case):
    sim, xs, _ = case
    found = sim.neighbours(xs[:5], k=4).drop(columns="query")
    assert found.to_numpy().tolist() == [
        row for x in xs[:5] for row in sim.nearest(x, 4).to_numpy().tolist()
    ]


def test_the_whole_matrix_is_never_held(icd):
    sim, xs = Similarity(icd), icd.poset.concepts
    tracemalloc.start()
    sim.neighbour_graph(xs, k=2), sim.matrix(xs, threshold=0.7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(xs) ** 2 / 4


def test_a_similarity_works_after_a_fork_while_a_thread_uses_it():
    script = """
import multiprocessing, threading, ontokit
sim = ontokit.Similarity(ontokit.load("icd9cm"), "phenodigm")
xs = sim.concepts[::8]
def total(_): return float(sim.matrix(xs).sum())
expected = total(0)
threading.Thread(target=lambda: [total(0) for _ in range(20)]).start()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(set(pool.map(total, range(4))) == {expected})"""
    assert python(script) == "True"


def test_a_long_call_shows_progress_and_stops_on_ctrl_c():
    script = """
import os, signal, sys, threading, ontokit, ontokit.util.progress
shown = threading.Event()  # The test closes our input once it has seen the bar.
threading.Thread(target=lambda: (sys.stdin.read(), shown.set())).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
ontokit.util.progress.PROGRESS_DELAY, calls, numbers = 0, [], iter(range(999))
def formula(m):
    calls.append(1)
    if len(calls) > 1 and shown.wait(60) and next(numbers) == 20:
        os.kill(os.getpid(), signal.SIGINT)
    return 1 / (1 + m.shortest)
sim = ontokit.Similarity(ontokit.load("icd9cm"), formula, n_jobs=2)
try:
    sim.matrix(sim.concepts * 2, sim.concepts[:4096])
except KeyboardInterrupt:
    print(len(calls))"""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command, settings = [sys.executable, "-c", script], os.environ | {"TERM": "xterm"}
    pipe, screen = subprocess.PIPE, b""
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=theirs, env=settings) as child:
        while b"Scoring" not in screen and select.select([ours], [], [], 120)[0]:
            screen += os.read(ours, 1 << 16)
        calls, _ = child.communicate(timeout=300)
    assert b"Scoring" in screen
    assert int(calls) < 280  # Of 560 tiles.
    os.close(ours)
    os.close(theirs)

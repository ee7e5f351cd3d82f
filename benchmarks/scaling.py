"""NHDS repeated to 1.5 and to 15 million discharges, on two Dask workers of 2 GB each.

python -m benchmarks.scaling
"""

import logging
import os
import shutil
import threading

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

from benchmarks.harness import ONTOKIT, Results, data, run, seconds
from ontokit import HierarchyEncoder


def main(results, client):
    table = pd.read_csv(data("clinical/nhds2010.csv.gz"), dtype=str).filter(regex=r"^dx\d")
    table.to_parquet(one := results.scratch / "nhds.parquet")
    expected = HierarchyEncoder("icd9cm", method="ancestors", pool=True).fit_transform(table)
    pids, peaks, times, done = client.run(os.getpid), [0], {}, threading.Event()

    def watch():
        while not done.wait(0.2):
            peaks.append(max(psutil.Process(pid).memory_info().rss for pid in pids.values()))

    threading.Thread(target=watch, daemon=True).start()
    for copies in (2, 10, 100):  # The first warms the workers up.
        (folder := results.scratch / f"in-{copies}").mkdir()
        for number in range(copies):
            shutil.copy(one, folder / f"part-{number}.parquet")
        output, options = results.scratch / f"out-{copies}", ["--pool", "--method", "ancestors"]
        command = [*ONTOKIT, "embed", "icd9cm", folder, "-c", "dx01..dx15", *options, "-o", output]
        times[copies] = seconds(
            lambda c=command: run([*c, "--scheduler", client.scheduler.address])
        )
    done.set()

    files = sorted(output.glob("*.parquet"))
    assert sum(pq.read_metadata(file).num_rows for file in files) == 100 * len(table)
    for name, values in (("indices", expected.indices), ("values", expected.data)):
        np.testing.assert_array_equal(
            pq.read_table(files[-1])[name].combine_chunks().values, values
        )
    size = sum(file.stat().st_size for file in files) / 1e9
    results.add(f"{10 * len(table):,} discharges", f"{times[10]:.0f} s")
    measured = f"{times[100]:.0f} s, {times[100] / times[10]:.1f}x; {size:.2f} GB written"
    results.add(f"{100 * len(table):,} discharges", measured, "12x", times[100] <= 12 * times[10])
    is_alive = client.run(os.getpid) == pids
    results.add(
        "a worker's peak memory", f"{max(peaks) / 1e9:.2f} GB", "2 GB, and no restart", is_alive
    )


if __name__ == "__main__":
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        Results() as results,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", **options) as cluster,
        Client(cluster) as client,
    ):
        main(results, client)

import pickle

import pandas as pd

from ontokit.io.parquet_folders import ROW, data_set


def test_parts_cover_the_rows_in_natural_order_with_hive_keys_as_text(tmp_path):
    folders = ["k=007/j=a%20b", "k=9/j=__HIVE_DEFAULT_PARTITION__", "k=10/j=1.0"]
    for number, folder in enumerate(folders):
        (tmp_path / folder).mkdir(parents=True)
        table = pd.DataFrame({"n": range(7 * number, 7 * number + 7)})
        table.to_parquet(tmp_path / folder / "x=1.parquet", row_group_size=3)
    data = data_set(str(tmp_path), 5)
    frames = [part.read(["N", "k", "j"]) for part in pickle.loads(pickle.dumps(data.parts))]
    assert (data.header, data.rows) == (["n", "k", "j"], 21)
    assert [part.groups for part in data.parts] == [(0, 1), (1, 2)] * 3
    whole = pd.concat(frames)
    assert whole["N"].tolist() == whole[ROW].tolist() == list(range(21))
    keys = [(frame["k"].iloc[0], frame["j"].iloc[0]) for frame in frames[::2]]
    assert keys == [("007", "a b"), ("9", None), ("10", "1.0")]

"""collect: a long table of events to cells."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ontokit import (
    HierarchyEncoder,
    HierarchyTargetEncoder,
    OntokitError,
    OntokitWarning,
    collect,
)

EVENTS = pd.DataFrame(
    {
        "id": [7, 7, 7, 8],
        "dx": ["4280", "I10", "4280", "486"],
        "v": [9, 10, 9, 9],
        "at": ["2020-01-01", "2020-01-11", "2020-01-21", "2020-01-01"],
        "seq": ["10", "2", "11", "1"],
    }
)
DATES = pd.Series(["2020-01-21", "2020-01-01"], [7, 8])
BEFORE = [["4280", "I10"], []]
DAY = pd.Timedelta(days=1)


def cells(events=EVENTS, **options):
    options = {"time_column": "at", "index_dates": DATES} | options
    return collect(events, "id", "dx", **options)["dx"].tolist()


def naive(events, index, window, weights, is_ordered):
    """Each row's ``{code: weight}``, for events of (key, code, version, time, order)."""
    found = []
    for key, date in index:
        kept = [
            (order if is_ordered else number, f"{version}={code}", date and (date - time) / DAY)
            for number, (owner, code, version, time, order) in enumerate(events)
            if owner == key and isinstance(code, str)
            if date is None or (time < date and (window is None or date - time <= window * DAY))
        ]
        cell, first = {}, {}
        for order, code, age in sorted(kept, key=lambda event: event[0]):
            first.setdefault(code, order)
            cell[code] = cell.get(code, 0) + (0.5 ** (age / 3) if weights == "recency" else 1)
        if weights == "position":
            cell = {c: 1 / len({o for o in first.values() if o <= first[c]}) for c in cell}
        found.append(cell)
    return found


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("weights", [None, "count", "recency", "position"])
def test_against_a_loop(seed, weights):
    random = np.random.default_rng(seed)

    def times(count):
        return pd.Timestamp("1969-12-25") + pd.to_timedelta(
            random.integers(30, size=count) * 12, "h"
        )

    events = pd.DataFrame({"id": random.integers(8, size=150)})
    events["dx"] = random.choice(np.array([*"abcde", None]), 150)
    events = events.assign(v=random.integers(9, 11, 150), at=times(150))
    events["seq"] = random.integers(12, size=150)
    index = pd.DataFrame({"id": random.integers(2, 10, 20), "date": times(20)})
    index.index = random.integers(15, size=20)
    window, is_ordered = [None, 4][seed % 2], seed % 3 == 0
    options = {"weights": weights, "order_column": "seq" if is_ordered else None}
    labels = events["id"].unique()
    rows = [(key, None) for key in labels]
    if seed < 8 or weights == "recency":
        options |= {"time_column": "at", "index_dates": index, "window": window}
        options["half_life"] = "72h" if weights == "recency" else None
        labels, rows = index.index, index.itertuples(index=False)
    result = collect(events, "id", "dx", version_column="v", **options)
    expected = naive(list(events.itertuples(index=False)), rows, window, weights, is_ordered)
    assert result.index.tolist() == labels.tolist()
    assert list(map(list, result["dx"])) == list(map(list, expected))
    if weights:
        assert result["dx"].tolist() == list(map(pytest.approx, expected))


@pytest.mark.parametrize(
    "window", [10, 10.0, "10", "10D", "10d", "240h", 10 * DAY, np.timedelta64(10, "D")]
)
def test_a_window_has_its_start_but_not_its_end(window):
    assert cells(window=window) == [["I10"], []]


@pytest.mark.parametrize(
    "dates",
    [
        DATES.to_dict(),
        DATES.map(dt.date.fromisoformat),
        DATES.astype("datetime64[ns]").set_axis([7.0, 8.0]),
        DATES.astype("category"),
        DATES.rename_axis("id").to_frame("date"),
        DATES.set_axis(pd.MultiIndex.from_arrays([[1, 2], [7, 8]], names=["visit", "id"])),
        pa.table({"date": DATES.map(dt.date.fromisoformat).tolist(), "id": [7, 8]}),
    ],
)
def test_forms_of_index_dates(dates):
    assert cells(index_dates=dates) == cells(index_dates=dates, window=1e6) == BEFORE


def test_one_date_for_all():
    assert cells(index_dates="2020-01-02") == [["4280"], ["486"]]
    assert cells(index_dates=dt.date(9999, 12, 31)) == [["4280", "I10"], ["486"]]


def test_forms_of_events():
    typed = EVENTS.astype({"at": "datetime64[s]"})
    arrow = pa.Table.from_pandas(typed)
    days = arrow.set_column(3, "at", arrow["at"].cast(pa.date32()))
    backed = [table.to_pandas(types_mapper=pd.ArrowDtype) for table in (arrow, days)]
    for events in (arrow, *backed, typed.astype("category"), typed.set_index("id")):
        assert cells(events, version_column="v") == [["9=4280", "10=I10"], []]


def test_polars():
    polars = pytest.importorskip("polars")
    assert cells(polars.from_pandas(EVENTS)) == BEFORE
    with pytest.raises(OntokitError, match="in memory, not polars's LazyFrame"):
        cells(polars.from_pandas(EVENTS).lazy())


def test_no_events_or_no_rows():
    assert cells(EVENTS[:0], weights="position", order_column="seq") == [{}, {}]
    assert cells(index_dates=DATES[:0], weights="count") == []
    assert collect(EVENTS.assign(dx=[" 486", "486 ", None, " "]), "id", "dx").dx.tolist() == [
        ["486"],
        [],
    ]


def test_times_are_compared_exactly_and_across_zones():
    events = EVENTS[:2].assign(at=["2020-01-01T12:00:00+02:00", "2020-01-01T11:00:00Z"])
    date = pd.Timestamp("2020-01-01 06:00", tz="America/New_York")
    assert cells(events, index_dates={7: date}) == [["4280"]]
    assert cells(events, index_dates={7: date + pd.Timedelta(1, "ns")}) == [["4280", "I10"]]


def test_an_order_in_text_is_read_as_numbers_or_times():
    assert cells(order_column="seq") == [["I10", "4280"], []]
    assert cells(EVENTS[::-1], order_column="at") == BEFORE


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"at": ["2020-01-01", None, None, None]}, {}, "row 1, column 'at': the time is missing"),
        ({"at": "01/02/2020"}, {}, "events: row 0, column 'at': '01/02/2020' is not a date"),
        ({"at": 20200102}, {}, "20200102 is not a date"),
        ({"at": "2020-13-01"}, {}, "not a valid time"),
        ({"at": "2020-01-01 10:00Z"}, {}, "events have a time zone, but the index dates"),
        ({"at": ["2020-01-01 10:00Z", "2020-01-01"] * 2}, {}, "row 1.*has no time zone"),
        ({}, {"index_dates": pd.to_datetime(DATES, utc=True)}, "index dates have a time zone"),
        ({}, {"index_dates": {7: None}}, "index_dates: id 7: the time is missing"),
        ({}, {"index_dates": DATES.set_axis(["7", "8"])}, "the same type"),
        ({}, {"index_dates": DATES.set_axis([7, None])}, "index_dates: .*the key is missing"),
        ({}, {"index_dates": DATES.rename_axis("seq")}, "indexed by 'seq', not by 'id'"),
        ({}, {"index_dates": EVENTS}, "two columns, 'id' and the date"),
        ({}, {"index_dates": EVENTS[["at"]]}, "one column called 'id'"),
        ({}, {"index_dates": ["2020-01-01"]}, "must be a data frame"),
        ({"id": [7, 7, None, 8]}, {}, "row 2, column 'id': the key is missing"),
        ({"id": [7, "7", 7, 8]}, {}, "the key 7 is not text"),
        ({"id": 2.0**60}, {}, "too long for a float"),
        ({"dx": 389}, {}, "row 0, column 'dx': the code 389 is not text"),
        ({"v": [9, None, 9, 9]}, {"version_column": "v"}, "row 1, column 'v': .*no version"),
        ({"seq": [1, None, 2, 3]}, {"order_column": "seq"}, "row 1.*the order is missing"),
        ({"seq": "first"}, {"order_column": "seq"}, "'first' is not a number"),
        ({}, {"time_column": "att"}, "Did you mean 'at'"),
        ({}, {"time_column": None}, "need each other"),
        ({}, {"index_dates": None}, "need each other"),
        ({}, {"time_column": None, "index_dates": None, "window": 3}, "window needs time_column"),
        ({}, {"weights": "recency"}, "half_life need each other"),
        ({}, {"half_life": 3}, "half_life need each other"),
        ({}, {"weights": "counts"}, "Did you mean 'count'"),
        *(({}, {"window": w}, "window must be") for w in (0, -1, "6m", "1Y", True, np.nan, "NaT")),
    ],
)
def test_bad_input(columns, options, message):
    with pytest.raises(OntokitError, match=message):
        cells(EVENTS.assign(**columns), **options)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ({7: "2020-01-11 09:00"}, "Kept 1 event on the day of an index date"),
        ({70: "2020-01-11"}, "No key has an event"),
        (pd.Series(["2020-01-11"] * 9), "row numbers are taken as keys"),
    ],
)
def test_likely_mistakes_give_a_warning(dates, message):
    with pytest.warns(OntokitWarning, match=message):
        cells(index_dates=dates)


@pytest.mark.parametrize("version_column", [None, "v"])
@pytest.mark.parametrize("weights", [None, "count"])
def test_the_encoders_take_the_cells(version_column, weights):
    events = pd.concat([EVENTS.assign(id=EVENTS["id"] + 2 * n) for n in range(20)])
    X = collect(events, "id", "dx", version_column="v", weights=weights)
    encoder = HierarchyEncoder("icd", version_column=version_column).fit(X)
    assert encoder.features_["name"].tolist() == ["dx_9_428.0", "dx_9_486", "dx_10_I10"]
    np.testing.assert_array_equal(encoder.transform(X.map(str)), encoder.transform(X))
    y = X.index % 2 + np.random.default_rng(0).normal(0, 0.1, len(X))
    features = HierarchyTargetEncoder("icd", version_column=version_column).fit_transform(X, y)
    assert np.corrcoef(features[:, 0], y)[0, 1] > 0.9


def test_earlier_admissions_in_mimic(data):
    def read(name):
        return pd.read_csv(
            data / f"clinical/mimic4_demo/hosp/{name}.csv.gz", dtype={"icd_code": str}
        )

    admissions = read("admissions").set_index("hadm_id")
    events = read("diagnoses_icd").join(admissions["dischtime"], on="hadm_id")
    index = admissions[["subject_id", "admittime"]]
    options = {"version_column": "icd_version", "time_column": "dischtime", "index_dates": index}
    found = collect(events, "subject_id", "icd_code", window=730, weights="count", **options)
    columns = ["subject_id", "icd_code", "icd_version", "dischtime", "seq_num"]
    listed = list(events[columns].astype({"dischtime": "datetime64[s]"}).itertuples(index=False))
    rows = index.astype({"admittime": "datetime64[s]"}).itertuples(index=False)
    assert found.index.equals(admissions.index)
    assert found["icd_code"].tolist() == naive(listed, rows, 730, "count", False)
    assert any(len({code.split("=")[0] for code in cell}) == 2 for cell in found["icd_code"])
    with pytest.warns(OntokitWarning, match="nearest ancestor"):
        encoder = HierarchyEncoder("icd", method="ancestors", on_unmatched="ancestor").fit(found)
    assert set(encoder.features_["version"]) == {"9", "10"}

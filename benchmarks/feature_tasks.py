"""Ten prediction tasks on real codes, as the tables that feature_protocol describes."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import ontokit
from benchmarks.harness import data
from benchmarks.mortality import adults


class Task(NamedTuple):
    data_set: str
    target: str
    others: str
    yes: object = None  # The value of the target that counts as a yes. None for a number.


ADMISSION = "IDADE SEXO CAR_INT"
DISCHARGE = "age sex adm_type"
TASKS = {
    "loans, default": Task(
        "loans", "mis_status", "no_emp new_exist urban_rural gr_appv approval_fy", "CHGOFF"
    ),
    "wages, income": Task("wages", "realrinc", "year age gender wrkstat"),
    "admissions, cost": Task("admissions", "VAL_TOT", ADMISSION),
    "admissions, death": Task("admissions", "MORTE", ADMISSION, 1),
    "litters, size": Task("litters", "litter_or_clutch_size_n", "adult_body_mass_g"),
    "prices, unit price": Task("prices", "unit_price", "brand"),
    "tariffs, duty-free": Task("tariffs", "mfn_rate", "", 0),
    "imports, value": Task("imports", "trade_usd", "year"),
    "NHDS, death": Task("nhds", "dc_status", DISCHARGE, 6),
    "NHDS, stay": Task("nhds", "care_days", DISCHARGE),
}
DIAGNOSES = [f"dx{number:02}" for number in range(1, 16)]


@cache
def data_set(name):
    """The ontology, and the rows with their ``code``."""
    if name == "nhds":
        rows = adults()
        return ontokit.load("icd9cm"), rows.assign(code=rows.dx01)
    rows = pd.read_csv(data(f"outcomes/{name}.csv.gz"), dtype=str)
    ontology = ontokit.load(data(f"outcomes/{name}-hierarchy.csv.gz"))
    return ontology, rows.assign(code=rows.iloc[:, 0])


def numbers_or_text(column):
    try:
        return pd.to_numeric(column)
    except ValueError:
        return column


def level_columns(ontology, codes):
    """Each code's ancestor at each depth. Below its own depth, a code stands for itself."""
    poset, distinct = ontology.poset, codes.unique()
    paths = [sorted(poset.ancestors(c), key=poset.depth) for c in ontology.link(distinct).concept]
    table = pd.DataFrame(paths, index=distinct).ffill(axis=1)
    return table.rename(columns=lambda n: f"level_{n + 1}").loc[codes].set_axis(codes.index)


@cache
def load_task(name):
    """The task's ontology and table. The table of an NHDS task also has all the diagnoses."""
    task = TASKS[name]
    ontology, rows = data_set(task.data_set)
    target = numbers_or_text(rows[task.target])
    table = rows.filter(["code", *DIAGNOSES]).join(level_columns(ontology, rows.code))
    table["y"] = np.log1p(target) if task.yes is None else (target == task.yes).astype(bool)
    for column in task.others.split():
        values = numbers_or_text(rows[column])
        is_number = pd.api.types.is_numeric_dtype(values)
        table[f"other_{column}"] = values if is_number else pd.factorize(values, sort=True)[0]
    return ontology, table

"""Generated sources of any size, for ``benchmarks.loading``. Each function returns its path."""

import random
import uuid

FULL_NAME, SYNONYM, IS_A = 900000000000003001, 900000000000013009, 116680003
METADATA = 900000000000207008  # Any id of 18 digits.


def _names(rng):
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randint(4, 10))) for _ in range(5000)]
    return lambda count=4: " ".join(rng.choices(words, k=count))


def _write(path, rows, delimiter=",", end="\n"):
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(delimiter.join(map(str, row)) + end for row in rows)
    return path


def parents(folder, concepts):
    """A random tree as id, parent and label: ids of 9 characters in no order, labels of 4 words."""
    rng = random.Random(0)
    ids, name = [f"C{n}" for n in rng.sample(range(10**7, 10**8), concepts)], _names(rng)
    rows = [(id_, ids[rng.randrange(n)] if n else "", name()) for n, id_ in enumerate(ids)]
    return _write(folder / "parents.csv", [("id", "parent", "label"), *rows])


def _paths(concepts):
    """The labels from the top down to each concept, in a tree with ten children a concept."""
    name, paths = _names(random.Random(0)), [()]
    for n in range(concepts):
        paths.append((*paths[n // 10], f"{name(1)} {n}"))
    return paths[1:]


def paths(folder, concepts):
    """An id and a whole path in each row."""
    rows = [(f"C{n}", " > ".join(path)) for n, path in enumerate(_paths(concepts))]
    return _write(folder / "paths.csv", [("id", "path"), *rows])


def levels(folder, concepts):
    """A column for each level."""
    depth = len((rows := _paths(concepts))[-1])
    header = [f"level{n + 1}" for n in range(depth)]
    return _write(folder / "levels.csv", [header, *((*r, *[""] * depth)[:depth] for r in rows)])


def prefixes(folder, concepts):
    """A label and a code that starts with its parent's code."""
    name = _names(random.Random(0))
    rows = sorted((f"A{n + 1}", name()) for n in range(concepts))
    return _write(folder / "prefixes.csv", [("code", "label"), *rows])


def taxdump(folder, concepts):
    """A deep tree with ranks and synonyms. A sixth of the tax ids are merged or deleted."""
    rng = random.Random(0)
    ids, name = [1, *rng.sample(range(2, 2 * concepts), concepts - 1)], _names(rng)
    ids, gone = ids[: 5 * concepts // 6], ids[5 * concepts // 6 :]
    merged = [(id_, rng.choice(ids)) for id_ in gone[::7]]
    deleted = [(id_,) for n, id_ in enumerate(gone) if n % 7]
    nodes, names = [], []
    for n, id_ in enumerate(ids):
        parent = ids[rng.randrange(2 * n // 3, n) if n else 0]
        nodes.append((id_, parent, rng.choice(["species", "genus", "no rank"]), "", *[0] * 8, ""))
        names.append((id_, name(3), "", "scientific name"))
        names += [(id_, name(3), "", "synonym")] * (n % 5 == 0)
    tables = {"nodes": nodes, "names": names, "merged": merged, "delnodes": deleted}
    for table, rows in tables.items():
        _write(folder / "taxdump" / f"{table}.dmp", sorted(rows), "\t|\t", "\t|\n")
    return folder / "taxdump"


def rf2(folder, concepts):
    """A SNOMED CT release. A quarter is inactive. The rest has 1.5 parents and 3 terms each."""
    rng = random.Random(0)
    ids, name = rng.sample(range(10**8, 10**9), concepts), _names(rng)
    active, tables = 3 * concepts // 4, {}

    def add(table, id_, is_active=1, **cells):
        row = {"id": id_, "effectiveTime": 20250101, "active": is_active, "moduleId": METADATA}
        tables.setdefault(table, [[*row, *cells]]).append([*row.values(), *cells.values()])

    for n, id_ in enumerate(ids):
        add("sct2_Concept_", id_, int(n < active), definitionStatusId=METADATA)
        for k, kind in enumerate([FULL_NAME, SYNONYM, SYNONYM]):
            term = {"conceptId": id_, "languageCode": "en", "typeId": kind, "term": name()}
            add("sct2_Description_", 10 * id_ + k, **term, caseSignificanceId=METADATA)
            member = {"refsetId": 900000000000509007, "referencedComponentId": 10 * id_ + k}
            member["acceptabilityId"] = 900000000000548007 if k < 2 else 900000000000549004
            add("der2_cRefset_Language", uuid.UUID(int=rng.getrandbits(128)), **member)
        for k in range(1 + n % 2 if 0 < n < active else 0):
            edge = {"sourceId": id_, "destinationId": ids[rng.randrange(n)], "relationshipGroup": 0}
            edge |= {"typeId": IS_A, "characteristicTypeId": 900000000000011006}
            add("sct2_Relationship_", 10 * id_ + k, **edge, modifierId=METADATA)
        if n >= active and n % 2:
            member = {"refsetId": 900000000000527005, "referencedComponentId": id_}
            member["targetComponentId"] = ids[rng.randrange(active)]
            add("der2_cRefset_Association", uuid.UUID(int=rng.getrandbits(128)), **member)
    for table, rows in tables.items():
        _write(folder / "rf2" / f"{table}Snapshot_INT_20250101.txt", rows, "\t", "\r\n")
    return folder / "rf2"

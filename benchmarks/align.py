"""The accuracy and the speed of ``align``.

    python -m benchmarks.align [anatomy] [anatomy_with_a_model] [icd] [itself] [languages]

Anatomy has no splits. The matcher's constants were chosen on the mouse concepts that ``is_tuning``
selects, so the figure on the other two thirds is the test.
"""

import gzip
import re
import time
import warnings
import zlib

import pandas as pd

import ontokit
from benchmarks.harness import Results, data

MODEL = "Xenova/all-MiniLM-L6-v2"


def is_tuning(mouse_id):
    return zlib.crc32(mouse_id.encode()) % 3 == 0


def aligned(source, target, **options):
    """The mappings, their pairs of ids, and the CPU time as text."""
    start = time.process_time()
    found = ontokit.align(source, target, **options)
    seconds = f"{time.process_time() - start:.0f} CPU s"
    return found, set(zip(found.subject_id, found.object_id, strict=True)), seconds


def report(results, work, found, reference, note="", target=0):
    right = len(found & reference)
    f1 = 2 * right / (len(found) + len(reference))
    figures = (
        f"F1 {f1:.3f} (precision {right / len(found):.3f}, recall {right / len(reference):.3f})"
    )
    results.add(work, f"{figures} {note}".strip(), str(target or ""), f1 >= target)


def anatomy_reference():
    text = gzip.decompress(data("matching/anatomy-reference.rdf.gz").read_bytes()).decode()
    ends = (re.findall(rf'entity{n} rdf:resource="[^#]*#(\w+)"', text) for n in (1, 2))
    return set(zip(*ends, strict=True))


def anatomy_with(results, work, target, relations=(), **options):
    paths = (data(f"matching/anatomy-{name}.owl.gz") for name in ("mouse", "human"))
    _, found, seconds = aligned(*(ontokit.load(p, relations=relations) for p in paths), **options)
    reference = anatomy_reference()
    report(results, f"{work}: all", found, reference, seconds, target)
    tested = ({pair for pair in pairs if not is_tuning(pair[0])} for pairs in (found, reference))
    report(results, f"{work}: the two thirds not tuned on", *tested, target=target)


def anatomy(results):
    anatomy_with(results, "Anatomy", 0.86)
    anatomy_with(results, "Anatomy with part_of", 0, "UNDEFINED_part_of")


def anatomy_with_a_model(results):
    anatomy_with(results, f"Anatomy with {MODEL}", 0, model=MODEL)


def icd(results):
    """The GEMs list only billable codes, so only pairs of two such codes are judged."""
    gems = pd.concat(
        pd.read_csv(data(f"clinical/gems/{name}gem.csv.gz"), dtype=str)
        for name in ("icd9toicd10cm", "icd10cmtoicd9")
    )
    listed = set(zip(gems.icd9cm, gems.icd10cm, strict=True))
    same = gems[gems.approximate == "0"]
    exact = set(zip(same.icd9cm, same.icd10cm, strict=True))
    found, _, seconds = aligned(ontokit.load("icd9cm"), ontokit.load("icd10cm"))
    found["old"], found["new"] = (
        found[c].str.replace(".", "") for c in ("subject_id", "object_id")
    )
    judged = found[found.old.isin(gems.icd9cm) & found.new.isin(gems.icd10cm)]
    work = "ICD-9-CM to ICD-10-CM"
    for predicate, rows in judged.groupby("predicate_id"):
        share = sum(pair in listed for pair in zip(rows.old, rows.new, strict=True)) / len(rows)
        results.add(
            f"{work}: {predicate} pairs that the GEMs list", f"{share:.3f} of {len(rows):,}"
        )
    share = len(exact.intersection(zip(found.old, found.new, strict=True))) / len(exact)
    results.add(f"{work}: the GEMs' exact pairs found", f"{share:.3f} of {len(exact):,}")
    results.add(f"{work}: all pairs", f"{len(found):,} in {seconds}")


def relabelled(ontology):
    """The same hierarchy and labels with other ids, so that no id can decide a tie."""
    table = ontology.to_frame()[["id", "parents", "label"]].explode("parents")
    table[["id", "parents"]] = "copy-" + table[["id", "parents"]]
    return ontokit.load(table.rename(columns={"parents": "parent"}))


def itself(results):
    for name, source in (("ICD-10-CM", "icd10cm"), ("HPO", data("hierarchies/hp.obo.xz"))):
        ontology = ontokit.load(source)
        _, found, seconds = aligned(ontology, relabelled(ontology))
        reference = {(concept, f"copy-{concept}") for concept in ontology}
        work = f"{name} ({len(ontology):,} concepts) to a copy with other ids"
        report(results, work, found, reference, seconds)


def languages(results):
    path = data("hierarchies/unesco-thesaurus.ttl.gz")
    english, french = (ontokit.load(path, language=tag) for tag in ("en", "fr"))
    target, reference = relabelled(french), {(concept, f"copy-{concept}") for concept in english}
    for work, source in (
        ("UNESCO in French to a table of its French labels", french),
        ("a table of UNESCO's English labels to one of its French", relabelled(english)),
    ):
        _, found, seconds = aligned(source, target)
        found = {(a.removeprefix("copy-"), b) for a, b in found}
        report(results, work, found, reference, seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ontokit.OntokitWarning)
    with Results() as results:
        results.run(anatomy, anatomy_with_a_model, icd, itself, languages)

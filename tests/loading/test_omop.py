"""The rows are made up, to the layout of the OMOP Common Data Model's vocabulary tables."""

import csv
import gzip
import io

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import (
    AmbiguousConceptError,
    FileError,
    OntokitWarning,
    OptionError,
    UnknownConceptError,
)
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import edges_of, pairs
from tests.text.samples import zipped

HEADERS = {
    "CONCEPT": "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept "
    "concept_code valid_start_date valid_end_date invalid_reason",
    "CONCEPT_RELATIONSHIP": "concept_id_1 concept_id_2 relationship_id valid_start_date "
    "valid_end_date invalid_reason",
    "CONCEPT_ANCESTOR": "ancestor_concept_id descendant_concept_id min_levels_of_separation "
    "max_levels_of_separation",
    "CONCEPT_SYNONYM": "concept_id concept_synonym_name language_concept_id",
}


def concept(id_, name, vocabulary, code, invalid=""):
    return [id_, name, "Condition", vocabulary, "Class", "", code, 19700101, 20991231, invalid]


def link(first, kind, second, invalid=""):
    return [first, second, kind, 19700101, 20991231, invalid]


ROWS = {
    "CONCEPT": [
        concept(1, "Ailment", "SNOMED", "5001"),
        concept(2, '"Sweet" blood, 5" deep', "SNOMED", "5002"),
        concept(3, "NA", "SNOMED", "5003"),
        concept(4, "Both at once", "ICD10CM", "X11.2"),
        concept(5, "Old", "SNOMED", "5005", "U"),
        concept(6, "Gone", "ICD10CM", "X12", "D"),
    ],
    "CONCEPT_RELATIONSHIP": [
        link(2, "Is a", 1),
        link(1, "Subsumes", 3),
        link(3, "Is a", 2, "D"),
        link(2, "Maps to", 2),
        link(4, "Maps to", 2),
        link(3, "Mapped from", 4),
        link(5, "Concept replaced by", 2),
        link(5, "Maps to", 1),
        link(6, "Maps to", 3),
        link(3, "Has part", 2),
    ],
    "CONCEPT_ANCESTOR": [[1, 1, 0, 0], [1, 2, 1, 1]],
    "CONCEPT_SYNONYM": [[1, "Malady", 4180186]],
}
EDGES = set(pairs("2<1 3<1 4<2 4<3"))


def download(base=ROWS, commas=False, **changes):
    """The files by name. ``changes`` adds rows to a table, or with None leaves it out."""
    files = {}
    for table, header in HEADERS.items():
        if (added := changes.get(table, [])) is not None:
            rows, text = [header.split(), *base.get(table, []), *added], io.StringIO()
            csv.writer(text).writerows(rows)
            tabbed = "".join("\t".join(map(str, row)) + "\n" for row in rows)
            files[f"{table}.csv"] = text.getvalue() if commas else tabbed
    return files


def load(files, folder, **options):
    (folder / "athena.zip").write_bytes(zipped(files))
    return ontokit.load(folder / "athena.zip", cache=False, **options)


def test_the_sample_is_as_a_plain_reading_gives(data):
    folder = data / "terminologies" / "omop"

    def rows(table):
        with gzip.open(folder / f"{table}.csv.gz", "rt", encoding="utf-8") as stream:
            return list(csv.reader(stream))[1:]

    concepts = {row[0]: row for row in rows("CONCEPT")}
    lineage = [(row[1], row[0].removesuffix(".0")) for row in rows("CONCEPT_ANCESTOR")]
    lineage = [pair for pair in lineage if concepts.keys() >= set(pair)]
    links = [row[:2] for row in rows("CONCEPT_RELATIONSHIP") if row[2] in ("Is a", "Maps to")]
    graph = nx.DiGraph(lineage + links)
    graph.add_nodes_from(concepts)
    omop = ontokit.load(folder)
    assert (len(lineage), set(omop.poset)) == (586, set(concepts))
    for id_, row in concepts.items():
        assert set(omop.poset.ancestors(id_)) == nx.descendants(graph, id_) | {id_}
        assert omop.poset.label(row[6]) == omop.poset.label(f"{row[3]}:{row[6]}") == row[1]
    assert "65,104 of 65,690 rows of ancestors that name absent concepts" in str(omop.report)


@pytest.mark.parametrize("commas", [False, True])
def test_a_folder_gives_is_a_mappings_and_replacements(write, tmp_path, commas):
    for name, text in download(commas=commas).items():
        write(name, text[:30].upper() + text[30:])
    write("DRUG_STRENGTH.csv", "drug_concept_id\tingredient_concept_id\n1\t2\n")
    omop = ontokit.load(tmp_path)
    assert (set(omop.poset), edges_of(omop)) == (set("1234"), EDGES)
    assert list(map(omop.poset.label, "23")) == ['"Sweet" blood, 5" deep', "NA"]
    assert omop.report.obsolete == {"5": ["2"], "6": ["3"]}
    names = {"Malady": "1", "X112": "4", "icd10cm:X11.2": "4", "SNOMED:5005": "2", "X12": "3"}
    assert [omop.poset.ancestors(n) for n in names] == list(
        map(omop.poset.ancestors, names.values())
    )
    assert "Left out 1 invalid relationship." in omop.report.notes
    assert "1 relationship of the kinds 'Has part'" in str(omop.report)


def test_a_copy_with_tabs_and_quoting_keeps_its_names(tmp_path):
    names = ['"Sweet" or "sour"', '5" deep', '"Whole"']
    saved = ['"""Sweet"" or ""sour"""', '"5"" deep"', '"Whole"']  # The last is Athena's own.
    added = [concept(id_, name, "V", f"x{id_}") for id_, name in enumerate(saved, 7)]
    assert list(map(load(download(CONCEPT=added), tmp_path).poset.label, "789")) == names


def test_a_class_that_maps_to_an_ingredient_leaves_the_standard_order_alone(tmp_path):
    added = [concept(7, "Mixtures", "ATC", "A01"), concept(8, "Salt", "RxNorm", "5008")]
    links = [link(7, "Maps to", 8), link(7, "Maps to", 3)]
    files = download(CONCEPT=added, CONCEPT_RELATIONSHIP=links, CONCEPT_ANCESTOR=[[7, 8, 1, 1]])
    omop = load(files, tmp_path)
    assert edges_of(omop) == EDGES | {("8", "7")}
    assert "Left out 2 mappings" in str(omop.report)


def test_a_mapping_that_would_make_a_cycle_is_left_out(tmp_path):
    links = [link(1, "Maps to", 2), link(1, "Maps to", 3)]
    omop = load(download(CONCEPT_RELATIONSHIP=links, CONCEPT_ANCESTOR=None), tmp_path)
    assert edges_of(omop) == EDGES
    assert "Left out 2 mappings" in str(omop.report)


def test_a_code_that_is_also_an_id_is_warned_of(tmp_path):
    drugs = [concept(7, "Pill", "RxNorm", "2"), concept(8, "Syrup", "RxNorm", "70")]
    with pytest.warns(OntokitWarning, match="'RxNorm:2' are also the concept_id of another"):
        omop = load(download(CONCEPT=drugs), tmp_path)
    assert (omop.poset.parents("2"), omop.poset.label("RxNorm:2")) == (["1"], "Pill")
    omop.link(["2", "7"])
    for codes in (["2", "70"], [2, 70]):
        with pytest.warns(OntokitWarning, match="'2': taken as ids, though each is also an alt"):
            omop.link(codes)


def test_a_code_of_two_vocabularies_needs_the_name_of_one(tmp_path):
    added = [concept(7, "a", "ICD10", "X11.2"), concept(8, "b", "ICD10", "X12")]
    added += [concept(9, "c", "ICD10", "X13"), concept(10, "d", "Read", "X13", "D")]
    omop = load(download(CONCEPT=added), tmp_path)
    with pytest.raises(AmbiguousConceptError):
        omop.poset.label("X11.2")
    for name in ("X12", "X13", "10"):
        with pytest.raises(UnknownConceptError):
            omop.poset.label(name)
    assert list(map(omop.poset.label, ["ICD10:X12", "ICD10CM:X12"])) == ["b", "NA"]
    assert "These codes need their vocabulary's name" in str(omop.report)


def test_the_id_of_an_invalid_concept_never_leads_to_a_code_like_it(tmp_path):
    added = [concept(7, "Pill", "RxNorm", "8"), concept(8, "Deleted", "SNOMED", "5008", "D")]
    with pytest.warns(OntokitWarning, match="'RxNorm:8'"):
        poset = load(download(CONCEPT=added), tmp_path).poset
    with pytest.raises(UnknownConceptError, match="obsolete"):
        poset.label("8")


def test_scheme_keeps_a_vocabulary_and_relations_follows_more(tmp_path):
    assert edges_of(load(download(), tmp_path, scheme="snomed")) == set(pairs("2<1 3<1"))
    assert edges_of(load(download(), tmp_path, relations="has_part")) == EDGES | {("3", "2")}
    with pytest.raises(OptionError, match="must be one of 'ICD10CM', 'SNOMED'"):
        load(download(), tmp_path, scheme="LOINC")


def test_cpt4_may_repeat_concepts_without_their_names(tmp_path):
    rows = {"CONCEPT": [concept(1, "", "SNOMED", "5001"), concept(7, "", "CPT4", "0001T")]}
    omop = load({"CONCEPT_CPT4.csv": download(rows)["CONCEPT.csv"]} | download(), tmp_path)
    assert (omop.poset.label("1"), omop.report.missing_labels) == ("Ailment", ["7"])


def test_the_program_in_a_download_is_not_unpacked(tmp_path):
    program = zipped({"a.jar": zipped({"b.zip": zipped({"c.gz": gzip.compress(b"deep")})})})
    assert edges_of(load(download() | {"cpt4.jar": program}, tmp_path)) == EDGES


def test_tables_of_ones_own_are_still_read_as_tables(write):
    write("own/concept.csv", "id,parent\na,\nb,a\n")
    assert edges_of(ontokit.load(write("own/more.csv", "id,parent\nc,b\n").parent)) == set(
        pairs("b<a c<b")
    )
    text = "concept_id,concept_name,vocabulary_id,concept_code,parent_id\n1,a,V,x,\n2,b,V,y,1\n"
    assert edges_of(ontokit.load(write("CONCEPT.csv", text))) == {("2", "1")}
    path = write(
        "lineage.csv", download({"CONCEPT_ANCESTOR": [[1, 2, 1, 1]]})["CONCEPT_ANCESTOR.csv"]
    )
    columns = {"id_column": "descendant_concept_id", "parent_column": "ancestor_concept_id"}
    assert edges_of(ontokit.load(path, **columns)) == {("2", "1")}


def cut(table, count, **options):
    files = download(**options)
    return files | {f"{table}.csv": files[f"{table}.csv"][:-count]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (download(CONCEPT=None), "also need CONCEPT.csv"),
        (download(CONCEPT_RELATIONSHIP=None, CONCEPT_ANCESTOR=None), "need CONCEPT_RELATIONSHIP"),
        (cut("CONCEPT", 8), "CONCEPT.csv: line 7: 9 cells"),
        (cut("CONCEPT", 8, commas=True), "CONCEPT.csv: line 7: the file stops in mid-row"),
        (cut("CONCEPT_RELATIONSHIP", 24), "RELATIONSHIP.csv: line 11: 3 cells"),
        (cut("CONCEPT_ANCESTOR", 999), "ANCESTOR.csv: expected a header"),
        (download(CONCEPT=[concept("4E+07", "a", "V", "x")]), "line 8: concept_id is '4E"),
        (download(CONCEPT=[concept(1, "a", "V", "x")]), "concept_id 1 has rows with different"),
    ],
)
def test_a_missing_file_or_broken_row_is_named(tmp_path, files, message):
    with pytest.raises(FileError, match=message):
        load(files, tmp_path)


def test_a_large_file_with_commas_that_is_cut_short_is_refused(tmp_path):
    rows = [concept(id_, "a" * 500, "V", f"x{id_}") for id_ in range(100, 2500)]
    with pytest.raises(FileError, match=r"CONCEPT.csv: line 2,?407"):
        load(cut("CONCEPT", 24, commas=True, CONCEPT=rows), tmp_path)


@examples(20)
@given(st.data(), st.booleans())
def test_fuzz_a_damaged_file_is_read_or_refused(tmp_path_factory, choice, commas):
    files, folder = download(commas=commas), tmp_path_factory.mktemp("omop")
    name = choice.draw(st.sampled_from(sorted(files)))
    files[name] = choice.draw(damaged(files[name]))
    reads_or_refuses(lambda: load(files, folder))


@pytest.mark.filterwarnings("ignore:.*no edge between them")
@examples(15)
@given(
    st.sets(st.tuples(*[st.integers(1, 9)] * 2), min_size=8), st.sets(st.integers(2, 9), max_size=3)
)
def test_fuzz_an_extract_of_ancestors_keeps_the_order_with_no_needless_edge(
    tmp_path_factory, ends, absent
):
    graph = nx.DiGraph((max(pair), min(pair)) for pair in ends if pair[0] != pair[1])
    levels = [
        (a, d, n) for d, up in nx.all_pairs_shortest_path_length(graph) for a, n in up.items()
    ]
    rows = {
        "CONCEPT": [concept(id_, "a", "V", f"x{id_}") for id_ in set(range(1, 10)) - absent],
        "CONCEPT_ANCESTOR": [[*row, row[2]] for row in levels],
    }
    order = nx.DiGraph((d, a) for a, d, n in levels if n and absent.isdisjoint([a, d]))
    edges = {*nx.transitive_reduction(order).edges, *(graph.edges & order.edges)}
    omop = load(download(rows, CONCEPT_RELATIONSHIP=None), tmp_path_factory.mktemp("omop"))
    assert edges_of(omop) == {(str(child), str(parent)) for child, parent in edges}

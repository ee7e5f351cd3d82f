import gzip
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import read_annotations
from ontokit.util.messages import collect_warnings
from tests.fuzzing import examples, reads_or_refuses
from tests.linking.samples import GO_FORMATS, SAVERS, go_rows
from tests.text.samples import files, written

HPOA = """#description: "made up, for a test"
database_id\tdisease_name\tqualifier\thpo_id\tfrequency\taspect
OMIM:1\tOne\t\tX:1\t1/2\tP
OMIM:1\tOne\t\tX:1\t10%\tP
OMIM:1\tOne\t\tX:2\t\tI
OMIM:2\tTwo\tNOT\tX:3\t\tP
OMIM:2\tTwo\t\tX:4\t0/12\tP
OMIM:2\tTwo\t\tX:5\tHP:0040285\tP
ORPHA:3\tThree\t\tX:6\t0.5%\tP
"""


def gaf(*rows):
    return "!gaf-version: 2.2\n" + "".join(
        f'DB\t{id_}\t"sym\t{qualifier}\t{term}\tref\tIEA\t\t{aspect}' + "\t" * 8 + "\n"
        for id_, qualifier, term, aspect in rows
    )


def test_hpoa(write):
    path = write("phenotype.hpoa", HPOA)
    with pytest.warns(ontokit.OntokitWarning) as caught:
        assert read_annotations(path) == {
            "OMIM:1": ["X:1", "X:2"],
            "OMIM:2": [],
            "ORPHA:3": ["X:6"],
        }
    assert "1 negated row" in str(caught[0].message)
    assert "2 zero-frequency rows" in str(caught[1].message)
    assert read_annotations(path, database="omim", aspect="I") == {"OMIM:1": ["X:2"]}
    with pytest.raises(ontokit.OptionError, match="'OMIM', 'ORPHA'"):
        read_annotations(path, database="ORPHANET")


def test_gaf(write):
    text = gaf(
        ("a", "enables", "GO:1", "F"), ("a", "NOT|enables", "GO:2", "F"), ("b", "", "GO:3", "P")
    )
    with pytest.warns(ontokit.OntokitWarning, match="1 negated row"):
        assert read_annotations(write("g.gz", gzip.compress(text.encode())), aspect="F") == {
            "DB:a": ["GO:1"]
        }
    with pytest.raises(ontokit.FileError, match="line 4: 7 cells"):
        read_annotations(write("g.gaf", text[:-12]))


def test_tables(write, icd):
    assert read_annotations(write("t.csv", "who;what\n007;a|b\n007;c\n")) == {
        "007": ["a", "b", "c"]
    }
    path = write("t.csv", "n,stay,dx\n1,s,4280\n2,t,486\n")
    assert read_annotations(path, icd, group_by="stay", column="dx") == {
        "s": ["428.0"],
        "t": ["486"],
    }
    with pytest.warns(ontokit.OntokitWarning, match="1 term outside the chosen root"):
        assert (
            read_annotations(
                path, ontokit.load("icd9cm", root="428"), group_by="stay", column="dx"
            )["t"]
            == []
        )
    with pytest.raises(ontokit.FileError, match="group_by="):
        read_annotations(path)
    with pytest.raises(ontokit.FileError, match="looks like data"):
        read_annotations(write("t.csv", "s,4280\nt,486\n"))


def test_a_disease_is_found_by_its_own_findings(data):
    hpo = ontokit.load(data / "hierarchies/hp.obo.xz")
    diseases = read_annotations(data / "hierarchies/hp-omim.tsv.gz", hpo)
    assert len(diseases) == 8_359
    index = ontokit.Similarity(hpo, "lin", annotations=diseases).index(diseases)
    assert index.search(diseases["OMIM:154700"][::2], k=1).key[0] == "OMIM:154700"


def read(path, *arguments, **options):
    """The annotations, and all the warnings as one text."""
    with collect_warnings() as messages:
        return read_annotations(path, *arguments, **options), "\n".join(messages)


FACTS = [("a", "", 1, "F"), ("a", "NOT", 2, "F"), ("b", "", 3, "P"), ("", "", 4, "P")]
FACTS += [("c", "not", 5, "C")]
EXPECTED = {"DB:a": ["GO:0000001"], "DB:b": ["GO:0000003"], "DB:c": []}


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("kind", GO_FORMATS)
@pytest.mark.parametrize("has_version", [True, False])
def test_go_files_however_they_are_saved(write, kind, save, has_version):
    path = write("file", SAVERS[save](go_rows(kind, FACTS)[not has_version :]))
    found, warnings = read(path)
    assert found == EXPECTED
    assert "2 negated rows" in warnings
    assert f"1 row with no id, the first at line {4 + has_version}" in warnings


@pytest.mark.parametrize("kind", GO_FORMATS)
def test_the_options_apply_to_go_files(write, kind):
    path = write("file", SAVERS["plain"](go_rows(kind, FACTS)))
    assert read(path, aspect="p", database="db")[0] == {"DB:b": ["GO:0000003"]}
    assert read(path, group_by="assigned by")[0] == {"ME": [f"GO:000000{n}" for n in (1, 3, 4)]}
    assert read(path, column="DB_Reference")[0]["DB:a"] == ["PMID:1"]
    found, warnings = read(path, group_by="gene")
    assert found == EXPECTED
    assert "group_by= is not used" in warnings


def test_a_header_and_a_title_that_were_added_to_a_gaf(write):
    rows = [["My genes"], [f"V{n}" for n in range(1, 18)], *go_rows("gaf", FACTS)[1:]]
    path = write("file", SAVERS["comma"](rows))
    found, warnings = read(path)
    assert found == EXPECTED
    assert "skipped 1 line above the annotations" in warnings
    assert read(path, group_by="V2", column="V5")[0]["a"] == ["GO:0000001"]


def test_a_gaf_row_with_no_term_or_no_aspect(write):
    path = write("g.gaf", gaf(("a", "", "", "F"), ("b", "", "PO:1", ""), ("c", "", "PO:2", "F")))
    found, warnings = read(path, aspect="F")
    assert found == {"DB:a": [], "DB:c": ["PO:2"]}
    assert "1 row with no term, the first at line 2" in warnings
    assert "1 row with no aspect, the first at line 3" in warnings


def test_a_gaf_row_with_a_stray_tab(write):
    found, warnings = read(write("g.gaf", gaf(("a", "\tNOT", "GO:1", "F"), ("b", "", "GO:2", "F"))))
    assert found == {"DB:a": [], "DB:b": ["GO:2"]}
    assert "1 row with no term, the first at line 2" in warnings


def test_a_wide_table_is_not_taken_for_a_gaf(write):
    header = "a,b,c,d,go,qualifier,g,h,i,j,k,l,m,n,gene\n"
    path = write("t.csv", header + "a,b,c,d,GO:0000001,NOT,g,h,i,j,k,l,m,n,x\n")
    assert read(path, group_by="gene", column="go")[0] == {"x": []}


def test_an_hpoa_with_its_columns_moved_and_full_width_letters(write):
    text = "hpo_id,qualifier,disease_name,database_id\nX:1,\uff2e\uff2f\uff34,A,D:1\nX:2,,A,D:1\n"
    assert read(write("t.csv", text))[0] == {"D:1": ["X:2"]}


def test_the_other_version_of_gpad_never_hides_a_negation(write):
    old, new = go_rows("gpad 1", FACTS), go_rows("gpad 2", FACTS)
    assert read(write("file", SAVERS["plain"](old[:1] + new[1:])))[0] == EXPECTED
    with pytest.raises(ontokit.FileError, match="line 2.* a file of its own"):
        read(write("file", SAVERS["plain"](old + new)))


@pytest.mark.parametrize("save", SAVERS)
def test_an_hpoa_however_it_is_saved(write, save):
    rows = [line.split("\t") for line in HPOA.splitlines()]
    rows += [["ORPHA:3", "Three", "", "X:7", zero, "P"] for zero in ("0,00 %", "0", "0 of 3")]
    rows += [["", "Four", "", "X:8", "2-Jan", "P"]]
    path = write("file", SAVERS[save](rows))
    found, warnings = read(path)
    assert found == {"OMIM:1": ["X:1", "X:2"], "OMIM:2": [], "ORPHA:3": ["X:6"]}
    assert "1 row with no id" in warnings
    assert read(path, group_by="disease_name", database="ORPHA")[0] == {"Three": ["X:6"]}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "ncbi_gene_id\tgene_symbol\thpo_id\thpo_name\tfrequency\tdisease_id",
            "{0}\tSYM\t{1}\tName\t{2}\t{3}",
        ),
        (
            "#Format: entrez-gene-id<tab>entrez-gene-symbol<tab>HPO-Term-Name<tab>HPO-Term-ID<tab>"
            "Frequency-Raw<tab>Frequency-HPO<tab>disease-ID for link",
            "{0}\tSYM\t{1}\tName\t\t{2}\t{3}",
        ),
    ],
)
def test_genes_to_phenotype(write, header, row):
    facts = [(7, "HP:1", "-", "OMIM:1"), (7, "HP:2", "HP:0040285", "OMIM:1")]
    facts += [(8, "HP:3", "1/2", "ORPHA:2")]
    path = write("genes.txt", "\n".join([header, *(row.format(*fact) for fact in facts)]))
    assert read(path)[0] == {"7": ["HP:1"], "8": ["HP:3"]}
    assert read(path, database="ORPHA")[0] == {"8": ["HP:3"]}


def test_phenotype_to_genes(write):
    text = "hpo_id\thpo_name\tncbi_gene_id\tgene_symbol\tdisease_id\n"
    path = write("p.txt", text + "HP:1\tOne\t7\tA\tOMIM:1\nHP:1\tOne\t8\t-\tOMIM:2\n")
    assert read_annotations(path) == {"7": ["HP:1"], "8": ["HP:1"]}
    assert read_annotations(path, group_by="disease_id") == {"OMIM:1": ["HP:1"], "OMIM:2": ["HP:1"]}
    with pytest.warns(ontokit.OntokitWarning, match="1 row with no id"):
        assert read_annotations(path, group_by="gene_symbol") == {"A": ["HP:1"]}


def test_a_table_of_patients_is_not_taken_for_one_of_genes(write):
    with pytest.raises(ontokit.FileError, match="cannot tell"):
        read_annotations(write("t.csv", "patient,ncbi_gene_id,hpo_id\np,7,HP:1\n"))


def test_on_unmatched_needs_an_ontology(write):
    with pytest.warns(ontokit.OntokitWarning, match="on_unmatched= is not used"):
        read_annotations(write("t.csv", "who,what\na,b\n"), on_unmatched="ignore")


def test_on_unmatched_applies_to_the_annotations_for_ic(write, cli):
    write("sets.csv", "who,dx\na,4280\nb,4281\n")
    write("ic.csv", "who,dx\na,4280\nb,4281\nc,486|junk\n")
    command = "nearest-sets icd9cm sets.csv -m lin --annotations ic.csv --on-unmatched ignore"
    run = cli(*command.split())
    assert float(run.out.splitlines()[1].split(",")[2]) == pytest.approx(log(3 / 2) / log(3), 1e-3)


SAMPLES = [HPOA, "who;what\n007;4280|486\n", "#Format: HPO-id<tab>x<tab>Gene-ID\nHP:1\tx\t7\n"]
SAMPLES += [SAVERS[s](go_rows(kind, FACTS)) for kind in GO_FORMATS for s in ("plain", "comma")]
OPTIONS = [{}, {}, {"aspect": "P"}, {"database": "DB"}, {"group_by": "DB"}, {"column": "*id"}]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory, icd):
    path = written(tmp_path_factory.mktemp("fuzz") / "file", gzip.compress(b"a,b\nc,4280\n"))
    assert read_annotations(path, icd) == {"c": ["428.0"]}
    return path


@examples(25)
@given(files(*SAMPLES), st.sampled_from(OPTIONS), st.booleans())
def test_fuzz_any_bytes_are_read_or_refused(scratch, icd, content, options, is_linked):
    written(scratch, content)
    linking = {"source": icd, "on_unmatched": "ignore"} if is_linked else {}
    reads_or_refuses(lambda: read_annotations(scratch, **linking, **options))


NAMES = st.text("aNOT0é漢 ,;'\"#!=.-_/", max_size=6).map("g{}x".format)


@examples(15)
@given(
    st.lists(st.tuples(NAMES, st.sampled_from(["", "NOT"]), st.integers(1, 9)), min_size=1),
    st.sampled_from([*GO_FORMATS, "hpoa", "table"]),
    st.sampled_from([name for name in SAVERS if name != "xlsx"]),
)
def test_fuzz_annotations_read_back(scratch, facts, kind, save):
    expected = {f"DB:{name}": {} for name, _, _ in facts}
    for name, negation, term in facts:
        expected[f"DB:{name}"] |= {} if negation else {f"GO:{term:07}": None}
    rows = [[f"DB:{name}", negation, f"GO:{term:07}"] for name, negation, term in facts]
    options = {"group_by": "who", "column": "what"} if kind == "table" else {}
    if kind in GO_FORMATS:
        rows = go_rows(kind, [(*fact, "P") for fact in facts])
    else:
        rows.insert(
            0, ["who", "negation", "what"] if options else ["database_id", "qualifier", "hpo_id"]
        )
    found = read(written(scratch, SAVERS[save](rows)), **options)[0]
    assert found == {entity: list(terms) for entity, terms in expected.items()}

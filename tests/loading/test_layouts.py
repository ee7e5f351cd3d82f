import pandas as pd
import pytest

import ontokit
from tests.helpers import edges_of


@pytest.fixture
def table(write):
    return lambda text, **options: ontokit.load(
        write("h.csv", text.replace("/", "\n") + "\n"), **options
    )


def labelled(ontology):
    order = ontology.poset
    return " ".join(sorted(f"{order.label(c)}<{order.label(p)}" for c, p in edges_of(order)))


@pytest.mark.parametrize(
    "text",
    [
        "child,parent/a,p/b,p/p,r",
        "Parent;Child/p;a/p;b/r;p",
        "thing,parent/a,p/b,p/p,r",
        "My taxonomy, 2024//id,name,parent_id/1,r,/2,p,1/3,a,2/4,b,2",
        "id,name,parent_id/1,r,/2,p,1.0/3,a,2.0/4,b,2.0",
        "id,name,parent/1,r,/2,p,r/3,a,p/4,b,p",
        "row_id,Category Code,Parent Name,Parent Code,Title/1,R,,,r/2,P,r,R,p/3,A,p,P,a/4,B,p,P,b",
        "level 1,level 2,level 3/r,p,a/r,p,b",
        "Tier 3\tTier 1\tTier 2/a\tr\tp/b\tr\tp",
        "L1,L2,L3/r,,/,p,/,,a/,,b",
        "id,level1,level2,level3/1,r,,/3,r,p,a/4,r,p,b",
        "sku id,name,category,subcategory/1,a,r,p/2,b,r,p",
        "level1_code,level1_name,level2_code,level2_name,level3_code,level3_name/1,r,11,p,111,a/1,r,11,p,112,b",
        "id,parent_id,name,full_name/1,,r,r/2,1,p,r > p/3,2,a,r > p > a/4,2,b,r > p > b",
        "id,name/1,r/2,r > p/3,r > p > a/4,r > p > b",
        "id,name,path/1,r,1/2,p,1 > 2/3,a,1 > 2 > 3/4,b,1 > 2 > 4",
        "id,name,parent1,parent2/1,r,,/2,p,,1/3,a,2,/4,b,,2",
        "Category,Subcategory 1,Subcategory 2/r,p,a/r,p,b",
        "Main Category,Sub Category,Sub Sub Category/r,p,a/r,p,b",
        "Category,Subcategory,Product/r,p,a/r,p,b",
        "Level 1 Code,Level 1,Level 2 Code,Level 2,Code,Name/1,r,11,p,111,a/1,r,11,p,112,b",
        "level1,level2,level3,parental_rating,Description/r,p,a,PG,Long text/r,p,b,R,More",
        "r > p > a/r>p >b/r\u00a0>\u00a0p",
        "r > p > a,12/r > p > b,13",
        "code,title/10,r/10.1,p/10.1.1,a/10.1.2,b",
        "family,genus,species/r,p,a/r,p,b",
        "r > p > a/r > p > b",
        "# Version: 1/r/r > p/r > p > a/# note/r > p > b",
        "r>p>a/r>p>b",
        "path/r > p > a/r > p > b",
        "1 - r/2 - r > p/3 - r > p > a/4 - r > p > b",
        "3\tr > p > a/4\tr > p > b",
        "id,path/3,r > p > a/4,r > p > b",
        "path,count/r > p > a,5/r > p > b,6",
        "code,title/1,r/11,p/111,a/112,b",
        "code,title/31-33,r/321,p/3211,a/3212,b",
        "code,title/A00-B99,r/A00-A09,p/A01,a/A02,b",
        "code,title/1,r/1.1,p/1.1.1,a/1.1.10,b",
    ],
)
def test_a_plain_layout_is_guessed(table, text):
    assert labelled(table(text)) == "a<p b<p p<r"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x,y/a,p/b,p/p,r", {"id_column": "X", "parent_column": "y"}),
        ("x,y,z/r,p,a/r,p,b", {"level_columns": "x..z"}),
        ("x,y/r|p|a,1/r|p|b,2", {"path_column": "x"}),
        ("x,y/111,a/1,r/112,b/11,p", {"layout": "prefixes", "id_column": "x", "label_column": "y"}),
    ],
)
def test_otherwise_the_error_names_the_columns_and_the_options(table, text, options):
    with pytest.raises(ontokit.FileError, match=r"'x', 'y'.*\n.*parent_column="):
        table(text)
    assert labelled(table(text, **options)) == "a<p b<p p<r"


def test_row_numbers_are_no_prefixes(table):
    with pytest.raises(ontokit.FileError, match="layout"):
        table("id,name/" + "/".join(f"{n},n{n}" for n in range(1, 300)))


def test_codes_stay_strings(table):
    assert edges_of(table("child,parent/007,NA/1E5,007/7,NA")) == {
        ("007", "NA"),
        ("1E5", "007"),
        ("7", "NA"),
    }


def test_leading_ids_are_the_ids_and_commas_stay_in_labels(table):
    order = table("1 - Food, Drink/22 - Food, Drink > Tea").poset
    assert (order.parents("22"), order.label("1")) == (["1"], "Food, Drink")
    assert table("Food, Drink/3D Printers > Resin/3D Printers > Wax").poset.roots == [
        "3D Printers",
        "Food, Drink",
    ]


def test_several_parents_in_a_cell(table):
    assert table('id,parents/p,/q,/a,p|q/b,"p, q"').poset.children("q") == ["a", "b"]


def test_the_parent_column_wins_with_a_warning(table):
    with pytest.warns(ontokit.OntokitWarning, match="disagree in 1 row .*'3'"):
        ontology = table("id,parent,name,tier 1,tier 2/1,,r,r,/2,,q,q,/3,1,a,q,a")
    assert labelled(ontology) == "a<r"


def test_marks_for_no_parent_and_unknown_parents_are_reported(table):
    with pytest.warns(ontokit.OntokitWarning, match="'0' in 'parent' to mean no parent"):
        assert table("id,parent,name/1,0,r/2,1,a").poset.roots == ["1"]
    with pytest.warns(ontokit.OntokitWarning, match="line 3.*no row has the id '9'"):
        assert table("id,parent,name/1,,r/2,9,a").report.undeclared == ["9"]


def test_namesakes_stay_apart(table):
    assert table("men > shoes/women > shoes").poset.parents("men > shoes") == ["men"]
    assert len(table("level1,level2/p,Other/q,Other").poset) == 4
    order = table("level1,level2,level3/men,shoes,boots/women,shoes,heels").poset
    assert order.ancestors("heels") == ["heels", "women", "women > shoes"]


def test_a_label_repeated_with_all_its_children_is_one_concept(table):
    text = "level1,level2,level3/p,x,a/q,x,a"
    with pytest.warns(ontokit.OntokitWarning, match="one concept with several parents"):
        assert labelled(table(text)) == "a<x x<p x<q"
    assert len(table(text, same_label="separate").poset) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,parent,name/1,,r/,1,a", "line 3, column 'id': the id is empty"),
        ("id,parent,name/1,,r/2,1,a/2,1,b", "line 4, column 'name': '2' is 'b' here"),
        ("id,parent,name/01,,r/02,1,a", "line 3.*no id '1', but there is '01'"),
        ("id,parent,name/1,,r/2,,r/3,r,a", "line 4.*label of 2 rows"),
        ("r > p/r >  > a", "line 2.*empty step"),
        ("id,parent", "no rows"),
    ],
)
def test_bad_tables(table, text, message):
    with pytest.raises(ontokit.FileError, match=f"h.csv: .*{message}"):
        table(text)


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "frame"])
def test_numeric_ids_with_gaps(tmp_path, kind):
    frame = pd.DataFrame({"id": [1, 2], "parent_id": [None, 1.0], "name": ["r", "a"]})
    frame.to_excel(tmp_path / "h.xlsx", index=False)
    frame.to_parquet(tmp_path / "h.parquet")
    assert edges_of(ontokit.load(frame if kind == "frame" else tmp_path / f"h.{kind}")) == {
        ("2", "1")
    }


def test_labels_may_hold_the_path_separator(table):
    ontology = table("id,name,parent/1,Age,/2,Age <= 65,1/3,Age > 65,1")
    assert labelled(ontology) == "Age <= 65<Age Age > 65<Age"


def test_an_outline_that_counts_past_nine(table):
    assert table("code,title/10,a/10.1,b/10.2,c/10.10,d").poset.parents("10.10") == ["10"]
    assert table("code,title/345,a/345.1,b/345.10,c/345.2,d").poset.parents("345.10") == ["345.1"]


def test_doubtful_level_cells_draw_a_warning(table):
    with pytest.warns(ontokit.OntokitWarning, match="'NULL' in the level columns"):
        assert table("level1,level2/r,a/q,NULL").poset.concepts == ["a", "q", "r"]
    with pytest.warns(ontokit.OntokitWarning, match="'Food', 'food' differ only in form"):
        table("level1,level2/Food,a/food,b")

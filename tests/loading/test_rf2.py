"""The rows are made up, to the layout in the SNOMED CT Release File Specification."""

import csv
import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import FileError, OntokitWarning, OptionError, UnknownConceptError
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import edges_of
from tests.text.samples import zipped

IS_A, INFERRED, STATED = "116680003", "900000000000011006", "900000000000010007"
FULL_NAME, SYNONYM = "900000000000003001", "900000000000013009"
PREFERRED, ACCEPTABLE = "900000000000548007", "900000000000549004"
US, GB, SWEDISH = "900000000000509007", "900000000000508004", "46011000052107"
REPLACED_BY, SAME_AS, POSSIBLY = "900000000000526001", "900000000000527005", "900000000000523009"
MODULE, OTHER = "900000000000207008", "900000000000074008"
TOP, GROWTH, LONG, SITE, OLD = "100001", "100002", "999000011000000103", "100004", "100005"

FILES = {
    "concepts": ("sct2_Concept_{}", "definitionStatusId"),
    "terms": ("sct2_Description_{}-en", "conceptId languageCode typeId term caseSignificanceId"),
    "links": (
        "sct2_Relationship_{}",
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
    ),
    "dialects": ("der2_cRefset_Language{}-en", "refsetId referencedComponentId acceptabilityId"),
    "history": ("der2_cRefset_Association{}", "refsetId referencedComponentId targetComponentId"),
}


def row(id_, *cells, active=1, date="20200131"):
    return "\t".join(map(str, [id_, date, active, MODULE, *cells])) + "\r\n"


def term(id_, concept, text, kind=SYNONYM, language="en", **state):
    return row(id_, concept, language, kind, text, OTHER, **state)


def link(id_, child, parent, kind=IS_A, origin=INFERRED, **state):
    return row(id_, child, parent, 0, kind, origin, OTHER, **state)


ROWS = {
    "concepts": [row(c, OTHER) for c in (TOP, GROWTH, LONG, SITE)] + [row(OLD, OTHER, active=0)],
    "terms": [
        term(11, TOP, "Thing (thing)", FULL_NAME),
        term(12, GROWTH, "Growth (disorder)", FULL_NAME),
        term(13, GROWTH, "Lump"),
        term(14, GROWTH, "Tumour"),
        term(15, GROWTH, "Tumor"),
        term(16, GROWTH, "Tumör", language="sv"),
        term(17, GROWTH, "Withdrawn", active=0),
        term(18, LONG, '"Odd" 5" growth'),
        term(19, SITE, "Found in"),
    ],
    "links": [
        link(21, GROWTH, TOP),
        link(22, LONG, GROWTH),
        link(23, SITE, TOP),
        link(24, LONG, TOP, active=0),
        link(25, SITE, GROWTH, origin=STATED),
        link(26, LONG, SITE, kind=SITE),
    ],
    "dialects": [
        row("a", US, 12, PREFERRED),
        row("b", US, 13, ACCEPTABLE),
        row("c", GB, 14, PREFERRED),
        row("d", US, 15, PREFERRED),
        row("e", SWEDISH, 16, PREFERRED),
        row("f", US, 13, PREFERRED, active=0),
    ],
    "history": [row("g", REPLACED_BY, OLD, GROWTH)],
}
EDGES = {(GROWTH, TOP), (LONG, GROWTH), (SITE, TOP)}


def release(kind="Snapshot", suffix="INT_20200131", base=ROWS, **changes):
    """The files by name. ``changes`` adds rows to a table, or with None leaves it out."""
    files = {}
    for table, (name, columns) in FILES.items():
        if (added := changes.get(table, [])) is not None:
            header = "\t".join(f"id effectiveTime active moduleId {columns}".split()) + "\r\n"
            text = header + "".join(base.get(table, []) + added)
            files[f"{kind}/{name.format(kind)}_{suffix}.txt"] = text
    return files


def load(files, folder, **options):
    (folder / "release.zip").write_bytes(zipped(files))
    return ontokit.load(folder / "release.zip", cache=False, **options)


def edited(part, change):
    return {name: change(text) if part in name else text for name, text in release().items()}


def test_the_sample_is_as_a_plain_reading_gives(data, tmp_path):
    path = data / "terminologies" / "rf2-dummy.zip"
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)

    def active(pattern):
        text = next(tmp_path.rglob(f"*{pattern}Snapshot*")).read_text("utf-8")
        rows = csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE)
        return [r for r in rows if r["active"] == "1"]

    concepts = {r["id"] for r in active("_Concept_")}
    links = [r for r in active("_Relationship_") if r["typeId"] == IS_A]
    edges = {(r["sourceId"], r["destinationId"]) for r in links}
    members = [r for r in active("_Language") if r["acceptabilityId"] == PREFERRED]
    preferred = {r["referencedComponentId"] for r in members if r["refsetId"] == GB}
    terms = [r for r in active("_Description_") if r["id"] in preferred and r["typeId"] == SYNONYM]
    labels = {r["conceptId"]: r["term"] for r in terms if r["conceptId"] in concepts}
    assert (len(concepts), len(edges)) == (101, 113)
    assert len(labels) > 50
    for source in (path, tmp_path):
        poset = ontokit.load(source).poset
        assert (set(poset), edges_of(poset)) == (concepts, edges)
        assert {concept: poset.label(concept) for concept in labels} == labels
        assert poset.label("246188002") == poset.label("404684003")


@pytest.mark.parametrize("encode", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_a_folder_gives_active_concepts_and_inferred_is_a(write, tmp_path, encode):
    for name, text in release().items():
        write(name, encode(text))
    write("Readme_en.txt", "Not a table")
    snomed = ontokit.load(tmp_path)
    assert (set(snomed.poset), edges_of(snomed)) == ({TOP, GROWTH, LONG, SITE}, EDGES)
    assert list(map(snomed.poset.label, [TOP, LONG])) == ["Thing (thing)", '"Odd" 5" growth']
    for name in ("Lump", "Growth (disorder)", "Tumör", f"http://snomed.info/id/{GROWTH}", OLD):
        assert snomed.poset.label(name) == "Tumor"
    with pytest.raises(UnknownConceptError):
        snomed.poset.label("Withdrawn")
    assert "Left out 1 relationship, as not inferred." in snomed.report.notes
    assert "1 relationship of the types 'Found in'" in str(snomed.report)


@pytest.mark.parametrize(
    ("language", "label", "note"),
    [
        ("en-US", "Tumor", ""),
        ("en_GB", "Tumour", ""),
        ("en-AU", "Tumour", ""),
        (GB, "Tumour", ""),
        ("sv-SE", "Tumör", ""),
        ("en-CA", "Tumor", "no language reference set for 'en-CA'"),
        ("fr", "Tumor", "No label is in 'fr'"),
    ],
)
def test_the_label_is_the_preferred_term_of_the_dialect(tmp_path, language, label, note):
    snomed = load(release(), tmp_path, language=language)
    assert snomed.poset.label(GROWTH) == label
    assert note in str(snomed.report)


def test_full_alone_gives_the_latest_row_of_each_id(tmp_path):
    files = release(
        "Full",
        concepts=[row(OLD, OTHER, date="20100131"), row(SITE, OTHER, active=0, date="20210131")],
        links=[link(22, LONG, GROWTH, active=0, date=""), link(24, LONG, TOP, date="20210131")],
        terms=[term(15, GROWTH, "Tumr", date="20020131")],
    )
    snomed = load(files, tmp_path)
    assert edges_of(snomed) == {(GROWTH, TOP), (LONG, TOP)}
    assert snomed.poset.label(OLD) == "Tumor"
    assert edges_of(load(files | release() | release("Delta"), tmp_path)) == EDGES


def test_an_extension_adds_to_its_edition_and_overrides_it(write):
    later = {"date": "20200531"}
    links = [
        link(23, SITE, TOP, active=0, **later),
        link(31, SITE, "200001"),
        link(32, 200001, TOP),
    ]
    extension = release("Snapshot", "SE_20200531", {}, concepts=[row(200001, OTHER)], links=links)
    files = [write("a.zip", zipped(extension)), write("b.zip", zipped(release()))]
    edges = EDGES - {(SITE, TOP)} | {(SITE, "200001"), ("200001", TOP)}
    assert edges_of(ontokit.load(files)) == edges_of(ontokit.load(files[0].parent)) == edges
    with pytest.warns(OntokitWarning, match="Load an extension with its edition"):
        ontokit.load(files[0])


def test_a_stated_row_places_a_concept_that_has_no_inferred_parent(tmp_path):
    files = release(concepts=[row(100006, OTHER)], links=[link(31, 100006, TOP, origin=STATED)])
    snomed = load(files, tmp_path)
    assert edges_of(snomed) == EDGES | {("100006", TOP)}
    assert "have no inferred one: 100006." in str(snomed.report)


def test_only_certain_associations_give_replacements(tmp_path):
    concepts = [row(id_, OTHER, active=0) for id_ in (100006, 100007)]
    history = [row("h", SAME_AS, 100006, OLD), row("i", POSSIBLY, 100007, TOP)]
    history.append(row("j", SAME_AS, 100007, SITE, active=0))
    history.append(row("k", "900000000000528000", 100007, SITE))  # WAS A
    loaded = load(release(concepts=concepts, history=history), tmp_path)
    assert loaded.report.obsolete == {OLD: [GROWTH], "100006": [GROWTH], "100007": []}
    assert "Left out 1 association" in str(loaded.report)
    assert loaded.poset.names.obsolete["100007"].consider == [TOP]


def test_text_definitions_and_languages(tmp_path):
    files = release()
    name = next(name for name in files if "_Description_" in name)
    rows = [
        term(900001, GROWTH, "A mass.", "900000000000550004"),
        term(900002, GROWTH, "A former text.", "900000000000550004", active=0),
    ]
    header = files[name].splitlines(keepends=True)[0]
    files[name.replace("Description", "TextDefinition")] = header + "".join(rows)
    growth = load(files, tmp_path)[GROWTH]
    assert (growth.definition, growth.names[0]) == ("A mass.", ("Tumor", "en", "preferred"))
    assert "Tumör" in {name.text for name in growth.names} - set(growth.synonyms)


def test_relations_follows_an_attribute_by_name_or_id(tmp_path):
    for name in ("found_in", SITE):
        assert edges_of(load(release(), tmp_path, relations=name)) == EDGES | {(LONG, SITE)}
    with pytest.raises(OptionError, match="must name one of 'Found in'"):
        load(release(), tmp_path, relations="part_of")


def test_rows_that_name_absent_concepts_are_reported(tmp_path):
    snomed = load(release(links=[link(31, TOP, 777777)], terms=[term(32, 888888, "x")]), tmp_path)
    assert edges_of(snomed) == EDGES
    report = str(snomed.report)
    assert "1 of 4 rows of relationships that name absent concepts, such as 777777." in report
    assert "rows of descriptions that name absent concepts, such as 888888." in report


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (release("Delta"), "Delta holds only the changes"),
        (release(concepts=None), "needs the file sct2_Concept_Snapshot"),
        (release(terms=None), "needs the file sct2_Description_Snapshot"),
        (
            {name.replace("_Rel", "_StatedRel"): text for name, text in release().items()},
            "needs the file sct2_Relationship_Snapshot",
        ),
        (edited("Relationship", lambda text: text[:-30]), r"Relationship_\S+: line 7: 9 cells"),
        (edited("Language", lambda text: text[:-5]), r"Language\S+: line 7: the file stops"),
        (edited("Language", lambda text: ""), r"Language\S+: expected a header"),
        (edited("Concept", lambda text: text.replace(LONG, "9.99E+17")), "line 4: id is '9.99E"),
        (edited("Description", lambda text: text.replace("Lump", "a\tb")), "line 4: 10 cells"),
    ],
)
def test_a_missing_file_or_broken_row_is_named(tmp_path, files, message):
    with pytest.raises(FileError, match=message):
        load(files, tmp_path)


def test_lines_are_counted_across_batches_and_a_last_line_end_is_optional(tmp_path, monkeypatch):
    monkeypatch.setattr("ontokit.loading.release_tables.BATCH_LINES", 2)
    assert edges_of(load(edited("", str.rstrip), tmp_path)) == EDGES
    with pytest.raises(FileError, match="line 10: 1 cell,"):
        load(edited("Concept", lambda text: text + "\r\n\r\n\r\n1000"), tmp_path)


@examples(20)
@given(st.data())
def test_fuzz_a_damaged_file_is_read_or_refused(tmp_path_factory, choice):
    files, folder = release(), tmp_path_factory.mktemp("rf2")
    name = choice.draw(st.sampled_from(sorted(files)))
    files[name] = choice.draw(damaged(files[name]))
    reads_or_refuses(lambda: load(files, folder))


@examples(10)
@given(st.lists(st.tuples(st.integers(0, 99), st.text('ab"\\,;é ', min_size=1)), max_size=8))
def test_fuzz_any_tree_comes_back(tmp_path_factory, nodes):
    labels = {str(10**17 + n): f"{text}{n}".strip() for n, (_, text) in enumerate(nodes)}
    ids = [TOP, *labels]
    edges = {(ids[n + 1], ids[above % (n + 1)]) for n, (above, _) in enumerate(nodes)}
    rows = {
        "concepts": [row(id_, OTHER) for id_ in ids],
        "terms": [term(id_, id_, text) for id_, text in labels.items()],
        "links": [link(child, child, parent) for child, parent in edges],
    }
    poset = load(release(base=rows), tmp_path_factory.mktemp("rf2")).poset
    assert (edges_of(poset), {id_: poset.label(id_) for id_ in labels}) == (edges, labels)


def test_a_missing_file_is_laid_to_the_folder_and_not_to_another_file(tmp_path):
    for name in ("Terminology/sct2_Concept", "Refset/der2_cRefset_Language"):
        path = tmp_path / f"release/{name}_Snapshot_INT_20200131.txt"
        path.parent.mkdir(parents=True)
        path.write_text("id\teffectiveTime\tactive\n")
    with pytest.raises(FileError, match="release: SNOMED CT also needs the file sct2_Description"):
        ontokit.load(tmp_path / "release")

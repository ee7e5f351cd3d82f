"""The resources are made up, to the definition of CodeSystem in FHIR R4 and R5."""

import gzip
import json
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from ontokit import AmbiguousConceptError, FileError, OntokitWarning, UnknownConceptError
from tests.fuzzing import damaged, examples, reads_or_refuses
from tests.helpers import edges_of, pairs

URL = "http://example.org/CodeSystem/pets"


def concept(code, *below, **properties):
    kinds = {str: "valueCode", bool: "valueBoolean", dict: "valueCoding"}
    listed = [{"code": name, kinds[type(value)]: value} for name, value in properties.items()]
    return {"code": code, "display": f"The {code}", "property": listed, "concept": list(below)}


def system(*concepts, **fields):
    fields = {"url": URL, "content": "complete", **fields}
    return {"resourceType": "CodeSystem", **fields, "concept": list(concepts)}


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}


def as_xml(value, name=""):
    if isinstance(value, list):
        return "".join(as_xml(each, name) for each in value)
    if not isinstance(value, dict):
        return (
            f"<{name} value={quoteattr(value if isinstance(value, str) else json.dumps(value))}/>"
        )
    url = f" url={quoteattr(value['url'])}" if name == "extension" else ""
    skipped = ("resourceType", "url" if url else "")
    inner = "".join(as_xml(each, key) for key, each in value.items() if key not in skipped)
    if kind := value.get("resourceType"):
        inner = f'<{kind} xmlns="http://hl7.org/fhir">{inner}</{kind}>'
    return f"<{name}{url}>{inner}</{name}>" if name else inner


@pytest.fixture(params=[json.dumps, as_xml])
def load(request, write):
    return lambda resource, **options: ontokit.load(write("cs", request.param(resource)), **options)


PETS = system(
    concept("pet", concept("dog", child="pug"), concept("01")),
    concept("pug", synonym="mops"),
    concept("cat", parent="pet", partOf="dog", status="active"),
    concept("manx", subsumedBy="cat", above={"system": URL, "code": "01"}),
    property=[{"code": "above", "uri": "http://hl7.org/fhir/concept-properties#parent"}],
)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("issue-type", (31, 26)), ("v3-Race", (921, 915)), ("v3-ActCode", (1116, 1101))],
)
def test_a_sample_is_as_a_plain_reading_gives(data, name, counts):
    path = data / "terminologies" / "fhir" / f"CodeSystem-{name}.json.gz"
    labels, edges = {}, set()

    def walk(node):
        for each in node.get("concept", []):
            labels[each["code"]] = each.get("display", each["code"]).strip()
            edges.update([(each["code"], node["code"])] if "code" in node else [])
            children = (p["valueCode"] for p in each.get("property", []) if p["code"] == "child")
            edges.update((child, each["code"]) for child in children)
            walk(each)

    walk(json.loads(gzip.decompress(path.read_bytes())))
    poset = ontokit.load(path).poset
    assert (len(labels), len(edges)) == counts
    assert ({code: poset.label(code) for code in poset}, edges_of(poset)) == (labels, edges)


def test_edges_come_from_nesting_and_from_properties(load):
    pets = load(PETS)
    assert edges_of(pets) == set(pairs("dog<pet 01<pet pug<dog cat<pet manx<cat manx<01"))
    assert {pets.poset.label(n) for n in ("mops", f"{URL}#pug", f"{URL}|pug")} == {"The pug"}
    assert pets.report.syntax == ["FHIR"]
    assert f"{URL}: Did not read the properties 'partOf'." in pets.report.notes


@pytest.mark.parametrize(
    ("language", "label"),
    [("en", "The dog"), ("en-GB", "Hound"), ("de", "Hund"), ("de-CH", "Hündli"), ("fi", "The dog")],
)
def test_the_label_is_the_display_or_a_designation_in_the_language(load, language, label):
    names = [
        {"language": "de", "use": {"code": "definition"}, "value": "Ein Tier, das bellt"},
        {"language": "de", "use": {"code": "900000000000013009"}, "value": "Köter"},
        {"language": "de-CH", "value": "Hündli"},
        {"language": "de", "value": "Hund"},
        {"language": "en-GB", "value": "Hound"},
        {"language": "en", "value": "Canine"},
    ]
    pets = load(system(concept("pet", concept("dog") | {"designation": names})), language=language)
    assert pets.poset.label("dog") == pets.poset.label("Köter") == label
    assert ("No label is marked" in str(pets.report)) == (language == "fi")
    with pytest.raises(UnknownConceptError):
        pets.poset.label("Ein Tier, das bellt")


def test_an_inactive_concept_stays_unless_it_is_replaced(load):
    url = "http://hl7.org/fhir/StructureDefinition/codesystem-replacedby"
    below = [concept("a", status="retired"), concept("b", inactive=True)]
    below += [concept("c", status="deprecated", replacedBy="d"), concept("d", inactive=False)]
    below += [
        concept("e", inactive=True) | {"extension": [{"url": url, "valueCoding": {"code": "d"}}]}
    ]
    pets = load(system(concept("pet", *below)))
    assert (pets.poset.children("pet"), pets.report.obsolete) == (list("abcd"), {"e": ["d"]})
    assert f"{URL}: Kept in place, though inactive: 'a', 'b'." in pets.report.notes


def test_a_fragment_reports_what_it_lacks(load):
    foreign = {"system": "urn:other", "code": "a"}
    concepts = concept("a", parent="x y", child="z"), concept("b", parent=foreign, subsumedBy="A")
    fields = {"content": "fragment", "hierarchyMeaning": "part-of", "caseSensitive": False}
    with pytest.warns(OntokitWarning, match="its content is 'fragment'"):
        pets = load(system(*concepts, **fields))
    assert (edges_of(pets), pets.report.undeclared) == ({("a", "x y"), ("b", "a")}, ["x y"])
    assert "absent concepts: 'z', 'urn:other|a'" in str(pets.report)
    assert "hierarchy means 'part-of'" in str(pets.report)
    with pytest.warns(OntokitWarning, match="states a count of 9, but has 6"):
        load(PETS | {"count": 9})


def test_a_bundle_keeps_its_systems_apart(load):
    tools = system(concept("tool", concept("dog")), url="urn:oid:1.2", name="Tools")
    both = bundle(PETS, bundle(tools), {"resourceType": "ValueSet"})
    loaded = load(both)
    assert loaded.poset.parents("urn:oid:1.2|dog") == ["tool"]
    assert "Left out 1 resource: 'ValueSet'." in loaded.report.notes
    with pytest.raises(AmbiguousConceptError):
        loaded.poset.parents("dog")
    assert edges_of(load(both, scheme="Tools")) == {("dog", "tool")}
    assert edges_of(load(both, scheme="pets")) == edges_of(load(PETS))


@pytest.mark.parametrize(
    ("resource", "message"),
    [
        (system(content="not-present"), "only 'CodeSystem with content not-present'"),
        (system(concept("a"), content="supplement"), "only 'CodeSystem with content supplement'"),
        ({"resourceType": "ValueSet"}, "no FHIR CodeSystem that defines concepts, only 'ValueSet'"),
        (system(concept("a", concept("b"), {"display": "c"})), "concept 2 below 'a' has no code"),
        (system(concept("a", parent="")), "concept 'a': its property 'parent' names no code"),
        (system("a"), "'concept' holds 'a', not an element"),
    ],
)
def test_a_broken_resource_is_refused(load, resource, message):
    with pytest.raises(FileError, match=message):
        load(resource)


def test_a_misspelt_resource_type_is_not_read_as_a_plain_tree(write):
    with pytest.raises(FileError, match="only 'codesystem'"):
        ontokit.load(write("pets", json.dumps(PETS | {"resourceType": "codesystem"})))


@pytest.mark.parametrize("text", [json.dumps(PETS), as_xml(PETS)], ids=["json", "xml"])
def test_a_file_that_is_cut_short_is_refused(write, text):
    with pytest.raises(FileError, match=r"pets: line 1, column \d+: not valid"):
        ontokit.load(write("pets", text[:-20]))


@examples(30)
@given(damaged(json.dumps(bundle(PETS)), as_xml(bundle(PETS))))
def test_fuzz_a_damaged_file_is_read_or_refused(tmp_path_factory, content):
    (path := tmp_path_factory.mktemp("fhir") / "cs").write_bytes(content)
    reads_or_refuses(lambda: ontokit.load(path, cache=False))


@examples(15)
@given(
    st.lists(st.text('aA0.%#|"<é/', min_size=1), min_size=2, max_size=8, unique=True),
    st.sampled_from([json.dumps, as_xml]),
    st.data(),
)
def test_fuzz_any_tree_comes_back(tmp_path_factory, codes, dump, choice):
    concepts, edges = {code: concept(code) for code in codes}, set()
    top = [concepts[codes[0]]]
    for number, code in enumerate(codes[1:], 1):
        parent = choice.draw(st.sampled_from(codes[:number]))
        edges.add((code, parent))
        way = choice.draw(st.sampled_from(["nested", "parent", "child"]))
        (concepts[parent]["concept"] if way == "nested" else top).append(concepts[code])
        if way != "nested":
            holder, named = (code, parent) if way == "parent" else (parent, code)
            concepts[holder]["property"].append({"code": way, "valueCode": named})
    (path := tmp_path_factory.mktemp("fhir") / "cs").write_text(dump(system(*top)), "utf-8")
    assert edges_of(ontokit.load(path, cache=False)) == edges


def test_versions_of_a_system_are_not_joined(load):
    old = system(concept("a", concept("b")), version="1.9")
    new = system(concept("a"), concept("c", concept("b")), version="1.10")
    with pytest.warns(OntokitWarning, match=r"read version '1\.10', and left out version '1\.9'"):
        assert load(bundle(new, old)).poset.parents("b") == ["c"]


def test_a_code_with_two_displays_draws_a_warning(load):
    with pytest.warns(OntokitWarning, match="'a' each have several displays"):
        load(system(concept("a", concept("b")), {"code": "a", "display": "Another"}))


def test_an_export_with_a_resource_on_each_line(write):
    systems = [system(concept("a", concept("b"))), system(concept("c"), url="http://x.org/s")]
    text = "\r\n".join(map(json.dumps, systems))
    poset = ontokit.load(write("CodeSystem.ndjson", text)).poset
    assert (poset.concepts, poset.parents("b")) == (["a", "b", "c"], ["a"])
    with pytest.raises(FileError, match=r"line 2: column \d+: not valid JSON"):
        ontokit.load(write("cut.ndjson", text[:-9]))


def test_a_list_of_resources(write):
    listed = [system(concept("a", concept("b"))), system(concept("c"), resourceType="codesystem")]
    with pytest.warns(OntokitWarning, match="the concepts of the resourceType 'codesystem'"):
        poset = ontokit.load(write("list.json", json.dumps(listed))).poset
    assert (poset.roots, poset.parents("b")) == (["a"], ["a"])

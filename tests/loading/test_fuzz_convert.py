"""Random hierarchies with awkward but legal names load back from each format with every fact."""

import json
import unicodedata

import fastobo
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import ontokit
from tests.fuzzing import examples
from tests.helpers import PREFIXES
from tests.loading.converted import differences

PIECES = [
    *"\\\"'!{}[]<>&|,;:=@#%\n\t\xa0 aé茶",
    "\\n",
    "{}",
    '{a="b"}',
    "[Term]",
    "]]>",
    "NA",
    "007",
]
PIECES += ["http://a.org/", "B:1", "skos:", "\nid: ", '["', "part_of", '{ok:language="de"}']
TEXTS = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4)
    .map(lambda pieces: unicodedata.normalize("NFC", "".join(pieces).strip()))
    .filter(bool)
)
NAMES = ["skos:altLabel", "skos:hiddenLabel", "ok:shortTitle", "skos:definition"]
NAMES += [f"oio:has{scope}Synonym" for scope in ("Exact", "Related", "Broad", "Narrow")]
TAGS = ["", "@en", "@fr", "@pt-BR"]


@st.composite
def sources(draw):
    """OWL, as Turtle. No text recurs in one concept, so SKOS can hold it all."""
    ids = draw(st.lists(TEXTS, min_size=3, max_size=5, unique=True))
    lines = [
        'obo:BFO_0000050 a owl:ObjectProperty ; rdfs:label "part_of" .',
        ":c1 rdfs:subClassOf :c0 .",
    ]
    if draw(st.booleans()):
        lines.append(f"<http://a.org/o> a owl:Ontology ; rdfs:label {quoted(draw(TEXTS))} .")
    for n, id_ in enumerate(ids):
        texts = map(quoted, draw(st.lists(TEXTS, min_size=6, max_size=6, unique=True)))
        about = ["a owl:Class", f"skos:notation {quoted(id_)}"]
        tags = draw(st.sets(st.sampled_from(TAGS), max_size=2))
        about += [f"rdfs:label {next(texts)}{tag}" for tag in sorted(tags)]
        if n > 1 and n == len(ids) - 1:
            link = draw(st.sampled_from(["obo:IAO_0100001 :c0", "oio:consider :c1", "a owl:Class"]))
            about += ["owl:deprecated true", link]
        else:
            for predicate in draw(st.lists(st.sampled_from(NAMES), max_size=3)):
                about.append(f"{predicate} {next(texts)}{draw(st.sampled_from(TAGS))}")
            about += [f"oio:hasDbXref {next(texts)}", f"skos:closeMatch <http://b.org/{n}>"]
            for parent in draw(st.sets(st.integers(0, n - 1))) if n else ():
                part = f"[ owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom :c{parent} ]"
                about.append(f"rdfs:subClassOf {draw(st.sampled_from([part, f':c{parent}']))}")
        lines.append(f":c{n} {' ; '.join(about)} .")
    return PREFIXES + "\n".join(lines)


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


@pytest.mark.parametrize(
    ("extension", "to"),
    [
        *[("owl", None), ("jsonld", "owl"), ("ttl", "skos"), ("rdf", "skos"), ("obo", None)],
        *[("csv", None), ("xlsx", None), ("parquet", None)],
    ],
)
@pytest.mark.filterwarnings("ignore:.*no rows for obsolete")
@settings(examples(4), phases=[Phase.generate])  # Shrinking these sources takes minutes.
@given(turtle=sources())
def test_fuzz_every_fact_loads_back(tmp_path_factory, extension, to, turtle):
    folder = tmp_path_factory.getbasetemp()
    (folder / "facts.ttl").write_bytes(turtle.encode())
    source = ontokit.load(folder / "facts.ttl", relations="part_of", cache=False)
    source.convert(path := folder / f"copy.{extension}", to)
    changed = differences(source, ontokit.load(path, cache=False))
    if not source.poset.dag.relations.any():  # A table names a relation only beside its edges.
        changed.pop("relations", None)
    if extension in ("csv", "xlsx", "parquet"):  # A table has only live concepts.
        changed.pop("obsolete", None)
    assert changed == {}
    if extension == "obo":  # fastobo follows the specification's grammar strictly.
        assert len(fastobo.load(str(path), threads=1)) == turtle.count("skos:notation") + 1

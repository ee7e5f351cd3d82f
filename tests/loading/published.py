"""What the tests of the published formats share."""

from hypothesis import strategies as st

import ontokit
from tests.fuzzing import reads_or_refuses


def loader(tmp_path_factory, name):
    """A function that loads one file's content, without the cache."""
    path = tmp_path_factory.mktemp("published") / name

    def load(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ontokit.load(path, cache=False, **options)

    return load


def survives(load, sample, content):
    """Load damaged content within the caps, once the valid sample has done the imports."""
    if not hasattr(load, "is_warm"):
        load.is_warm = load(sample)
    reads_or_refuses(lambda: load(content))


def found(ontology, name):
    names = ontology.poset.names
    return names.ids[names.position(name)]


def labels_of(ontology):
    return dict(zip(ontology.poset.names.ids, ontology.poset.names.labels, strict=True))


def levels_of(ontology):
    return dict(zip(ontology.poset.names.ids, ontology.poset.names.level_names, strict=True))


def links_of(ontology):
    """As ``edges_of``, and quick for a large hierarchy."""
    ids, (children, parents, _) = ontology.poset.names.ids, ontology.poset.dag.edges()
    return {(ids[c], ids[p]) for c, p in zip(children.tolist(), parents.tolist(), strict=True)}


def notes_of(ontology):
    return "\n".join(ontology.report.notes)


PIECES = [*"aZ7é中😀 ()[]'\":;,.#&<>|_\\", "NA"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map(
    lambda pieces: " ".join(f"x{''.join(pieces)}y".split())
)


@st.composite
def trees(draw):
    """The parent and the label of each node. Node 0 is the root, and has no parent."""
    size = draw(st.integers(2, 7))
    parents = [None, *(draw(st.integers(0, node - 1)) for node in range(1, size))]
    return parents, [f"{draw(TEXTS)}{node}" for node in range(size)]


def assert_is_tree(ontology, tree, ids):
    parents, labels = tree
    assert labels_of(ontology) == dict(zip(ids, labels, strict=True))
    assert links_of(ontology) == {(ids[n], ids[up]) for n, up in enumerate(parents) if n}

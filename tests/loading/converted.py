"""Comparing a hierarchy with what ``convert`` wrote of it."""


def content(ontology):
    """All that a poset knows, as sets of rows."""
    poset, names = ontology.poset, ontology.poset.names
    every = names.every_name
    rows = {
        "concepts": zip(names.ids, names.iris, names.labels, names.level_names, strict=True),
        "edges": ((c, p, poset.relations[r]) for c, p, r in zip(*poset.dag.edges(), strict=True)),
        "names": zip(every.nodes.tolist(), every.texts, every.languages, every.kinds, strict=True),
        "references": names.cross_references(),
        "obsolete": map(repr, names.obsolete.values()),
        "schemes": [names.scheme, *map(repr, names.schemes.items())],
        "relations": names.relation_iris.items(),
        "senses": [repr(names.senses)],
    }
    rows |= {kind: names.facts(kind) for kind in ("definition", "consider")}
    tables = ("alias", "replaced", "synonym", "related_synonym", "short_title", "translation")
    rows |= {kind: names.further(kind) for kind in tables}
    return {name: set(each) for name, each in rows.items()}


def differences(source, copy):
    """For each part that differs, the rows that were lost and the rows that were gained."""
    old, new = content(source), content(copy)
    return {k: (old[k] - new[k], new[k] - old[k]) for k in old if old[k] != new[k]}

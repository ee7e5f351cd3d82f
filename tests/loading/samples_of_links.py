"""The same hierarchy in several spellings: new<mid<top, where old has given way to new."""

_PREFIXES = """\
@prefix dct: <http://purl.org/dc/terms/> .
@prefix iso: <http://purl.org/iso25964/skos-thes#> .
"""
_OWL = """:top a owl:Class . :mid a owl:Class ; rdfs:subClassOf :top .
    :new a owl:Class ; rdfs:subClassOf :mid ."""
_CONCEPTS = ":top a skos:Concept . :mid a skos:Concept . :new a skos:Concept ."
_SKOS = f"{_CONCEPTS} :mid skos:broader :top . :mid skos:narrower :new ."
_OLD = ":old owl:deprecated true ; dct:isReplacedBy :new ."

LINKS = {
    name: _PREFIXES + text
    for name, text in {
        "iso": f"""{_CONCEPTS} {_OLD} :new iso:broaderGeneric :mid .
            :top iso:narrowerPartitive :mid .""",
        "chain": f"""{_CONCEPTS} {_OLD} :new :kind :mid . :top :has :mid .
            :kind rdfs:subPropertyOf :under . :under rdfs:subPropertyOf iso:broaderGeneric .
            :has rdfs:subPropertyOf skos:narrower .""",
        "inverse": f"""{_OLD} :top a owl:Class . :mid a owl:Class . :new a owl:Class .
            :top :above :mid . :new :isa :mid .
            :above owl:inverseOf rdfs:subClassOf . :isa owl:equivalentProperty rdfs:subClassOf .""",
        "schema": f"""{_SKOS} {_OLD} skos:broadMatch rdfs:subPropertyOf skos:broader .
            skos:broader rdfs:subPropertyOf skos:broaderTransitive ; owl:inverseOf skos:narrower .
            :new skos:broadMatch :elsewhere ; skos:broaderTransitive :top .""",
        "deprecated-class": f"""{_OWL} owl:DeprecatedClass a owl:Class .
            :old a owl:Class ; rdfs:subClassOf owl:DeprecatedClass ; oio:replacedBy :new .""",
        "obsolete-class": f"{_OWL} :old rdfs:subClassOf oio:ObsoleteClass ; oio:replacedBy :new .",
        "untyped": f"{_SKOS} {_OLD} :old a :Descriptor .",
        "replaces": f"{_SKOS} :old a skos:Concept ; owl:deprecated true . :new dct:replaces :old .",
        "unmarked": f"{_SKOS} :old a skos:Concept . :new dct:replaces :old .",
        "undeclared": f"{_SKOS} :new dct:replaces :old .",
        "own-property": f"""{_SKOS} :old owl:deprecated true ; :use :new .
            :use rdfs:subPropertyOf dct:isReplacedBy .""",
        "prefixed-name": f'{_OWL} :old a owl:DeprecatedClass ; obo:IAO_0100001 "ex:new" .',
        "iri-as-text": f"""{_OWL} :old a owl:DeprecatedClass ;
            oio:replacedBy " http://example.org/new" .""",
        "status": f"""{_SKOS} :old a skos:Concept ; skos:broader :top ; dct:isReplacedBy :new ;
            <http://www.w3.org/ns/adms#status> <http://example.org/status/DEPRECATED> .""",
    }.items()
}

"""What the terms of OWL, RDFS and SKOS mean to us."""

from owl2vec_spark.data.namespaces import DC, DCTERMS, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, XSD
from owl2vec_spark.graph.expressions import SWRL

BUILT_IN = (OWL, RDF, RDFS, XSD, SWRL, SWRL[:-1] + "b#")

AXIOM_KINDS = {
    RDFS + "subClassOf": "SubClassOf",
    OWL + "equivalentClass": "EquivalentClasses",
    OWL + "disjointWith": "DisjointClasses",
    OWL + "disjointUnionOf": "DisjointUnion",
    OWL + "hasKey": "HasKey",
    OWL + "sameAs": "SameIndividual",
    OWL + "differentFrom": "DifferentIndividuals",
    RDFS + "subPropertyOf": "SubPropertyOf",
    OWL + "propertyChainAxiom": "PropertyChain",
    OWL + "equivalentProperty": "EquivalentProperties",
    OWL + "propertyDisjointWith": "DisjointProperties",
    OWL + "inverseOf": "InverseProperties",
    RDFS + "domain": "Domain",
    RDFS + "range": "Range",
}

CHARACTERISTICS = {
    f"{OWL}{name}Property": name
    for name in (
        "Functional",
        "InverseFunctional",
        "Transitive",
        "Symmetric",
        "Asymmetric",
        "Reflexive",
        "Irreflexive",
    )
}

DECLARATIONS = {
    OWL + "Class": "class",
    RDFS + "Class": "class",
    OWL + "DeprecatedClass": "class",
    OWL + "NamedIndividual": "individual",
    OWL + "Thing": "individual",
    SKOS + "Concept": "individual",
    SKOS + "ConceptScheme": "individual",
    SKOS + "Collection": "individual",
    OWL + "ObjectProperty": "object property",
    RDF + "Property": "object property",
    OWL + "DatatypeProperty": "data property",
    OWL + "AnnotationProperty": "annotation property",
    RDFS + "Datatype": "datatype",
    SWRL + "Variable": "variable",
}

BROADER, NARROWER = SKOS + "broader", SKOS + "narrower"
SKOS_RELATIONS = {BROADER, NARROWER} | {
    SKOS + name for name in ("related", "broaderTransitive", "narrowerTransitive", "member")
}

# Properties from these places are annotations unless the ontology declares otherwise.
ANNOTATION_NAMESPACES = (*BUILT_IN, SKOS, DC, DCTERMS, OBO_IN_OWL, OBO + "IAO_", OBO + "OMO_")

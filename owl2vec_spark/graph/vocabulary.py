"""What the terms of OWL, RDFS and SKOS mean to us."""

from owl2vec_spark.data.namespaces import DC, DCTERMS, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, XSD
from owl2vec_spark.graph.expressions import SWRL

SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_FOAF = "http://xmlns.com/foaf/0.1/"
_SCHEMA_ORG = ("http://schema.org/", "https://schema.org/")
_WITH_INCLUDES = (
    *_SCHEMA_ORG,
    "http://purl.org/dc/dcam/",
    "https://w3id.org/semanticarts/ns/ontology/gist/",
    "https://ontologies.semanticarts.com/gist/",
)

BUILT_IN = (OWL, RDF, RDFS, XSD, SWRL, SWRL[:-1] + "b#")

REIFIES = OWL + "annotatedSource"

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
    **{namespace + "domainIncludes": "Domain" for namespace in _WITH_INCLUDES},
    **{namespace + "rangeIncludes": "Range" for namespace in _WITH_INCLUDES},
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
}

BROADER, NARROWER = SKOS + "broader", SKOS + "narrower"
SKOS_RELATIONS = {BROADER, NARROWER} | {
    SKOS + name for name in ("related", "broaderTransitive", "narrowerTransitive", "member")
}

# Properties from these places are annotations unless the ontology declares otherwise.
ANNOTATION_NAMESPACES = (
    *BUILT_IN,
    SKOS,
    SKOS_XL,
    DC,
    DCTERMS,
    OBO_IN_OWL,
    OBO + "IAO_",
    OBO + "OMO_",
)

# Properties that lead to a web page, picture or address, however the ontology declares them.
_LINKS = (
    "page homepage workplaceHomepage schoolHomepage weblog isPrimaryTopicOf depiction img logo "
    "thumbnail mbox phone url image photo thumbnailUrl contentUrl mainEntityOfPage sameAs license"
)
WEB_LINKS = {namespace + name for namespace in (_FOAF, *_SCHEMA_ORG) for name in _LINKS.split()}

# A class directly below one of these is deprecated.
OBSOLETE_CLASS = OBO_IN_OWL + "ObsoleteClass"
OBSOLETE_PARENTS = (OBSOLETE_CLASS, OWL + "DeprecatedClass")

# These classes and their instances are parts of annotations, not entities.
ANNOTATION_CLASSES = {SKOS_XL + "Label"} | {
    OBO_IN_OWL + name for name in ("Synonym", "SynonymType", "Definition", "DbXref", "Subset")
}

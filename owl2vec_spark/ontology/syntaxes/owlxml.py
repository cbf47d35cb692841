"""OWL/XML, mapped to RDF as the W3C says. Annotations of axioms are left out."""

import re
from functools import partial
from itertools import pairwise
from typing import Any

from owl2vec_spark.data.namespaces import (
    OWL,
    RDFS,
    STANDARD_PREFIXES,
    SUBCLASS_OF,
    TYPE,
    XSD,
    resolve_iri,
)
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.syntaxes.mapping import Literal, Triples
from owl2vec_spark.ontology.syntaxes.nesting import MAX_NESTING, TOO_DEEP
from owl2vec_spark.ontology.syntaxes.xml import parse_xml
from owl2vec_spark.ontology.terms import STRING

_XML = "{http://www.w3.org/XML/1998/namespace}"
_OWL = f"{{{OWL}}}"
_ANNOTATION = _OWL + "Annotation"
_SWRL = "http://www.w3.org/2003/11/swrl#"
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")
_PROPERTIES = ("ObjectProperty", "DataProperty", "AnnotationProperty")
_DECLARED_AS = {
    **{kind: OWL + kind for kind in ("Class", "NamedIndividual", *_PROPERTIES)},
    "DataProperty": OWL + "DatatypeProperty",
    "Datatype": RDFS + "Datatype",
    "Variable": _SWRL + "Variable",
}
_CONNECTIVE = re.compile("(Object|Data)(IntersectionOf|UnionOf|OneOf|ComplementOf)")
_QUANTIFIER = re.compile("(?:Object|Data)(SomeValuesFrom|AllValuesFrom|HasValue)")
_CARDINALITY = re.compile("(Object|Data)(Min|Max|Exact)Cardinality")
_CHARACTERISTIC = re.compile(
    "(Functional|InverseFunctional|Reflexive|Irreflexive|Symmetric|Asymmetric|Transitive)"
    "(?:Object|Data)Property"
)
# Axioms that are one triple from the first operand to the second.
_BINARY = {
    "SubClassOf": SUBCLASS_OF,
    "InverseObjectProperties": OWL + "inverseOf",
    "DatatypeDefinition": OWL + "equivalentClass",
    **{f"Sub{kind}Of": RDFS + "subPropertyOf" for kind in _PROPERTIES},
    **{kind + end: RDFS + end.lower() for kind in _PROPERTIES for end in ("Domain", "Range")},
}
# Axioms that are a triple from each operand to the next.
_CHAINED = {
    "EquivalentClasses": OWL + "equivalentClass",
    "EquivalentObjectProperties": OWL + "equivalentProperty",
    "EquivalentDataProperties": OWL + "equivalentProperty",
    "SameIndividual": OWL + "sameAs",
}
# Axioms that are one triple for two operands, and a node with a list for more.
_PAIRWISE = {
    "DisjointClasses": ("disjointWith", "AllDisjointClasses"),
    "DisjointObjectProperties": ("propertyDisjointWith", "AllDisjointProperties"),
    "DisjointDataProperties": ("propertyDisjointWith", "AllDisjointProperties"),
    "DifferentIndividuals": ("differentFrom", "AllDifferent"),
}
# The atoms of a SWRL rule: their type in RDF, and the predicate of each operand.
_ATOMS = {
    "ClassAtom": ("ClassAtom", "classPredicate argument1"),
    "DataRangeAtom": ("DataRangeAtom", "dataRange argument1"),
    "ObjectPropertyAtom": ("IndividualPropertyAtom", "propertyPredicate argument1 argument2"),
    "DataPropertyAtom": ("DatavaluedPropertyAtom", "propertyPredicate argument1 argument2"),
    "SameIndividualAtom": ("SameIndividualAtom", "argument1 argument2"),
    "DifferentIndividualsAtom": ("DifferentIndividualsAtom", "argument1 argument2"),
}


def read(content: Content, document: Document) -> None:
    skipped = translate(content.whole(), content.file.base, document, declare_properties=True)
    document.skipped.absorb(skipped)


def translate(data: bytes, base: str, document: Document, declare_properties: bool) -> Skipped:
    """The element that names an entity tells its kind, so each entity is declared."""
    root = parse_xml(data)
    if root.tag != _OWL + "Ontology":
        raise Unreadable(f"it is not OWL/XML: its root element is {root.tag}")
    translation = _Translation(root, base, document.triples, declare_properties)
    translation.run()
    document.prefixes = translation.prefixes
    return translation.skipped


def _name(element: Any) -> str:
    return element.tag.removeprefix(_OWL)


def _operands(element: Any) -> list[Any]:
    return [child for child in element[:] if child.tag != _ANNOTATION]


def _invalid(element: Any, fault: str) -> Unreadable:
    return Unreadable(f"the {_name(element)} at line {element.sourceline} {fault}")


class _Translation:
    def __init__(self, root: Any, base: str, triples: Triples, declare_properties: bool) -> None:
        self.root = root
        self.base = root.get(_XML + "base") or root.get("ontologyIRI") or base
        self.prefixes = {p.get("name", ""): p.get("IRI", "") for p in root.findall(_OWL + "Prefix")}
        self.declare_properties = declare_properties
        self.triples = triples
        self.skipped = Skipped()
        self._iris: dict[str, str] = {}

    def run(self) -> None:
        ontology = self.root.get("ontologyIRI") or self.triples.blank()
        self.triples.add(ontology, TYPE, OWL + "Ontology")
        if version := self.root.get("versionIRI"):
            self.triples.add(ontology, OWL + "versionIRI", version)
        for element in self.root:
            name, operands = _name(element), _operands(element)
            try:
                if name == "Import":
                    self.triples.add(ontology, OWL + "imports", (element.text or "").strip())
                elif name == "Annotation":
                    predicate, value = map(self._term, operands)
                    self.triples.state(ontology, predicate, value)
                elif name != "Prefix":
                    self._axiom(name, operands, element.sourceline)
            except (ValueError, IndexError) as error:
                raise _invalid(element, "has too few or too many operands") from error

    def _axiom(self, name: str, operands: list[Any], line: int) -> None:
        triples, node = self.triples, self._node
        if name == "Declaration":
            (entity,) = operands
            triples.declare(node(entity), _DECLARED_AS.get(_name(entity), OWL + "Thing"))
        elif name == "SubObjectPropertyOf" and _name(operands[0]) == "ObjectPropertyChain":
            chain, parent = operands
            triples.add(node(parent), OWL + "propertyChainAxiom", self._list(chain))
        elif name in _BINARY:
            first, second = map(node, operands)
            triples.add(first, _BINARY[name], second)
        elif name in _CHAINED:
            for first, second in pairwise(map(node, operands)):
                triples.add(first, _CHAINED[name], second)
        elif name in _PAIRWISE and len(operands) == 2:
            triples.add(node(operands[0]), OWL + _PAIRWISE[name][0], node(operands[1]))
        elif name in _PAIRWISE:
            group = triples.blank(OWL + _PAIRWISE[name][1])
            triples.add(group, OWL + "members", self._list(operands))
        elif name in ("DisjointUnion", "HasKey"):
            predicate = OWL + ("hasKey" if name == "HasKey" else "disjointUnionOf")
            triples.add(node(operands[0]), predicate, self._list(operands[1:]))
        elif characteristic := _CHARACTERISTIC.fullmatch(name):
            (relation,) = map(node, operands)
            triples.add(relation, TYPE, f"{OWL}{characteristic[1]}Property")
        elif name == "ClassAssertion":
            kind, individual = map(node, operands)
            triples.add(individual, TYPE, kind)
        elif name in ("ObjectPropertyAssertion", "DataPropertyAssertion", "AnnotationAssertion"):
            predicate, subject, value = operands
            if _name(predicate) == "ObjectInverseOf":
                (predicate,), subject, value = predicate, value, subject
            triples.state(node(subject), node(predicate), self._term(value))
        elif name in ("NegativeObjectPropertyAssertion", "NegativeDataPropertyAssertion"):
            predicate, subject, value = operands
            denial = triples.blank(OWL + "NegativePropertyAssertion")
            triples.add(denial, OWL + "sourceIndividual", node(subject))
            triples.add(denial, OWL + "assertionProperty", node(predicate))
            target = "targetValue" if "Data" in name else "targetIndividual"
            triples.state(denial, OWL + target, self._term(value))
        elif name == "DLSafeRule":
            rule = triples.blank(_SWRL + "Imp")
            for side in operands:
                triples.add(rule, _SWRL + _name(side).lower(), self._list(side))
        else:
            self.skipped.add(f"{name} elements", line)

    def _list(self, elements: Any, depth: int = 0) -> str:
        return self.triples.sequence([self._term(element, depth) for element in elements])

    def _term(self, element: Any, depth: int = 0) -> Any:
        return self._literal(element) if _name(element) == "Literal" else self._node(element, depth)

    def _literal(self, element: Any) -> Literal:
        language = element.get(_XML + "lang")
        datatype = self._iri(element.get("datatypeIRI") or STRING)
        return element.text or "", STRING if language else datatype, language or None

    def _node(self, element: Any, depth: int = 0) -> str:
        name = _name(element)
        if name in _DECLARED_AS:
            iri = self._named(element)
            if self.declare_properties or name not in _PROPERTIES:
                self.triples.declare(iri, _DECLARED_AS[name])
            return iri
        if name == "IRI":
            return self._iri((element.text or "").strip())
        if name == "AbbreviatedIRI":
            return self._expand((element.text or "").strip(), element)
        if name == "AnonymousIndividual":
            return "_:i" + element.get("nodeID", "").removeprefix("_:")
        if depth >= MAX_NESTING:
            raise Unreadable(TOO_DEEP)
        return self._expression(name, element, depth + 1)

    def _expression(self, name: str, element: Any, depth: int) -> str:
        triples, node = self.triples, partial(self._node, depth=depth)
        if match := _QUANTIFIER.fullmatch(name):
            relation, filler = element
            quantifier = match[1][0].lower() + match[1][1:]
            return triples.restriction(node(relation), quantifier, self._term(filler, depth))
        if match := _CONNECTIVE.fullmatch(name):
            made = triples.blank(OWL + "Class" if match[1] == "Object" else RDFS + "Datatype")
            if match[2] == "ComplementOf":
                (operand,) = element
                predicate = "complementOf" if match[1] == "Object" else "datatypeComplementOf"
                triples.add(made, OWL + predicate, node(operand))
            else:
                predicate = match[2][0].lower() + match[2][1:]
                triples.add(made, OWL + predicate, self._list(element, depth))
            return made
        if match := _CARDINALITY.fullmatch(name):
            if not (count := element.get("cardinality", "")).isdecimal():
                raise _invalid(element, "has no whole number as its cardinality")
            relation, filler = node(element[0]), node(element[1]) if len(element) > 1 else None
            # With the top class or datatype as its filler, a cardinality is an unqualified one.
            filler = None if filler in (OWL + "Thing", RDFS + "Literal") else filler
            on = "onClass" if match[1] == "Object" else "onDataRange"
            return triples.cardinality(relation, match[2].lower(), count, filler, on)
        if name == "ObjectHasSelf":
            return triples.restriction(node(element[0]), "hasSelf", ("true", XSD + "boolean", None))
        if name == "ObjectInverseOf":
            triples.add(made := triples.blank(), OWL + "inverseOf", node(element[0]))
            return made
        if name == "DatatypeRestriction":
            triples.add(
                made := triples.blank(RDFS + "Datatype"), OWL + "onDatatype", node(element[0])
            )
            triples.add(made, OWL + "withRestrictions", self._list(element[1:], depth))
            return made
        if name == "FacetRestriction":
            facet = self._iri(element.get("facet", ""))
            triples.add(made := triples.blank(), facet, *self._literal(element[0]))
            return made
        if name in _ATOMS:
            kind, roles = _ATOMS[name]
            made = triples.blank(_SWRL + kind)
            for role, operand in zip(roles.split(), element, strict=True):
                triples.state(made, _SWRL + role, self._term(operand, depth))
            return made
        if name == "BuiltInAtom":
            made = triples.blank(_SWRL + "BuiltinAtom")
            triples.add(made, _SWRL + "builtin", self._named(element))
            triples.add(made, _SWRL + "arguments", self._list(element, depth))
            return made
        raise _invalid(element, "is not OWL 2, or is out of place")

    def _named(self, element: Any) -> str:
        if (written := element.get("IRI")) is not None:
            return self._iri(written)
        return self._expand(element.get("abbreviatedIRI"), element)

    def _iri(self, written: str) -> str:
        if written not in self._iris:
            self._iris[written] = self._resolved(written)
        return self._iris[written]

    def _resolved(self, written: str) -> str:
        prefix, colon, local = written.partition(":")
        if colon and prefix in self.prefixes and not local.startswith("//") and prefix != "urn":
            # Horned-OWL writes an abbreviated IRI where the standard has a full one.
            return self.prefixes[prefix] + local
        if _SCHEME.match(written):
            return written
        if written[:1] in "#" or self.base.endswith("#"):
            return self.base.partition("#")[0] + "#" * (written[:1] not in "#") + written
        return resolve_iri(self.base, written)

    def _expand(self, written: str | None, element: Any) -> str:
        if written is None:
            raise _invalid(element, "has no IRI")
        prefix, _, local = written.partition(":") if ":" in written else ("", "", written)
        namespace = self.prefixes.get(prefix, STANDARD_PREFIXES.get(prefix))
        if namespace is None:
            raise _invalid(element, f"uses the undeclared prefix `{prefix}:`")
        return namespace + local

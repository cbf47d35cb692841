"""OBO Graphs JSON."""

import json
from typing import Any

from owl2vec_spark.data.namespaces import OBO_IN_OWL, OWL, RDFS, SUBCLASS_OF, TYPE, expand
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.syntaxes.mapping import Triples
from owl2vec_spark.ontology.syntaxes.nesting import TOO_DEEP
from owl2vec_spark.ontology.syntaxes.obo import DEFINITION, SYNONYMS

_KINDS = {
    "CLASS": OWL + "Class",
    "INDIVIDUAL": OWL + "NamedIndividual",
    "PROPERTY": OWL + "ObjectProperty",
    "OBJECT": OWL + "ObjectProperty",
    "DATA": OWL + "DatatypeProperty",
    "ANNOTATION": OWL + "AnnotationProperty",
}
_AXIOMS = {
    "is_a": SUBCLASS_OF,
    "subPropertyOf": RDFS + "subPropertyOf",
    "inverseOf": OWL + "inverseOf",
    "type": TYPE,
}


def read(content: Content, document: Document) -> None:
    try:
        for graph in json.loads(content.text())["graphs"]:
            _Graph(graph, document.triples, document.skipped).translate()
    except RecursionError as error:
        raise Unreadable(TOO_DEEP) from error
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is cut off, or is not valid JSON: {error}") from error
    except KeyError as error:
        raise Unreadable(f"it is not OBO Graphs JSON: an object has no {error} key") from error
    except (TypeError, AttributeError) as error:
        raise Unreadable("it is not OBO Graphs JSON: a value has the wrong type") from error


def _iri(identifier: str) -> str:
    return expand(identifier, {})


class _Graph:
    def __init__(self, graph: dict[str, Any], triples: Triples, skipped: Skipped) -> None:
        self.graph, self.triples, self.skipped = graph, triples, skipped
        self.kinds: dict[str, str] = {}

    def translate(self) -> None:
        ontology = self.graph.get("id") or self.triples.blank()
        self.triples.add(ontology, TYPE, OWL + "Ontology")
        meta = self.graph.get("meta") or {}
        self._annotate(ontology, meta)
        if version := meta.get("version"):
            self.triples.text(ontology, OWL + "versionInfo", str(version))
        sections = {
            "nodes": self._node,
            "edges": self._edge,
            "logicalDefinitionAxioms": self._definition,
            "equivalentNodesSets": self._equivalence,
            "domainRangeAxioms": self._domain_and_range,
            "propertyChainAxioms": self._chain,
        }
        for name, translate in sections.items():
            for item in self.graph.get(name) or ():
                translate(item)
        for name, items in self.graph.items():
            if name not in sections and isinstance(items, list):
                self.skipped.add(f"entries under `{name}`", count=len(items))

    def _node(self, node: dict[str, Any]) -> None:
        iri = _iri(node["id"])
        if kind := _KINDS.get(node.get("propertyType") or node.get("type") or ""):
            self.kinds[self.triples.declare(iri, kind)] = kind
        if label := node.get("lbl"):
            self.triples.text(iri, RDFS + "label", str(label))
        self._annotate(iri, node.get("meta") or {})

    def _annotate(self, iri: str, meta: dict[str, Any]) -> None:
        texts = [(DEFINITION, (meta.get("definition") or {}).get("val"))]
        texts += [(RDFS + "comment", comment) for comment in meta.get("comments") or ()]
        texts += [(OBO_IN_OWL + "hasDbXref", xref["val"]) for xref in meta.get("xrefs") or ()]
        for synonym in meta.get("synonyms") or ():
            scope = synonym.get("pred", "").rpartition("has")[2].removesuffix("Synonym").upper()
            texts.append((SYNONYMS.get(scope, SYNONYMS["RELATED"]), synonym["val"]))
        for pair in meta.get("basicPropertyValues") or ():
            # The format does not tell an IRI from a string.
            value = str(pair.get("val", ""))
            if value.startswith(("http://", "https://")) and len(value.split()) == 1:
                self.triples.add(iri, _iri(pair["pred"]), value)
            else:
                texts.append((_iri(pair["pred"]), value))
        for predicate, text in texts:
            if text:
                self.triples.text(iri, predicate, str(text))
        for subset in meta.get("subsets") or ():
            self.triples.add(iri, OBO_IN_OWL + "inSubset", _iri(subset))
        if meta.get("deprecated"):
            self.triples.flag(iri, OWL + "deprecated")

    def _edge(self, edge: dict[str, Any]) -> None:
        """Between classes, an edge with any other predicate stands for A ⊑ r some B."""
        subject, value = _iri(edge.get("sub") or edge["subj"]), _iri(edge["obj"])
        predicate = _AXIOMS.get(edge["pred"]) or _iri(edge["pred"])
        if (
            predicate in _AXIOMS.values()
            or self.kinds.get(predicate) == _KINDS["ANNOTATION"]
            or self.kinds.get(subject, _KINDS["CLASS"]) != _KINDS["CLASS"]
        ):
            self.triples.add(subject, predicate, value)
        else:
            self.triples.add(subject, SUBCLASS_OF, self._some(predicate, value))

    def _some(self, relation: str, filler: str, quantifier: str = "someValuesFrom") -> str:
        relation = self.triples.declare(_iri(relation), _KINDS["OBJECT"])
        return self.triples.restriction(relation, quantifier, _iri(filler))

    def _definition(self, axiom: dict[str, Any]) -> None:
        restrictions = axiom.get("restrictions") or ()
        # Writers put null for an operand that the format cannot hold.
        if not all(r and r.get("propertyId") and r.get("fillerId") for r in restrictions):
            self.skipped.add("logical definitions with a missing operand")
            return
        operands = [_iri(genus) for genus in axiom.get("genusIds") or ()]
        operands += [self._some(r["propertyId"], r["fillerId"]) for r in restrictions]
        if operands:
            defined = self.triples.combination("intersectionOf", operands)
            self.triples.add(_iri(axiom["definedClassId"]), OWL + "equivalentClass", defined)

    def _equivalence(self, group: dict[str, Any]) -> None:
        members = [_iri(member) for member in group["nodeIds"]]
        for other in members[1:]:
            self.triples.add(members[0], OWL + "equivalentClass", other)

    def _domain_and_range(self, axiom: dict[str, Any]) -> None:
        relation = _iri(axiom["predicateId"])
        for end in ("domain", "range"):
            for name in axiom.get(end + "ClassIds") or ():
                self.triples.add(relation, RDFS + end, _iri(name))
        for edge in axiom.get("allValuesFromEdges") or ():
            only = self._some(edge["pred"], edge["obj"], "allValuesFrom")
            self.triples.add(_iri(edge["sub"]), SUBCLASS_OF, only)

    def _chain(self, axiom: dict[str, Any]) -> None:
        links = self.triples.sequence([_iri(link) for link in axiom["chainPredicateIds"]])
        self.triples.add(_iri(axiom["predicateId"]), OWL + "propertyChainAxiom", links)

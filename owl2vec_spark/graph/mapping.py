"""The mapping strategy: the ontology's own RDF graph, with canonical blank nodes."""

from owl2vec_spark.data.namespaces import OWL, TYPE
from owl2vec_spark.graph.axioms import Axioms
from owl2vec_spark.graph.expressions import LITERAL, ON_PROPERTY, Expression, Triple, list_triples
from owl2vec_spark.graph.statements import Statements


def map_to_rdf(statements: Statements, axioms: Axioms, excluded: frozenset[str]) -> set[Triple]:
    """Every triple but the literal values of entities, which the `literals` option adds."""
    edges = {triple for triple in statements.triples if not triple[2].startswith(LITERAL)}
    # The mapping declares every entity, whether or not the file did.
    edges |= {(name, TYPE, OWL + "Class") for name in axioms.classes}
    edges |= {(name, TYPE, OWL + "NamedIndividual") for name in axioms.individuals}

    pending = [term for triple in edges for term in triple if isinstance(term, Expression)]
    pending += statements.nodes
    described, left_out = set(), set(excluded)
    while pending:
        node = pending.pop()
        if node in described:
            continue
        described.add(node)
        if any((ON_PROPERTY, relation) in node.facts for relation in excluded):
            left_out.add(node)
            continue
        facts = (
            list(list_triples(node.args)) if node.op == "list" else [(node, *f) for f in node.facts]
        )
        edges.update(facts)
        pending.extend(value for _, _, value in facts if isinstance(value, Expression))
    return {edge for edge in edges if left_out.isdisjoint(edge)} if left_out else edges

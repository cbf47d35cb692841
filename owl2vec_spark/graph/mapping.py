"""The mapping strategy: the ontology's own RDF graph, with canonical blank nodes."""

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OWL, TYPE
from owl2vec_spark.graph.expressions import LITERAL, ON_PROPERTY, Expression, Triple, list_triples
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.statements import Statements
from owl2vec_spark.graph.tables import Is, among, begins, filled, has, table_of
from owl2vec_spark.graph.vocabulary import DECLARATIONS


def map_to_rdf(statements: Statements, stated: pa.Table, schema: Schema) -> pa.Table:
    """Every triple but the literal values of entities, which the `literals` option adds."""
    if schema.projects:
        return schemas.EDGES.empty_table()
    if schema.projected:
        # A declaration gives a node's kind, and is no edge.
        declares = among(stated["predicate"], [TYPE]) & among(stated["object"], DECLARATIONS)
        return stated.filter(~declares)
    kept = (triple for triple in statements.triples if not triple[2].startswith(LITERAL))
    pending = [term for triple in kept for term in triple if isinstance(term, Expression)]
    pending += statements.nodes
    inner: list[Triple] = []
    described, left_out = set(), set(schema.excluded)
    while pending:
        node = pending.pop()
        if node in described:
            continue
        described.add(node)
        if any((ON_PROPERTY, relation) in node.facts for relation in schema.excluded):
            left_out.add(node)
            continue
        facts = (
            list(list_triples(node.args)) if node.op == "list" else [(node, *f) for f in node.facts]
        )
        inner += facts
        pending.extend(value for _, _, value in facts if isinstance(value, Expression))
    outer = stated.filter(~begins(stated["object"], LITERAL))
    edges = pa.concat_tables([outer, table_of(inner, schemas.EDGES)])
    return edges.filter(~(among(edges["subject"], left_out) | among(edges["object"], left_out)))


def declarations(facts: pa.Table) -> pa.Table:
    """The mapping declares every entity, whether or not the file did."""
    return pa.concat_tables(
        filled(schemas.EDGES, facts["name"].filter(has(facts, kind)), TYPE, OWL + name)
        for kind, name in ((Is.CLASS, "Class"), (Is.INDIVIDUAL, "NamedIndividual"))
    )

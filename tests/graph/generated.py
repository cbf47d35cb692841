"""Random ontologies as shuffled triples, with every construct that spans several of them."""

import random
from itertools import count

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, TYPE, XSD
from owl2vec_spark.graph.vocabulary import SKOS_XL
from tests.samples import NS

OPTIONS = {
    "graph": ["projection", "projection", "mapping"],
    "taxonomy_only": [False, False, False, True],
    "reverse_edges": [True, False],
    "literals": [False, True],
    "class_inverses": [False, True],
    "keep_deprecated": [False, False, True],
    "exclude_properties": [(), (), (NS + "r0",)],
    "only_branches": [(), (), (NS + "C0", NS + "i0")],
    "only_prefixes": [(), (), (), (NS + "C",)],
}


def random_options(seed):
    chance = random.Random(seed)
    return {name: chance.choice(values) for name, values in OPTIONS.items()}


def random_triples(seed, axioms=60):
    chance, rows, blanks, made = random.Random(seed), [], count(), []

    def pick(stem, size):
        return f"{NS}{stem}{chance.randrange(size)}"

    def add(subject, predicate, value):
        rows.append(
            (subject, predicate, *(value if isinstance(value, tuple) else (value, None, None)))
        )

    def node(**facts):
        name = f"_:b{next(blanks)}" if chance.random() < 0.97 else f"{NS}cell{next(blanks)}"
        name = name if "first" in facts or "annotatedSource" in facts else f"_:b{next(blanks)}"
        for predicate, value in facts.items():
            add(name, (RDF if predicate in ("first", "rest", "type") else OWL) + predicate, value)
        return name

    def listed(member, least=2, most=4):
        rest = RDF + "nil"
        for _ in range(chance.randint(least, most)):
            rest = node(first=member(), rest=rest)
        return rest

    def text():
        language = chance.choice([None, "en", "de"])
        return (
            f"word {chance.choice('abcdef')}",
            RDF + "langString" if language else XSD + "string",
            language,
        )

    def named():
        return pick("C", 14)

    def individual():
        return chance.choice(
            [pick("i", 6), pick("i", 6), pick("i", 6), named(), f"_:anonymous{chance.randrange(4)}"]
        )

    def relation():
        return pick("r", 4) if chance.random() < 0.9 else node(inverseOf=pick("r", 4))

    def expression():
        if chance.random() < 0.55:
            return named() if chance.random() < 0.9 or not made else chance.choice(made)
        made.append(chance.choice([
            lambda: node(onProperty=relation(), someValuesFrom=expression()),
            lambda: node(onProperty=relation(), someValuesFrom=named(), type=OWL + "Restriction"),
            lambda: node(onProperty=relation(), allValuesFrom=expression()),
            lambda: node(onProperty=relation(), hasValue=individual()),
            lambda: node(intersectionOf=listed(expression, most=3)),
            lambda: node(unionOf=listed(named)),
            lambda: node(oneOf=listed(individual)),
            lambda: node(complementOf=f"_:b{chance.randrange(40)}"),  # may be circular
        ])())  # fmt: skip
        return made[-1]

    def text_node():
        add(
            name := chance.choice([pick("text", 3), node()]),
            chance.choice([SKOS_XL + "literalForm", RDFS + "label"]),
            text(),
        )
        return name

    def twins():
        owner = pick("i", 6)
        for _ in range(3):
            add(owner, NS + "r1", node(type=NS + "C1"))

    makers = [
        *[lambda: add(named(), RDFS + "subClassOf", expression())] * 5,
        *[lambda: add(individual(), pick("r", 6), individual())] * 4,
        *[lambda: add(individual(), TYPE, expression())] * 2,
        *[lambda: add(individual(), chance.choice([RDFS + "label", SKOS + "altLabel", RDFS + "comment", NS + "size"]), text())] * 3,
        lambda: add(expression(), chance.choice([RDFS + "subClassOf", OWL + "equivalentClass", OWL + "disjointWith"]), expression()),
        lambda: add(named(), chance.choice([OWL + "disjointUnionOf", OWL + "intersectionOf"]), listed(named)),
        lambda: node(type=OWL + "AllDisjointClasses", members=listed(named, most=9)),
        lambda: node(type=OWL + "AllDifferent", distinctMembers=listed(individual, most=20)),
        lambda: node(annotatedSource=named(), annotatedTarget=expression(), type=OWL + "Axiom"),
        lambda: add(relation(), chance.choice([RDFS + "subPropertyOf", OWL + "equivalentProperty"]), relation()),
        lambda: add(pick("r", 4), OWL + "inverseOf", pick("r", 4)),
        lambda: add(pick("r", 4), OWL + "propertyChainAxiom", listed(relation)),
        lambda: add(pick("r", 2), RDFS + chance.choice(["domain", "range"]), expression()),
        lambda: add(individual(), chance.choice([OWL + "sameAs", SKOS + "broader", SKOS + "narrower", OBO + "IAO_0100001"]), individual()),
        lambda: add(chance.choice([pick("D", 3), NS + "C13", NS + "i5"]), OWL + "deprecated", ("true", XSD + "boolean", None)),
        lambda: add(pick("D", 3), RDFS + "subClassOf", chance.choice([expression(), OBO_IN_OWL + "ObsoleteClass"])),
        lambda: add(named(), chance.choice([SKOS_XL + "prefLabel", OBO_IN_OWL + "hasExactSynonym"]), text_node()),
        lambda: add(NS + "ontology", NS + "by", node(sameAs=individual())),
        twins,
    ]  # fmt: skip
    for name, kind in {
        "C0": "Class",
        "i0": "NamedIndividual",
        "size": "DatatypeProperty",
        "ontology": "Ontology",
    }.items():
        add(NS + name, TYPE, OWL + kind)
    for number in range(4):
        add(f"{NS}r{number}", TYPE, OWL + "ObjectProperty")
    for _ in range(axioms):
        chance.choice(makers)()
    rows += chance.sample(rows, len(rows) // 10)
    chance.shuffle(rows)
    return pa.table(list(zip(*rows, strict=True)), schema=schemas.TRIPLES)

"""ELK, against HermiT."""

import random

import pytest

from owl2vec_spark import InputError, read_ontology
from owl2vec_spark.cli import main
from owl2vec_spark.data.namespaces import SUBCLASS_OF, TYPE
from owl2vec_spark.ontology.reasoning import add_entailments
from owl2vec_spark.spark.session import LazySession
from tests.cluster.runs import KITCHEN, rows
from tests.ontology.test_reasoning import BAKERY


def entailments(source, reasoner):
    ontology = read_ontology(LazySession(), source)
    before, after = (
        {(row["subject"], row["predicate"], row["object"]) for row in it.table.to_pylist()}
        for it in (ontology, add_entailments(ontology, reasoner, 900))
    )
    return after - before


def random_el_axioms(seed):
    """A small ontology in OWL 2 EL, with names of its own."""
    draw = random.Random(seed)
    classes, roles, things = (
        [f":{kind}{seed}_{n}" for n in range(size)]
        for kind, size in (("C", 12), ("r", 3), ("i", 3))
    )

    def expression(depth=2):
        kind = draw.choice(["name", "some", "and"]) if depth else "name"
        if kind == "some":
            return f"ObjectSomeValuesFrom({draw.choice(roles)} {expression(depth - 1)})"
        if kind == "and":
            return f"ObjectIntersectionOf({draw.choice(classes)} ObjectSomeValuesFrom({draw.choice(roles)} {expression(depth - 1)}))"
        return draw.choice(classes)

    for kind, names in ("Class", classes), ("ObjectProperty", roles), ("NamedIndividual", things):
        yield from (f"Declaration({kind}({name}))" for name in names)
    yield from (f"SubClassOf({draw.choice(classes)} {expression()})" for _ in range(8))
    yield from (f"SubClassOf({expression()} {draw.choice(classes)})" for _ in range(6))
    yield from (f"EquivalentClasses({name} {expression(1)})" for name in classes[:2])
    yield f"SubObjectPropertyOf({roles[0]} {roles[1]}) TransitiveObjectProperty({roles[1]})"
    yield f"SubObjectPropertyOf(ObjectPropertyChain({roles[2]} {roles[0]}) {roles[2]})"
    yield f"ObjectPropertyDomain({draw.choice(roles)} {draw.choice(classes)})"
    yield from (f"ClassAssertion({draw.choice(classes)} {thing})" for thing in things)
    yield f"ObjectPropertyAssertion({draw.choice(roles)} {things[0]} {things[1]})"


def test_elk_agrees_with_hermit_on_el_ontologies(tmp_path, caplog):
    axioms = "\n".join(axiom for seed in range(20) for axiom in random_el_axioms(seed))
    (source := tmp_path / "a.ofn").write_text(f"Prefix(:=<urn:x#>) Ontology(<urn:x>\n{axioms})")
    found = entailments(source, "elk")
    assert found == entailments(source, "hermit")
    assert min(sum(p == kind for _, p, _ in found) for kind in (SUBCLASS_OF, TYPE)) > 20
    assert "may miss" not in caplog.text


def test_odd_names_an_unsatisfiable_class_and_an_inconsistency(tmp_path, caplog):
    (source := tmp_path / "a.ttl").write_text(BAKERY)
    found = entailments(source, "elk")
    assert "ELK finds 1 classes unsatisfiable, such as urn:x#Odd" in caplog.text
    assert len(found) == 6 and found == entailments(source, "hermit")
    source.write_text(BAKERY + ":plum a :Tart .")
    with pytest.raises(InputError, match="ELK finds the ontology inconsistent"):
        entailments(source, "elk")


def test_the_command_walks_what_elk_adds(tmp_path, capsys):
    main(["project", "-i", str(KITCHEN), "-o", str(tmp_path), "--reasoner", "elk"])
    assert "may miss entailments" in capsys.readouterr().err
    added = entailments(KITCHEN, "hermit")
    assert added and added <= set(rows(tmp_path / "edges"))

import pytest

from owl2vec_spark.data import hierarchy
from owl2vec_spark.graph import chains, expressions, limits, properties, statements
from tests.samples import edges, graph, short

FACTOR = 5


@pytest.fixture(autouse=True)
def small_cap(monkeypatch):
    for module in (chains, expressions, limits, properties, statements):
        monkeypatch.setattr(module, "MAX_FACTOR", FACTOR)


def each(template, size):
    return " ".join(template.replace("#", str(n)).replace("+", str(n + 1)) for n in range(size))


def union(name, size):
    return f"[ owl:unionOf ( {each(f':{name}#', size)} ) ]"


PRODUCTS = {
    "domain and range": ("capped_domain_ranges", lambda n: f":r rdfs:domain {union('A', n)} ; rdfs:range {union('B', n)} ."),
    "many domains": ("capped_domain_ranges", lambda n: each(":r rdfs:domain :A# ; rdfs:range :B# .", n)),
    "line of properties": ("capped_sub_properties", lambda n: each(":r# rdfs:subPropertyOf :r+ . :a# :r# :b# .", n)),
    "many super-properties": ("capped_sub_properties", lambda n: each(":r rdfs:subPropertyOf :s# . :a# :r :b# .", n)),
    "ring of properties": ("capped_sub_properties", lambda n: each(":r# owl:equivalentProperty :r+ . :a# :r# :b# .", n)),
    "types of a value": ("capped_value_types", lambda n: each(":A# rdfs:subClassOf [ owl:onProperty :r ; owl:hasValue :v ] . :v a :B# .", n)),
    "chain through a hub": ("capped_chains", lambda n: ":t owl:propertyChainAxiom ( :r :s ) ." + each(" :a# :r :hub . :hub :s :b# .", n)),
    "many chains": ("capped_chains", lambda n: each(":t# owl:propertyChainAxiom ( :r :s ) . :a# :r :b# . :b# :s :c# .", n)),
    "shared expression": ("capped_shared_expressions", lambda n: f"_:u owl:unionOf ( {each(':B#', n)} ) ." + each(" :A# rdfs:subClassOf [ owl:onProperty :r ; owl:someValuesFrom _:u ] .", n)),
}  # fmt: skip


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_product_grows_with_its_input_and_is_counted(product, caplog):
    cap, text = PRODUCTS[product]
    assert not any(graph(text(FACTOR - 1)).counts[name] for name in limits.CAPS)
    small, large = graph(text(3 * FACTOR)), graph(text(30 * FACTOR))
    assert small.edges.num_rows < large.edges.num_rows <= 12 * small.edges.num_rows
    assert [name for name in limits.CAPS if large.counts[name]] == [cap]
    assert limits.CAPS[cap] in caplog.text


def test_a_capped_product_keeps_every_member_and_counts_the_rest():
    text = f":r rdfs:domain {union('A', 20)} ; rdfs:range {union('B', 50)} ."
    found = edges(text)
    assert len({word for edge in found for word in edge.split()}) == 20 + 1 + 50
    assert len(found) + graph(text).counts["capped_domain_ranges"] == 20 * 50


def test_a_product_with_one_small_side_is_whole():
    assert (
        len(edges(f":r rdfs:domain {union('A', FACTOR)} ; rdfs:range {union('B', 99)} ."))
        == FACTOR * 99
    )


def test_the_steps_of_a_long_chain_share_one_cap():
    fans = " ".join(f":hub :s :b{n} . " + each(f":b{n} :s :c{n}_# .", 4) for n in range(4))
    text = f":t owl:propertyChainAxiom ( :r :s :s ) . {each(':a# :r :hub .', 30)} {fans}"
    assert sum(" t " in edge for edge in edges(text)) == 30 * 4
    assert graph(text).counts["capped_chains"] == 30 * 16 - 30 * 4


def test_the_nearest_super_properties_are_kept():
    text = ":a :r0 :b . " + each(":r# rdfs:subPropertyOf :r+ .", 20)
    assert edges(text) == {f"a r{n} b" for n in range(FACTOR)}


def test_a_class_keeps_its_vector_when_its_only_axiom_is_left_out():
    assert graph(PRODUCTS["shared expression"][1](20)).counts["classes"] == 40


def test_a_disjointness_takes_a_link_for_each_class():
    made = graph(
        f"[] a owl:AllDisjointClasses ; owl:members ( {each(':A#', 400)} ) . :B owl:disjointWith :C ."
    )
    sets = {}
    for node, number in hierarchy.disjoint_sets(made.links):
        sets.setdefault(number, set()).add(short(made.nodes["name"][node].as_py()))
    assert sorted(sets.values(), key=len) == [{"B", "C"}, set(each("A#", 400).split())]
    assert made.links.num_rows == 401

"""Tables, Python objects, and parsing in Spark partitions."""

from types import SimpleNamespace

import owlready2
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rdflib

from owl2vec_spark.data.namespaces import OBO, SUBCLASS_OF
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import read_ontology

TURTLE = '@prefix x: <urn:x#> . x:a x:p [ x:q "é\\r\\n"@EN, 1 ], "_:text" .'


@pytest.mark.parametrize(
    "text",
    [
        "subject,predicate,object\nT:1,rdfs:subClassOf,T:2\n  \nT:1,R:1,NA\n",
        "\ufeffHead; Relation ;Tail;weight\r\nT:1; is_a ;T:2;1\r\n;;;\r\nT:1;R:1;NA;2\r\n",
        'Edges, exported today\n\n,s,p,o\n,T:1,is_a,T:2\n,s,p,o\n,"T:1",R:1,"NA"',
        "sep=;\r\nT:1;is_a;T:2;\r\nT:1;R:1;NA;\r\n",
        f"<{OBO}T_1>\t{SUBCLASS_OF}\tT:2\nT:1\tR:1\tNA\n",
    ],
)
def test_csv_edges(read, write, short, text):
    ontology = read(write("edges.csv", text))
    assert ontology.projected and not ontology.skipped
    assert short(ontology) == {"T_1 subClassOf T_2", 'T_1 R_1 "NA"'}


def test_tables_at_fault(read, write):
    ontology = read(write("a.csv", "src,relationship,dst\n007,eats,cat food\n007,eats,\n"))
    assert ontology.table["subject"].to_pylist() == ["007"]
    assert ontology.table["object"].to_pylist() == ["cat%20food"]
    assert ontology.skipped["rows with an empty cell"]["count"] == 1
    with pytest.raises(InputError, match="subject, predicate and object"):
        read(write("b.csv", "a,b,c\n1,2,3\n"))
    with pytest.raises(InputError, match="table of projected edges"):
        read([write("c.csv", "s,p,o\na,b,c\n"), write("a.ttl", TURTLE)])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('T:1,R:1,"six feet\nT:3,is_a,T:1\n', "line 3 has a quotation mark"),
        ('T:1,R:1,"six feet\nT:3,is_a,T:1\nT:3,R:1,a 2"\n', "line 3 has a quotation mark"),
        ('T:1,R:1,"six feet', "line 3 has a quotation mark"),
        ("T:1,R:1,red, green\n", "line 3 has 4 cells"),
        ('T:1,R:1,"red,\ngreen, blue, black"\nT 4,is_a,T:1\n', "'T 4' at line 5"),
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_a_faulty_row_is_named(read, write, rows, cause, separator):
    with pytest.raises(InputError, match=cause):
        read(write("a.csv", f"s,p,o\nT:2,is_a,T:1\n{rows}".replace(",", separator)))


def test_a_plain_name_among_ids_changes_no_other_row(read, write, short):
    text = "s,p,o\nT:1,R:1,a note\nT:1,is_a,cat\ncat,R:2,mouse\n"
    assert short(read(write("a.csv", text))) == {
        'T_1 R_1 "a note"',
        "T_1 subClassOf cat",
        "cat R_2 mouse",
    }


def test_kgx(read, write, short):
    write(
        "k/nodes.tsv",
        "id\tcategory\tname\tsynonym\nT:1\tbiolink:Food\tpie\ttart|flan\nT:2\tbiolink:Food\n# a remark\n",
    )
    edges = "e1\tT:1\tbiolink:subclass_of\tT:2\ne2\tT:2\tbiolink:causes\tT:1\tTrue\n"
    path = write("k/edges.tsv", "id\tsubject\tpredicate\tobject\tnegated\n" + edges)
    assert short(read(path.parent)) == {
        *("T_1 type Class", "T_2 type Class", "T_1 subClassOf T_2"),
        *('T_1 label "pie"', 'T_1 altLabel "tart"', 'T_1 altLabel "flan"'),
    }


def test_parquet(read, write, short, tmp_path):
    original = read(write("a.ttl", TURTLE))
    pq.write_table(original.table, tmp_path / "triples.parquet")
    again = read(tmp_path / "triples.parquet")
    assert short(again) == short(original) and not again.projected

    edges = pa.table({"subject": ["urn:x#a"], "predicate": ["urn:x#p"], "object": ["urn:x#b"]})
    write("edges/_SUCCESS", "")
    pq.write_table(edges.slice(0, 0), tmp_path / "edges/part-00000.parquet")
    pq.write_table(edges, tmp_path / "edges/part-00001.parquet")
    assert short(read(tmp_path / "edges")) == {"a p b"} and read(tmp_path / "edges").projected
    with pytest.raises(InputError, match="cut off"):
        read(write("cut.parquet", (tmp_path / "triples.parquet").read_bytes()[:-9]))


def test_rdflib(read, write, short):
    expected = short(read(write("a.ttl", TURTLE)))
    ontology = read(rdflib.Graph().parse(data=TURTLE, format="turtle"))
    assert short(ontology) == expected and ontology.prefixes == {"x": "urn:x#"}
    (dataset := rdflib.Dataset()).graph("urn:graph").parse(data=TURTLE, format="turtle")
    assert short(read(dataset)) == expected
    assert read(ontology) is ontology
    with pytest.raises(InputError, match="from a dict"):
        read({})


def test_owlready2_with_its_imports(read, short):
    world = owlready2.World()
    main, base = world.get_ontology("urn:main#"), world.get_ontology("urn:base#")
    food = type("Food", (owlready2.Thing,), {"namespace": base})
    type("Pie", (food,), {"namespace": main}).label = ['a "pie"\r\n']
    main.imported_ontologies.append(base)
    assert short(read(main)) >= {
        "Pie subClassOf Food",
        "Food type Class",
        'Pie label "a "pie"\r\n"',
    }


def test_dataframes(spark, write, short):
    original = read_ontology(spark, write("a.ttl", TURTLE))
    again = read_ontology(spark, original.triples)
    assert short(again) == short(original) and not again.projected

    vertices = spark.createDataFrame(
        [(1, "one", "individual")], "id int, label string, kind string"
    )
    edges = spark.createDataFrame([(1, 2, "knows")], "src int, dst int, relationship string")
    ontology = read_ontology(spark, SimpleNamespace(vertices=vertices, edges=edges))
    assert ontology.projected
    assert short(ontology) == {"1 knows 2", '1 label "one"', "1 type NamedIndividual"}

import re

import pytest

from owl2vec_spark.data.namespaces import OWL, RDFS
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.ontology.reasoning import add_entailments

BAKERY = f"""
@prefix : <urn:x#> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .
:has a owl:ObjectProperty . :weight a owl:DatatypeProperty .
:Fruit a owl:Class . :Dessert a owl:Class . :Tart a owl:Class . :Odd a owl:Class .
<urn:x#Mûre_(1,%20)> a owl:Class; rdfs:subClassOf :Fruit .
:Dessert owl:equivalentClass [a owl:Restriction; owl:onProperty :has; owl:someValuesFrom :Fruit] .
:Sweet a owl:Class; owl:equivalentClass :Dessert .
:Tart rdfs:subClassOf
    [a owl:Restriction; owl:onProperty :has; owl:someValuesFrom <urn:x#Mûre_(1,%20)>] .
:Odd rdfs:subClassOf :Tart, :Fruit . :Fruit owl:disjointWith :Dessert .
<urn:x#pie,_é> :has :plum; :weight "a \\"lot\\"\\n" . :plum a :Fruit .
"""


@pytest.mark.parametrize("reasoner", ["hermit", "pellet"])
def test_entailments(read, write, short, server, caplog, reasoner):
    header = f"<urn:x> a owl:Ontology; owl:imports <{server.url}/other> ."
    ontology = read(write("a.ttl", BAKERY + header), imports="skip")
    reasoned = add_entailments(ontology, reasoner, 60)
    assert short(reasoned) - short(ontology) == {
        *("Tart subClassOf Dessert", "Tart subClassOf Sweet"),
        *("Dessert subClassOf Sweet", "Sweet subClassOf Dessert"),
        *("pie,_é type Dessert", "pie,_é type Sweet"),
    }
    assert "1 classes unsatisfiable, such as urn:x#Odd" in caplog.text
    assert reasoned.sources == ontology.sources and server.requests == []


@pytest.mark.parametrize("reasoner", ["hermit", "pellet"])
def test_an_inconsistent_ontology(read, write, reasoner):
    with pytest.raises(InputError, match="inconsistent"):
        add_entailments(read(write("a.ttl", BAKERY + ":plum a :Tart .")), reasoner, 60)


def test_a_failure_and_the_time_limit(read, write):
    # OWL 2 DL forbids a transitive property to be functional.
    ontology = read(
        write("a.ttl", BAKERY + ":has a owl:TransitiveProperty, owl:FunctionalProperty.")
    )
    with pytest.raises(OWL2VecError, match=r"HermiT failed: .*Non-simple property") as failure:
        add_entailments(ontology, "hermit", 60)
    assert failure.value.exit_code == 1
    with pytest.raises(OWL2VecError, match=r"did not finish in 0\.01 seconds"):
        add_entailments(ontology, "hermit", 0.01)


def test_elk_runs_only_the_published_jars(read, write, tmp_path, monkeypatch):
    """tests/deployments/test_elk.py has the rest, which needs the jars."""
    monkeypatch.setenv("OWL2VEC_ELK_JARS", str(tmp_path))
    ontology = read(write("a.ttl", BAKERY))
    with pytest.raises(InputError, match=r"(?s)is missing.*mvn .*pom\.xml") as refusal:
        add_entailments(ontology, "elk", 60)
    write(re.search(r"[\w.-]+\.jar", str(refusal.value))[0], "another file")
    with pytest.raises(InputError, match="not the published file"):
        add_entailments(ontology, "elk", 60)

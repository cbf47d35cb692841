# type: ignore
"""The pipeline and model in the terms of the dataflow. It goes once they run on that."""

from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline import embedding
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.training.continued import align, train_changes


class Model(OWL2VecModel):
    @property
    def parts(self):
        return GraphParts.of(self.graph)

    def dataset(self, name):
        return self.read(name) if name == "triples" else Dataset.of(self.read(name))


def graph_of(flow, ontology: Ontology, settings):
    return GraphParts.of(embedding.graph_of(ontology, settings))


class Pipeline:
    def __init__(self, *arguments, inputs):
        self.inner, self.flow = embedding.Pipeline(*arguments), Flow()

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    @property
    def graph(self):
        return GraphParts.of(self.inner.graph)

    @property
    def embeddings(self):
        return Dataset.of(self.inner.embeddings)

    def train(self, salt, earlier=None, changed=None, mode=None):
        def tokens():
            table = self.flow.collect(earlier)
            if mode == "incremental":
                names = self.flow.collect(changed)["name"]
                return train_changes(*self.stored_corpus(), self.settings, table, names)
            return table if mode == "none" else align(self.train_tokens(table), table)

        self.inner.train(tokens if mode else None, salt)

    def vectors(self, amend):
        self.inner.vectors(amend and (lambda table: self.flow.collect(amend(Dataset.of(table)))))

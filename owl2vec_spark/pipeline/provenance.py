"""Which of several merged files each entity comes from: the one that says most about it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import contiguous, with_columns
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Piece, Routed


def with_sources(flow: Flow, ontology: Ontology, embeddings: Dataset) -> Dataset:
    """`embeddings` with its `source`. That of a term which no file says anything of is null."""
    chunks = [(name, it) for name, own in ontology.origins.items() for it in own]
    pieces = [Piece(at, 0, chunk.content) for at, (_, chunk) in enumerate(chunks)]
    subjects = Dataset(schemas.TRIPLES, len(pieces), (pieces,)).select("subject")
    said = flow.step(_count, {"triples": subjects}, names=[name for name, _ in chunks])
    asked = flow.step(_ask, {"embeddings": embeddings.select("iri")})
    answers = flow.step(_answer, said | asked, askers=embeddings.partitions)
    filled = flow.step(_fill, answers | {"embeddings": embeddings}, through_files=True)
    return filled["embeddings"]


def _count(part: Part, triples: pa.Table, names: list[str]) -> dict[str, Any]:
    counts = triples.group_by("subject").aggregate([([], "count_all")])
    said = with_columns(counts, source=pa.repeat(names[part.number], len(counts)))
    return {"said": part.by_key(said, "subject")}


def _ask(part: Part, embeddings: pa.Table) -> dict[str, Any]:
    asked = with_columns(embeddings, asker=np.full(len(embeddings), part.number))
    return {"asked": part.by_key(asked, "iri")}


def _answer(part: Part, said: pa.Table, asked: pa.Table, askers: int) -> dict[str, Any]:
    said = said.group_by(["subject", "source"]).aggregate([("count_all", "sum")])
    said = said.sort_by([("count_all_sum", "descending"), ("source", "ascending")])
    sources = said["source"].take(pc.index_in(asked["iri"], contiguous(said["subject"])))
    answers = pa.table({"iri": asked["iri"], "source": sources})
    return {"answers": Routed(answers, np.asarray(asked["asker"]), askers)}


def _fill(part: Part, answers: pa.Table, embeddings: pa.Table) -> dict[str, Any]:
    sources = answers["source"].take(pc.index_in(embeddings["iri"], contiguous(answers["iri"])))
    return {"embeddings": with_columns(embeddings, source=sources)}

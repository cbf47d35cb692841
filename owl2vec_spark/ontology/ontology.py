"""An ontology: its triples, and what is known of where they came from."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.ontology.spool import Chunk, Frame, checksum
from owl2vec_spark.spark import shipping
from owl2vec_spark.spark.dataflow import TRIPLES_IN_A_PARTITION, Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Piece
from owl2vec_spark.spark.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# The driver hashes this many triples in less time than a Spark job takes.
_HASHED_ON_THE_DRIVER = 2**21
_NO_ROWS = Dataset(schemas.TRIPLES, rows=0)


class Ontology:
    """Triples in the W3C mapping of OWL to RDF: in memory, in files or in Spark.

    `sources` lists each file read, with its hash. `skipped` maps each kind of thing left out to
    its count and to the file and line of the first one. `projected` marks edges that were
    projected elsewhere, which are to be walked as they are. A triple may occur more than once.
    """

    def __init__(
        self,
        spark: Session,
        triples: pa.Table | DataFrame | Dataset | Sequence[Chunk | Frame],
        *,
        prefixes: Mapping[str, str] | None = None,
        sources: Iterable[dict[str, Any]] = (),
        skipped: Mapping[str, Any] | None = None,
        iri: str | None = None,
        release: str | None = None,
        projected: bool = False,
        origins: Mapping[str, list[Chunk]] | None = None,
    ) -> None:
        self.spark = spark
        self._given = _NO_ROWS
        if isinstance(triples, Dataset):
            self._given, triples = triples, []
        elif isinstance(triples, pa.Table):
            triples = [Chunk(len(triples), triples)]
        elif not isinstance(triples, Sequence):
            triples = [Frame(triples.count(), triples)]
        self._chunks = [it for it in triples if isinstance(it, Chunk)]
        self._frames = [it for it in triples if isinstance(it, Frame)]
        self._computed: dict[Flow, Dataset] = {}
        self.prefixes = dict(prefixes or {})
        self.sources = list(sources)
        self.skipped = dict(skipped or {})
        self.iri = iri
        self.release = release
        self.projected = projected
        self.origins = dict(origins or {})  # each file's own triples, by its bare name

    @property
    def size(self) -> int:
        """The number of triples. For a Dataset that has not been counted it is an estimate."""
        given = self._given.rows
        given = self._given.partitions * TRIPLES_IN_A_PARTITION if given is None else given
        return given + sum(it.rows for it in self._chunks) + sum(it.rows for it in self._frames)

    def dataset(self, flow: Flow) -> Dataset:
        """The triples (schemas.TRIPLES), in no fixed order. Choose the flow's partitions first."""
        others = self._in_spark(flow)
        return _spread(self._chunks, flow.partitions) + others if self._chunks else others

    def _in_spark(self, flow: Flow) -> Dataset:
        """A DataFrame is computed once for a flow, so that all its steps see the same rows."""
        if self._frames and flow not in self._computed:
            self._computed[flow] = sum((_compute(it, flow) for it in self._frames), _NO_ROWS)
        return self._computed.get(flow, self._given)

    def digest(self, flow: Flow) -> str:
        """A hash of the triples, whatever their order and partitions."""
        sums = [chunk.checksum for chunk in self._chunks if chunk.checksum is not None]
        left = [chunk for chunk in self._chunks if chunk.checksum is None]
        if rows := sum(chunk.rows for chunk in left):
            chunks = _spread(left, 1 + rows // TRIPLES_IN_A_PARTITION)
            sums += _checksums(Flow() if rows <= _HASHED_ON_THE_DRIVER else flow, chunks)
        if self._frames or not self._chunks:
            sums += _checksums(flow, self._in_spark(flow))
        return f"{sum(sums) % 2**64:016x}"

    @cached_property
    def triples(self) -> DataFrame:
        """The triples as a DataFrame with the columns of `schemas.TRIPLES`."""
        frames = [frame.content for frame in self._frames]
        flow = Flow(self.spark, partitions=1 + self.size // TRIPLES_IN_A_PARTITION)
        if not self._chunks and not frames:
            return flow.frame(self._given)
        if not all(isinstance(chunk.content, pa.Table) for chunk in self._chunks):
            frames.append(flow.frame(_spread(self._chunks, flow.partitions)))
        elif self._chunks:
            table = pa.concat_tables(chunk.content for chunk in self._chunks)
            frames.append(shipping.to_dataframe(self.spark, table))
        return reduce(lambda left, right: left.union(right), frames)

    @cached_property
    def table(self) -> pa.Table:
        """All of the triples on the driver."""
        stored = Flow(self.spark).collect(self._given + _spread(self._chunks, 1))
        computed = [shipping.collect(frame.content, schemas.TRIPLES) for frame in self._frames]
        return pa.concat_tables([stored, *computed])

    def with_triples(self, triples: pa.Table | Dataset) -> Ontology:
        """This ontology with other triples."""
        kept = ("prefixes", "sources", "skipped", "iri", "release", "projected")
        return Ontology(self.spark, triples, **{name: getattr(self, name) for name in kept})

    def __repr__(self) -> str:
        return f"<Ontology {self.iri or 'without an IRI'}, {self.size:,} triples>"


def _spread(chunks: list[Chunk], partitions: int) -> Dataset:
    """Chunks in their order, with about as many rows in each partition. A file stays whole."""
    rows = sum(chunk.rows for chunk in chunks)
    share, start = rows // partitions + 1, 0
    pieces: list[Piece] = []
    for size, content, _ in chunks:
        if isinstance(content, pa.Table):
            for at in range(-(start % share), size, share):
                piece = content[max(at, 0) : at + share]
                pieces.append(Piece((start + at) // share, len(pieces), piece))
        else:
            pieces.append(Piece((start + size // 2) // share, len(pieces), content))
        start += size
    return Dataset(schemas.TRIPLES, partitions, (pieces,), rows)


def _compute(frame: Frame, flow: Flow) -> Dataset:
    if not flow.on_spark:
        return Dataset.of(shipping.collect(frame.content, schemas.TRIPLES))
    dataset = flow.jobs.from_frame(frame.content, schemas.TRIPLES, flow.partitions)
    return dataclasses.replace(dataset, rows=frame.rows)


def _checksums(flow: Flow, triples: Dataset) -> list[int]:
    return flow.step(_checksum, {"triples": triples}, through_files=True)["sum"]


def _checksum(part: Part, triples: pa.Table) -> dict[str, int]:
    return {"sum": checksum(triples)}

"""An ontology: its triples, and what is known of where they came from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.spark import shipping
from owl2vec_spark.spark.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class Ontology:
    """Triples in the W3C mapping of OWL to RDF, on the driver, in Spark, or both.

    `sources` lists each file read, with its hash. `skipped` maps each kind of thing left out to
    its count and to the file and line of the first one. `projected` marks edges that were
    projected elsewhere, which are to be walked as they are.
    """

    def __init__(
        self,
        spark: Session,
        triples: pa.Table | DataFrame,
        *,
        prefixes: Mapping[str, str] | None = None,
        sources: Iterable[dict[str, Any]] = (),
        skipped: Mapping[str, Any] | None = None,
        iri: str | None = None,
        release: str | None = None,
        projected: bool = False,
    ) -> None:
        self.spark = spark
        self._table = triples if isinstance(triples, pa.Table) else None
        self._frame = None if isinstance(triples, pa.Table) else triples
        self.prefixes = dict(prefixes or {})
        self.sources = list(sources)
        self.skipped = dict(skipped or {})
        self.iri = iri
        self.release = release
        self.projected = projected

    @property
    def triples(self) -> DataFrame:
        """The triples as a DataFrame with the columns of `schemas.TRIPLES`."""
        if self._frame is None:
            self._frame = shipping.to_dataframe(self.spark, self._table)
        return self._frame

    @property
    def table(self) -> pa.Table:
        """The triples on the driver. A triple may occur more than once."""
        if self._table is None:
            self._table = shipping.collect(self.triples, schemas.TRIPLES)
        return self._table

    def with_table(self, table: pa.Table) -> Ontology:
        """This ontology with other triples."""
        return Ontology(
            self.spark,
            table,
            prefixes=self.prefixes,
            sources=self.sources,
            skipped=self.skipped,
            iri=self.iri,
            release=self.release,
            projected=self.projected,
        )

    def __repr__(self) -> str:
        size = "" if self._table is None else f", {self._table.num_rows:,} triples"
        return f"<Ontology {self.iri or 'without an IRI'}{size}>"

"""What a document says of itself: its IRI, its release and its imports."""

from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.namespaces import OBO, OBO_IN_OWL, OWL, TYPE

_ABOUT_THE_ONTOLOGY = (OWL + "imports", OWL + "versionIRI", OWL + "versionInfo")
_IDSPACE = (OBO + "idspace", OBO_IN_OWL + "idspace")


@dataclass(frozen=True)
class Header:
    iri: str | None
    release: str | None
    imports: list[str]
    names: set[str]  # the IRIs under which this document can be imported
    prefixes: dict[str, str]  # those of OBO's `idspace` clauses, which conversions keep as text

    @classmethod
    def of(cls, rows: list[tuple[str, str, str]]) -> "Header":
        found: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for subject, predicate, value in rows:
            found[predicate].append((subject, value))

        imports = list(dict.fromkeys(value.strip() for _, value in found[OWL + "imports"]))
        # OWL 1 files also type the ontologies that they import, which are not thereby present.
        importers = {subject for subject, _ in found[OWL + "imports"]}
        own = [iri for iri, _ in found[TYPE] if iri not in imports or iri in importers]
        versions = [pair for pair in found[OWL + "versionIRI"] if pair[0] in own]
        releases = [v for iri, v in versions + found[OWL + "versionInfo"] if [iri] == own[:1]]
        clauses = [value.split() for name in _IDSPACE for _, value in found[name]]
        spaces = {words[0]: words[1] for words in clauses if len(words) > 1}
        return cls(
            iri=own[0] if own and not own[0].startswith("_:") else None,
            release=releases[0] if releases else None,
            imports=imports,
            names={import_key(iri) for iri in [*own, *(version for _, version in versions)]},
            # X_a beside X only subdivides it.
            prefixes={p: iri for p, iri in spaces.items() if p.rpartition("_")[0] not in spaces},
        )


def header_rows(triples: pa.RecordBatch) -> list[tuple[str, str, str]]:
    """The triples that a Header is made from."""
    is_ontology = pc.equal(triples["object"], OWL + "Ontology")
    is_about_it = pc.is_in(triples["predicate"], pa.array([*_ABOUT_THE_ONTOLOGY, *_IDSPACE]))
    rows = triples.filter(pc.or_(is_ontology, is_about_it))
    return list(zip(*(column.to_pylist() for column in rows.columns[:3]), strict=True))


def import_key(iri: str) -> str:
    """An ontology's IRI without what people vary when they import it."""
    return iri.rstrip("#/").removeprefix("https:").removeprefix("http:")

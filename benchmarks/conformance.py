"""How much of the public test suites and of the files in wild/ is read, and whether syntaxes agree.

OWL2VEC_ONTOLOGIES=... python benchmarks/conformance.py [wild] [five-syntaxes] [w3c] [go]
"""

import logging
import os
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from owl2vec_spark import OWL2Vec
from owl2vec_spark.config import Settings
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import OBO
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.ontology import Ontology, read_ontology
from owl2vec_spark.spark.session import LazySession, Session

W3C = "http://www.w3.org/2007/OWL/testOntology#"
# Many test ontologies hold properties alone. One class gives each of them a graph.
ANCHOR = "<urn:conformance:Anchor> a <http://www.w3.org/2002/07/owl#Class> ."


def read(source: Path | list[Path]) -> Ontology:
    return read_ontology(LazySession(), source, imports="skip")


def graph_of(ontology: Ontology) -> OntologyGraph:
    return whole_graph(ontology.table, Settings.of(), ontology.prefixes)


def meaning(graph: OntologyGraph) -> set[str]:
    """The edges and the axiom sentences, as text."""
    names = graph.nodes["name"].to_pylist()
    edges = zip(*graph.named_edges().to_pydict().values(), strict=True)
    sentences = ([names[i] for i in tokens] for tokens in graph.axioms["tokens"].to_pylist())
    return {" ".join(("edge", *e)) for e in edges} | {" ".join(s) for s in sentences}


def wild(folder: Path, spark: Session) -> dict[str, tuple[int, int]]:
    """For each ontology in wild/, its entities, and those whose vector is finite and not zero."""
    root = folder / "wild"
    places = [path for path in sorted(root.iterdir()) if path.is_file()]
    places += [root / "oaei-conference", root / "oeo" / "oeo.omn"]
    places += sorted((root / "italian-cpv").iterdir())
    counts = {}
    for place in places:
        model = OWL2Vec().fit(read_ontology(spark, place, imports="skip"))
        usable = np.isfinite(model.vectors).all(axis=1) & model.vectors.any(axis=1)
        counts[str(place.relative_to(root))] = len(model), int(usable.sum())
    return counts


def five_syntaxes(folder: Path) -> tuple[Counter[str], list[str]]:
    counts: Counter[str] = Counter()
    exceptions = []
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(folder / "suites" / "five-syntaxes.tar.gz") as archive:
            archive.extractall(scratch, filter="data")
        anchor = Path(scratch, "anchor.ttl")
        anchor.write_text(ANCHOR)
        results: dict[str, dict[str, set[str]]] = defaultdict(dict)
        for path in sorted(Path(scratch, "five-syntaxes").glob("*/**/*.*")):
            if path.name.startswith("catalog"):
                continue
            syntax, *rest = path.relative_to(Path(scratch, "five-syntaxes")).with_suffix("").parts
            try:
                results["/".join(rest)][syntax] = meaning(graph_of(read([path, anchor])))
                counts["files read"] += 1
            except InputError as error:
                counts["files refused"] += 1
                exceptions.append(str(error).replace(scratch, ""))
    for stem, by_syntax in results.items():
        if len(by_syntax) < 2:
            continue
        differing = set.union(*by_syntax.values()) - set.intersection(*by_syntax.values())
        counts["ontologies that differ" if differing else "ontologies that agree"] += 1
        for line in sorted(differing)[:4]:
            having = [syntax for syntax, lines in by_syntax.items() if line in lines]
            exceptions.append(f"{stem}: only {', '.join(having)}: {line}")
    return counts, exceptions


def w3c(folder: Path) -> tuple[Counter[str], list[str]]:
    counts: Counter[str] = Counter()
    exceptions = []
    cases = read(folder / "suites" / "w3c-owl2-tests.rdf.gz").table
    texts = cases.filter(pc.match_substring_regex(cases["predicate"], "#(fs|rdfXml).*Ontology$"))
    with tempfile.TemporaryDirectory() as scratch:
        anchor, path = Path(scratch, "anchor.ttl"), Path(scratch, "case.owl")
        anchor.write_text(ANCHOR)
        for row in texts.to_pylist():
            role = row["predicate"].removeprefix(W3C)
            syntax = "functional" if role.startswith("fs") else "RDF/XML"
            path.write_text(row["object"], "utf-8")
            try:
                graph_of(read([path, anchor]))
                counts[f"{syntax} read"] += 1
            except Exception as error:
                refused = isinstance(error, InputError)
                counts[f"{syntax} {'refused' if refused else 'crashed'}"] += 1
                cause = str(error).replace(scratch, "") if refused else repr(error)
                exceptions.append(f"{row['subject'].rpartition('/')[2]}, {role}: {cause}")
    return counts, exceptions


def go(folder: Path) -> list[set[tuple[str, ...]]]:
    """The projected edges between GO terms, from the OBO file and from the RDF/XML one."""
    found = []
    for extension in ("obo", "owl"):
        (path,) = (folder / "benchmark").glob(f"go-*.{extension}.gz")
        edges = graph_of(read(path)).named_edges()
        for end in ("subject", "object"):
            edges = edges.filter(pc.starts_with(edges[end], OBO + "GO_"))
        found.append(set(zip(*edges.to_pydict().values(), strict=True)))
    return found


def main() -> None:
    if not (folder := os.environ.get("OWL2VEC_ONTOLOGIES")):
        sys.exit("Set OWL2VEC_ONTOLOGIES to the folder of real ontologies.")
    logging.disable()
    chosen = sys.argv[1:] or ["wild", "five-syntaxes", "w3c", "go"]
    if "wild" in chosen:
        for name, (entities, vectors) in wild(Path(folder), LazySession()).items():
            print(f"wild/{name}: {entities:,} entities, {vectors:,} vectors")
    for name, suite in (("five-syntaxes", five_syntaxes), ("w3c", w3c)):
        if name in chosen:
            counts, exceptions = suite(Path(folder))
            print(f"{name}: {dict(sorted(counts.items()))}", *exceptions, sep="\n  ")
    if "go" in chosen:
        obo, owl = go(Path(folder))
        print(
            f"GO: {len(obo):,} edges from OBO, {len(owl):,} from RDF/XML, {len(obo ^ owl)} differ"
        )


if __name__ == "__main__":
    main()

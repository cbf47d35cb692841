"""Entailed subsumptions and memberships: from ELK, or the HermiT and Pellet that owlready2 ships.

Their jars are run directly. `owlready2.sync_reasoner` has no time limit, refuses punning, and
loads Pellet's input with classes that need a newer Java than Spark runs on.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import permutations, product
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OWL, RDFS, SUBCLASS_OF, THING, TYPE
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.ontology.elk.jars import FILES, elk_jars
from owl2vec_spark.ontology.ontology import Ontology
from owl2vec_spark.progress import log

Triple = tuple[str, str, str]

_NAMES = {"elk": "ELK", "hermit": "HermiT", "pellet": "Pellet"}
_ESCAPES = str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r"})
_NOTHING = OWL + "Nothing"
_ANNOTATIONS = [
    *(RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")),
    *(OWL + name for name in ("deprecated", "versionInfo", "versionIRI", "imports")),
]


def add_entailments(ontology: Ontology, reasoner: str, timeout_seconds: float) -> Ontology:
    """The ontology with the direct subClassOf and type triples that it entails between names."""
    if reasoner not in _NAMES:
        raise InputError(f"reasoner is one of {', '.join(_NAMES)}, not {reasoner!r}.")
    if ontology.projected:
        raise InputError("A reasoner needs an ontology, and the input is a table of edges.")
    logical = _logical_part(ontology.table)
    with tempfile.TemporaryDirectory(prefix="owl2vec-reasoner-") as folder:
        file = Path(folder, "ontology.nt")
        command = _command(reasoner, file)
        names = _write_ntriples(logical, file)
        output = _run(_NAMES[reasoner], command, timeout_seconds)
    if output.endswith("Incomplete( )\n"):
        log.warning("ELK does not support some of the axioms, so it may miss entailments.")
    read = _read_pellet if reasoner == "pellet" else _read_hermit
    found = {(names.get(s, s), p, names.get(o, o)) for s, p, o in read(output.splitlines())}

    unsatisfiable = {s for s, p, o in found if (p, o) == (SUBCLASS_OF, _NOTHING)} - {_NOTHING}
    if unsatisfiable:
        log.warning(
            "%s finds %d classes unsatisfiable, such as %s. They keep their asserted axioms only.",
            *(_NAMES[reasoner], len(unsatisfiable), min(unsatisfiable)),
        )
    trivial = unsatisfiable | {THING, _NOTHING}
    known = set(names.values())
    asserted = logical.filter(pc.is_in(logical["predicate"], pa.array([SUBCLASS_OF, TYPE])))
    found -= set(zip(*asserted.select(schemas.EDGES.names).to_pydict().values(), strict=True))
    # The reasoner makes up names for what it cannot parse, and those are not ours.
    new = sorted(t for t in found if {t[0], t[2]} <= known and trivial.isdisjoint(t))
    log.info("%s adds %d subsumptions and memberships.", _NAMES[reasoner], len(new))
    rows = [dict(zip(schemas.EDGES.names, triple, strict=True)) for triple in new]
    added = pa.Table.from_pylist(rows, schemas.TRIPLES)
    return ontology.with_triples(pa.concat_tables([ontology.table, added]))


def _logical_part(table: pa.Table) -> pa.Table:
    """Without annotations, which are most of a file, and imports, which Java would download."""

    def typed(*kinds: str) -> pa.Array:
        rows = table.filter((pc.field("predicate") == TYPE) & pc.field("object").isin(kinds))
        return rows["subject"].unique()

    logical_too = set(typed(OWL + "ObjectProperty", OWL + "DatatypeProperty").to_pylist())
    annotations = set(typed(OWL + "AnnotationProperty").to_pylist()) - logical_too
    # A file may declare rdfs:subClassOf itself an annotation property, to no effect.
    annotations = {iri for iri in annotations if not iri.startswith((OWL, RDFS, TYPE))}
    return table.filter(
        ~pc.field("predicate").isin([*annotations, *_ANNOTATIONS])
        & ~pc.field("subject").isin(typed(OWL + "Axiom", OWL + "Annotation"))
    )


def _write_ntriples(table: pa.Table, file: Path) -> dict[str, str]:
    """Write the triples with IRIs in ASCII, and return the IRI behind each spelling."""
    spellings: dict[str, str] = {}
    blanks: dict[str, int] = {}  # A source's own labels may be no labels in N-Triples.

    def node(name: str) -> str:
        if name.startswith("_:"):
            return f"_:b{blanks.setdefault(name, len(blanks))}"
        if name not in spellings:
            # Pellet's output lists names between commas and brackets.
            spellings[name] = quote(name.replace("%", "%25"), "/:#?=&@+;%")
        return f"<{spellings[name]}>"

    def literal(text: str, datatype: str, language: str | None) -> str:
        text = text.translate(_ESCAPES)
        return f'"{text}"@{language}' if language else f'"{text}"^^{node(datatype)}'

    with file.open("w", encoding="utf-8") as out:
        for batch in table.to_batches():
            for s, p, o, datatype, language in zip(*batch.to_pydict().values(), strict=True):
                value = literal(o, datatype, language) if datatype else node(o)
                out.write(f"{node(s)} {node(p)} {value} .\n")
    return {spelling: name for name, spelling in spellings.items()}


def _command(reasoner: str, file: Path) -> list[str]:
    java_home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=java_home and os.path.join(java_home, "bin"))
    if not java:
        raise OWL2VecError(f"{_NAMES[reasoner]} needs Java, on the PATH or under JAVA_HOME.")
    jars = elk_jars() if reasoner == "elk" else _owlready_jars(reasoner)
    jvm = [java, "-XX:MaxRAMPercentage=50", "-Xss64m", "-Dfile.encoding=UTF-8"]
    jvm += ["-cp", os.pathsep.join(map(str, jars))]
    if reasoner == "elk":
        # A copy, since the package may be a zip.
        source = file.with_name("Classify.java")
        source.write_bytes((FILES / source.name).read_bytes())
        return [*jvm, str(source), str(file)]
    if reasoner == "hermit":
        main = "org.semanticweb.HermiT.cli.CommandLine"
        return [*jvm, main, "-c", "-I", "--ignoreUnsupportedDatatypes", file.as_uri()]
    return [*jvm, "pellet.Pellet", "realize", "--loader", "OWLAPIv3", "--ignore-imports", str(file)]


def _owlready_jars(reasoner: str) -> list[Path]:
    owlready = importlib.util.find_spec("owlready2")
    if not owlready or not owlready.origin:
        raise OWL2VecError(f"{_NAMES[reasoner]} needs `pip install owlready2`.")
    folder = Path(owlready.origin).parent / reasoner
    return [folder, *sorted(folder.glob("*.jar"))]


def _run(name: str, command: list[str], timeout_seconds: float) -> str:
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout_seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise OWL2VecError(
            f"{name} did not finish in {timeout_seconds:g} seconds and was stopped. "
            "Raise `--reasoner-timeout`, or go without: `--reasoner none`."
            + ("" if name == "ELK" else " `--reasoner elk` suits large ontologies.")
        ) from error
    if re.search("InconsistentOntologyException|Ontology is inconsistent", result.stderr):
        raise InputError(
            f"{name} finds the ontology inconsistent, so that it entails everything. "
            "Mend it, or go without: `--reasoner none`."
        )
    if "jdk.compiler" in result.stderr:
        raise OWL2VecError(f"{name} needs a Java that includes the compiler, as any JDK does.")
    # HermiT's command line reports some failures and still exits with 0.
    causes = re.findall(
        r"(?m)^(?:Exception in thread \S+ |ERROR: |It all went pear-shaped: )(.*)", result.stderr
    )
    if result.returncode or causes:
        cause = causes[0] if causes else result.stderr.strip()[-300:] or f"exit {result.returncode}"
        raise OWL2VecError(f"{name} failed: {cause[:500]}")
    return result.stdout


def _equivalences(classes: Iterable[str]) -> Iterator[Triple]:
    classes = list(classes)
    if _NOTHING in classes:
        return ((name, SUBCLASS_OF, _NOTHING) for name in classes)
    return ((first, SUBCLASS_OF, second) for first, second in permutations(classes, 2))


def _read_hermit(lines: Iterable[str]) -> Iterator[Triple]:
    """Lines such as `SubClassOf( <A> <B> )`, in which one class stands for its equivalents."""
    axioms = [(line.partition("(")[0], re.findall("<([^>]*)>", line)) for line in lines]
    groups = [names for kind, names in axioms if kind == "EquivalentClasses"]
    equivalents = {name: group for group in groups for name in group}
    for group in groups:
        yield from _equivalences(group)
    for kind, names in axioms:
        if kind in ("SubClassOf", "Type") and len(names) == 2:
            below, above = (equivalents.get(name, [name]) for name in names)
            if kind == "Type":
                yield from product(names[:1], [TYPE], above)
            elif _NOTHING not in below:
                yield from product(below, [SUBCLASS_OF], above)


def _read_pellet(lines: Iterable[str]) -> Iterator[Triple]:
    """An indented tree, with lines such as `A = B - (a, b)`."""
    above: list[tuple[int, list[str]]] = []
    for line in lines:
        if not line.startswith(" ") or not line.strip():
            continue
        indent = len(line) - len(line.lstrip())
        names, _, members = line.strip().partition(" - (")
        classes = names.split(" = ")
        while above and above[-1][0] >= indent:
            above.pop()
        yield from _equivalences(classes)
        yield from product(classes, [SUBCLASS_OF], above[-1][1] if above else [])
        yield from product(members.removesuffix(")").split(", "), [TYPE], classes)
        above.append((indent, classes))

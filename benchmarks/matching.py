"""`match` against reference matches, beside simple baselines, as whole commands."""

import random
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import SPARK, command, header, ontologies, parts, real, row, work
from sklearn.feature_extraction.text import TfidfVectorizer

from owl2vec_spark import agreement, read_ontology
from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import OBO
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.matching.sssom import read_reference

Pairs = set[frozenset[str]]
COLUMNS = "Precision", "Recall", "F1"


def _scores(found: Pairs, reference: Pairs) -> tuple[float, ...]:
    subjects, objects = [*map(min, found)], [*map(max, found)]
    return agreement(pa.table({"subject_id": subjects, "object_id": objects}), reference)


def _match(source: Path, target: Path) -> tuple[Pairs, str]:
    (output := work("matching/out.sssom.tsv")).unlink(missing_ok=True)
    seconds, megabytes = command("match", "--source", source, "--target", target, "-o", output)
    return read_reference(output), f"{seconds:.1f} s, {megabytes:,} MB"


def _by_spelling(source: Path, target: Path) -> list[tuple[float, frozenset[str]]]:
    """Mutual nearest neighbours by the character TF-IDF of labels and synonyms."""
    sides = []
    for path in (source, target):
        graph = whole_graph(read_ontology(SPARK, path).table, Settings(), {})
        nodes, texts = graph.nodes.to_pylist(), graph.annotations.to_pylist()
        names = [(it["name"], it["label"]) for it in nodes if it["seed"]]
        names += [
            (nodes[it["node"]]["name"], it["text"]) for it in texts if it["role"] == "synonym"
        ]
        sides.append([(iri, name.replace("_", " ")) for iri, name in names])
    weights = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    rows = weights.fit_transform(name for side in sides for _, name in side)
    cosines = (rows[: len(sides[0])] @ rows[len(sides[0]) :].T).toarray()
    best, back = cosines.argmax(axis=1), cosines.argmax(axis=0)
    return [
        (cosines[left, right], frozenset((sides[0][left][0], sides[1][right][0])))
        for left, right in enumerate(best)
        if back[right] == left
    ]


def anatomy() -> None:
    """OAEI's task. Settings were chosen on the mouse classes with even ids."""
    folder = ontologies() / "uses/anatomy"
    files = folder / "mouse.owl.gz", folder / "human.owl.gz"
    reference, spelt = read_reference(folder / "reference.rdf.gz"), _by_spelling(*files)
    found, cost = _match(*files)
    cuts = [{pair for score, pair in spelt if score >= cut} for cut in np.arange(0.5, 1, 0.01)]
    best = max(cuts, key=lambda cut: _scores(cut, reference)[2])

    def odd(pairs: Pairs) -> Pairs:
        return {pair for pair in pairs if any(re.search(r"MA_\d+[13579]$", it) for it in pair)}

    header("Matcher", *COLUMNS, "F1 on odd ids", "Cost")
    for name, pairs, spent in (("`match`", found, cost), ("TF-IDF, best threshold", best, "")):
        row(name, *_scores(pairs, reference), _scores(odd(pairs), odd(reference))[2], spent)


def _rewritten(name: str, prefix: str, share: float, is_reworded: bool) -> tuple[Path, set[str]]:
    """A share of an OBO file's terms under new ids. A label is one of its synonyms, or has none.

    The other synonyms are dealt between the two kinds of copy. Only one of them has definitions.
    """
    chance, stanzas, kept = random.Random(prefix), {}, set()
    for stanza in real(name).read_text().split("\n\n"):
        if stanza.startswith("[Term]") and "is_obsolete: true" not in stanza:
            stanzas[number := re.search(r"^id: \w+:(\S+)", stanza, re.M)[1]] = stanza
            kept |= {number} if chance.random() < share else set()

    def parents(number: str) -> set[str]:
        direct = set(re.findall(r"^is_a: \w+:(\S+)", stanzas.get(number, ""), re.M))
        return (direct & kept).union(*map(parents, direct - kept))

    lines = []
    for number in sorted(kept):
        exact = re.findall(r'^synonym: "([^"\\]*)" EXACT', stanzas[number], re.M)
        label = re.search(r"^name: (.*)", stanzas[number], re.M)[1]
        names = (exact[::2] or [label]) if is_reworded else [label, *exact[1::2]]
        lines += ["", "[Term]", f"id: {prefix}:{number}", f"name: {names[0]}"]
        lines += [f'synonym: "{it}" EXACT []' for it in names[1:]]
        lines += [] if is_reworded else re.findall(r'^def: "[^"\\]*"', stanzas[number], re.M)
        lines += [f"is_a: {prefix}:{parent}" for parent in sorted(parents(number))]
    (path := work(f"matching/{name}-{prefix}.obo")).write_text(
        "\n".join(["format-version: 1.2", *lines])
    )
    return path, kept


def reworded(*names: str) -> None:
    """Two copies of an ontology that share no name wherever a term has a synonym."""
    header("Ontology", "Terms in each", "In both", *COLUMNS, "Cost")
    for name in names or ("doid", "go"):
        share = 1 if name == "go" else 0.7
        source, ours = _rewritten(name, "LEFT", share, False)
        target, theirs = _rewritten(name, "RIGHT", share, True)
        reference = {frozenset((f"{OBO}LEFT_{n}", f"{OBO}RIGHT_{n}")) for n in ours & theirs}
        found, cost = _match(source, target)
        row(name, f"{len(ours):,}", f"{len(reference):,}", *_scores(found, reference), cost)


if __name__ == "__main__":
    parts(__doc__, anatomy, reworded)

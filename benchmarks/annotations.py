"""`compare` on yeast, beside the classical measures. Settings were chosen on the even rows."""

import numpy as np
import pandas as pd
from harness import SPARK, command, header, ontologies, parts, row, work
from sklearn.metrics import roc_auc_score

from owl2vec_spark import OWL2VecModel, compare, embed, pool
from owl2vec_spark.annotations.profiles import Profiles, Vocabulary
from owl2vec_spark.annotations.reading import Filters, annotations_of
from owl2vec_spark.annotations.scoring import MEASURES
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import to_matrix, unit_rows
from owl2vec_spark.spark.dataflow import Flow

CLASSICAL = ("BMA Resnik", "BMA Seco", "GIC Resnik", "GIC Seco")
TASKS = {
    "PPI_SC3": lambda rows, scores: roc_auc_score(rows["Interaction"], scores),
    "MF_SC3": lambda rows, scores: np.corrcoef(rows["Sim(Pfam)"], scores)[0, 1],
}


def _yeast() -> tuple[OWL2VecModel, str]:
    folder = ontologies() / "uses/yeast"
    model = embed(SPARK, folder / "go-basic-2019-10.obo.gz", work("annotations/go"))
    return model, str(folder / "goa_yeast.gaf.gz")


def pairs() -> None:
    """A pair with no score counts as 0."""
    (model, gaf), cells = _yeast(), {}
    pooled = pool(model, gaf)
    vectors = pd.DataFrame(unit_rows(to_matrix(pooled["vector"])), pooled["item"].to_pylist())
    for name, judge in TASKS.items():
        rows = pd.read_csv(ontologies() / f"uses/yeast/{name}.csv.gz", sep=";")
        asked = pd.DataFrame({"left": rows.iloc[:, 0], "right": rows.iloc[:, 1]})
        found = {m: compare(model, gaf, pairs=asked, measure=m)["score"] for m in MEASURES}
        found["cosine of `pool`"] = np.prod([vectors.reindex(asked[c]) for c in asked], 0).sum(1)
        best = max(CLASSICAL, key=lambda column: judge(rows, rows[column]))
        found["the table's best classical"] = rows[best]
        for measure, given in found.items():
            scores = np.nan_to_num(np.asarray(given))
            cells.setdefault(measure, []).extend(
                [judge(rows, scores), judge(rows[1::2], scores[1::2])]
            )
    header("Measure", "Interactions, AUC", "Odd rows", "Pfam, r", "Odd rows")
    for measure, figures in cells.items():
        row(measure, *map(float, figures))


def queries() -> None:
    """Five of a protein's terms: half become a parent, and one is swapped for a random term."""
    (model, gaf), random = _yeast(), np.random.default_rng(7)
    known = Profiles.of(
        Flow().collect(annotations_of(Flow(), gaf, Filters())), Vocabulary.of(model)
    )
    parents = hierarchy.adjacency(hierarchy.pairs(model.graph.links, "subclass"), len(model.rows))
    chosen, rows = random.choice(np.flatnonzero(known.weights.getnnz(1) >= 5), 1000, False), []
    for item in chosen:
        terms = random.choice(known.terms[known.weights[item].indices], 5, replace=False)
        for at in np.flatnonzero(random.random(5) < 0.5):
            terms[at] = (
                random.choice(parents[terms[at]].indices) if parents[terms[at]].nnz else terms[at]
            )
        terms[0] = known.terms[random.choice(known.weights.indices)]
        rows += [
            (known.items[item].as_py(), it)
            for it in model.graph.nodes["name"].take(terms).to_pylist()
        ]
    pd.DataFrame(rows, columns=["item", "term"]).to_csv(
        asked := work("annotations/q.csv"), index=False
    )
    header("Measure", "MRR, of the first 100", "1,000 queries as a command")
    for measure in MEASURES:
        (output := work("annotations/found.csv")).unlink(missing_ok=True)
        given = "--model", model.run.place, "--annotations", gaf, "--queries", asked, "-o", output
        seconds, _ = command("compare", *given, "--measure", measure, "--top", 100)
        found = pd.read_csv(output)
        ranks = found.groupby("query")["score"].rank(ascending=False)[
            found["query"] == found["item"]
        ]
        row(measure, float((1 / ranks).sum() / len(chosen)), f"{seconds:.1f} s")


if __name__ == "__main__":
    parts(__doc__, pairs, queries)

"""Matching two ontologies."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import SKOS, merge_prefixes
from owl2vec_spark.errors import InputError
from owl2vec_spark.matching.coherence import coherent
from owl2vec_spark.matching.deciding import judge, one_to_one
from owl2vec_spark.matching.sides import KINDS, merged, tables_of
from owl2vec_spark.matching.terms import Terms, best_of_each
from owl2vec_spark.pipeline.placement import place_work, session_of
from owl2vec_spark.prediction.steps import in_one_task, in_shares
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped, Part
from owl2vec_spark.spark.session import is_frame

SEMAPV = "https://w3id.org/semapv/vocab/"
# With `many`, a pair stays if it scores this near to the best of one of its terms.
_NEARLY = 0.03


def match(
    source: Any, target: Any, *, threshold: float = 0.5, many: bool = False, **options: Any
) -> Any:
    """schemas.MATCHES, the surest first: an Arrow table, or a DataFrame if either input is one.

    Each input is anything that read_ontology takes. Matches of a `threshold` confidence or more
    are kept, one to one unless `many`. `options` are the settings for reading, and filters.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold is a confidence from 0 to 1, not {threshold}.")
    settings, inputs = Settings.of(**options), {"source": source, "target": target}
    flow = Flow(session_of([source, target], settings))
    tables: dict[str, Any] = {}
    ontologies = []
    for side, given in inputs.items():
        ontologies.append(place_work(flow, given, settings))
        tables |= tables_of(flow, ontologies[-1], settings, side)
    terms = in_one_task(flow, _learn, tables, settings=settings)["terms"]
    pairs = in_shares(flow, _pairs, None if flow.on_spark else 1, terms=terms)
    found = in_one_task(flow, _decide, pairs, terms=terms, threshold=threshold, many=many)
    if is_frame(source) or is_frame(target):
        return flow.frame(found["matches"])
    about = {
        "prefixes": merge_prefixes(it.prefixes for it in ontologies),
        "sources": [it.iri for it in ontologies],
    }
    return flow.collect(found["matches"]).replace_schema_metadata({"about": json.dumps(about)})


def _learn(part: Part, settings: Settings, **tables: pa.Table) -> dict[str, Any]:
    return {"terms": Mapped(Terms(*merged(settings, **tables), settings.seed))}


def _pairs(part: Part, shares: int, terms: Terms) -> dict[str, Any]:
    return {"pairs": terms.pairs(0, 1, part.number, shares)}


def _decide(
    part: Part, pairs: pa.Table, terms: Terms, threshold: float, many: bool
) -> dict[str, Any]:
    pairs = best_of_each(pairs)
    ends, (scores, confidences, support) = (
        np.stack([pairs["left"], pairs["right"]]),
        judge(terms, pairs),
    )
    if many:
        best = np.zeros(len(terms.sides))
        np.maximum.at(best, ends, scores[None])
        chosen = np.flatnonzero(scores >= best[ends].min(axis=0) - _NEARLY)
    else:
        chosen = one_to_one(ends, scores)
    chosen = chosen[confidences[chosen] >= threshold]
    unsure = chosen[~np.asarray(pairs["is_anchor"])[chosen]]
    chosen = np.setdiff1d(chosen, unsure[terms.are_opposites(pairs.take(unsure))])
    chosen = chosen[np.argsort(-confidences[chosen], kind="stable")]
    is_coherent = coherent(terms.graph.links, ends[:, chosen])
    chosen, dropped = chosen[is_coherent], int((~is_coherent).sum())
    log.info("%s matches, after %d that clash with a disjointness.", f"{len(chosen):,}", dropped)
    if not len(chosen):
        log.warning("No terms of these two ontologies seem to mean the same.")

    pairs, nodes = pairs.take(chosen), terms.graph.nodes.select(["name", "label"])
    kinds = pa.array(KINDS).take(terms.kinds[ends[0, chosen]])
    ways = pa.array([SEMAPV + "CompositeMatching", SEMAPV + "LexicalMatching"])
    evidence = [
        f"{names}; {share:.0%} of their neighbours match"
        for names, share in zip(terms.in_words(pairs), support[chosen], strict=True)
    ]
    columns = [
        *nodes.take(pairs["left"]).columns,
        pa.repeat(SKOS + "exactMatch", len(chosen)),
        *nodes.take(pairs["right"]).columns,
        ways.take(pairs["is_anchor"].cast(pa.int8())),
        confidences[chosen].astype(float).round(4),
    ]
    return {"matches": pa.table([*columns, kinds, kinds, evidence], schema=schemas.MATCHES)}

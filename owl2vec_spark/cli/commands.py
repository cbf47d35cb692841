"""What each command does. Each imports its own needs, to keep the quick ones quick."""

import dataclasses
import json
import os
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.config.files import read_config
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import LazySession


def run(arguments: Namespace) -> None:
    with ExitStack() as at_the_end:
        # In cluster mode, YARN fails an application that is slow to start Spark, or never does.
        if "PYSPARK_GATEWAY_PORT" in os.environ:
            (spark := LazySession(getattr(arguments, "master", None))).start_in_background()
            at_the_end.callback(spark.get)
        _COMMANDS[arguments.command](arguments)


def _flags(arguments: Namespace) -> dict[str, Any]:
    return {
        field.name: ",".join(value) if isinstance(value, list) else value
        for field in dataclasses.fields(Settings)
        if (value := getattr(arguments, field.name, None)) is not None
    }


def _job(arguments: Namespace) -> tuple[LazySession, list[str], str, Settings]:
    spark = LazySession(getattr(arguments, "master", None))
    from_file = read_config(arguments.config, spark) if arguments.config else {}
    settings = Settings.layered(arguments.preset, from_file, _flags(arguments), arguments.config)
    inputs = arguments.input or from_file.get("input")
    output = arguments.output or from_file.get("output")
    if not inputs or not output:
        raise InputError(f"{arguments.command} needs {'-o/--output' if inputs else '-i/--input'}.")
    spark.master, spark.keeps_tables = settings.master, bool(settings.table)
    return spark, inputs, output, settings


def _embed(arguments: Namespace) -> None:
    spark, inputs, output, settings = _job(arguments)
    from owl2vec_spark.pipeline.embedding import run_until

    finished = run_until(arguments.command, spark, inputs, output, settings)
    folders = {"embed": "embeddings", "project": "edges", "walk": "walks", "corpus": "corpus"}
    print(finished / folders[arguments.command])


def _evaluate(arguments: Namespace) -> None:
    job = _job(arguments)
    from owl2vec_spark.evaluation.experiment import evaluate_with

    print(evaluate_with(*job))


def _ablate(arguments: Namespace) -> None:
    job = _job(arguments)
    from owl2vec_spark.evaluation.ablation import ablate_with

    print(ablate_with(*job))


def _refresh(arguments: Namespace) -> None:
    job = _job(arguments)
    from owl2vec_spark.refresh.job import refresh_with
    from owl2vec_spark.refresh.outcomes import HeldBackError

    try:
        outcome = refresh_with(*job)
    except HeldBackError as error:
        if arguments.json:
            print(json.dumps(error.as_json()), flush=True)
        raise
    print(json.dumps(outcome.as_json()) if arguments.json else outcome)


def _versions(arguments: Namespace) -> None:
    from owl2vec_spark.runs.store import Store

    store = Store(arguments.store, LazySession(arguments.master, keeps_tables=True))
    if arguments.pin:
        store.pin(arguments.pin)
    if arguments.unpin:
        store.unpin(arguments.unpin)
    if arguments.rollback is not None:
        store.rollback(arguments.rollback or None)
    print("version", "created", "release", "vector_space", "training", "state", sep="\t")
    for *about, published, pinned in store.versions():
        state = ",".join(["published"] * published + ["pinned"] * pinned)
        print(*(" ".join((cell or "-").split()) for cell in [*about, state]), sep="\t")


def _suggest(arguments: Namespace) -> None:
    from owl2vec_spark.model import OWL2VecModel
    from owl2vec_spark.storage.location import Location
    from owl2vec_spark.storage.outputs import inputs_of
    from owl2vec_spark.suggestions.sheets import check_sheet, write_sheet
    from owl2vec_spark.suggestions.suggest import NewTerm, read_new_terms, read_terms, suggest

    spark = LazySession(arguments.master)
    output = Location.of(arguments.output, spark)
    if arguments.definition and not arguments.label:
        raise InputError("--definition needs --label.")
    model = OWL2VecModel.load(arguments.model, spark)
    lists = [arguments.terms, arguments.new_terms, *arguments.reviewed]
    check_sheet(output, [*lists, *inputs_of(model.manifest)])
    new = read_new_terms(Location.of(arguments.new_terms, spark)) if arguments.new_terms else []
    if arguments.label is not None:
        new.append(NewTerm(arguments.label, arguments.definition or ""))
    terms = read_terms(model, Location.of(arguments.terms, spark)) if arguments.terms else None
    names = ("top", "task", "best", "min_score", "reviewed", "lacks_parent")
    options = {name: getattr(arguments, name) for name in names}
    write_sheet(suggest(model, terms, new_terms=new, **options), output)
    print(output)


def _template(arguments: Namespace) -> None:
    from owl2vec_spark.suggestions.template import write_template

    options = {name: getattr(arguments, name) for name in ("ids", "model", "definition_property")}
    count = write_template(arguments.input, arguments.output, **options)
    print(f"{count} accepted rows in {arguments.output}")


def _report(arguments: Namespace) -> None:
    from owl2vec_spark.model import OWL2VecModel
    from owl2vec_spark.report.writing import write_report

    model = OWL2VecModel.load(arguments.model, LazySession())
    write_report(model, arguments.output, arguments.suggestions)
    print(arguments.output)


def _similar(arguments: Namespace) -> None:
    from owl2vec_spark.model import OWL2VecModel

    for neighbour in OWL2VecModel.load(arguments.model, LazySession()).similar(
        arguments.term, arguments.top
    ):
        label = " ".join(neighbour.label.split())
        print(f"{neighbour.similarity:.4f}", neighbour.curie, label, neighbour.iri, sep="\t")


def _search(arguments: Namespace) -> None:
    from owl2vec_spark.cli.results import Results
    from owl2vec_spark.data.schemas import FOUND
    from owl2vec_spark.storage.lists import read_texts

    results = Results(arguments, FOUND, arguments.texts)
    texts = arguments.text or read_texts(results.place(arguments.texts))
    results.write(results.model.search(texts, arguments.top))


def _match(arguments: Namespace) -> None:
    from owl2vec_spark.matching import sssom
    from owl2vec_spark.matching.match import match
    from owl2vec_spark.storage.location import Location

    spark = LazySession(getattr(arguments, "master", None))
    inputs = arguments.source, arguments.target
    output = Location.of(arguments.output, spark)
    sssom.check_sssom(output, [*inputs[0], *inputs[1], arguments.reference])
    reference = arguments.reference and sssom.read_reference(arguments.reference, spark)
    found = match(*inputs, threshold=arguments.threshold, many=arguments.many, **_flags(arguments))
    sssom.write_sssom(found, output)
    print(output)
    if reference:
        print(sssom.agreement(found, reference))


def _duplicates(arguments: Namespace) -> None:
    from owl2vec_spark.cli.results import Results
    from owl2vec_spark.data.schemas import DUPLICATES
    from owl2vec_spark.matching.duplicates import duplicates

    results = Results(arguments, DUPLICATES)
    results.write(duplicates(results.model, arguments.threshold))


def _filters(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("aspects", "evidence", "exclude_evidence")}


def _compare(arguments: Namespace) -> None:
    from owl2vec_spark.annotations.compare import compare
    from owl2vec_spark.cli.results import Results
    from owl2vec_spark.data.schemas import BEST_ITEMS, COMPARED

    files = {name: getattr(arguments, name) for name in ("annotations", "pairs", "queries")}
    results = Results(arguments, COMPARED if arguments.pairs else BEST_ITEMS, *files.values())
    options = {"top": arguments.top, "measure": arguments.measure} | _filters(arguments)
    results.write(compare(results.model, **files, **options))


def _pool(arguments: Namespace) -> None:
    from owl2vec_spark.annotations.compare import pool
    from owl2vec_spark.cli.results import Results
    from owl2vec_spark.data.schemas import POOLED

    if not arguments.output.lower().endswith(".parquet"):
        raise InputError("pool writes Parquet. Give a name that ends in .parquet.")
    results = Results(arguments, POOLED, arguments.annotations)
    results.write(pool(results.model, arguments.annotations, **_filters(arguments)))


def _export(arguments: Namespace) -> None:
    from owl2vec_spark.model import OWL2VecModel

    model = OWL2VecModel.load(arguments.model, LazySession())
    model.export(arguments.output, arguments.format, arguments.vector)
    print(arguments.output)


_COMMANDS = {
    **dict.fromkeys(("embed", "project", "walk", "corpus"), _embed),
    "evaluate": _evaluate,
    "ablate": _ablate,
    "refresh": _refresh,
    "versions": _versions,
    "suggest": _suggest,
    "template": _template,
    "report": _report,
    "similar": _similar,
    "search": _search,
    "match": _match,
    "duplicates": _duplicates,
    "compare": _compare,
    "pool": _pool,
    "export": _export,
}

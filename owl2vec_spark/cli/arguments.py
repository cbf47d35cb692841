"""The commands and their flags. A setting's flag comes from its declaration."""

import argparse
import dataclasses
import difflib
from collections.abc import Sequence
from typing import Any, NoReturn

from owl2vec_spark.config import EMBEDDING_GROUPS, RunSettings, Settings
from owl2vec_spark.config.evaluation import EvaluationSettings, TaskSettings
from owl2vec_spark.config.option import value_type
from owl2vec_spark.config.presets import PRESETS
from owl2vec_spark.config.reading import ReadingSettings
from owl2vec_spark.config.refresh import LockSettings, RefreshSettings
from owl2vec_spark.version import __version__

_INPUT_HELP = "an ontology file, folder, glob, URI or URL; several are merged"
_ANNOTATIONS_HELP = "GAF, HPOA, or a table of item, term and perhaps weight"
_FILTERS = {
    "--aspects": "keep only these, such as P F (default: all of a GAF, and P of HPOA)",
    "--evidence": "keep only these evidence codes",
    "--exclude-evidence": "leave out these, such as IEA",
}
_MODEL_HELP = "a run, a store (its latest version) or STORE@version"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee `{self.prog} --help`.\n")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            flags = [flag for action in self._actions for flag in action.option_strings]
            near = difflib.get_close_matches(unknown[0].partition("=")[0], flags, 1)
            self.error(
                f"unknown argument {unknown[0]}." + (f" Did you mean {near[0]}?" if near else "")
            )
        return parsed, unknown


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="owl2vec-spark", description="OWL2Vec* ontology embeddings on Spark.")
    parser.add_argument("--version", action="version", version=f"owl2vec-spark {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, model: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("-q", "--quiet", action="store_true", help="log warnings only")
        if model:
            added.add_argument("--model", required=True, metavar="RUN", help=_MODEL_HELP)
        return added

    def job(name: str, purpose: str, *groups: Any, output: str = "RUN") -> argparse.ArgumentParser:
        added = command(name, purpose)
        added.add_argument(
            "-i",
            "--input",
            action="extend",
            nargs="+",
            metavar="FILE",
            help=_INPUT_HELP,
        )
        added.add_argument("-o", "--output", metavar=output, help="the folder to write")
        added.add_argument(
            "--config", metavar="FILE", help="settings in TOML, which flags override"
        )
        added.add_argument("--preset", help=f"one of {', '.join(PRESETS)}")
        lock = [] if RefreshSettings in groups else [LockSettings]
        _add_settings(added, [*groups, *EMBEDDING_GROUPS, RunSettings, *lock])
        return added

    job("embed", "turn an ontology into vectors")
    job("project", "embed, stopping after the graph")
    job("walk", "embed, stopping after the walks")
    job("corpus", "embed, stopping after the documents")
    scoring = (TaskSettings, EvaluationSettings)
    job("evaluate", "hold out links, embed the rest, and rank what was held out", *scoring)
    job("ablate", "evaluate once for each change of one setting", *scoring, output="FOLDER")
    refresh = job(
        "refresh",
        "publish a new version of a store if the ontology changed",
        RefreshSettings,
        output="STORE",
    )
    refresh.add_argument("--json", action="store_true", help="print the outcome as one JSON object")

    versions = command("versions", "list a store's versions, pin one, or roll back")
    versions.add_argument("--store", required=True)
    versions.add_argument("--master", help="where Spark runs, if a table must follow a rollback")
    action = versions.add_mutually_exclusive_group()
    action.add_argument("--pin", metavar="VERSION", help="never delete this version")
    action.add_argument("--unpin", metavar="VERSION")
    action.add_argument(
        "--rollback",
        nargs="?",
        const="",
        metavar="VERSION",
        help="publish it (default: the one before)",
    )

    suggest = command("suggest", "propose missing parents or types", model=True)
    suggest.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .csv, .tsv or .parquet name"
    )
    suggest.add_argument("--terms", metavar="FILE", help="one term a line (default: every term)")
    suggest.add_argument("--label", help="the label of a term that is not in the ontology yet")
    suggest.add_argument("--definition", help="its definition")
    suggest.add_argument(
        "--new-terms", metavar="FILE", help="many of those, as CSV: label, definition"
    )
    suggest.add_argument(
        "--top", type=int, default=10, metavar="N", help="for each term (default: 10)"
    )
    suggest.add_argument("--best", type=int, metavar="N", help="only the best N rows overall")
    suggest.add_argument("--min-score", type=float, metavar="X", help="only rows that score this")
    suggest.add_argument(
        "--reviewed",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="earlier sheets; a row with yes or no in `accept` does not come back",
    )
    suggest.add_argument(
        "--lacks-parent", action="store_true", help="score as if each of --terms lacks a parent"
    )
    suggest.add_argument(
        "--task", choices=("subsumption", "membership"), help="default: by each term's kind"
    )
    suggest.add_argument("--master", help="a Spark master or sc:// address")

    template = command("template", "turn the suggestions marked in `accept` into a ROBOT template")
    template.add_argument(
        "-i", "--input", required=True, metavar="FILE", help="suggest's CSV or TSV"
    )
    template.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .tsv or .csv name"
    )
    template.add_argument(
        "--ids", metavar="FIRST..LAST", help="for new terms, as in EX:0001000..EX:0001999"
    )
    template.add_argument("--model", metavar="RUN", help="pass over the ids that this run has")
    template.add_argument(
        "--definition-property", metavar="IRI", help="for definitions (default: IAO:0000115)"
    )

    report = command("report", "write one HTML page about a run or a refresh", model=True)
    report.add_argument("-o", "--output", required=True, metavar="FILE")
    report.add_argument(
        "--suggestions", metavar="FILE", help="what `suggest` wrote, to show by each term"
    )

    similar = command("similar", "list the entities nearest to a term", model=True)
    similar.add_argument(
        "--term",
        required=True,
        action="append",
        help="an IRI, CURIE or label; repeat it for the mean of several",
    )
    _add_top(similar)

    search = command("search", "find the terms that a free text names", model=True)
    asked = search.add_mutually_exclusive_group(required=True)
    asked.add_argument("--text", action="append", help="what to look for; may be repeated")
    asked.add_argument("--texts", metavar="FILE", help="one text a line")
    _add_top(search)
    _add_sheet(search)

    match = command("match", "find the terms of two ontologies that mean the same")
    for side in ("source", "target"):
        match.add_argument(
            f"--{side}", required=True, action="extend", nargs="+", metavar="FILE", help=_INPUT_HELP
        )
    match.add_argument("-o", "--output", required=True, metavar="FILE", help="a .sssom.tsv name")
    match.add_argument(
        "--reference", metavar="FILE", help="print precision, recall and F1 against these matches"
    )
    _add_threshold(match, "confidence", 0.5)
    match.add_argument("--many", action="store_true", help="let a term have several matches")
    _add_settings(match, [ReadingSettings], ("language", "seed", "master", "partitions"))

    duplicates = command("duplicates", "list terms that seem to mean the same", model=True)
    _add_threshold(duplicates, "score", 0.85)
    _add_sheet(duplicates)

    def annotated(name: str, purpose: str) -> argparse.ArgumentParser:
        added = command(name, purpose, model=True)
        added.add_argument("--annotations", required=True, metavar="FILE", help=_ANNOTATIONS_HELP)
        for flag, meaning in _FILTERS.items():
            added.add_argument(flag, action="extend", nargs="+", metavar="CODE", help=meaning)
        return added

    compare = annotated("compare", "score annotated things by their sets of terms")
    compare.add_argument("--pairs", metavar="FILE", help="score these; its header is left,right")
    compare.add_argument(
        "--queries", metavar="FILE", help="sets to find the best items for (default: each item)"
    )
    compare.add_argument(
        "--measure",
        choices=("joined", "cosine", "resnik"),
        default="joined",
        help="how two terms are compared (default: joined)",
    )
    _add_top(compare)
    _add_sheet(compare)

    pool = annotated("pool", "give each annotated thing a vector")
    pool.add_argument("-o", "--output", required=True, metavar="FILE", help="a .parquet name")

    export = command("export", "write the vectors in another tool's format", model=True)
    export.add_argument("-o", "--output", required=True, metavar="FILE")
    export.add_argument(
        "--format",
        choices=("text", "binary", "keyedvectors", "projector", "parquet", "csv", "numpy"),
        help="default: by the name: .txt, .bin, .kv, no suffix (a folder), .parquet, .csv or .npz",
    )
    export.add_argument(
        "--vector",
        choices=("vector", "iri_vector", "word_vector", "tokens"),
        default="vector",
        help="a column of the embeddings, or Word2Vec's own vectors",
    )
    return parser


def _add_top(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many (default: 10)")


def _add_threshold(parser: argparse.ArgumentParser, measure: str, default: float) -> None:
    purpose = f"the least {measure} (default: {default})"
    parser.add_argument("--threshold", type=float, default=default, metavar="X", help=purpose)


def _add_sheet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="a .csv, .tsv or .parquet name (default: print)"
    )


def _add_settings(
    parser: argparse.ArgumentParser, groups: Sequence[Any], singles: Sequence[str] = ()
) -> None:
    sections = {group.__doc__: dataclasses.fields(group) for group in groups}
    sections["Other settings"] = tuple(f for f in dataclasses.fields(Settings) if f.name in singles)
    for title, fields in sections.items():
        section = parser.add_argument_group(title)
        for field in fields:
            kind, choices = value_type(field), field.metadata["choices"]
            shape: dict[str, Any] = {"metavar": "|".join(choices) or _METAVARS[kind]}
            if kind is bool:
                shape = {"action": argparse.BooleanOptionalAction}
            elif kind is tuple:
                shape |= {"action": "extend", "nargs": "+"}
            else:
                shape["type"] = kind
            default = field.default
            shown = ",".join(default) if isinstance(default, tuple) else default
            suffix = "" if shown in (None, "") else f" (default: {str(shown).lower()})"
            section.add_argument(
                "--" + field.name.replace("_", "-"),
                default=argparse.SUPPRESS,
                help=(field.metadata["help"] + suffix).replace("%", "%%"),
                **shape,
            )


_METAVARS = {bool: "", int: "N", float: "X", str: "TEXT", tuple: "NAME"}

"""A ROBOT template of the rows that a curator has accepted."""

import csv
import io
import re
from collections.abc import Iterator

from owl2vec_spark.data.namespaces import OBO, STANDARD_PREFIXES, expand
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.progress import log
from owl2vec_spark.spark.session import LazySession, Session
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, write_outputs
from owl2vec_spark.storage.sheets import read_as_written, separator_of
from owl2vec_spark.suggestions.sheets import EXISTS, Place, read_decisions

# ROBOT passes over a row whose ID is empty, and stops at one that it cannot resolve.
NO_ID = "ID NEEDED"
_HEADINGS = ["ID", "Label", "Type", "Parent", "Definition", "Term's label", "Parent's label"]
_RULES = ["ID", "LABEL", "TYPE", "SC %"]
_DEFINITION = OBO + "IAO_0000115"
_IRI = re.compile(r"[A-Za-z][\w.+-]*://\S+|urn:\S+")
_RANGE = re.compile(r"(?P<stem>\S*:\S*?)(?P<first>[0-9]+)\s*(\.\.|-)\s*(?P=stem)?(?P<last>[0-9]+)")


def write_template(
    suggestions: Place,
    output: Place,
    spark: Session | None = None,
    *,
    ids: str | None = None,
    model: OWL2VecModel | Place | None = None,
    definition_property: str | None = None,
) -> int:
    """Write a ROBOT template of the rows marked in `accept`, and say how many there were.

    New terms are numbered from `ids`, such as "EX:0001000..EX:0001999". An id that the sheet or
    the `model` has is passed over.
    """
    spark = spark or LazySession()
    source, target = Location.of(suggestions, spark), Location.of(output, spark)
    check_output(target, "an earlier template that nobody has edited", _is_template, [source])
    if definition_property is not None and not re.fullmatch(r"\S*:\S+", definition_property):
        raise InputError(f"definition_property is an IRI or CURIE, not {definition_property!r}.")
    decisions = read_decisions(source)
    accepted = _additions([row for row, is_accepted in decisions if is_accepted], source)
    labels = list(dict.fromkeys(it["term"] for it in accepted if not _IRI.fullmatch(it["term"])))
    id_of = dict.fromkeys(labels, NO_ID)
    if ids is not None:
        if model is not None and not isinstance(model, OWL2VecModel):
            model = OWL2VecModel.load(model, spark)
        seen = {row[end] for row, _ in decisions for end in ("term", "suggestion")}
        id_of = dict(zip(labels, _free_ids(ids, seen, model), strict=False))
        if len(id_of) < len(labels):
            raise InputError(f"{len(labels)} new terms need ids, and {ids} has {len(id_of)} free.")
    elif labels:
        log.warning("Give --ids, or replace each %r: ROBOT rejects it.", NO_ID)

    # ROBOT reads no column whose second row is empty, so the last two are for people alone.
    rows = [_HEADINGS, [*_RULES, f"A {definition_property or _DEFINITION}", "", ""]]
    for row in accepted:
        term, parent, is_new = row["term"], row["suggestion"], row["term"] in id_of
        names = [id_of[term], term] if is_new else [term, ""]
        link = [parent, ""] if row["relation"] == "type" else ["class", parent]
        definition = row.get("term_definition", "") if is_new else ""
        shown = (_no_formula(row.get(name, "")) for name in ("term_label", "suggestion_label"))
        rows.append([*names, *link, definition, *shown])
    csv.writer(text := io.StringIO(), delimiter=separator_of(target)).writerows(rows)
    write_outputs((target, [text.getvalue().encode()]))
    return len(accepted)


def _additions(accepted: list[dict[str, str]], source: Location) -> list[dict[str, str]]:
    """The accepted rows, less those of new terms that the curator agrees exist."""
    existing = {row["term"] for row in accepted if row["relation"] == EXISTS}
    for term in sorted(existing):
        log.warning("%r is accepted as a term that already exists, so it is left out.", term)
    if not (rows := [row for row in accepted if row["term"] not in existing]):
        raise InputError(f"{source} has no row with yes in its `accept` column that adds a link.")
    return rows


def _free_ids(ids: str, seen: set[str], model: OWL2VecModel | None) -> Iterator[str]:
    if not (parts := _RANGE.fullmatch(ids.strip())) or int(parts["first"]) > int(parts["last"]):
        raise InputError(f"ids is a range such as EX:0001000..EX:0001999, not {ids!r}.")
    stem, prefixes = parts["stem"], model.graph.prefixes if model is not None else {}
    if model is not None:
        names = (model.graph.nodes["name"], model.graph.aliases["alias"])
        seen = seen.union(*(column.to_pylist() for column in names))
    # A prefix that nothing declares or uses is left for ROBOT to resolve or reject.
    prefix = stem.partition(":")[0]
    is_used = any(name.startswith(f"{OBO}{prefix}_") for name in seen)
    if is_used or prefix in prefixes | STANDARD_PREFIXES:
        stem = expand(stem, prefixes)
    numbers = range(int(parts["first"]), int(parts["last"]) + 1)
    every = (f"{stem}{number:0{len(parts['first'])}}" for number in numbers)
    return (name for name in every if expand(name, prefixes) not in seen)


def _no_formula(label: str) -> str:
    return "'" + label if label.lstrip().startswith(tuple("=+-@")) else label


def _is_template(place: Location) -> bool:
    """A row with both an id and a label is a new term that has been given its id."""
    rows = list(read_as_written(place))
    return [row[:4] for row in rows[:2]] == [_HEADINGS[:4], _RULES] and all(
        rows[0] in (_HEADINGS, _HEADINGS[:4])
        and len(row) == len(rows[0])
        and (row[0] in ("", NO_ID)) == bool(row[1])
        and _IRI.fullmatch(row[3] or row[2])
        for row in rows[2:]
    )

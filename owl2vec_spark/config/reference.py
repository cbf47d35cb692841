"""The INI files of the reference implementation, OWL2Vec-Star, read as they are."""

import configparser
import os
import re
from typing import Any

from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log

_NUMBERS = {
    "walk_depth": "walk_depth",
    "embed_size": "vector_size",
    "window": "window",
    "min_count": "min_count",
    "negative": "negative",
    "seed": "seed",
}
_DOCUMENTS = {"uri_doc": "structure", "lit_doc": "lexical", "mix_doc": "combined"}


def is_reference_config(text: str) -> bool:
    return bool(re.search(r"(?im)^\s*\[\s*(BASIC|DOCUMENT|MODEL)\s*\]", text))


def read_reference_config(text: str, path: str | os.PathLike[str]) -> dict[str, Any]:
    """Our options for the file's keys, with `input` and `output` where it names them."""
    keys = _Keys(text, path)
    options: dict[str, Any] = {ours: keys.number(theirs) for theirs, ours in _NUMBERS.items()}
    inputs = [place for key in ("ontology_file", "ontology_dir") if (place := keys.place(key))]
    options["input"] = inputs or None
    options["output"] = keys.place("embedding_dir")
    if options["output"] is None and (cache := keys.place("cache_dir")):
        options["output"] = os.path.join(cache, "output")

    # The reference leaves these at gensim's defaults.
    options |= {"alpha": 0.025, "sample": 1e-3}

    # A switch that is absent is off, as in the reference.
    projects = keys.switch("ontology_projection")
    options["graph"] = "projection" if projects else "mapping"
    options["reverse_edges"] = projects
    if projects:
        options["taxonomy_only"] = keys.switch("projection_only_taxonomy")
    options["synonyms"] = keys.switch("multiple_labels")
    options["seeds"] = keys.place("pre_entity_file")
    options["walker"] = keys.text("walker")
    options["documents"] = [ours for theirs, ours in _DOCUMENTS.items() if keys.switch(theirs)]
    if not options["documents"]:
        raise InputError(f"In {path}, one of URI_Doc, Lit_Doc and Mix_Doc must be yes.")
    if "combined" in options["documents"]:
        options["combined"] = keys.text("mix_type")
    options["reasoner"] = keys.text("axiom_reasoner")
    options["pretrained"] = keys.place("pre_train_model")
    options["epochs"] = keys.number("epoch" if options["pretrained"] else "iteration")

    if unused := [name for key, (name, _) in keys.values.items() if key not in keys.used]:
        log.warning("In %s, these keys have no effect: %s.", path, ", ".join(unused))
    return {name: value for name, value in options.items() if value is not None}


class _Keys:
    """The keys of all the sections, and which of them have been used."""

    def __init__(self, text: str, path: str | os.PathLike[str]) -> None:
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
        parser.optionxform = str  # type: ignore[assignment, method-assign]
        try:
            # An indented key would be taken as more of the value above it.
            parser.read_string(re.sub(r"(?m)^[^\S\n]+", "", text), os.fspath(path))
        except configparser.Error as error:
            raise InputError(f"Cannot read the config file {path}: {error}") from error
        self.path = path
        self.used: set[str] = set()
        self.values: dict[str, tuple[str, str]] = {}
        for section in parser.sections():
            for name, value in parser[section].items():
                if self.values.setdefault(name.lower(), (name, value))[1] != value:
                    raise InputError(f"In {path}, {name} has two values.")

    def text(self, key: str) -> str | None:
        self.used.add(key)
        return self.values.get(key, ("", ""))[1].strip("\"'") or None

    def place(self, key: str) -> str | None:
        value = self.text(key)
        return value and os.path.expanduser(value)

    def number(self, key: str) -> int | None:
        value = self.text(key)
        if value is not None and not re.fullmatch(r"[+-]?\d+", value):
            raise self._refusal(key, "a whole number")
        return None if value is None else int(value)

    def switch(self, key: str) -> bool:
        state = configparser.ConfigParser.BOOLEAN_STATES.get((self.text(key) or "no").lower())
        if state is None:
            raise self._refusal(key, "yes or no")
        return state

    def _refusal(self, key: str, wanted: str) -> InputError:
        name, value = self.values[key]
        return InputError(f"In {self.path}, {name} takes {wanted}, not {value!r}.")

"""The reasons for a suggestion, in words."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, Ints

_MOST_REASONS = 3
_PLACES = {"labels": "label", "synonyms": "synonyms", "definitions": "definition"}


def in_words(features: Mapping[str, Floats], rows: Ints, places: Ints) -> pa.Array:
    """For some pairs of a block, the strongest few things that speak for each."""

    def value(name: str) -> np.ndarray:
        return features[name][rows, places] if name in features else np.zeros(len(rows))

    said, counts = pa.repeat("", len(rows)), np.zeros(len(rows), int)
    for holds, wording, numbers in _reasons(value):
        holds = holds & (counts < _MOST_REASONS)
        counts += holds
        distinct, kinds = np.unique(np.where(holds, numbers, -1), return_inverse=True)
        texts = [f"; {wording(number)}" if number >= 0 else "" for number in distinct.tolist()]
        said = pc.binary_join_element_wise(said, pa.array(texts, pa.string()).take(kinds), "")
    return pc.if_else(counts > 0, pc.utf8_slice_codeunits(said, 2), "no strong evidence")


def _reasons(
    value: Callable[[str], np.ndarray],
) -> Iterator[tuple[np.ndarray, Callable[[float], str], np.ndarray | int]]:
    """Where each holds, its wording as a function of a number, and that number."""
    is_defined = (value("definition implied") > 0.99) & (value("genus unmet") == 0)
    yield is_defined, "the term meets its logical definition".format, 0
    is_implied = (value("relations implied") > 0.99) & ~is_defined
    yield is_implied, "its relations are the term's, or more general".format, 0
    found = np.array([value(f"phrase in {place} share") == 1 for place in _PLACES])
    places = list(_PLACES.values())
    yield (
        found.any(axis=0),
        lambda at: f"its label is in the term's {places[int(at)]}",
        found.argmax(axis=0),
    )
    counts = value("parent rewording") * (value("new words") + value("dropped words") > 0)
    yield (
        counts > 0,
        lambda n: (
            f"{n:.0f} other link{'s reword' if n > 1 else ' rewords'} a label in the same way"
        ),
        counts,
    )
    yield (
        value("generalised") > 0,
        "its label is the term's, with one part made more general".format,
        0,
    )
    votes = np.max(
        [value(f"{name} votes") for name in ("label", "names", "text", "cosine")], axis=0
    )
    yield (
        votes >= 0.1,
        "it is the parent of similar terms ({:.0%} of their votes)".format,
        votes.round(2),
    )
    yield (
        value("children's parents") >= 0.2,
        "it is another parent of the term's children".format,
        0,
    )
    yield value("siblings' parents") >= 0.2, "it is another parent of the term's siblings".format, 0
    yield value("id votes") >= 0.3, "it is the parent of terms with neighbouring ids".format, 0
    for name, what in (("label", "labels"), ("cosine", "vectors")):
        yield (
            value(name) >= 0.3,
            f"the {what} are alike (cosine {{:.2f}})".format,
            value(name).round(2),
        )

"""Near matches for a misspelt name, without the names that mean its opposite."""

import difflib
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NEGATION = re.compile(r"\b(non|(not?|without|anti)\b)")
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "dis", "de", "anti", "ab", "an", "a")
# Beginnings of words that contrast with each other.
_CONTRASTS = [
    group.split("/")
    for group in re.split(
        r"\s+",
        """hyper/hypo pos/neg in/de/ex/out im/ex en/de up/down/low high/low left/right male/female
        endo/exo/ecto intra/inter/extra pre/post ante/poste/retro super/infer/sub supra/infra/sub
        micro/macro homo/hetero abd/add aff/eff dors/ventr prox/dist medial/lateral min/max
        activ/inhib anabol/catabol biosynth/catabol brady/tachy over/under large/small long/short
        early/late acute/chronic benign/malign gain/loss presen/absen open/clos""",
    )
]


def near_matches(wanted: str, names: Iterable[str]) -> list[str]:
    """Up to ten lower-case names that are spelt like `wanted`, the closest first."""
    # difflib is slow, so it sees only the names that share most letter triples with the term.
    known = pa.array(list(names), pa.string())
    shared = np.zeros(len(known))
    for triple in {wanted[at : at + 3] for at in range(max(1, len(wanted) - 2))}:
        shared += np.array(pc.match_substring(known, triple))
    overlap = shared / (len(wanted) + np.array(pc.utf8_length(known)) + 1)
    shortlist = known.take(np.argsort(-overlap, kind="stable")[:200]).to_pylist()
    agreeing = [name for name in shortlist if not are_opposites(wanted, name)]
    return difflib.get_close_matches(wanted, agreeing, 10, cutoff=0.5)


def are_opposites(name: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text)) for text in (name, other))
    if bool(_NEGATION.search(name)) != bool(_NEGATION.search(other)):
        return True
    return any(_contrast(a, b) or _contrast(b, a) for a in ours - theirs for b in theirs - ours)


def _contrast(word: str, other: str) -> bool:
    return any(word == prefix + other for prefix in _NEGATING_PREFIXES) or any(
        word.startswith(start) and not other.startswith(start) and other.startswith(tuple(group))
        for group in _CONTRASTS
        for start in group
    )

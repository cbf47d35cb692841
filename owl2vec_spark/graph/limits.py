"""Caps on the rules whose edges would otherwise grow with the square of the ontology."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

# How many times over a rule may multiply its input.
MAX_FACTOR = 100
MAX_CHAIN_LENGTH = 10

# The manifest's counts, and what each one counts.
CAPS = {
    "capped_domain_ranges": "edges between large domains and ranges",
    "capped_value_types": "edges to the types of much used values",
    "capped_chains": "property chains, or paths along them through hubs",
    "capped_sub_properties": "edges' more distant super-properties",
    "capped_shared_expressions": "axioms that share one large expression",
    "capped_texts": "copies of much used text nodes",
}


def capped_pairs(
    left: Iterable[Any], right: Iterable[Any], counts: Counter[str], cap: str, grown: int = 1
) -> Iterator[tuple[Any, Any]]:
    """Every pair of distinct members, unless both sides have over MAX_FACTOR.

    Then each left one takes the next few right ones in turn, so that every member is in some pair.
    If the left side has `grown` in earlier steps, the cap on a large product is that much lower.
    """
    left, right = sorted(set(left)), sorted(set(right))
    most = max(max(MAX_FACTOR // grown, 1) * max(len(left), len(right)), MAX_FACTOR**2)
    share = min(len(right), most // max(len(left), 1))
    counts[cap] += len(left) * (len(right) - share)
    for turn, first in enumerate(left):
        for at in range(turn * share, (turn + 1) * share):
            yield first, right[at % len(right)]

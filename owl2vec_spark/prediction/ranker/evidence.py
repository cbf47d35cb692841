"""The reasons for a suggestion, in words."""

from collections.abc import Iterator, Mapping

from owl2vec_spark.data.arrays import Floats


def in_words(features: Mapping[str, Floats], pair: int) -> str:
    """The strongest few things that speak for one pair, read off its features."""
    return "; ".join(list(_reasons(features, pair))[:3]) or "a common parent in this ontology"


def _reasons(features: Mapping[str, Floats], pair: int) -> Iterator[str]:
    def value(name: str) -> float:
        return features[name].item(pair) if name in features else 0

    if value("definition implied") > 0.99 and value("genus unmet") == 0:
        yield "the term meets its logical definition"
    elif value("relations implied") > 0.99:
        yield "its relations are the term's, or more general"
    for place in ("label", "synonyms", "definition"):
        if value(f"phrase in {place} share") == 1:
            yield f"its label is in the term's {place}"
            break
    if (count := int(value("parent rewording"))) and value("new words") + value("dropped words"):
        yield f"{count} other link{'s reword' if count > 1 else ' rewords'} a label in the same way"
    votes = max(value(f"{name} votes") for name in ("label", "names", "text", "words cosine"))
    if votes >= 0.1:
        yield f"it is the parent of similar terms ({votes:.0%} of their votes)"
    if value("children's parents") >= 0.2:
        yield "it is another parent of the term's children"
    if value("siblings' parents") >= 0.2:
        yield "it is another parent of the term's siblings"
    if value("id votes") >= 0.3:
        yield "it is the parent of terms with neighbouring ids"
    if value("label") >= 0.3:
        yield f"the labels are alike (cosine {value('label'):.2f})"
    if value("words cosine") >= 0.3:
        yield f"the vectors are alike (cosine {value('words cosine'):.2f})"

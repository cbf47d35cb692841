"""Labels and annotations as words."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ragged, contiguous, offsets
from owl2vec_spark.data.namespaces import local_name

_CASE_CHANGE = re.compile(
    r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
)
_UNICODE = {"small": r"\p{Ll}", "capital": r"\p{Lu}", "letter": r"\pL\pM", "digit": r"\pN"}
_UNICODE["unspaced"] = r"\p{Han}\p{Hiragana}\p{Katakana}"
# Unicode's classes take longer to compile than a search may take in all.
_ASCII = {"small": "a-z", "capital": "A-Z", "letter": "a-zA-Z", "digit": "0-9", "unspaced": "一"}


def name_as_label(iri: str) -> str:
    """For an entity with no label: its local name, split at case changes and punctuation."""
    name = _CASE_CHANGE.sub(" ", unquote(local_name(iri)))
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name).split()
    return " ".join(words) or iri


def _paper(chunks: pa.Array) -> pa.Array:
    """Lower case, letters only."""
    return pc.replace_substring_regex(pc.utf8_lower(chunks), r"[^\pL\pM]+", " ")


def _scientific(chunks: pa.Array) -> pa.Array:
    """Lower case. Keeps digits, decimals and charges (B12, 2.5, NAD+), and splits CamelCase."""
    rules = [
        (r"([{small}]{{2}})([{capital}][{small}])", r"\1 \2"),
        # Scripts that are written without spaces get a token for each character.
        (r"([{unspaced}])", r" \1 "),
        (r"([{letter}{digit}]+(?:\.[{digit}]+)*\+*)|[^{letter}{digit}]", r"\1 "),
    ]

    def split(some: pa.Array, classes: dict[str, str]) -> pa.Array:
        for pattern, replacement in rules:
            some = pc.replace_substring_regex(some, pattern.format(**classes), replacement)
        return some

    # The rules are slow, and most chunks are a word that they would leave as it is.
    chunks = pc.ascii_rtrim(chunks, ",;:.")
    is_word = pc.and_(
        pc.ascii_is_alnum(chunks), pc.or_(pc.ascii_is_lower(chunks), pc.ascii_is_upper(chunks))
    )
    is_ascii = pc.string_is_ascii(chunks)
    is_word = pc.or_(is_word, pc.and_(pc.ascii_is_alpha(chunks), pc.ascii_is_title(chunks)))
    chunks = _amended(chunks, pc.and_not(is_ascii, is_word), partial(split, classes=_ASCII))
    return pc.utf8_lower(_amended(chunks, pc.invert(is_ascii), partial(split, classes=_UNICODE)))


def _amended(texts: pa.Array, wanted: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    some = texts.filter(wanted)
    return pc.replace_with_mask(texts, wanted, change(some)) if len(some) else texts


TOKENIZERS: dict[str, Callable[[pa.Array], pa.Array]] = {"paper": _paper, "scientific": _scientific}


def split_at_spaces(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Each text as a list of the pieces between its runs of white space."""
    # Arrow reads one character past a text that ends in a space, and fails to split if those bytes
    # are no UTF-8. So the last text needs another after it.
    chunks = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
    return pc.utf8_split_whitespace(pa.concat_arrays([*chunks, pa.array(["."], texts.type)]))[:-1]


def tokenize(texts: pa.Array | pa.ChunkedArray, tokenizer: str) -> tuple[Ragged, pa.Array]:
    """Each text as a list of word numbers, and the words. Web addresses are not words."""
    split = pc.ascii_split_whitespace(contiguous(texts.cast(pa.large_string())))
    # The regular expressions are the slow part, so they see each distinct chunk once.
    chunks = split.flatten().dictionary_encode()
    distinct = chunks.dictionary.cast(pa.string())
    distinct = _amended(distinct, pc.match_substring(distinct, "://"), _without_addresses)
    distinct = _amended(distinct, pc.invert(pc.string_is_ascii(distinct)), _normalised)
    pieces = split_at_spaces(TOKENIZERS[tokenizer](distinct))
    is_word = pc.not_equal(pieces.flatten(), "")
    words = pieces.flatten().filter(is_word).dictionary_encode()
    chunk_words = Ragged(
        offsets(np.array(is_word))[np.array(pieces.offsets)], np.array(words.indices)
    )
    text_chunks = Ragged.of(np.array(split.value_lengths()), np.array(chunks.indices))
    return text_chunks.expand(chunk_words), words.dictionary


def _without_addresses(chunks: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(chunks, r"(https?|ftp)://\PZ*", "")


def _normalised(chunks: pa.Array) -> pa.Array:
    return pa.array([unicodedata.normalize("NFKC", chunk) for chunk in chunks.to_pylist()])

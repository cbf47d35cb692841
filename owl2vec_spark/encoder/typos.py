"""Mending the words of a query that the ontology does not have."""

import string

import numpy as np
import pyarrow as pa

from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.text.subwords import word_keys
from owl2vec_spark.text.tokenizers import tokenize

# A shorter word is one edit from too many others.
_LETTERS = range(4, 41)


def mended(encoder: Encoder, texts: pa.Array) -> dict[int, str]:
    """Some texts by number, with each unknown word as the commonest known one an edit away."""
    phrases, found = tokenize(texts, "scientific")
    words, is_changed = found.to_pylist(), np.zeros(len(found), bool)
    for at in np.flatnonzero(~encoder.find(word_keys(words))[1]):
        if words[at].isalpha() and len(words[at]) in _LETTERS:
            edits = _edits(words[at])
            _, known, rarities = encoder.find(word_keys(edits))
            if known.any():
                words[at] = edits[np.where(known, rarities, np.inf).argmin()]
                is_changed[at] = True
    changed = np.unique(phrases.owners[is_changed[phrases.values]]).tolist()
    return {text: " ".join(words[word] for word in phrases.row(text)) for text in changed}


def _edits(word: str) -> list[str]:
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    letters = sorted({*string.ascii_lowercase, *word})
    return [
        *(left + right[1::-1] + right[2:] for left, right in cuts),
        *(left + right[1:] for left, right in cuts),
        *(left + new + right[n:] for left, right in cuts for new in letters for n in (0, 1)),
    ]

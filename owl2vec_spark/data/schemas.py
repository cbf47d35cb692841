"""The schema of every table that passes between stages or is stored in a run."""

import pyarrow as pa

_VECTOR = pa.list_(pa.float32())

# `datatype` is set exactly where `object` is a literal. A blank node is `_:label`.
TRIPLES = pa.schema(
    [(name, pa.string()) for name in ("subject", "predicate", "object", "datatype", "language")]
)

# The graph as users read it: full IRIs, `_:hash` for an anonymous node, or literal text.
EDGES = pa.schema([(name, pa.string()) for name in ("subject", "predicate", "object")])

# A node's id is its row number. Every predicate and Manchester keyword is a node too.
NODES = pa.schema(
    [
        ("name", pa.string()),  # IRI, `_:hash`, literal text or keyword
        ("kind", pa.string()),  # class, individual, property, blank, literal, keyword or other
        ("label", pa.string()),  # never null; empty for a blank node
        ("labelled", pa.bool_()),  # false where the label was made from the name
        ("declared", pa.bool_()),  # false for a class or individual that is only referred to
        ("deprecated", pa.bool_()),
        ("selected", pa.bool_()),  # a class or individual that the filters let through
        ("seed", pa.bool_()),  # selected, and on the seed list if there is one: gets a vector
    ]
)

NODE_EDGES = pa.schema([(name, pa.int32()) for name in ("subject", "predicate", "object")])

# One Manchester sentence for each logical axiom.
AXIOMS = pa.schema([("tokens", pa.list_(pa.int32()))])

# Text other than the chosen label. `role` is synonym, definition or text. `exact` marks a
# synonym that means just what the label does. Runs of version 0.1 lack that column.
ANNOTATIONS = pa.schema(
    [("node", pa.int32()), ("role", pa.string()), ("text", pa.string()), ("exact", pa.bool_())]
)

# What the ontology says between named entities, whatever the graph strategy and its options.
# `via` is the form of the axiom:
#   subclass     A ⊑ B, asserted, B not owl:Thing
#   type         a : A, asserted, A not owl:Thing
#   equivalent   A ≡ B, a row each way, with the predicate subClassOf
#   conjunct     B is a named conjunct of a definition or superclass of A
#   type_conjunct  the same for a type of a
#   member       B is named in a union, or a in an enumeration, that lies below A
#   differentia  A ≡ … and r some B
#   restriction  A ⊑ r some B, and every other class-level edge of a restriction
#   assertion    r(a, b)
#   disjoint     A and B are disjoint, in one direction
#   disjoint_set   A is one of three or more disjoint classes; the object, a blank node, is the set
LINKS = pa.schema([*NODE_EDGES, ("via", pa.string())])

# Other names of a node. `relation` is alt_id (a merged id, as an IRI), replaced_by (the IRI of an
# obsolete term, whose replacement the node is) or id (an oboInOwl:id that is not the IRI's CURIE).
ALIASES = pa.schema([("alias", pa.string()), ("node", pa.int32()), ("relation", pa.string())])

# A token's id is its row number. `type` is iri, word, wl or node (blank, literal or keyword).
# `key` names the token across releases: a WL label changes with any edit below its node, and
# its key does not.
VOCABULARY = pa.schema([("token", pa.string()), ("type", pa.string()), ("key", pa.string())])

# A row holds one document's sentences for one block of seeds, as little-endian int32 arrays, so
# that the JVM never handles single tokens. Sentence i has lengths[i] tokens and occurs counts[i]
# times. Each block is a random sample of the corpus.
CORPUS = pa.schema(
    [
        ("block", pa.int32()),
        ("document", pa.string()),
        ("tokens", pa.binary()),
        ("lengths", pa.binary()),
        ("counts", pa.binary()),
    ]
)

SENTENCES = pa.schema(
    [("document", pa.string()), ("tokens", pa.list_(pa.string())), ("count", pa.int32())]
)

# Word2Vec's state. `context` is the output vector, which continued training needs.
TOKENS = pa.schema([*VOCABULARY, ("count", pa.int64()), ("vector", _VECTOR), ("context", _VECTOR)])

# A vector at a byte a number: the int8 `codes` times `scale`.
_QUANTISED = [("codes", pa.large_binary()), ("scale", pa.float32())]

# A row for each word and n-gram that the text encoder has learned, sorted by unsigned key.
ENCODER = pa.schema([("key", pa.int64()), ("weight", pa.float32()), *_QUANTISED])

# What `search` looks through: the labels and synonyms of the seeds, with the encoder's vectors.
NAMES = pa.schema([("node", pa.int32()), ("text", pa.string()), ("exact", pa.bool_()), *_QUANTISED])

# The rows of the matrices that lead into the space of the joined vector.
SPACE = pa.schema([("matrix", pa.string()), ("row", _VECTOR)])

VECTOR_COLUMNS = ("iri_vector", "word_vector", "vector")
EMBEDDINGS = pa.schema(
    [
        ("iri", pa.string()),
        ("kind", pa.string()),
        ("label", pa.string()),
        ("iri_vector", _VECTOR),
        ("word_vector", _VECTOR),
        ("vector", _VECTOR),
        # Runs of version 0.1 lack these. `source` is the name of the file that the term is from.
        ("curie", pa.string()),
        ("source", pa.string()),
    ]
)

# `rank` is null where the training ontology still gives the pair, and both are for an unknown term.
RANKS = pa.schema(
    [
        ("head", pa.string()),
        ("tail", pa.string()),
        ("paper_rank", pa.float64()),
        ("rank", pa.float64()),
    ]
)

# `part` is train, valid or test.
SPLIT = pa.schema([("head", pa.string()), ("tail", pa.string()), ("part", pa.string())])

# A row for each change to a term: added, removed, obsoleted, merged, relabelled, moved, edited or
# unchanged. `drift` is 1 - the cosine of its old and new vectors, each about its version's mean.
CHANGES = pa.schema(
    [
        ("iri", pa.string()),
        ("label", pa.string()),
        ("change", pa.string()),
        ("old_label", pa.string()),
        ("replaced_by", pa.list_(pa.string())),
        ("drift", pa.float32()),
        *((name, pa.list_(pa.string())) for name in ("old_parents", "new_parents")),  # if moved
    ]
)

# `name` is the label or synonym that is most like the text.
FOUND = pa.schema(
    [
        ("text", pa.string()),
        ("term", pa.string()),
        ("rank", pa.int32()),
        ("score", pa.float64()),
        *((name, pa.string()) for name in ("curie", "label", "name")),
    ]
)

# SSSOM's columns, with full IRIs. `comment` holds the evidence in words.
MATCHES = pa.schema(
    [
        *((name, pa.string()) for name in ("subject_id", "subject_label", "predicate_id")),
        *((name, pa.string()) for name in ("object_id", "object_label", "mapping_justification")),
        ("confidence", pa.float64()),
        *((name, pa.string()) for name in ("subject_type", "object_type", "comment")),
    ]
)

DUPLICATES = pa.schema(
    [
        ("term", pa.string()),
        ("duplicate", pa.string()),
        ("score", pa.float64()),
        *((name, pa.string()) for name in ("term_label", "duplicate_label", "evidence")),
    ]
)

# An item, such as a protein, has a term. No weight is a weight of 1.
ANNOTATED = pa.schema({"item": pa.string(), "term": pa.string(), "weight": pa.float64()})

# `evidence` has the pairs of terms that add most to the score.
_SCORED = {"score": pa.float64(), "evidence": pa.string()}
COMPARED = pa.schema({"left": pa.string(), "right": pa.string()} | _SCORED)
BEST_ITEMS = pa.schema({"query": pa.string(), "item": pa.string(), "rank": pa.int32()} | _SCORED)

POOLED = pa.schema({"item": pa.string(), "vector": _VECTOR, "terms": pa.int32()})

# `term` is an IRI, or the label of a new term. `relation` is subClassOf, type or `already exists`.
# `score` is the chance that the row is right. Curators fill in `accept`.
SUGGESTIONS = pa.schema(
    [
        ("term", pa.string()),
        ("suggestion", pa.string()),
        ("rank", pa.int32()),
        ("score", pa.float64()),
        *((name, pa.string()) for name in ("term_label", "suggestion_label", "relation")),
        *((name, pa.string()) for name in ("evidence", "current_parents", "term_definition")),
        *((name, pa.string()) for name in ("suggestion_definition", "accept")),
    ]
)

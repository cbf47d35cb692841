"""Settings for Word2Vec, under gensim's names."""

from dataclasses import dataclass

from owl2vec_spark.config.option import option


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """Training"""

    trainer: str = option(
        "auto",
        "our kernel on the driver (fast) or on executors (distributed), whichever suits the "
        "model's size (auto), or gensim",
        choices=("auto", "fast", "gensim", "distributed"),
    )
    vector_size: int = option(100, "dimensions", minimum=1, maximum=4096)
    window: int = option(5, "the furthest context token", minimum=1, maximum=100)
    negative: int = option(8, "negative samples for each pair", minimum=1, maximum=1000)
    epochs: int | None = option(
        None,
        "passes over the corpus (default: 5, and more over a small one); 0 uses `pretrained` as is",
        minimum=0,
    )
    alpha: float = option(0.05, "the first learning rate", minimum=1e-9, maximum=1)
    min_alpha: float = option(0.0001, "the last learning rate", minimum=0, maximum=1)
    sample: float = option(1e-4, "tokens above this frequency are thinned", minimum=0, maximum=1)
    ns_exponent: float = option(0.75, "shapes the negatives' distribution", minimum=-2, maximum=2)
    min_count: int = option(1, "rarer words are ignored; entities never are", minimum=1)
    pretrained: str | None = option(
        None, "a gensim model or word2vec file to start from", file=True
    )
    workers: int | None = option(
        None,
        "training threads (default: every core); 1 repeats bit for bit",
        minimum=1,
        maximum=1024,
    )
    shards: int | None = option(
        None,
        "tasks that train at once under `distributed` (default: by the corpus's size)",
        minimum=1,
    )

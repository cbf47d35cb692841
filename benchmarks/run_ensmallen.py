"""ensmallen's DeepWalk on a CSV of edges, for training.py. It prints its seconds and tokens."""

import sys
import time

from ensmallen import Graph, models

edges, output = sys.argv[1:3]
tokens, epochs, length, window, negative = map(int, sys.argv[3:])
graph = Graph.from_csv(
    edge_path=edges,
    edge_list_separator=",",
    sources_column_number=0,
    destinations_column_number=1,
    directed=False,
    verbose=False,
)
graph.enable()
names = graph.get_node_names()
walks = max(1, round(tokens / length / len(names)))
model = models.SkipGram(
    embedding_size=100,
    window_size=window,
    number_of_negative_samples=negative,
    walk_length=length,
    iterations=walks,
    epochs=epochs,
    verbose=False,
)
started = time.perf_counter()
vectors = model.fit_transform(graph)[0]
print(time.perf_counter() - started, walks * length * len(names))
with open(output, "w") as file:
    file.writelines(
        f"{name} {' '.join(map(str, row))}\n" for name, row in zip(names, vectors, strict=True)
    )

"""How the time to score one document grows with its chains, and CEAF's alignment against SciPy."""

import time

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from corefkit.evaluation import score_chains
from corefkit.scoring.metrics import Overlap, best_alignment

LARGEST_TABLE = 50_000_000


def random_chains(count, moved):
    """A key with three mentions a chain on average, and a response with a share of them moved."""
    random = np.random.default_rng(0)
    key, elsewhere = random.integers(count, size=(2, 3 * count))
    for labels in (key, np.where(random.random(len(key)) < moved, elsewhere, key)):
        chains = {}
        for word, label in enumerate(labels.tolist()):
            chains.setdefault(label, []).append((word, word + 1))
        yield list(chains.values())


def scipy_on_components(rows, columns, similarity):
    nodes = rows.max() + columns.max() + 2
    graph = csr_array((similarity, (rows, rows.max() + 1 + columns)), shape=(nodes, nodes))
    component = connected_components(graph, directed=False)[1][rows]
    order = np.argsort(component)
    for cells in np.split(order, np.flatnonzero(np.diff(component[order])) + 1):
        row, column = (np.unique(side[cells], return_inverse=True)[1] for side in (rows, columns))
        shape = row.max() + 1, column.max() + 1
        if shape[0] * shape[1] > LARGEST_TABLE:
            raise MemoryError(f"needs a table of {8e-9 * shape[0] * shape[1]:.1f} GB")
        table = np.zeros(shape)
        table[row, column] = similarity[cells]
        linear_sum_assignment(table, maximize=True)


def seconds(function, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    print("| Mentions moved | Chains | Scoring, over a tenth as many | SciPy's CEAF-e, over ours |")
    print("| ---: | ---: | ---: | ---: |")
    for moved in (0.3, 1):
        before = None
        for count in (300, 3_000, 30_000):
            key, response = random_chains(count, moved)
            whole = seconds(score_chains, [key], [response])
            cells = Overlap.of([(key, response)])
            sizes = cells.key_sizes[cells.key] + cells.response_sizes[cells.response]
            table = cells.key, cells.response, 2 * cells.shared / sizes
            try:
                ratio = seconds(scipy_on_components, *table) / seconds(best_alignment, *table)
                scipy = f"{ratio:.1f}"
            except MemoryError as error:
                scipy = str(error)
            growth = f"{whole / before:.1f}" if before else ""
            print(f"| {moved:.0%} | {count:,} | {growth} | {scipy} |", flush=True)
            before = whole


if __name__ == "__main__":
    main()

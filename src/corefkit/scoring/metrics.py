"""The metrics, each a few lines that return counts. Adding up and dividing happen in scores.py.

Every metric depends only on the sizes of the chains and of their intersections. There are no more
non-empty intersections than mentions, so no metric lists pairs of mentions or of chains.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from corefkit.document import Span

AnyChains = Sequence[Sequence[Any]]
"""Chains of spans, or of any other tuples that stand for mentions."""
Counts = tuple[float, float, float, float]
"""The numerator and denominator of recall, then those of precision."""
CONLL_METRICS = ("muc", "bcub", "ceafe")
_LARGEST_DENSE_TABLE = 250_000
# Similarities become large whole numbers, so that sums are exact and adding 1 only breaks ties.
_SCALE = 2.0**44


@dataclass(frozen=True)
class Overlap:
    """Key chain `key[n]` and response chain `response[n]` have `shared[n]` mentions in common."""

    key_sizes: np.ndarray
    response_sizes: np.ndarray
    key: np.ndarray
    response: np.ndarray
    shared: np.ndarray

    @classmethod
    def of(
        cls, documents: Iterable[tuple[AnyChains, AnyChains]], smallest_chain: int = 1
    ) -> "Overlap":
        """Intersect each key with its response. Chains are numbered across the documents."""
        key_sizes: list[int] = []
        response_sizes: list[int] = []
        rows: list[int] = []
        columns: list[int] = []
        for key, response in documents:
            key_chain = _number_chains(key, key_sizes, smallest_chain)
            response_chain = _number_chains(response, response_sizes, smallest_chain)
            found = [span for span in key_chain if span in response_chain]
            rows += [key_chain[span] for span in found]
            columns += [response_chain[span] for span in found]
        width = max(len(response_sizes), 1)
        cells = np.array(rows, dtype=np.int64) * width + np.array(columns, dtype=np.int64)
        cells, shared = np.unique(cells, return_counts=True)
        return cls(
            np.array(key_sizes, dtype=np.int64),
            np.array(response_sizes, dtype=np.int64),
            cells // width,
            cells % width,
            shared,
        )

    def swapped(self) -> "Overlap":
        return Overlap(self.response_sizes, self.key_sizes, self.response, self.key, self.shared)


def distinct_chains(chains: AnyChains, smallest_chain: int) -> Iterator[set[Any]]:
    """The chains that are scored. A repeated span counts once, in the first chain that lists it."""
    seen: set[Span] = set()
    for chain in chains:
        spans = {one if isinstance(one, tuple) else tuple(one) for one in chain} - seen
        seen |= spans
        if len(spans) >= smallest_chain:
            yield spans


def _number_chains(chains: AnyChains, sizes: list[int], smallest_chain: int) -> dict[Span, int]:
    """Give each span its chain's number, and add the chains' sizes to `sizes`."""
    numbers: dict[Span, int] = {}
    for spans in distinct_chains(chains, smallest_chain):
        numbers.update(dict.fromkeys(spans, len(sizes)))
        sizes.append(len(spans))
    return numbers


def _both_ways(recall: Callable[[Overlap], tuple[float, float]]) -> Callable[[Overlap], Counts]:
    """Precision is recall with the key and the response swapped."""
    return lambda overlap: (*recall(overlap), *recall(overlap.swapped()))


@_both_ways
def mentions(overlap: Overlap) -> tuple[float, float]:
    """The spans that both sides have, in whatever chain."""
    return overlap.shared.sum(), overlap.key_sizes.sum()


@_both_ways
def muc(overlap: Overlap) -> tuple[float, float]:
    """Of the fewest links that hold each chain together, those that the other side has."""
    return (overlap.shared - 1).sum(), (overlap.key_sizes - 1).sum()


@_both_ways
def bcub(overlap: Overlap) -> tuple[float, float]:
    """For each mention, the share of its chain that the other side puts with it."""
    return (overlap.shared**2 / overlap.key_sizes[overlap.key]).sum(), overlap.key_sizes.sum()


def ceafm(overlap: Overlap) -> Counts:
    """The mentions in common, under the best one-to-one alignment of chains."""
    aligned = best_alignment(overlap.key, overlap.response, overlap.shared)
    return aligned, overlap.key_sizes.sum(), aligned, overlap.response_sizes.sum()


def ceafe(overlap: Overlap) -> Counts:
    """The Dice similarity of chains, under their best one-to-one alignment."""
    sizes = overlap.key_sizes[overlap.key] + overlap.response_sizes[overlap.response]
    aligned = best_alignment(overlap.key, overlap.response, 2 * overlap.shared / sizes)
    return aligned, len(overlap.key_sizes), aligned, len(overlap.response_sizes)


@_both_ways
def lea(overlap: Overlap) -> tuple[float, float]:
    """The share of each chain's links that the other side has, weighted by the chain's size."""
    size = overlap.key_sizes[overlap.key]
    # A singleton has one link, to itself, which only another singleton has too.
    self_link = (size == 1) & (overlap.response_sizes[overlap.response] == 1)
    resolved = (_links(overlap.shared) + self_link) / np.maximum(_links(size), 1)
    return (size * resolved).sum(), overlap.key_sizes.sum()


@_both_ways
def blanc_coref(overlap: Overlap) -> tuple[float, float]:
    """Pairs of mentions in one chain."""
    return _links(overlap.shared).sum(), _links(overlap.key_sizes).sum()


@_both_ways
def blanc_noncoref(overlap: Overlap) -> tuple[float, float]:
    """Pairs of mentions in different chains: all pairs, less those that either side links."""
    linked_by_either = (
        _links(np.bincount(overlap.key, overlap.shared)).sum()
        + _links(np.bincount(overlap.response, overlap.shared)).sum()
        - _links(overlap.shared).sum()
    )
    return (
        _links(overlap.shared.sum()) - linked_by_either,
        _links(overlap.key_sizes.sum()) - _links(overlap.key_sizes).sum(),
    )


METRICS: dict[str, Callable[[Overlap], Counts]] = {
    "muc": muc,
    "bcub": bcub,
    "ceafe": ceafe,
    "ceafm": ceafm,
    "lea": lea,
    "mentions": mentions,
    "blanc_coref": blanc_coref,
    "blanc_noncoref": blanc_noncoref,
}


def _links(size: np.ndarray) -> np.ndarray:
    return size * (size - 1) // 2


def best_alignment(rows: np.ndarray, columns: np.ndarray, similarity: np.ndarray) -> float:
    """The greatest total similarity of a set of cells that has no row or column twice."""
    shape = int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
    return float(similarity[aligned_cells(rows, columns, similarity, shape)].sum())


def aligned_cells(
    rows: np.ndarray, columns: np.ndarray, similarity: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Whether each cell is in the best one-to-one alignment.

    SciPy's solver is the fastest on a small table, but is quadratic on a large one, even on one
    connected component at a time: a book's chains can form a single component. Large tables go to
    a sparse form of the Hungarian method. `benchmarks/scoring.py` compares the two.
    """
    # Prediction imports this module too, and should not wait for the solvers.
    from scipy.optimize import linear_sum_assignment

    if shape[0] * shape[1] <= _LARGEST_DENSE_TABLE:
        table, column_of = np.zeros(shape), np.full(shape[0], -1)
        table[rows, columns] = similarity
        aligned_rows, aligned_columns = linear_sum_assignment(table, maximize=True)
        column_of[aligned_rows] = aligned_columns
        return column_of[rows] == columns
    # Each row also gets a column of its own, worth nothing, which stands for staying unaligned.
    every_row = np.arange(shape[0])
    weights = np.append(np.round(similarity / similarity.max() * _SCALE), np.zeros(shape[0]))
    column_of = _assign(np.r_[rows, every_row], np.r_[columns, shape[1] + every_row], weights)
    return column_of[rows] == columns


def _assign(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give each row the column whose weight, less its price, is the highest for that row."""
    from scipy.sparse.csgraph import dijkstra

    column_of, price = np.full(rows.max() + 1, -1), np.zeros(columns.max() + 1)
    first_row, nodes = len(price), len(price) + len(column_of)
    while (waiting := np.flatnonzero(column_of < 0)).size:
        value, held = weights - price[columns], column_of[rows] == columns
        profit = np.full(len(column_of), -np.inf)
        np.maximum.at(profit, rows, value)
        profit[rows[held]] = value[held]
        # The nodes are the columns and then the rows. An edge leads from a column to a row that
        # could move into it, at the cost of what that row loses, and on to the column it vacates.
        ends = np.where(held, (first_row + rows, columns), (columns, first_row + rows))
        cost = np.where(held, 0, profit[rows] - value + 1)
        graph = csr_array((cost, tuple(ends.astype(np.int32))), shape=(nodes, nodes))
        free = np.flatnonzero(np.bincount(columns[held], minlength=first_row) == 0)
        distance, previous, origin = dijkstra(
            graph, indices=free, min_only=True, return_predecessors=True
        )
        # No path reaches the column of a row that has no other, and its price need not change.
        price += np.nan_to_num(distance[:first_row], posinf=0)
        # Paths from different free columns never cross, so one waiting row can take each at once.
        waiting = waiting[np.argsort(-profit[waiting], kind="stable")]
        moving = waiting[np.unique(origin[first_row + waiting], return_index=True)[1]]
        while moving.size:
            column_of[moving] = previous[first_row + moving]
            displaced = previous[column_of[moving]]
            moving = displaced[displaced >= 0] - first_row
    return column_of

"""Pairs of mentions: which are candidates, and which of those a classifier learns from."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from corefkit.errors import CorefkitError
from corefkit.mentions import Mentions
from corefkit.syntax.codes import Codes
from corefkit.syntax.tokens import Tokens

WINDOW = 50
"""How many of the nearest mentions are candidates."""

FAR_KEYS = ("match_string", "head_word", "surname", "bare_name")
_FAR_MATCHES = 3
_ANAPHORS_AT_ONCE = 2000


class Side:
    """The mention table's columns, one value a pair: `pairs.i.number`."""

    def __init__(self, mentions: Mentions, rows: np.ndarray) -> None:
        self._mentions = mentions
        self.row = rows
        self.language = mentions.tokens.language

    @property
    def codes(self) -> Codes:
        """The document's token arrays as numbers, to index with `head`, `start` or `end`."""
        return self._mentions.tokens.codes

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("_"):
            raise AttributeError(name)
        values = self.__dict__[name] = getattr(self._mentions, name).take(self.row, axis=0)
        return values


class Pairs:
    """Pairs from one document. `i` holds the antecedents and `j` the anaphors that follow them."""

    def __init__(self, mentions: Mentions, antecedents: np.ndarray, anaphors: np.ndarray) -> None:
        self.mentions = mentions
        self.i = Side(mentions, np.asarray(antecedents, dtype=np.intp))
        self.j = Side(mentions, np.asarray(anaphors, dtype=np.intp))
        self._shared: dict[Callable[..., Any], Any] = {}

    def __len__(self) -> int:
        return len(self.i.row)

    @property
    def document(self) -> Tokens:
        """The token arrays."""
        return self.mentions.tokens

    def once(self, compute: Callable[["Pairs"], Any]) -> Any:
        """Work that several features share, done on first use."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    def subset(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.mentions, self.i.row[chosen], self.j.row[chosen])


def candidate_pairs(mentions: Mentions, window: int = WINDOW) -> Iterator[Pairs]:
    """Each mention with its nearest predecessors, and with far ones that share a string or name.

    Pairs come in blocks of bounded size, ordered by anaphor and then nearest first.
    """
    far = mentions.once(far_antecedents)
    for anaphors in blocks(mentions):
        near = anaphors[:, None] - np.arange(1, window + 1)
        yield pairs_from(mentions, anaphors, np.hstack([near, far[anaphors]]))


def blocks(mentions: Mentions) -> list[np.ndarray]:
    """The table's rows, a bounded number at a time. There is always at least one block."""
    return np.array_split(np.arange(len(mentions)), len(mentions) // _ANAPHORS_AT_ONCE + 1)


def pairs_from(mentions: Mentions, anaphors: np.ndarray, antecedents: np.ndarray) -> Pairs:
    """Pairs from a row of antecedents for each anaphor. Negative and repeated ones are dropped."""
    nearest_first = np.sort(antecedents, axis=1)[:, ::-1]
    keep = (nearest_first >= 0) & (nearest_first < anaphors[:, None])
    keep[:, 1:] &= nearest_first[:, 1:] != nearest_first[:, :-1]
    return Pairs(mentions, nearest_first[keep], np.repeat(anaphors, keep.sum(axis=1)))


def far_antecedents(mentions: Mentions) -> np.ndarray:
    """For each mention, the latest few that share each key, and its acronym's expansion."""
    found = [earlier_with_same(getattr(mentions, key), _FAR_MATCHES) for key in FAR_KEYS]
    return np.column_stack([*found, *by_short_name(mentions)])


def by_short_name(mentions: Mentions) -> list[np.ndarray]:
    """For each mention, the latest longer name that it shortens, and the latest acronym of it."""
    return [
        latest_with(mentions.bare_name, [mentions.acronym, mentions.first_name]),
        latest_with(mentions.acronym, [mentions.bare_name]),
    ]


def earlier_with_same(keys: np.ndarray, count: int) -> np.ndarray:
    """For each row, the latest `count` earlier rows with its key, or -1. Empty keys match none."""
    # Each step goes one match further back. The extra last entry keeps -1 at -1.
    step_back = np.append(latest_with(keys, [keys]), -1)
    found = [step_back[:-1]]
    for _ in range(count - 1):
        found.append(step_back[found[-1]])
    return np.column_stack(found)


def latest_with(wanted: np.ndarray, offered: Sequence[np.ndarray]) -> np.ndarray:
    """For each row, the latest earlier row with its `wanted` key in an `offered` column, or -1."""
    found = np.full(len(wanted), -1, dtype=np.intp)
    for column in offered:
        latest: dict[object, int] = {}
        rows = []
        for row, (key, offer) in enumerate(zip(wanted.tolist(), column.tolist(), strict=True)):
            rows.append(latest.get(key, -1) if key else -1)
            latest[offer] = row
        np.maximum(found, np.array(rows, dtype=np.intp), out=found)
    return found


SAMPLINGS = ("soon", "ng-cardie", "walked", "walked-ng-cardie", "all")


def training_pairs(
    mentions: Mentions, chains: np.ndarray, sampling: str = "soon", window: int = WINDOW
) -> Iterator[Pairs]:
    """Pairs to learn from, given each mention's gold chain number or -1.

    `soon` takes an anaphor's closest antecedent and the candidates in between. `ng-cardie` does
    the same, but takes a non-pronoun's closest antecedent that is no pronoun. `walked` and
    `walked-ng-cardie` also take every candidate of a mention that has no such antecedent, since
    closest-first linking will walk through them all. `all` takes every candidate pair.
    """
    if sampling not in SAMPLINGS:
        raise CorefkitError(f"Unknown sampling {sampling!r}. Choose from {', '.join(SAMPLINGS)}.")
    if sampling == "all":
        yield from candidate_pairs(mentions, window)
        return
    keys = chains + 1
    positive = latest_with(keys, [keys])
    if sampling.endswith("ng-cardie"):
        full = latest_with(keys, [np.where(mentions.is_pronoun, 0, keys)])
        positive = np.where(mentions.is_pronoun, positive, full)
    for pairs in candidate_pairs(mentions, window):
        i, j = pairs.i.row, pairs.j.row
        negative = (i > positive[j]) & ~coreferent(pairs, chains)
        if sampling.startswith("walked"):
            yield pairs.subset(negative | (i == positive[j]))
            continue
        negative &= positive[j] >= 0
        anaphors = np.unique(j[positive[j] >= 0])
        i = np.concatenate([i[negative], positive[anaphors]])
        j = np.concatenate([j[negative], anaphors])
        order = np.lexsort((-i, j))
        yield Pairs(mentions, i[order], j[order])


def coreferent(pairs: Pairs, chains: np.ndarray) -> np.ndarray:
    return (chains[pairs.i.row] == chains[pairs.j.row]) & (chains[pairs.j.row] >= 0)

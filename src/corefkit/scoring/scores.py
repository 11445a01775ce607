"""Adding up the counts of documents, and dividing."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corefkit.document import NodeMention, sorted_chains
from corefkit.errors import CorefkitError, warn
from corefkit.scoring.matching import Parser, matched_chains
from corefkit.scoring.metrics import CONLL_METRICS, METRICS, AnyChains, Overlap, distinct_chains
from corefkit.scoring.pairing import Pair
from corefkit.version import __version__

_ROW = {metric: row for row, metric in enumerate(METRICS)}
_SMALLEST_CHAIN = {"keep": 1, "drop": 2}
TITLES = {
    "mentions": "Mentions",
    "muc": "MUC",
    "bcub": "B-cubed",
    "ceafm": "CEAF-m",
    "ceafe": "CEAF-e",
    "blanc": "BLANC",
    "lea": "LEA",
}


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Every metric, from 0 to 100. The counts are kept by document, so parts need no rescoring."""

    counts: np.ndarray
    """Of shape (documents, metrics, 4), with the metrics in the order of `metrics.METRICS`."""
    names: tuple[str, ...]
    genres: tuple[str | None, ...]
    key_digests: tuple[str, ...]
    """A hash of each document's key chains."""
    singletons: str = "keep"
    settings: Mapping[str, str] = field(default_factory=dict)
    match: str = "exact"

    @property
    def conll(self) -> float:
        """The mean F1 of MUC, B-cubed and CEAF-e."""
        return float(mean_f1(self.conll_counts.sum(axis=0)))

    @property
    def conll_counts(self) -> np.ndarray:
        """The counts of MUC, B-cubed and CEAF-e alone, of shape (documents, 3, 4)."""
        return self.counts[:, [_ROW[metric] for metric in CONLL_METRICS]]

    @property
    def signature(self) -> str:
        """What two scores must have in common to be compared."""
        parts = {
            "corefkit": __version__,
            "key": _digest(sorted(self.key_digests)),
            "documents": len(self.names),
            "match": self.match,
            "singletons": self.singletons,
            **self.settings,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def totals(self, metric: str) -> list[float]:
        """The numerator and denominator of recall, then of precision, summed over documents."""
        return self.counts[:, _ROW[metric]].sum(axis=0).tolist()

    def __getitem__(self, metric: str) -> dict[str, Any]:
        """One metric's `recall`, `precision`, `f1` and, except for BLANC, `counts`."""
        if metric == "blanc":
            # As in the reference scorer, a kind of pair that the key lacks is left out of the mean.
            halves = np.array([self.totals("blanc_coref"), self.totals("blanc_noncoref")])
            halves = halves[halves[:, 1] > 0]
            return _named(percentages(halves).sum(axis=0) / max(len(halves), 1))
        counts = self.totals(metric)
        return {**_named(percentages(np.array(counts))), "counts": counts}

    def subset(self, documents: Sequence[int] | np.ndarray) -> "Scores":
        """The scores of some documents, given by position or as a boolean mask."""
        chosen = np.asarray(documents)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        return replace(
            self,
            counts=self.counts[chosen],
            names=tuple(self.names[index] for index in chosen),
            genres=tuple(self.genres[index] for index in chosen),
            key_digests=tuple(self.key_digests[index] for index in chosen),
        )

    def by_document(self) -> dict[str, "Scores"]:
        return self._grouped(self.names)

    def by_genre(self) -> dict[str, "Scores"]:
        """Genres in alphabetical order. Documents that have none come under `unknown`."""
        return dict(sorted(self._grouped(genre or "unknown" for genre in self.genres).items()))

    def _grouped(self, labels: Iterable[str]) -> dict[str, "Scores"]:
        members: dict[str, list[int]] = {}
        for index, label in enumerate(labels):
            members.setdefault(label, []).append(index)
        return {label: self.subset(indices) for label, indices in members.items()}

    def to_json(self) -> dict[str, Any]:
        metrics = {metric: self[metric] for metric in TITLES}
        return {**metrics, "conll": self.conll, "signature": self.signature}

    def __str__(self) -> str:
        return f"{metric_table(self)}\n\n{self.signature}"

    def __repr__(self) -> str:
        return f"<Scores conll={self.conll:.2f} {self.signature}>"


def metric_table(scores: Any) -> str:
    """Every metric of `Scores`, or of the mean of several, as lines of text."""
    lines = [f"{'Metric':<10}{'Recall':>8}{'Precision':>11}{'F1':>8}"]
    for metric, title in TITLES.items():
        row = scores[metric]
        lines.append(f"{title:<10}{row['recall']:8.2f}{row['precision']:11.2f}{row['f1']:8.2f}")
    return "\n".join([*lines, f"{'CoNLL':<29}{scores.conll:8.2f}"])


def score_pairs(
    pairs: Sequence[Pair], singletons: str, match: str, parser: Parser, settings: Mapping[str, str]
) -> Scores:
    """Score paired documents. `parser` is called only for heads that the key's file lacks."""
    keys, smallest_chain = [pair.key for pair in pairs], _smallest_chain(singletons)
    if not keys:
        raise CorefkitError("The key has no documents. Give a key with annotated documents.")
    if not any(key.whole_chains for key in keys):
        warn("The key has no chains, so every score is 0. Check that it is the annotated file.")
    found = [matched_chains(one, match, parser, smallest_chain) for one in pairs]
    if match != "exact":
        in_file = all(key.heads or key.governors or not key.chains for key in keys)
        settings = {"heads": "file" if in_file else "parse", **settings}
    return replace(
        score_chains([key.whole_chains for key in keys], found, singletons),
        names=tuple(key.name for key in keys),
        genres=tuple(key.genre for key in keys),
        settings=dict(settings),
        match=match,
    )


def score_chains(
    keys: Sequence[AnyChains], responses: Sequence[AnyChains], singletons: str = "keep"
) -> Scores:
    """Score one list of chains for each document, paired by position."""
    smallest_chain = _smallest_chain(singletons)
    counts = np.zeros((len(keys), len(METRICS), 4))
    for index, pair in enumerate(_paired(keys, responses)):
        overlap = Overlap.of([pair], smallest_chain)
        counts[index] = [metric(overlap) for metric in METRICS.values()]
    return Scores(
        counts,
        names=tuple(str(index) for index in range(len(keys))),
        genres=(None,) * len(keys),
        key_digests=tuple(map(_chains_digest, keys)),
        singletons=singletons,
    )


def conll_f1(
    keys: Sequence[AnyChains], responses: Sequence[AnyChains], singletons: str = "keep"
) -> float:
    """`score_chains(...).conll` and nothing else, for searches that score many times."""
    overlap = Overlap.of(_paired(keys, responses), _smallest_chain(singletons))
    return float(mean_f1(np.array([METRICS[metric](overlap) for metric in CONLL_METRICS])))


def percentages(counts: np.ndarray) -> np.ndarray:
    """Turn a last axis of four counts into recall, precision and F1. 0/0 is 0."""
    recall = _ratio(counts[..., 0], counts[..., 1])
    precision = _ratio(counts[..., 2], counts[..., 3])
    f1 = _ratio(2 * recall * precision, recall + precision)
    return 100 * np.stack([recall, precision, f1], axis=-1)


def mean_f1(counts: np.ndarray) -> np.ndarray:
    """The mean F1 of counts of shape (..., metrics, 4)."""
    return percentages(counts)[..., 2].mean(axis=-1)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, 1)


def _named(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("recall", "precision", "f1"), values.tolist(), strict=True))


def _chains_digest(chains: AnyChains) -> str:
    """The same in any order. A repeated mention and a mention's head make no difference."""
    kept = list(distinct_chains(chains, 1))
    if any(isinstance(one, NodeMention) for chain in kept for one in chain):
        return _digest(sorted(sorted(repr(getattr(one, "nodes", one)) for one in c) for c in kept))
    return _digest(sorted_chains(kept))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def _smallest_chain(singletons: str) -> int:
    if singletons not in _SMALLEST_CHAIN:
        raise CorefkitError(f"singletons must be 'keep' or 'drop', not {singletons!r}.")
    return _SMALLEST_CHAIN[singletons]


def _paired(keys: Sequence[AnyChains], responses: Sequence[AnyChains]) -> Iterable[Any]:
    if len(keys) != len(responses):
        counts = f"There are {len(keys)} keys and {len(responses)} responses."
        raise CorefkitError(f"{counts} Give one list of chains for each document on both sides.")
    return zip(keys, responses, strict=True)

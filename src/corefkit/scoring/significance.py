"""Significance: the bootstrap over documents, and t-tests over folds and seeds.

Both resample stored counts, and never score a document again.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from corefkit.errors import CorefkitError, warn
from corefkit.scoring.scores import TITLES, Scores, mean_f1, metric_table

_DRAWS_IN_A_BATCH = 1_000_000
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Interval:
    """A number of CoNLL F1 points, and its percentile interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Interval):
    """The first score less the second. `p_value` is two-sided."""

    p_value: float


def conll_interval(
    scores: Scores, *, samples: int = 10_000, confidence: float = 0.95, seed: int = 0
) -> Interval:
    """How far the CoNLL score would move on other documents of the same kind."""
    resampled = resample(scores.conll_counts, samples, seed)
    return Interval(scores.conll, *_bounds(resampled, confidence))


def paired_difference(
    first: Scores, second: Scores, *, samples: int = 10_000, confidence: float = 0.95, seed: int = 0
) -> Difference:
    """Compare two responses to one key, drawing the same documents for both."""
    both = np.stack([first.conll_counts, in_order_of([first], [second])[0].conll_counts], axis=1)
    resampled = resample(both, samples, seed)
    differences = resampled[:, 0] - resampled[:, 1]
    observed = first.conll - second.conll
    # Centred on zero, the resampled differences show what chance alone would give.
    as_large = np.abs(differences - observed) >= abs(observed) - _ROUNDING_ERROR
    p_value = (int(as_large.sum()) + 1) / (samples + 1) if len(both) > 1 else 1.0
    return Difference(observed, *_bounds(differences, confidence), p_value)


def in_order_of(firsts: list[Scores], seconds: list[Scores]) -> list[Scores]:
    """Each second score, with its documents in the order of the first that it is tested against."""

    def setting(scores: Scores) -> object:
        documents = sorted(zip(scores.names, scores.key_digests, strict=True))
        return documents, scores.singletons, scores.match

    if list(map(setting, firsts)) != list(map(setting, seconds)):
        raise CorefkitError(
            "A paired test needs two scores on the same documents, with the same key, match and "
            f"treatment of singletons, and the same folds and seeds. These are "
            f"{firsts[0].signature} and {seconds[0].signature}."
        )
    ordered = []
    for first, second in zip(firsts, seconds, strict=True):
        position = {name: index for index, name in enumerate(second.names)}
        order = [position[name] for name in first.names]
        ordered.append(second if first.names == second.names else second.subset(order))
    return ordered


def resample(counts: np.ndarray, samples: int, seed: int) -> np.ndarray:
    """The CoNLL score of each resample, from counts of shape (documents, ..., 3, 4)."""
    documents = len(counts)
    if not documents or samples < 1:
        raise CorefkitError("The bootstrap needs at least one document and one sample.")
    if documents == 1:
        warn("One document cannot be resampled, so the interval says nothing. Score more of them.")
    random = np.random.default_rng(seed)
    step = max(_DRAWS_IN_A_BATCH // documents, 1)
    batches = []
    for done in range(0, samples, step):
        times_drawn = random.multinomial(
            documents, np.full(documents, 1 / documents), size=min(step, samples - done)
        )
        batches.append(mean_f1(np.tensordot(times_drawn, counts, axes=1)))
    return np.concatenate(batches)


def _bounds(values: np.ndarray, confidence: float) -> tuple[float, float]:
    if not 0 < confidence < 1:
        raise CorefkitError(f"confidence must lie between 0 and 1, like 0.95, not {confidence}.")
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


@dataclass(frozen=True, repr=False)
class Runs:
    """Scores with one run for each fold and seed. Every figure is a mean over the runs."""

    by_fold: dict[str, list[Scores]]
    """Each fold's scores, one for each seed."""
    test_share: float = 0.0
    """A fold's test documents over its training documents, or 0 if nothing was trained."""
    design: str = ""
    """The folds and seeds, as the signature gives them."""

    @property
    def runs(self) -> list[Scores]:
        return [scores for seeds in self.by_fold.values() for scores in seeds]

    @property
    def names(self) -> tuple[str, ...]:
        """The documents that were scored."""
        return tuple(name for seeds in self.by_fold.values() for name in seeds[0].names)

    @property
    def conll(self) -> float:
        return float(self.conll_table.mean())

    @property
    def conll_sd(self) -> float:
        """The sample standard deviation of the runs' CoNLL scores. It is 0 for a single run."""
        return float(np.sqrt(_variance(self.conll_table.ravel())))

    @property
    def conll_table(self) -> np.ndarray:
        """The CoNLL scores, of shape (folds, seeds)."""
        return np.array([[scores.conll for scores in seeds] for seeds in self.by_fold.values()])

    @property
    def signature(self) -> str:
        return "|".join(filter(None, [self._pooled()[0].signature, self.design]))

    def __getitem__(self, metric: str) -> dict[str, Any]:
        """One metric's mean `recall`, `precision` and `f1`."""
        results = [scores[metric] for scores in self.runs]
        parts = ("recall", "precision", "f1")
        return {part: float(np.mean([one[part] for one in results])) for part in parts}

    def by_genre(self) -> dict[str, "Runs"]:
        """Each genre's documents from all folds together, with one run for each seed."""
        return self._regrouped([scores.by_genre() for scores in self._pooled()])

    def by_document(self) -> dict[str, "Runs"]:
        return self._regrouped([scores.by_document() for scores in self._pooled()])

    def interval(self, *, samples: int = 10_000, confidence: float = 0.95) -> Interval:
        """How far the mean would move with other documents and another training."""
        tested = _t_test(self, None, samples, confidence)
        return Interval(self.conll, max(tested.low, 0.0), min(tested.high, 100.0))

    def difference(
        self, baseline: "Runs", *, samples: int = 10_000, confidence: float = 0.95
    ) -> Difference:
        """This mean less that of a baseline which was run on the same folds."""
        return _t_test(self, baseline, samples, confidence)

    def to_json(self) -> dict[str, Any]:
        runs = [
            {"fold": fold} | one.to_json() for fold in self.by_fold for one in self.by_fold[fold]
        ]
        means = {metric: self[metric] for metric in TITLES} | {"conll": self.conll}
        interval = self.interval()
        spread = {"conll_sd": self.conll_sd, "conll_low": interval.low, "conll_high": interval.high}
        return means | spread | {"signature": self.signature, "runs": runs}

    def __str__(self) -> str:
        interval = self.interval()
        return (
            f"{metric_table(self)}\n\nRuns averaged: {len(self.runs)}. Their CoNLL scores have a "
            f"standard deviation of {self.conll_sd:.2f},\nand their mean a 95% interval of "
            f"[{interval.low:.2f}, {interval.high:.2f}].\n\n{self.signature}"
        )

    def __repr__(self) -> str:
        return f"<Runs conll={self.conll:.2f} sd={self.conll_sd:.2f} {self.signature}>"

    def _pooled(self) -> list[Scores]:
        """For each seed, the documents of all folds together."""
        pooled = []
        for folds in zip(*self.by_fold.values(), strict=True):
            lists: dict[str, Any] = {
                name: tuple(item for scores in folds for item in getattr(scores, name))
                for name in ("names", "genres", "key_digests")
            }
            counts = np.concatenate([scores.counts for scores in folds])
            settings = {name: value for name, value in folds[0].settings.items() if name != "seed"}
            pooled.append(replace(folds[0], counts=counts, settings=settings, **lists))
        return pooled

    def _regrouped(self, seeds: list[dict[str, Scores]]) -> dict[str, "Runs"]:
        return {
            name: Runs({name: [one[name] for one in seeds]}, 0, self.design) for name in seeds[0]
        }


def _t_test(first: Runs, second: Runs | None, samples: int, confidence: float) -> Difference:
    """Test the mean of the first's scores, less the second's if there is one, against zero."""
    values = first.conll_table
    if second:
        in_order_of(first.runs, second.runs)
        values = values - second.conll_table
    folds, seeds = values.shape
    if folds > 1:
        # Folds differ in their documents and in their training, so their spread holds both. They
        # share training data, which hides some of it: this is Nadeau and Bengio's correction.
        share = max(first.test_share, second.test_share if second else 0)
        variance, freedom = (1 / folds + share) * _variance(values.mean(axis=1)), folds - 1.0
    else:
        # Documents and seeds are separate sources of chance. Welch's formula combines them.
        documents = len(first.names)
        sources = [
            (_variance_of_documents(first, second, samples), max(documents - 1, 1)),
            (_variance(values[0]) / seeds, max(seeds - 1, 1)),
        ]
        variance = sum(part for part, _ in sources)
        freedom = variance**2 / sum(part**2 / count for part, count in sources) if variance else 1
    mean, error = float(values.mean()), float(np.sqrt(variance))
    margin = error * float(stdtrit(freedom, (1 + confidence) / 2))
    # With no spread at all there is nothing to test against, and no evidence is claimed.
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else 1.0
    return Difference(mean, mean - margin, mean + margin, p_value)


def _variance_of_documents(first: Runs, second: Runs | None, samples: int) -> float:
    """The bootstrap variance of the mean over seeds, drawing the same documents for every run."""
    sides = [first.runs, in_order_of(first.runs, second.runs)] if second else [first.runs]
    counts = np.array([[scores.conll_counts for scores in side] for side in sides])
    means = resample(np.moveaxis(counts, 2, 0), samples, seed=0).mean(axis=-1)
    documents = counts.shape[2]
    spread = _variance(means[:, 0] - means[:, 1] if second else means[:, 0])
    return spread * documents / max(documents - 1, 1)


def _variance(values: np.ndarray) -> float:
    return float(values.var(ddof=1)) if np.ptp(values) else 0.0

"""Several responses to one key, side by side, with intervals and paired tests."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.evaluation.folds import Experiment, Folds
from corefkit.evaluation.responses import Entrant, score, score_system, warn_if_trained_on
from corefkit.formats.reading import documents_of
from corefkit.progress import log
from corefkit.scoring.significance import Difference, Runs, conll_interval, paired_difference
from corefkit.systems.base import System, TrainedSystem

_METRICS = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea", "mentions")
_FEW_DOCUMENTS = 10


def compare(
    key: Iterable[Document],
    entrants: Mapping[str, Entrant],
    *,
    singletons: str = "keep",
    all_pairs: bool = False,
    samples: int = 10_000,
    match: str = "exact",
    folds: Folds | None = None,
    seeds: int | None = None,
    train: Iterable[Document] = (),
    dev: Iterable[Document] = (),
) -> pd.DataFrame:
    """A row for each system or set of response documents, tested against the first.

    With `all_pairs`, each is tested against every one before it, a row a test. With `folds` or
    `seeds`, copies of the systems are trained for each run: on the other folds of `key`, or with
    only `seeds` on `train` and `dev`. See `cross_validate`.
    """
    if len(entrants) < 2:
        raise CorefkitError("A comparison needs two or more different models or responses.")
    key, train, dev = list(documents_of(key, "score")), list(train), list(dev)
    if (train or dev) and (folds is not None or seeds is None):
        raise CorefkitError("train and dev are for a comparison with seeds and without folds.")
    trained = [one for one in entrants.values() if isinstance(one, TrainedSystem)]
    learner = trained[0] if trained and (folds is not None or seeds is not None) else None
    train, test = (train, key) if folds is None else (key, None)
    experiment = Experiment.plan(learner, train, dev, test, folds, seeds, singletons, match)
    # Responses go first, so that a faulty one is refused before any training.
    runs = {
        name: _run(experiment, name, entrants[name])
        for name in sorted(entrants, key=lambda name: isinstance(entrants[name], System))
    }
    if len(trained) > 1 and not learner:
        log.info("The tests ignore the chance in training. --seeds or --folds counts it.")
    first, *others = entrants
    _note_if_few(runs[first])
    tests = combinations(entrants, 2) if all_pairs else ((first, name) for name in others)
    return pd.DataFrame(
        {"name": name, "against": against}
        | _row(runs[name], None if against is None else runs[against], samples)
        for against, name in [(None, first), *tests]
    )


def rows_against_full(runs: Mapping[str, Runs], samples: int) -> pd.DataFrame:
    """A table in which each row is tested against the one named `full`."""
    _note_if_few(runs["full"])
    return pd.DataFrame(
        {"name": name} | _row(one, None if name == "full" else runs["full"], samples)
        for name, one in runs.items()
    )


def _run(experiment: Experiment, name: str, entrant: Entrant) -> Runs:
    key = [document for fold in experiment.folds for document in fold.test]
    singletons, match = experiment.singletons, experiment.match
    if not isinstance(entrant, System):
        scores = score(key, entrant, singletons=singletons, match=match)
    elif experiment.design:
        return experiment.run(entrant, name)
    else:
        warn_if_trained_on(entrant, key, name)
        found = [document.chains for document in entrant.predict(key)]
        scores = score_system(entrant, key, found, singletons, match)
    by_fold, start = [], 0
    for fold in experiment.folds:
        by_fold.append(scores.subset(range(start, start + len(fold.test))))
        start += len(fold.test)
    return experiment.repeated(by_fold)


def _note_if_few(runs: Runs) -> None:
    if not runs.design and 1 < (documents := len(runs.names)) < _FEW_DOCUMENTS:
        log.info(
            "With only %d documents, intervals are too narrow and p-values too small.", documents
        )


def _row(runs: Runs, baseline: Runs | None, samples: int) -> dict[str, Any]:
    """Scores as one flat row, with their difference from a baseline if there is one."""
    row: dict[str, Any] = {"conll": runs.conll}
    change = Difference(0.0, 0.0, 0.0, 1.0)
    if runs.design:
        row["conll_sd"], interval = runs.conll_sd, runs.interval(samples=samples)
        if baseline:
            change = runs.difference(baseline, samples=samples)
    else:
        interval = conll_interval(runs.runs[0], samples=samples)
        if baseline:
            change = paired_difference(runs.runs[0], baseline.runs[0], samples=samples)
    row |= {"conll_low": interval.low, "conll_high": interval.high, "delta": change.value}
    row |= {"delta_low": change.low, "delta_high": change.high, "p_value": change.p_value}
    for metric in _METRICS:
        row |= {f"{metric}_{part}": runs[metric][part] for part in ("recall", "precision", "f1")}
    return {**row, "signature": runs.signature}

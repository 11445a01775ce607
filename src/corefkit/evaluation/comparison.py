"""Tables of scores against a baseline: comparisons, ablations and learning curves."""

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import accumulate, combinations, pairwise
from typing import Any

import pandas as pd
from sklearn.base import clone

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.evaluation.folds import Experiment, Fold, Folds, quietly, reseeded, train_and_score
from corefkit.evaluation.responses import Entrant, check_key, named_parts, score, score_system
from corefkit.formats.reading import documents_of
from corefkit.parallel import parallel_map
from corefkit.progress import log, track
from corefkit.scoring.scores import Scores
from corefkit.scoring.significance import Difference, Runs, conll_interval, paired_difference
from corefkit.systems.base import Study, System, TrainedSystem

_METRICS = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea", "mentions")
_FEW_DOCUMENTS = 10
_MODES = {"leave-one-out": "without", "single": "only", "cumulative": "up to"}
"""The kinds of ablation, each with the words that start its rows' names."""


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
    systems = {name: one for name, one in entrants.items() if isinstance(one, System)}
    if 0 < len(gold := [name for name in systems if systems[name].gold_mentions]) < len(systems):
        warn(f"Only {', '.join(gold)} had the gold mentions, so the scores are not comparable.")
    trained = [one for one in entrants.values() if isinstance(one, TrainedSystem)]
    learner = trained[0] if trained and (folds is not None or seeds is not None) else None
    train, test = (train, key) if folds is None else (key, None)
    experiment = Experiment.plan(learner, train, dev, test, folds, seeds, singletons, match)
    # Responses go first, so that a faulty one is refused before any training.
    runs = {
        name: _run_entrant(experiment, name, entrants[name])
        for name in sorted(entrants, key=lambda name: isinstance(entrants[name], System))
    }
    if len(trained) > 1 and not learner:
        log.info("The tests ignore the chance in training. --seeds or --folds counts it.")
    first, *others = entrants
    tests = combinations(entrants, 2) if all_pairs else ((first, name) for name in others)
    return _table(runs, [(None, first), *tests], samples)


def _run_entrant(experiment: Experiment, name: str, entrant: Entrant) -> Runs:
    key = [document for fold in experiment.folds for document in fold.test]
    singletons, match = experiment.singletons, experiment.match
    if not isinstance(entrant, System):
        scores = score(key, entrant, singletons=singletons, match=match)
    elif experiment.design:
        return experiment.run(entrant, name)
    else:
        check_key(entrant, key, name)
        found = [document.chains for document in entrant.predict(key)]
        scores = score_system(entrant, key, found, singletons, match)
    edges = accumulate((len(fold.test) for fold in experiment.folds), initial=0)
    return experiment.repeated([scores.subset(range(*fold)) for fold in pairwise(edges)])


def _table(
    runs: Mapping[str, Runs], tests: list[tuple[str | None, str]], samples: int
) -> pd.DataFrame:
    """A row for each test, which is the name of a baseline or None, and the name of a row."""
    first = runs[tests[0][1]]
    if not first.design and 1 < (count := len(first.names)) < _FEW_DOCUMENTS:
        log.info("With only %d documents, intervals are too narrow and p-values too small.", count)
    return pd.DataFrame(
        {"name": name, "against": against}
        | _row(runs[name], None if against is None else runs[against], samples)
        for against, name in tests
    )


def _against_full(runs: Mapping[str, Runs], samples: int) -> pd.DataFrame:
    tests = [(None if name == "full" else "full", name) for name in runs]
    return _table(runs, tests, samples).drop(columns="against")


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


def ablate(
    system: System,
    train: Iterable[Document] = (),
    dev: Iterable[Document] = (),
    *,
    test: Iterable[Document] | None = None,
    mode: str | None = None,
    by_group: bool = False,
    only: str | Iterable[str] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    singletons: str = "keep",
    samples: int = 10_000,
    match: str = "exact",
    folds: Folds | None = None,
    seeds: int | None = None,
) -> pd.DataFrame:
    """Train and score variants of a system: one row each, after the full model's.

    Args:
        system: Any system. It is left as it is: every row trains a copy.
        train: What to learn from. A system of rules needs none.
        dev: Where each row tunes itself, and is scored. By default, a fifth of `train`.
        test: Documents to score on instead of `dev`.
        mode: `leave-one-out`, `single` for each part alone, or `cumulative`. The default is the
            first, unless `vary` is all that is asked for.
        by_group: Take whole groups of parts at a time.
        only: Make rows for just these parts, sets or groups.
        vary: A row for each value of each setting, as in `{"linking": ["best-first"]}`.
        singletons: `keep` or `drop`.
        samples: How often the bootstrap draws.
        match: `exact`, `head` or `partial`.
        folds: Make each row the mean over folds of `train` and `dev`, as in `cross_validate`.
        seeds: Make each row the mean over this many seeds.
    """
    wants_parts = mode or by_group or only or not vary
    parts = _part_rows(system, mode or "leave-one-out", by_group, only) if wants_parts else {}
    settings = _setting_rows(system, vary or {})
    # Settings go first, since a wrong one should fail early. A row with all parts is the full one.
    variants = {"full": _variant(system, {})} | settings
    for name, kept in parts.items():
        if kept != list(system.parts()):
            variants[name] = system.with_parts(kept)

    experiment = Experiment.plan(system, train, dev, test, folds, seeds, singletons, match)
    scores: dict[str, list[Scores]] = {name: [] for name in variants}
    for fold, seed in experiment.each_run("Ablating"):
        with quietly() if experiment.design else nullcontext():
            study = reseeded(system, seed).study(fold.train, fold.dev, fold.test)
        copies = {name: reseeded(variants[name], seed) for name in scores}
        results = parallel_map(partial(_run, study, singletons, match), copies.values())
        for name, result in zip(copies, track(results, "Ablating", len(copies)), strict=True):
            if isinstance(result, Scores):
                scores[name].append(result)
            elif name not in parts:
                raise result
            else:
                # Some parts cannot stand alone. That is no reason to lose the other rows.
                warn(f"The row {name!r} is left out. {result}")
                del scores[name], parts[name]
    trained = isinstance(system, TrainedSystem)
    runs = {
        name: experiment.collect(scores.get(name, scores["full"]), trained)
        for name in ("full", *parts, *settings)
    }
    return _against_full(runs, samples)


def _part_rows(
    system: System, mode: str, by_group: bool, only: str | Iterable[str] | None
) -> dict[str, list[str]]:
    """Each row's name, and the parts that it keeps."""
    if mode not in _MODES:
        raise CorefkitError(f"Unknown mode {mode!r}. Choose from {', '.join(_MODES)}.")
    if not (parts := system.parts()):
        raise CorefkitError(
            f"The {system.name} system has no parts to leave out. Vary one of its settings "
            f"instead, with --vary NAME=VALUES: {', '.join(system.get_params(deep=False))}."
        )
    units: dict[str, set[str]] = {}
    for part in named_parts(system, only) if only else parts:
        units.setdefault(parts[part] if by_group else part, set()).add(part)
    rows = {}
    # Parts that get no row of their own are there from the start.
    so_far = set(parts).difference(*units.values())
    for unit, members in units.items():
        so_far |= members
        kept = {"single": members, "cumulative": so_far}.get(mode, parts.keys() - members)
        if not kept:
            raise CorefkitError(
                f"Without {unit} the system has nothing left. Give it more parts, or ablate "
                "smaller ones."
            )
        rows[f"{_MODES[mode]} {unit}"] = [part for part in parts if part in kept]
    return rows


def _setting_rows(system: System, vary: Mapping[str, Sequence[Any]]) -> dict[str, System]:
    rows, known = {}, system.get_params()
    for name, values in vary.items():
        if name not in known:
            raise CorefkitError(
                f"The {system.name} system has no setting {name}. It has {', '.join(known)}."
            )
        is_many = isinstance(values, Iterable) and not isinstance(values, str)
        for value in values if is_many else [values]:
            rows[f"{name}={value}"] = _variant(system, {name: value})
    return rows


def _variant(system: System, settings: dict[str, Any]) -> System:
    changed = clone(system).set_params(**settings)
    changed.check_settings()
    # with_parts swaps names for functions, which a worker can run without loading the plugins.
    return changed.with_parts(list(changed.parts()))


def _run(study: Study, singletons: str, match: str, variant: System) -> Scores | CorefkitError:
    try:
        return train_and_score(study, variant, singletons, match)
    except CorefkitError as error:
        return error


def learning_curve(
    system: System,
    train: Iterable[Document] = (),
    dev: Iterable[Document] = (),
    *,
    sizes: Iterable[int],
    test: Iterable[Document] | None = None,
    folds: Folds | None = None,
    seeds: int | None = None,
    singletons: str = "keep",
    match: str = "exact",
    samples: int = 10_000,
) -> pd.DataFrame:
    """An ablation of the training data: the full model, then a row for each number of documents.

    Each seed draws its own documents, and a larger sample holds the smaller ones. The other
    arguments are those of `cross_validate`.
    """
    if not isinstance(system, TrainedSystem):
        raise CorefkitError(
            f"The {system.name} system is not trained, so it has no learning curve."
        )
    experiment = Experiment.plan(system, train, dev, test, folds, seeds, singletons, match)
    available, sizes = [len(fold.train) for fold in experiment.folds], sorted(set(sizes))
    if not sizes or sizes[0] < 1 or sizes[-1] > min(available):
        raise CorefkitError(
            f"A learning curve needs numbers of documents from 1 to {min(available)}, which is "
            f"how many there are to train on, not {sizes}."
        )
    runs = {"full": experiment.run(system, "All documents")}
    for size in sizes:
        name = f"{size} document{'s' * (size > 1)}"
        runs[name] = experiment.run(system, name, partial(_sample, size))
    table = _against_full(runs, samples)
    table.insert(1, "documents", [round(sum(available) / len(available)), *sizes])
    return table


def _sample(size: int, fold: Fold, seed: int) -> Fold:
    order = random.Random(seed).sample(range(len(fold.train)), len(fold.train))
    return fold._replace(train=[fold.train[at] for at in sorted(order[:size])])

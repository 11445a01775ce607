"""Tables of scores against a baseline: comparisons, ablations and learning curves."""

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd
from sklearn.base import clone

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.evaluation.folds import Experiment, Fold, Folds, quietly, reseeded
from corefkit.evaluation.responses import Entrant, check_key, named_parts, score, score_system
from corefkit.formats.reading import documents_of
from corefkit.parallel import parallel_map
from corefkit.progress import log, track
from corefkit.scoring.scores import Scores
from corefkit.scoring.significance import Difference, Runs, conll_interval, paired_difference
from corefkit.systems.base import Study, System, TrainedSystem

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


MODES = ("leave-one-out", "single", "cumulative")


@dataclass
class _Row:
    name: str
    parts: list[str]
    settings: dict[str, Any] = field(default_factory=dict)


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
    rows = [_Row("full", list(system.parts()))]
    if mode or by_group or only or not vary:
        rows += _part_rows(system, mode or MODES[0], by_group, only)
    rows += _setting_rows(system, vary or {})
    # A wrong setting should fail early. The last cumulative row is the full model again.
    to_run = [rows[0], *(row for row in rows if row.settings)]
    to_run += [row for row in rows if row.parts != rows[0].parts]
    variants = {row.name: _variant(system, row) for row in to_run}

    experiment = Experiment.plan(system, train, dev, test, folds, seeds, singletons, match)
    scores: dict[str, list[Scores]] = {name: [] for name in variants}
    for fold, seed in experiment.each_run("Ablating"):
        remaining = [row for row in to_run if row in rows]
        copies = [reseeded(variants[row.name], seed) for row in remaining]
        results = _run_all(experiment, fold, reseeded(system, seed), copies)
        for row, result in zip(remaining, results, strict=True):
            if isinstance(result, Scores):
                scores[row.name].append(result)
            elif row.parts == rows[0].parts:
                raise result
            else:
                # Some parts cannot stand alone. That is no reason to lose the other rows.
                warn(f"The row {row.name!r} is left out. {result}")
                rows.remove(row)
    trained = isinstance(system, TrainedSystem)
    runs = {
        row.name: experiment.collect(scores.get(row.name, scores["full"]), trained) for row in rows
    }
    return rows_against_full(runs, samples)


def _part_rows(
    system: System, mode: str, by_group: bool, only: str | Iterable[str] | None
) -> list[_Row]:
    if mode not in MODES:
        raise CorefkitError(f"Unknown mode {mode!r}. Choose from {', '.join(MODES)}.")
    parts = system.parts()
    if not parts:
        raise CorefkitError(
            f"The {system.name} system has no parts to leave out. Vary one of its settings "
            f"instead, with --vary NAME=VALUES: {', '.join(system.get_params(deep=False))}."
        )
    units: dict[str, set[str]] = {}
    for part in named_parts(system, only) if only else parts:
        units.setdefault(parts[part] if by_group else part, set()).add(part)
    rows = []
    # Parts that get no row of their own are there from the start.
    so_far = set(parts).difference(*units.values())
    for unit, members in units.items():
        so_far = so_far | members
        label, kept = {
            "leave-one-out": ("without", parts.keys() - members),
            "single": ("only", members),
            "cumulative": ("up to", so_far),
        }[mode]
        if not kept:
            raise CorefkitError(
                f"Without {unit} the system has nothing left. Give it more parts, or ablate "
                "smaller ones."
            )
        rows.append(_Row(f"{label} {unit}", [part for part in parts if part in kept]))
    return rows


def _setting_rows(system: System, vary: Mapping[str, Sequence[Any]]) -> list[_Row]:
    rows = {}
    for name, values in vary.items():
        if name not in system.get_params():
            raise CorefkitError(
                f"The {system.name} system has no setting {name}. "
                f"It has {', '.join(system.get_params())}."
            )
        is_many = isinstance(values, Iterable) and not isinstance(values, str)
        for value in values if is_many else [values]:
            # Any word would count as true, "no" included.
            if isinstance(system.get_params()[name], bool) and value not in (True, False):
                raise CorefkitError(f"{name} must be true or false, not {value!r}.")
            label = f"{name}={value}"
            rows[label] = _Row(label, list(system.parts()), {name: value})
    return list(rows.values())


def _variant(system: System, row: _Row) -> System:
    changed = clone(system).set_params(**row.settings)
    # with_parts swaps names for functions, which a worker can run without loading the plugins.
    return changed.with_parts(list(changed.parts()) if row.settings else row.parts)


def _run_all(
    experiment: Experiment, fold: Fold, system: System, variants: list[System]
) -> Iterable[Scores | CorefkitError]:
    with quietly() if experiment.design else nullcontext():
        study = system.study(fold.train, fold.dev, fold.test)
    run = partial(_run, study, experiment.singletons, experiment.match)
    return track(parallel_map(run, variants), "Ablating", len(variants))


def _run(study: Study, singletons: str, match: str, variant: System) -> Scores | CorefkitError:
    try:
        with quietly():
            found = study.chains(variant)
    except CorefkitError as error:
        return error
    return score_system(variant, study.test, found, singletons, match)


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
    table = rows_against_full(runs, samples)
    table.insert(1, "documents", [round(sum(available) / len(available)), *sizes])
    return table


def _sample(size: int, fold: Fold, seed: int) -> Fold:
    order = random.Random(seed).sample(range(len(fold.train)), len(fold.train))
    return fold._replace(train=[fold.train[at] for at in sorted(order[:size])])

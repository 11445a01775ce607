"""Training and scoring a system several times: on folds, with other seeds, or over a grid."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut

from corefkit.corpora import untrainable
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.evaluation.responses import score_system
from corefkit.formats.names import split_part
from corefkit.progress import log
from corefkit.scoring.matching import check_match
from corefkit.scoring.scores import Scores, score_chains
from corefkit.scoring.significance import Runs
from corefkit.systems.base import Study, System, TrainedSystem, hold_out

Folds = int | str | Sequence[Mapping[str, list[Document]]]
"""A number of folds, `"genre"`, or for each fold its `train`, `dev` and `test` documents."""


class Fold(NamedTuple):
    name: str
    train: list[Document]
    dev: list[Document]
    """Where this is empty, training holds out a fifth of `train` to tune on."""
    test: list[Document]


@dataclass
class Experiment:
    """The runs to make, and how to score each. Every system in a table gets the same ones."""

    folds: list[Fold]
    seeds: int
    design: str
    """What the signature says of the folds and seeds. It is empty for one ordinary run."""
    singletons: str
    match: str

    @classmethod
    def plan(
        cls,
        system: System | None,
        train: Iterable[Document],
        dev: Iterable[Document],
        test: Iterable[Document] | None,
        folds: Folds | None,
        seeds: int | None,
        singletons: str,
        match: str,
    ) -> "Experiment":
        """Divide the data, and refuse a wrong request before the long work."""
        score_chains([], [], singletons)
        check_match(match)
        if seeds is not None and (not isinstance(seeds, int) or seeds < 1):
            raise CorefkitError(f"seeds is how many to train with, 1 or more, not {seeds!r}.")
        train, dev = list(train), list(dev)
        if folds is None:
            if isinstance(system, TrainedSystem) and not dev and not untrainable(train):
                train, dev = hold_out(train, system.seed)
            made = [Fold("all", train, dev, (dev or train) if test is None else list(test))]
            design = []
        elif test is not None:
            raise CorefkitError("Each fold has its own test set. Give folds or test, not both.")
        else:
            made = _make_folds(train + dev, folds)
            design = [f"folds:{folds if isinstance(folds, int | str) else f'{len(made)}-given'}"]
        for fold in made:
            _check(fold, system)
        if folds is not None or seeds is not None:
            design.append(f"seeds:{seeds or 1}")
        return cls(made, seeds or 1, "|".join(design), singletons, match)

    def each_run(self, label: str) -> Iterator[tuple[Fold, int]]:
        """Each fold with each seed's number, which is added to a system's own seed."""
        for done, run in enumerate(product(self.folds, range(self.seeds))):
            if self.design:
                log.info("%s: run %d of %d", label, done + 1, len(self.folds) * self.seeds)
            yield run

    def run(
        self, system: System, label: str, sample: Callable[[Fold, int], Fold] | None = None
    ) -> Runs:
        """Train and score copies of a system. `sample` may change each run's data."""
        if not isinstance(system, TrainedSystem):
            return self.repeated([self._train_and_score(system, fold) for fold in self.folds])
        if "adapted_from" in getattr(system, "provenance_", {}).get("corpus", ()):
            warn(
                f"{label}: each run trains from scratch, so the adaptation is not measured. Score "
                "the adapted model on a split that it has not seen, without --folds or --seeds."
            )
        scores = []
        for fold, seed in self.each_run(label):
            copy = reseeded(system, seed)
            data = sample(fold, copy.get_params()["seed"]) if sample else fold
            scores.append(self._train_and_score(copy, data))
        return self.collect(scores, trained=True)

    def repeated(self, by_fold: list[Scores]) -> Runs:
        """The runs of something that is not trained, and so is the same with every seed."""
        return self.collect([one for one in by_fold for _ in range(self.seeds)], trained=False)

    def collect(self, scores: list[Scores], trained: bool) -> Runs:
        """Group scores that are in the order of `each_run`."""
        by_fold = {
            fold.name: scores[at * self.seeds : (at + 1) * self.seeds]
            for at, fold in enumerate(self.folds)
        }
        tested = sum(len(fold.test) for fold in self.folds)
        learned = sum(len(fold.train) for fold in self.folds)
        return Runs(by_fold, tested / learned if trained else 0, self.design)

    def _train_and_score(self, system: System, fold: Fold) -> Scores:
        study = Study(fold.train, fold.dev, fold.test)
        scores = train_and_score(study, system, self.singletons, self.match)
        if self.design and isinstance(system, TrainedSystem):
            return replace(scores, settings={**scores.settings, "seed": str(system.seed)})
        return scores


def cross_validate(
    system: System,
    train: Iterable[Document] = (),
    dev: Iterable[Document] = (),
    *,
    test: Iterable[Document] | None = None,
    folds: Folds | None = None,
    seeds: int = 1,
    singletons: str = "keep",
    match: str = "exact",
) -> Runs:
    """Train a copy of the system for each fold and seed, and score each copy.

    Args:
        system: Any system. It is left as it is.
        train: What to learn from. With `folds`, it is pooled with `dev` and divided anew.
        dev: Without `folds`, what each copy is tuned on. By default, a fifth of `train`.
        test: Without `folds`, documents to score on instead of `dev`.
        folds: A number, `"genre"` to leave out one genre at a time, or a list with the `train`,
            `dev` and `test` documents of each fold, as `corpora.published_folds` gives it.
        seeds: How many seeds to train each fold with, counting up from the system's own.
        singletons: `keep` or `drop`.
        match: `exact`, `head` or `partial`.
    """
    experiment = Experiment.plan(system, train, dev, test, folds, seeds, singletons, match)
    return experiment.run(system, system.name)


def train_and_score(study: Study, system: System, singletons: str, match: str) -> Scores:
    with quietly():
        found = study.chains(system)
    return score_system(system, study.test, found, singletons, match)


def reseeded(system: System, offset: int) -> System:
    copy = clone(system)
    return copy.set_params(seed=copy.seed + offset) if isinstance(copy, TrainedSystem) else copy


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the notes of training, which every run would repeat."""
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)


def _shuffled_folds(
    documents: list[Document], folds: int, seed: int
) -> tuple[GroupKFold, list[str]]:
    """A splitter that never divides a document, and the groups to give it."""
    # OntoNotes cuts a document into parts, such as bc/cctv/00/cctv_0001_2, that share its names.
    groups = [split_part(one.name)[0] if "/" in one.name else one.name for one in documents]
    if not 2 <= folds <= len(set(groups)):
        raise CorefkitError(
            f"{len(set(groups))} documents cannot make {folds} folds. There must be at least two "
            "folds, and a document for each."
        )
    # Corpora come sorted by genre, so unshuffled folds would test on unseen genres.
    return GroupKFold(folds, shuffle=True, random_state=seed), groups


def _make_folds(documents: list[Document], folds: Folds) -> list[Fold]:
    if isinstance(folds, int):
        splitter, groups = _shuffled_folds(documents, folds, seed=0)
        names = [str(number) for number in range(folds)]
    elif folds == "genre":
        splitter, groups = LeaveOneGroupOut(), [one.genre or "unknown" for one in documents]
        if len(names := sorted(set(groups))) < 2:
            raise CorefkitError(
                "Folds by genre need two or more genres, and these documents have only "
                f"{' '.join(names)!r}. Give a number of folds instead."
            )
    elif isinstance(folds, str) or not folds:
        raise CorefkitError(f"folds is a number, 'genre' or a list of splits, not {folds!r}.")
    else:
        return [
            Fold(str(number), fold["train"], fold.get("dev", []), fold["test"])
            for number, fold in enumerate(folds)
        ]
    return [
        Fold(name, [documents[at] for at in train], [], [documents[at] for at in test])
        for name, (train, test) in zip(names, splitter.split(documents, groups=groups), strict=True)
    ]


def _check(fold: Fold, system: System | None) -> None:
    place = "" if fold.name == "all" else f" of fold {fold.name}"
    if isinstance(system, TrainedSystem):
        for role, given in (("training", fold.train), ("dev", fold.dev or fold.train)):
            if cause := untrainable(given):
                raise CorefkitError(f"The {role} data{place} cannot be used: {cause}")
    if system is not None:
        system.check_language([*fold.train, *fold.test])
    if not any(document.chains for document in fold.test):
        raise CorefkitError(f"The test documents{place} have no chains. Give annotated ones.")


def grid_search(
    system: System,
    grid: Mapping[str, Sequence[Any]],
    documents: Iterable[Document],
    *,
    folds: int = 5,
    singletons: str = "keep",
    seed: int = 0,
    match: str = "exact",
) -> GridSearchCV:
    """A fitted scikit-learn search, scored by CoNLL F1, whose folds never split a document."""
    documents = list(documents)
    splitter, groups = _shuffled_folds(documents, folds, seed)
    scorer = partial(_conll, singletons, match)
    search = GridSearchCV(system, dict(grid), scoring=scorer, cv=splitter, error_score="raise")
    return search.fit(documents, groups=groups)


def _conll(
    singletons: str, match: str, system: System, documents: list[Document], y: None = None
) -> float:
    found = [document.chains for document in system.predict(documents)]
    return score_system(system, documents, found, singletons, match).conll

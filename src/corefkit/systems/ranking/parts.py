"""What the pipeline asks of its parts."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np

from corefkit.features import Pairs
from corefkit.learners.base import Attributions
from corefkit.learners.columns import Columns
from corefkit.linking.candidates import Candidates
from corefkit.mentions.arcs import Source
from corefkit.systems.base import State


class Part:
    """A stage of the pipeline. It is stored with every constant that shapes its predictions."""

    stored: ClassVar[tuple[str, ...]] = ()
    """The attributes to store: plain values, and learners or parts with a state of their own."""

    def get_state(self) -> State:
        values = {name: getattr(self, name) for name in self.stored}
        return {
            name: value.get_state() if hasattr(value, "get_state") else value
            for name, value in values.items()
        }

    def set_state(self, state: State) -> Self:
        for name in self.stored:
            if hasattr(getattr(self, name, None), "set_state"):
                getattr(self, name).set_state(state[name])
            else:
                setattr(self, name, state[name])
        return self


def pairs_of(candidates: Candidates) -> Pairs:
    """The candidates as features take them."""
    return Pairs(candidates.mentions, candidates.antecedents, candidates.anaphors)


class Breakdown(NamedTuple):
    """Some pairs' features, their log-odds, and what each feature added to the log-odds."""

    pairs: Pairs
    columns: Columns
    scores: np.ndarray
    attributions: Attributions


class Scorer(Part, ABC):
    """Scores a document's candidates. It may build on what the scorers before it found."""

    name: ClassVar[str]
    """Its key in a stored model."""
    source: ClassVar[Source] = Source.PAIR
    """What its scores are of: pairs of mentions, or merges of clusters."""

    @abstractmethod
    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None: ...

    def adapt(self, train: list[Candidates], seed: int) -> None:
        """Learn from a few more documents. A scorer that cannot stays as it is."""

    @abstractmethod
    def score(self, candidates: Candidates) -> Candidates: ...

    def score_out_of_fold(self, train: list[Candidates]) -> list[Candidates]:
        """Score each training document with a model that has not seen it.

        The next scorer learns from these scores, which are as poor as those that it will meet.
        """
        raise TypeError(f"{type(self).__name__} must be the last scorer")

    @abstractmethod
    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        """Its own account of some pairs, given that of the scorers before it."""

    def describe(self) -> str:
        return type(self).__name__

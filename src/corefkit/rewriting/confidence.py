"""How probable it is that a mention is the entity which a phrase of its chain names.

A ranker gives each mention a probability for each candidate antecedent. Stepping from a mention
to an antecedent by those probabilities, and on from there, is a random walk. The chance that the
walk comes to a name counts every rival, every path and every weak link on the way. A logistic
regression on that chance and a few plain facts then gives the calibrated probability.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from math import exp, log, log1p
from typing import NamedTuple

import numpy as np

from corefkit.learners.ranking import Groups
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Form, Mentions
from corefkit.mentions.arcs import Source
from corefkit.rewriting.naming import Naming

Steps = dict[int, dict[int, float]]
"""For each mention's row, the probability of each antecedent's."""

Calibration = dict[str, float]
"""A weight for each field of `Inputs`, and perhaps the model's own default `threshold`."""

_RULE = 0.95
"""From this score up, a link that a rule has made overrules the ranker."""
_NEGLIGIBLE = 0.005
_MOST_USES = 10
"""A novel uses a name hundreds of times, far beyond what a calibration has seen."""
_NAMINGS_FOLLOWED = 6


class Inputs(NamedTuple):
    """What the calibration knows of one mention and one naming."""

    intercept: float
    reached: float
    """The log-odds that the walk comes to the naming."""
    anaphoric: float
    """The log-odds that the mention has any antecedent."""
    distance: float
    """The logarithm of the sentences since the naming was last used, plus one."""
    uses: float
    """The logarithm of how often the chain uses the naming."""
    is_it: float
    """It is an "it" or a demonstrative, which often stand for a clause."""
    is_speaker: float
    is_description: float


RANKER_CALIBRATION: Calibration = {
    "intercept": 0.441,
    "reached": 0.798,
    "anaphoric": 0.188,
    "distance": -0.466,
    "uses": 0.363,
    "is_it": -0.664,
    "is_speaker": -0.561,
    "is_description": 1.754,
}
"""For a ranking model that has none of its own. It is an `entity` model's fit on OntoGUM dev."""

UNCALIBRATED: Calibration = {"reached": 1.0}
"""For other systems: the product of the links' scores on the way to the name."""


def default_calibration(resolution: Resolution) -> Calibration:
    return UNCALIBRATED if resolution.candidates is None else RANKER_CALIBRATION


def probability(inputs: Inputs, calibration: Calibration) -> float:
    log_odds = sum(calibration.get(name, 0) * value for name, value in inputs._asdict().items())
    return 1 / (1 + exp(-log_odds))


def steps_of(resolution: Resolution) -> Steps:
    """The ranker's probabilities. A link that it did not make counts for its own score."""
    steps: Steps = defaultdict(dict)
    if (ranked := resolution.candidates) is not None:
        antecedents, anaphors, scores = ranked.antecedents, ranked.anaphors, ranked.scores
        shares = Groups(anaphors).softmax(scores)
        kept = np.flatnonzero(shares > _NEGLIGIBLE)
        columns = (column[kept].tolist() for column in (antecedents, anaphors, shares))
        for i, j, share in zip(*columns, strict=True):
            steps[j][i] = share
    pairs = [(min(link[:2]), max(link[:2])) for link in resolution.links]
    is_ranked = [False] * len(pairs)
    if ranked is not None and pairs:
        is_ranked = (ranked.rows_of(*np.array(pairs).T) >= 0).tolist()
    person, has_antecedent = resolution.mentions.person, {j for _, j in pairs}
    for (i, j), link, was_ranked in zip(pairs, resolution.links, is_ranked, strict=True):
        if not was_ranked or (link.score >= _RULE and link.source is not Source.PAIR):
            # In '"I agree," said Ada', it is the earlier mention that the later one explains.
            is_cataphor = person[i] < 3 and i not in has_antecedent
            for start, end in [(j, i), (i, j)] if is_cataphor else [(j, i)]:
                steps[start] = {at: share * (1 - link.score) for at, share in steps[start].items()}
                steps[start][end] = steps[start].get(end, 0) + link.score
    return steps


class Walk:
    """The walks from all the mentions of one chain, worked out from left to right."""

    def __init__(
        self, mentions: Mentions, steps: Steps, rows: Sequence[int], namings: Sequence[Naming]
    ) -> None:
        self._mentions, self._steps, self._name = mentions, steps, namings[0]
        self.naming_of = {row: naming for naming in namings for row in naming.rows}
        self._reached: dict[int, dict[Naming, float]] = {}
        """The chance that the walk from each row comes to each naming."""
        # The same words in another chain, as a second "cars" often is, give the same edit.
        strings = mentions.core_string
        alike = {strings[one.row]: naming for naming in namings for one in naming.phrases}
        leading = self._before_the_name(rows)
        # A step to a later mention can be followed only once that one has been worked out.
        looks_ahead = any(step > row for row in rows for step in steps.get(row, ()))
        for row in [*rows, *rows] if looks_ahead else rows:
            reached: dict[Naming, float] = defaultdict(float)
            for antecedent, share in steps.get(row, {}).items():
                if antecedent in self._reached:
                    for naming, chance in self._reached[antecedent].items():
                        reached[naming] += share * chance
                elif same := alike.get(strings[antecedent]):
                    reached[same] += share
            if row in leading:
                reached[self._name] = max(reached[self._name], leading[row])
            if own := self.naming_of.get(row):
                reached[own] = 1.0
            self._reached[row] = self._likeliest(reached)

    def options(self, row: int) -> list[Naming]:
        """The entity's name, and then the other namings that the walk from this row may reach."""
        return list(dict.fromkeys([self._name, *self._reached[row]]))

    def inputs(self, row: int, naming: Naming) -> Inputs:
        mentions = self._mentions
        latest = naming.rows[max(bisect_left(naming.rows, row) - 1, 0)]
        return Inputs(
            intercept=1.0,
            reached=_log_odds(self._reached[row].get(naming, 0)),
            anaphoric=_log_odds(sum(self._steps.get(row, {}).values())),
            distance=log1p(abs(mentions.sentence[row] - mentions.sentence[latest])),
            uses=log(min(len(naming.rows), _MOST_USES)),
            is_it=float(
                mentions.head_lemma[row] == "it" or mentions.form.item(row) == Form.DEMONSTRATIVE
            ),
            is_speaker=float(mentions.person[row] < 3),
            is_description=float(not mentions.is_pronoun[row]),
        )

    def _before_the_name(self, rows: Sequence[int]) -> dict[int, float]:
        """Walks mostly go back. For mentions before the name, its chance to come to them."""
        first = self._name.rows[0]
        chances, earlier = {first: 1.0}, {row for row in rows if row < first}
        row = first
        while within := {
            i: p for i, p in self._steps.get(row, {}).items() if i in earlier and i < row
        }:
            best = max(within, key=within.__getitem__)
            chances[best], row = chances[row] * sum(within.values()), best
        return chances

    def _likeliest(self, chances: dict[Naming, float]) -> dict[Naming, float]:
        """A few of them, the entity's name always, so that long chains take linear time."""
        if len(chances) <= _NAMINGS_FOLLOWED:
            return chances
        ranked = sorted(chances, key=lambda one: (one is not self._name, -chances[one]))
        return {naming: chances[naming] for naming in ranked[:_NAMINGS_FOLLOWED]}


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 0.01), 0.99)
    return log(chance / (1 - chance))

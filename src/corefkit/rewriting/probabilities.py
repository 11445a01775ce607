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
from operator import mul
from typing import NamedTuple

import numpy as np

from corefkit.learners.ranking import Groups
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Form, Mentions, Role
from corefkit.mentions.arcs import Source
from corefkit.rewriting.naming import Naming, Rank

Steps = dict[int, dict[int, float]]
"""For each mention's row, the probability of each antecedent's."""

Calibration = dict[str, float]
"""Weights for the fields of `Inputs`, of which a missing one is 0, and perhaps a `threshold`."""

_THRESHOLD = 0.55
"""For a calibration that has none of its own. Above a half, as a wrong name costs more."""

_FOR_RANKERS: Calibration = {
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

_UNCALIBRATED: Calibration = {"reached": 1.0, "threshold": 0.0}
"""For other systems: the product of the links' scores, which cannot say which edits to drop."""

_MUCH_SURER = 0.15
"""By how much another phrase of the chain must be likelier to stand in for a proper name."""
_NEGLIGIBLE = 0.005
_MOST_USES = 10
"""A novel uses a name hundreds of times, far beyond what a calibration has seen."""
_NAMINGS_FOLLOWED = 6


class Inputs(NamedTuple):
    """What the calibration knows of one mention and one naming."""

    intercept: float
    reached: float
    """The log-odds that the walk comes to the naming."""
    reached_from_it: float
    """The same for an "it" alone, since models are often too sure of those."""
    anaphoric: float
    """The log-odds that the mention has any antecedent."""
    rival: float
    """The log-odds of its best candidate outside the chain."""
    distance: float
    """The logarithm of the sentences since the naming was last used, plus one."""
    was_subject: float
    """That last use was a subject."""
    uses: float
    """The logarithm of how often the chain uses the naming."""
    source_score: float
    """The mention model's log-odds that the naming's best phrase is in a chain at all."""
    is_name: float
    """The naming is the entity's name, and no mere description."""
    is_it: float
    """The mention is an "it" or a demonstrative, which often stand for a clause."""
    is_personal: float
    """The mention is a form of "he" or "she"."""
    is_speaker: float
    is_description: float


def in_force(own: Calibration | None, resolution: Resolution) -> Calibration:
    """A model's own calibration, or else the one for its kind. It always has a threshold."""
    usual = _UNCALIBRATED if resolution.candidates is None else _FOR_RANKERS
    return {"threshold": _THRESHOLD} | (own or usual)


def choose(options: Sequence[Inputs], calibration: Calibration) -> tuple[int, list[float]]:
    """Which of a mention's namings to write, and the probability of each."""
    if not options:  # Nothing is in doubt, as with the "I" of a given speaker.
        return 0, [1.0]
    weights = [calibration.get(name, 0) for name in Inputs._fields]
    chances = [1 / (1 + exp(-sum(map(mul, weights, inputs)))) for inputs in options]
    best = max(range(len(options)), key=lambda at: chances[at] + _MUCH_SURER * options[at].is_name)
    return best, chances


def steps_of(resolution: Resolution) -> Steps:
    """The ranker's probabilities. A link that it did not score counts for its own score."""
    steps: Steps = defaultdict(dict)
    pairs = [(min(link[:2]), max(link[:2])) for link in resolution.links]
    were_scored = [False] * len(pairs)
    if (candidates := resolution.candidates) is not None and pairs:
        were_scored = (candidates.rows_of(*np.array(pairs).T) >= 0).tolist()
        shares = Groups(candidates.anaphors).softmax(candidates.scores)
        kept = np.flatnonzero(shares > _NEGLIGIBLE)
        columns = (candidates.antecedents, candidates.anaphors, shares)
        for i, j, share in zip(*(column[kept].tolist() for column in columns), strict=True):
            steps[j][i] = share
    person, has_antecedent = resolution.mentions.person, {j for _, j in pairs}
    for (i, j), link, was_scored in zip(pairs, resolution.links, were_scored, strict=True):
        # The rules know better than the ranker who "I" and "you" are.
        if not was_scored or (link.source is Source.RULE and min(person[i], person[j]) < 3):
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
        mentions, steps = self._mentions, self._steps.get(row, {})
        latest = naming.rows[max(bisect_left(naming.rows, row) - 1, 0)]
        source = naming.phrases[0].row if naming.phrases else latest
        reached = _log_odds(self._reached[row].get(naming, 0))
        is_it = mentions.head_lemma[row] == "it" or mentions.form.item(row) == Form.DEMONSTRATIVE
        return Inputs(
            intercept=1.0,
            reached=reached,
            reached_from_it=reached * is_it,
            anaphoric=_log_odds(sum(steps.values())),
            rival=_log_odds(max((steps[i] for i in steps if i not in self._reached), default=0)),
            distance=log1p(abs(mentions.sentence.item(row) - mentions.sentence.item(latest))),
            was_subject=mentions.role.item(latest) == Role.SUBJECT,
            uses=log(min(len(naming.rows), _MOST_USES)),
            source_score=_log_odds(mentions.mention_score.item(source)),
            is_name=naming is self._name and naming.rank > Rank.DESCRIPTION,
            is_it=is_it,
            is_personal=mentions.head_lemma[row] in ("he", "she"),
            is_speaker=mentions.person.item(row) < 3,
            is_description=not mentions.is_pronoun[row],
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

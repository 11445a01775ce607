"""Who speaks each quoted turn, and to whom.

A conversation is a hidden Markov model whose state is a speaker with an addressee. Speech tags,
vocatives and the narration are the evidence, and the usual step from one turn to the next is that
the two change places. The forward-backward algorithm gives each turn's probabilities.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corefkit.english.cast import Cast
from corefkit.english.dialogue import NOBODY, UNLISTED, Dialogue, Opening, Turn
from corefkit.english.speakers import narrator_rows, vocatives
from corefkit.mentions import Word
from corefkit.mentions.categories import Animacy, Gender, Number
from corefkit.mentions.table import Mentions


class Step(NamedTuple):
    """How probable each change is, after a turn in which A spoke to B."""

    reply: float  # B speaks to A.
    same: float  # A speaks to B again.
    b_to_other: float
    a_to_other: float
    other_to_a: float
    other_to_b: float
    afresh: float


STEPS = {
    Opening.NOTHING: Step(0.8, 0.015, 0.05, 0.005, 0.09, 0.02, 0.02),
    Opening.SPEECH_TAG: Step(0.4, 0.45, 0.03, 0.01, 0.06, 0.02, 0.03),
    Opening.NARRATION: Step(0.3, 0.25, 0.06, 0.06, 0.09, 0.06, 0.18),
}

# What each piece of evidence multiplies a candidate's odds by. The first of a pair is for a name,
# and the second for a pronoun or a description, whose entity is less certain.
_TAGGED = 2000, 6
_TAGGED_BY_DESCRIPTION = 2000, 20
_ACTING = 8, 3
_ADDRESSED = 30, 3
_SPEAKS_OF_SELF = 0.05
_HEARS_OF_SELF = 0.15
_WRONG_GENDER = 0.01

# How much a mention shows that someone is there, where a subject in the narration counts 1.
_PRESENT_AS_TAG, _PRESENT_AS_VOCATIVE, _PRESENT_OTHERWISE = 3, 2, 0.3
_STRANGERS = 0.04
_REACH = 250
"""In words: how fast presence fades, and how much narration ends a conversation."""
_LONGEST_CONVERSATION = 120
_MOST_PEOPLE = 11


class Guess(NamedTuple):
    entity: int
    probability: float


class Attribution(NamedTuple):
    turn: Turn
    speaker: Guess
    addressee: Guess


def attribute(mentions: Mentions, entity: Sequence[int]) -> Iterator[Attribution]:
    """Each turn's likeliest speaker and addressee, given each row's entity so far."""
    turns = mentions.once(Dialogue).turns
    scene = _Scene(mentions, entity)
    first = 0
    for at in range(1, len(turns) + 1):
        ends = at == len(turns) or turns[at].start - turns[at - 1].end > _REACH
        if ends or at - first >= _LONGEST_CONVERSATION:
            yield from scene.attribute(turns[first:at])
            first = at


class _Scene:
    def __init__(self, mentions: Mentions, entity: Sequence[int]) -> None:
        self._mentions, self._entity = mentions, entity
        self._named, self._vocatives = mentions.once(Cast).people_of, mentions.once(vocatives)
        self._narrator = set(mentions.once(narrator_rows))
        self._gender: list[int] = mentions.gender.tolist()
        self._pronoun: list[int] = mentions.pronoun.tolist()
        self._weight = self._presence()
        self._genders = self._entity_genders()

    def attribute(self, turns: list[Turn]) -> Iterator[Attribution]:
        people, presence = self._people(turns)
        place = {entity: at for at, entity in enumerate(people)}
        genders = np.array([self._genders.get(entity, 0) for entity in people])
        fits = {
            gender: np.where(np.isin(genders, (Gender.UNKNOWN, gender)), 1, _WRONG_GENDER)
            for gender in (Gender.MALE.value, Gender.FEMALE.value)
        }
        speaks, hears = np.ones((2, len(turns), len(people)))
        for at, turn in enumerate(turns):
            self._weigh(turn, place, fits, speaks[at], hears[at])
        evidence = speaks[:, :, None] * hears[:, None, :]
        # No one addresses themselves, but two strangers may talk.
        evidence[:, range(1, len(people)), range(1, len(people))] = 0
        states = _posteriors(evidence, presence, [STEPS[turn.opening] for turn in turns])
        guesses = [
            [Guess(people[at], odds) for at, odds in zip(best.tolist(), top.tolist(), strict=True)]
            for best, top in (
                (shares.argmax(axis=1), shares.max(axis=1))
                for shares in (states.sum(axis=2), states.sum(axis=1))
            )
        ]
        return map(Attribution, turns, *guesses)

    def _presence(self) -> np.ndarray:
        """How strongly each mention shows that its entity is there and may speak."""
        mentions, dialogue = self._mentions, self._mentions.once(Dialogue)
        personal = np.isin(mentions.pronoun, (Word.HE, Word.SHE))
        personal |= (mentions.animacy == Animacy.ANIMATE) & ~mentions.is_pronoun
        personal &= mentions.number != Number.PLURAL
        personal[[*self._named, *self._narrator]] = True
        is_subject = mentions.tokens.codes.has_dep("nsubj")[mentions.head]
        narrated = np.where(is_subject, 1, _PRESENT_OTHERWISE)
        weight = personal * np.where(dialogue.turn_of == Dialogue.NARRATION, narrated, 0.0)
        weight[[row for row in self._vocatives if row in self._named]] = _PRESENT_AS_VOCATIVE
        weight[[turn.speaker for turn in dialogue.turns if turn.speaker >= 0]] = _PRESENT_AS_TAG
        return weight

    def _entity_genders(self) -> dict[int, int]:
        genders = {}
        gendered = np.isin(self._mentions.gender, (Gender.MALE, Gender.FEMALE))
        for row in np.flatnonzero(gendered & ~self._mentions.is_name).tolist():
            if self._pronoun[row] or self._entity[row] not in genders:
                genders[self._entity[row]] = self._gender[row]
        for row, people in self._named.items():
            if gender := people[0].gender:
                genders[self._entity[row]] = gender
            elif self._entity[row] not in genders:
                genders[self._entity[row]] = people[0].likely_gender
        return genders

    def _people(self, turns: list[Turn]) -> tuple[list[int], np.ndarray]:
        """NOBODY and the entities that may take part, with each one's share at each turn."""
        heads = self._mentions.head
        bounds = [turns[0].start - 2 * _REACH, turns[-1].end + _REACH / 2]
        first, last = np.searchsorted(self._mentions.start, bounds)
        rows = first + np.flatnonzero(self._weight[first:last])
        distance = np.array([turn.start for turn in turns])[:, None] - heads[rows]
        nearness = np.exp(-np.abs(distance) / np.where(distance > 0, _REACH, _REACH / 2))
        nearness *= 1 + 1.5 * ((distance > 0) & (distance < 40))
        entities, column = np.unique([self._entity[row] for row in rows], return_inverse=True)
        presence = np.zeros((len(entities), len(turns)))
        np.add.at(presence, column.astype(int), (nearness * self._weight[rows]).T)
        tagged = Counter(self._entity[turn.speaker] for turn in turns if turn.speaker >= 0)
        claim = presence.mean(axis=1) + [100 * tagged[one] for one in entities.tolist()]
        kept = np.argsort(-claim, kind="stable")[: _MOST_PEOPLE + len(tagged) // 2]
        shares = presence[kept].T + 1e-3
        unknown = _STRANGERS * (shares.sum(axis=1, keepdims=True) + 1)
        shares = np.hstack([unknown, shares])
        return [NOBODY, *entities[kept].tolist()], shares / shares.sum(axis=1, keepdims=True)

    def _weigh(
        self,
        turn: Turn,
        place: dict[int, int],
        fits: dict[int, np.ndarray],
        speaks: np.ndarray,
        hears: np.ndarray,
    ) -> None:
        """Multiply each candidate's odds of speaking and of hearing by what the turn shows."""

        def favour(odds: np.ndarray, row: int, factors: tuple[int, int], trust: float) -> None:
            certain = row in self._named or row in self._narrator
            odds[place.get(self._entity[row], 0)] *= factors[0] if certain else factors[1]
            if not certain and self._gender[row] in fits:
                odds *= fits[self._gender[row]] ** trust

        if turn.speaker >= 0:
            factors = _TAGGED if self._pronoun[turn.speaker] else _TAGGED_BY_DESCRIPTION
            favour(speaks, turn.speaker, factors, trust=1)
        elif turn.speaker == UNLISTED:
            speaks[0] *= _TAGGED_BY_DESCRIPTION[1]
        elif turn.actor >= 0 and self._weight[turn.actor]:
            favour(speaks, turn.actor, _ACTING, trust=0.4)
        if turn.addressee >= 0 and self._weight[turn.addressee]:
            favour(hears, turn.addressee, _ADDRESSED, trust=1)
        narrator = place.get(self._entity[next(iter(self._narrator))]) if self._narrator else 0
        if narrator and turn.speaker != NOBODY and turn.speaker not in self._narrator:
            speaks[narrator] *= 0.001  # A narrator who speaks says "I said".
        addressed, spoken_of = set[int](), set[int]()
        for row in turn.rows:
            if row in self._named:
                found = addressed if row in self._vocatives else spoken_of
                found.add(place.get(self._entity[row], 0))
            elif row in self._vocatives and self._gender[row] in fits:
                hears *= fits[self._gender[row]] ** 0.5
        for at in addressed - {0}:
            hears[at] *= _ADDRESSED[0]
            speaks[at] *= _SPEAKS_OF_SELF
        for at in spoken_of - addressed - {0}:
            hears[at] *= _HEARS_OF_SELF
            speaks[at] *= _SPEAKS_OF_SELF


def _posteriors(evidence: np.ndarray, presence: np.ndarray, steps: list[Step]) -> np.ndarray:
    """Each turn's probabilities, as an array of turns by speakers by addressees."""
    states = np.empty_like(evidence)
    for at, (step, share) in enumerate(zip(steps, presence, strict=True)):
        prior = _forward(states[at - 1], share, step) if at else np.outer(share, share)
        prior *= evidence[at]
        states[at] = prior / prior.sum()
    later = np.ones_like(evidence[0])
    for at in range(len(steps) - 1, 0, -1):
        later = _backward(later * evidence[at], presence[at], steps[at])
        later /= later.sum()
        states[at - 1] *= later
    return states / states.sum(axis=(1, 2), keepdims=True)


def _forward(state: np.ndarray, share: np.ndarray, step: Step) -> np.ndarray:
    a, b = state.sum(axis=1), state.sum(axis=0)
    to_other = step.a_to_other * a + step.b_to_other * b + step.afresh * share
    from_other = step.other_to_a * a + step.other_to_b * b
    kept = step.reply * state.T + step.same * state
    return kept + to_other[:, None] * share + share[:, None] * from_other


def _backward(later: np.ndarray, share: np.ndarray, step: Step) -> np.ndarray:
    speaks, hears = later @ share, share @ later
    by_a = step.a_to_other * speaks + step.other_to_a * hears + step.afresh * (share @ speaks)
    by_b = step.b_to_other * speaks + step.other_to_b * hears
    return step.reply * later.T + step.same * later + by_a[:, None] + by_b

"""Centering, as the algorithm of Brennan, Friedman and Pollard (1987).

Each utterance ranks its entities by grammatical role. Its pronouns get the reading that makes
the smoothest transition from the utterance before.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations, groupby, islice, product

from corefkit.mentions import Form, Mentions, Role
from corefkit.systems.classical.agreement import binding_fault, refusal
from corefkit.systems.classical.rules import Phrase, RuleSystem, first_namings, phrases_of
from corefkit.systems.links import Link

_UTTERANCES_KEPT = 10
_LONGEST_UTTERANCE = 30
_CANDIDATES = 4
_READINGS = 256


class Transition(IntEnum):
    """From the most preferred to the least."""

    CONTINUE = 0
    RETAIN = 1
    SMOOTH_SHIFT = 2
    ROUGH_SHIFT = 3
    NO_CENTRE = 4


@dataclass
class Utterance:
    ranked: list[Phrase]
    """Its forward centres. The first is the preferred one."""
    backward: int | None = None
    """The entity that is its backward centre."""


@dataclass
class Reading:
    """A choice of antecedent for each pronoun of an utterance."""

    antecedents: dict[Phrase, Phrase]
    entities: dict[Phrase, int]
    backward: int | None
    transition: Transition
    faults: int


class Centering(RuleSystem):
    """Links third-person pronouns so as to continue, else retain, else shift the centre."""

    name = "centering"

    def links(self, mentions: Mentions) -> Iterator[Link]:
        phrases = mentions.once(phrases_of)
        entity_of = first_namings(phrases)
        history = deque([Utterance([])], maxlen=_UTTERANCES_KEPT)
        for members in _utterances(mentions, phrases):
            utterance = Utterance(sorted(members, key=lambda phrase: -phrase.role))
            options = {
                pronoun: candidates
                for pronoun in members
                if pronoun.is_third_person_pronoun
                and (candidates := _candidates(pronoun, utterance, history))
            }
            readings = (
                _read(dict(zip(options, choice, strict=True)), members, utterance, history[-1], entity_of)
                for choice in islice(product(*options.values()), _READINGS)
            )
            best = min(readings, key=lambda reading: (reading.faults, reading.transition))
            for pronoun, antecedent in best.antecedents.items():
                entity_of[pronoun.position] = best.entities[pronoun]
                reason = best.transition.name.lower().replace("_", " ")
                yield Link(pronoun.position, antecedent.position, 1.0, reason)
            utterance.backward = best.backward
            history.append(utterance)


def transition(backward: int | None, preferred: int, earlier_backward: int | None) -> Transition:
    if backward is None:
        return Transition.NO_CENTRE
    if earlier_backward in (backward, None):
        return Transition.CONTINUE if backward == preferred else Transition.RETAIN
    return Transition.SMOOTH_SHIFT if backward == preferred else Transition.ROUGH_SHIFT


def _utterances(mentions: Mentions, phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    """The mentions of each sentence."""
    for _, group in groupby(phrases, lambda phrase: phrase.sentence):
        while members := list(islice(group, _LONGEST_UTTERANCE)):
            yield members


def _candidates(pronoun: Phrase, utterance: Utterance, history: deque[Utterance]) -> list[Phrase]:
    """The mentions that it may stand for in the nearest utterance that has any, its own first."""
    for ranked in (utterance.ranked, *(earlier.ranked for earlier in reversed(history))):
        before = (other for other in ranked if other.position < pronoun.position)
        if found := [other for other in before if not refusal(pronoun, other)]:
            bound = [other for other in found if other.head == pronoun.binder]
            return bound if bound and pronoun.form == Form.REFLEXIVE else found[:_CANDIDATES]
    return []


def _read(
    antecedents: dict[Phrase, Phrase],
    members: list[Phrase],
    utterance: Utterance,
    previous: Utterance,
    entity_of: list[int],
) -> Reading:
    entities: dict[Phrase, int] = {}
    for phrase in members:
        source = antecedents.get(phrase, phrase)
        entities[phrase] = entities.get(source, entity_of[source.position])
    realised = set(entities.values())
    carried = [e for p in previous.ranked if (e := entity_of[p.position]) in realised]
    backward = carried[0] if carried else None
    faults = sum(
        entities[first] == entities[second] and bool(binding_fault(second, first))
        for first, second in combinations(antecedents, 2)
    )
    # The pronoun rule: if any entity that is carried over is a pronoun, the backward centre is.
    as_pronouns = {entities[pronoun] for pronoun in antecedents}.intersection(carried)
    faults += bool(as_pronouns) and backward not in as_pronouns
    preferred = entities[utterance.ranked[0]]
    return Reading(
        antecedents, entities, backward, transition(backward, preferred, previous.backward), faults
    )

"""Centering, as the algorithm of Brennan, Friedman and Pollard (1987).

Each utterance ranks its entities by grammatical role. Its pronouns get the reading that makes
the smoothest transition from the utterance before.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby, islice, product

from corefkit.english.phrases import Phrase, binding_violation, first_same_name, phrases_of, refusal
from corefkit.mentions import Form, Mentions
from corefkit.mentions.arcs import Arc
from corefkit.systems.classical.base import RuleSystem

TRANSITIONS = {
    "continue": "The backward centre stays, and is also the preferred centre.",
    "retain": "The backward centre stays, but another entity is the preferred centre.",
    "smooth_shift": "The backward centre is new, and is also the preferred centre.",
    "rough_shift": "The backward centre is new, and another entity is the preferred centre.",
    "no_centre": "Nothing is carried over, so the candidate with the highest role is taken.",
}
"""From the most preferred to the least."""

_UTTERANCES_KEPT = 10
_LONGEST_UTTERANCE = 30
_CANDIDATES = 4
_READINGS = 256


@dataclass
class Reading:
    """An utterance, with a choice of antecedent for each of its pronouns."""

    antecedents: dict[Phrase, Phrase]
    forward: dict[Phrase, int]
    """Its mentions by rank, each with its entity. The first is the preferred centre."""
    backward: int | None = None
    transition: str = "no_centre"
    violations: int = 0

    def cost(self) -> tuple[int, int]:
        return self.violations, list(TRANSITIONS).index(self.transition)


class Centering(RuleSystem):
    """Links third-person pronouns so as to continue, else retain, else shift the centre."""

    name = "centering"

    def links(self, mentions: Mentions) -> Iterator[Arc]:
        phrases = mentions.once(phrases_of)
        entity_of = first_same_name(phrases)
        history = deque([Reading({}, {})], maxlen=_UTTERANCES_KEPT)
        for utterance in _utterances(phrases):
            ranked = sorted(utterance, key=lambda phrase: -phrase.role)
            readings = (
                _read(ranked, antecedents, history[-1], entity_of)
                for antecedents in _choices(utterance, ranked, history)
            )
            best = min(readings, key=Reading.cost)
            for pronoun, antecedent in best.antecedents.items():
                entity_of[pronoun.position] = best.forward[pronoun]
                yield Arc(pronoun.position, antecedent.position, 1.0, best.transition)
            history.append(best)

    def rules(self) -> dict[str, str]:
        return TRANSITIONS


def _utterances(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    """The mentions of each sentence, or of each stretch of a very long one."""
    for _, group in groupby(phrases, lambda phrase: phrase.sentence):
        sentence = list(group)
        for start in range(0, len(sentence), _LONGEST_UTTERANCE):
            yield sentence[start : start + _LONGEST_UTTERANCE]


def _choices(
    utterance: list[Phrase], ranked: list[Phrase], history: deque[Reading]
) -> Iterator[dict[Phrase, Phrase]]:
    """The ways to give each pronoun an antecedent, those with the highest roles first."""
    rankings = [ranked, *(list(earlier.forward) for earlier in reversed(history))]
    options = {
        pronoun: candidates
        for pronoun in utterance
        if pronoun.is_third_person_pronoun and (candidates := _candidates(pronoun, rankings))
    }
    for choice in islice(product(*options.values()), _READINGS):
        yield dict(zip(options, choice, strict=True))


def _candidates(pronoun: Phrase, rankings: list[list[Phrase]]) -> list[Phrase]:
    """The mentions that it may stand for in the nearest utterance that has any, its own first."""
    for ranked in rankings:
        before = (other for other in ranked if other.position < pronoun.position)
        if found := [other for other in before if not refusal(pronoun, other)]:
            bound = [other for other in found if other.head == pronoun.binder]
            return bound if bound and pronoun.form == Form.REFLEXIVE else found[:_CANDIDATES]
    return []


def _read(
    ranked: list[Phrase], antecedents: dict[Phrase, Phrase], previous: Reading, entity_of: list[int]
) -> Reading:
    forward = {phrase: entity_of[phrase.position] for phrase in ranked}
    for pronoun, antecedent in antecedents.items():
        forward[pronoun] = forward.get(antecedent, entity_of[antecedent.position])
    # In "she raced her", the two cannot be one entity.
    violations = sum(
        forward[first] == forward[second] and bool(binding_violation(second, first))
        for first, second in combinations(antecedents, 2)
    )
    entities = list(forward.values())
    carried = [entity for entity in previous.forward.values() if entity in entities]
    if not carried:
        return Reading(antecedents, forward, violations=violations)
    backward, preferred = carried[0], entities[0]
    # The pronoun rule: if any entity that is carried over is a pronoun, the backward centre is.
    as_pronouns = {forward[pronoun] for pronoun in antecedents}.intersection(carried)
    violations += bool(as_pronouns) and backward not in as_pronouns
    if previous.backward in (backward, None):
        transition = "continue" if backward == preferred else "retain"
    else:
        transition = "smooth_shift" if backward == preferred else "rough_shift"
    return Reading(antecedents, forward, backward, transition, violations)

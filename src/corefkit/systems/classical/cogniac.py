"""CogNIAC (Baldwin 1997): six precise rules, and no link where none of them applies."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from inspect import getdoc

from corefkit.english.phrases import Phrase, disagreement, first_same_name, phrases_of, refusal
from corefkit.mentions import Form, Mentions, Role
from corefkit.mentions.arcs import Arc
from corefkit.systems.classical.base import RuleSystem

_NEAREST = 100
"""How many mentions back the current and the prior sentence are read."""
_MOST_ENTITIES = 5
"""With this many agreeing entities, binding cannot leave only one, so no more are kept."""


@dataclass
class Context:
    """A pronoun, and the mentions that it could stand for, in text order."""

    pronoun: Phrase
    discourse: list[Phrase]
    prior: list[Phrase]
    current: list[Phrase]
    entity_of: list[int]

    def only(self, candidates: Iterable[Phrase]) -> Phrase | None:
        """The last of the candidates, if they are all one entity."""
        latest = {self.entity_of[phrase.position]: phrase for phrase in candidates}
        return latest.popitem()[1] if len(latest) == 1 else None


def unique_in_discourse(context: Context) -> Phrase | None:
    """It is the only candidate in the text so far."""
    return context.only(context.discourse)


def reflexive(context: Context) -> Phrase | None:
    """A reflexive takes the nearest candidate in its sentence."""
    is_reflexive = context.pronoun.form == Form.REFLEXIVE
    return context.current[-1] if is_reflexive and context.current else None


def unique_in_current_and_prior(context: Context) -> Phrase | None:
    """It is the only candidate in this sentence and the last."""
    return context.only(context.prior + context.current)


def repeated_possessive(context: Context) -> Phrase | None:
    """The same possessive stands in the last sentence, for one entity."""
    pronoun = context.pronoun
    if pronoun.form != Form.POSSESSIVE:
        return None
    return context.only(
        other
        for other in context.prior
        if other.form == Form.POSSESSIVE and other.head_word == pronoun.head_word
    )


def unique_in_current(context: Context) -> Phrase | None:
    """It is the only candidate in this sentence."""
    return context.only(context.current)


def unique_subject(context: Context) -> Phrase | None:
    """The pronoun is a subject, and it is the only candidate among the last sentence's subjects."""
    if context.pronoun.role != Role.SUBJECT or context.current:
        return None
    return context.only(other for other in context.prior if other.role == Role.SUBJECT)


RULES: tuple[Callable[[Context], Phrase | None], ...] = (
    unique_in_discourse,
    reflexive,
    unique_in_current_and_prior,
    repeated_possessive,
    unique_in_current,
    unique_subject,
)


class Cogniac(RuleSystem):
    """Links a third-person pronoun by the first rule that applies, or leaves it alone."""

    name = "cogniac"

    def links(self, mentions: Mentions) -> Iterator[Arc]:
        phrases = mentions.once(phrases_of)
        entity_of = first_same_name(phrases)
        pronouns = {p.head_lemma: p for p in phrases if p.is_third_person_pronoun}
        # For each of he, she, it and they: the latest mention of each entity that agrees.
        agreeing: dict[str, dict[int, Phrase]] = {lemma: {} for lemma in pronouns}
        for phrase in phrases:
            row = phrase.position
            if phrase.is_third_person_pronoun:
                context = _context(phrase, phrases, agreeing[phrase.head_lemma], entity_of)
                for rule in RULES:
                    if antecedent := rule(context):
                        entity_of[row] = entity_of[antecedent.position]
                        yield Arc(row, antecedent.position, 1.0, rule.__name__)
                        break
            for lemma, seen in agreeing.items():
                if len(seen) < _MOST_ENTITIES and not disagreement(pronouns[lemma], phrase):
                    seen[entity_of[row]] = phrase

    def rules(self) -> dict[str, str]:
        return {rule.__name__: getdoc(rule) or "" for rule in RULES}


def _context(
    pronoun: Phrase, phrases: list[Phrase], agreeing: dict[int, Phrase], entity_of: list[int]
) -> Context:
    near = phrases[max(pronoun.position - _NEAREST, 0) : pronoun.position]
    near = [p for p in near if p.sentence >= pronoun.sentence - 1 and not refusal(pronoun, p)]
    several = len(agreeing) >= _MOST_ENTITIES
    return Context(
        pronoun,
        discourse=[] if several else [p for p in agreeing.values() if not refusal(pronoun, p)],
        prior=[other for other in near if other.sentence < pronoun.sentence],
        current=[other for other in near if other.sentence == pronoun.sentence],
        entity_of=entity_of,
    )

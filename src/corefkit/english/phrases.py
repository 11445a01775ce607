"""What the systems of rules share: mentions as records, filters for pronouns, and clusters."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from corefkit.mentions import Form, Gender, Mentions, Role, SemanticClass
from corefkit.mentions.arcs import Arc, link_between


@dataclass(slots=True, eq=False)
class Phrase:
    """One row of the mention table, for rules that take one mention at a time."""

    position: int
    start: int
    end: int
    head: int
    sentence: int
    text: str
    head_word: str
    head_lemma: str
    core_string: str
    surname: str
    is_pronoun: bool
    is_name: bool
    is_coordination: bool
    form: int
    determiner: int
    person: int
    number: int
    gender: int
    animacy: int
    semantic_class: int
    role: int
    governor: int
    clause_subject: int
    apposed_to: int

    @property
    def is_third_person_pronoun(self) -> bool:
        """A form of he, she, it or they."""
        return self.is_pronoun and self.person == 3 and self.form != Form.DEMONSTRATIVE

    @property
    def binder(self) -> int:
        """The head of what a reflexive in this place stands for, or -1."""
        return self.apposed_to if self.apposed_to >= 0 else self.clause_subject

    def overlaps(self, other: "Phrase") -> bool:
        return self.start < other.end and other.start < self.end


def phrases_of(mentions: Mentions) -> list[Phrase]:
    columns = (getattr(mentions, field.name).tolist() for field in fields(Phrase))
    return [Phrase(*values) for values in zip(*columns, strict=True)]


def first_same_name(phrases: list[Phrase]) -> list[int]:
    """For each row, the first with its words or surname. A pronoun is its own.

    This is all that a pronoun resolver knows of which noun phrases are one entity.
    """
    first: dict[tuple[str, int], int] = {}
    return [
        phrase.position
        if phrase.is_pronoun
        else first.setdefault(
            (phrase.surname or phrase.core_string, phrase.gender), phrase.position
        )
        for phrase in phrases
    ]


_AGREEING = ("person", "number", "gender", "animacy")
_HE_OR_SHE = (SemanticClass.PERSON, SemanticClass.ANIMAL)


def disagreement(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the pronoun cannot stand for the candidate, wherever they are."""
    if candidate.semantic_class == SemanticClass.TIME or candidate.head_word[:1].isdigit():
        return "is a time or a number"
    for attribute in _AGREEING:
        mine, theirs = getattr(pronoun, attribute), getattr(candidate, attribute)
        if mine and theirs and mine != theirs:
            return f"differs in {attribute}"
    is_personal = pronoun.gender in (Gender.MALE, Gender.FEMALE)
    may_be_person = (
        candidate.semantic_class in _HE_OR_SHE or candidate.is_name or candidate.is_pronoun
    )
    if is_personal and not may_be_person:
        return "is not known to be a person"
    return None


def binding_violation(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the two cannot corefer where they stand."""
    if pronoun.overlaps(candidate):
        return "contains the pronoun"
    if pronoun.form == Form.REFLEXIVE:
        return None if pronoun.sentence == candidate.sentence else "is outside the sentence"
    if pronoun.form == Form.POSSESSIVE or pronoun.role in (Role.OTHER, Role.POSSESSOR):
        return None
    share_a_verb = pronoun.governor == candidate.governor and candidate.role >= Role.INDIRECT_OBJECT
    if share_a_verb or pronoun.clause_subject == candidate.head:
        return "would need a reflexive"
    return None


def refusal(pronoun: Phrase, candidate: Phrase) -> str | None:
    """Why the candidate cannot be the pronoun's antecedent."""
    return disagreement(pronoun, candidate) or binding_violation(pronoun, candidate)


@dataclass(slots=True, eq=False)
class Cluster:
    members: list[Phrase]
    first: Phrase
    """Its earliest mention, not counting "I" and "you", which do not say who is meant."""
    traits: dict[str, set[Any]]
    """For each attribute, every known value that a member has."""

    def agrees(self, other: "Cluster", *attributes: str) -> bool:
        """In each attribute they share a value, or one of them has none."""
        for attribute in attributes:
            mine, theirs = self.traits[attribute], other.traits[attribute]
            if mine and theirs and mine.isdisjoint(theirs):
                return False
        return True


class Partition:
    """Every mention starts alone. `traits` gives each attribute's values for each mention."""

    def __init__(self, phrases: list[Phrase], **traits: Iterable[Iterable[object]]) -> None:
        self.links: list[Arc] = []
        self._of_row = [Cluster([phrase], phrase, {}) for phrase in phrases]
        for attribute, column in traits.items():
            for cluster, values in zip(self._of_row, column, strict=True):
                cluster.traits[attribute] = set(filter(None, values))

    def __getitem__(self, phrase: Phrase) -> Cluster:
        return self._of_row[phrase.position]

    def link(self, anaphor: Phrase, antecedent: Phrase, reason: str) -> None:
        """Merge their clusters and record why."""
        self.links.append(link_between(anaphor.position, antecedent.position, 1.0, reason))
        self.merge(anaphor, antecedent)

    def merge(self, one: Phrase, other: Phrase) -> None:
        # Moving the smaller into the larger moves no mention more than log n times.
        small, large = sorted((self[one], self[other]), key=lambda cluster: len(cluster.members))
        if small is large:
            return
        large.members += small.members
        large.first = min(large.first, small.first, key=lambda one: (one.person < 3, one.position))
        for attribute, values in small.traits.items():
            large.traits[attribute] |= values
        for member in small.members:
            self._of_row[member.position] = large

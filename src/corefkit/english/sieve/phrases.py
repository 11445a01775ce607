"""Mentions as records, for rules that take one mention at a time."""

from dataclasses import dataclass, fields

from corefkit.mentions import Form, Mentions
from corefkit.mentions.arcs import Arc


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


def link_between(row: int, other: int, reason: str) -> Arc:
    """A rule's link. Whichever row stands later is its anaphor."""
    return Arc(max(row, other), min(row, other), 1.0, reason)

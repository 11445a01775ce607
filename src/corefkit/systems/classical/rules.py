"""What the systems of rules share: their settings, and mentions as records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from inspect import getdoc

from corefkit.errors import CorefkitError
from corefkit.mentions import Form, Mentions, find_mentions
from corefkit.mentions.detect import SCHEMES
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import System
from corefkit.systems.explanation import Explanation
from corefkit.systems.links import Link, Resolution


class RuleSystem(System):
    """A system that needs no training. A subclass gives `name` and `links`."""

    def __init__(
        self, *, scheme: str = "ontonotes", gold_mentions: bool = False, syntax: str = "spacy"
    ) -> None:
        self.scheme = scheme
        self.gold_mentions = gold_mentions
        self.syntax = syntax

    def links(self, mentions: Mentions) -> Iterable[Link]:
        raise TypeError(f"{type(self).__name__} must define links")

    def resolve(self, tokens: Tokens) -> Resolution:
        if self.scheme not in SCHEMES:
            raise CorefkitError(f"Unknown scheme {self.scheme!r}. Choose {' or '.join(SCHEMES)}.")
        mentions = find_mentions(tokens, self.scheme)
        # Found mentions are too rough to stand alone, but given ones are known to be mentions.
        stand_alone = self.scheme == "litbank" and tokens.given_mentions is not None
        links = sorted(self.links(mentions))
        return Resolution(mentions, links, range(len(mentions)) if stand_alone else ())

    def rules(self) -> dict[str, str]:
        """The reasons that its links may give, each with what it means."""
        return {}

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        rules = self.rules()
        return [
            replace(found, path=[rules[found.reason]]) if found.reason in rules else found
            for found in super().explain(resolution, pairs)
        ]

    def describe(self) -> str:
        summary = (getdoc(self) or "").partition("\n")[0]
        rules = (f"  {name}: {meaning}" for name, meaning in self.rules().items())
        return "\n".join([f"{self.name}: {summary}", *rules])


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


def first_namings(phrases: list[Phrase]) -> list[int]:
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


def link_between(row: int, other: int, reason: str) -> Link:
    """A rule's link. Whichever row stands later is its anaphor."""
    return Link(max(row, other), min(row, other), 1.0, reason)

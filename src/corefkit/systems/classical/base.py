"""What the systems of rules share: their settings, and how they explain a link."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from inspect import getdoc

from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions, find_mentions
from corefkit.mentions.arcs import Arc
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import System
from corefkit.systems.explanation import Explanation


@dataclass(eq=False, repr=False, kw_only=True)
class RuleSystem(System):
    """A system that needs no training. A subclass gives `name` and `links`."""

    scheme: str = "ontonotes"
    gold_mentions: bool = False
    syntax: str = "spacy"

    @abstractmethod
    def links(self, mentions: Mentions) -> Iterable[Arc]: ...

    def resolve(self, tokens: Tokens) -> Resolution:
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

"""The result of a system that needs no parse. Its text is parsed only if names are wanted."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from corefkit.document import Mention
from corefkit.linking.resolution import Unparsed
from corefkit.resolver.request import Request
from corefkit.resolver.result import Link, Result
from corefkit.systems import System

_NEED_A_PARSE = ("names", "entities", "_edits")


def skips_parse(system: System, request: Request) -> bool:
    """A caller's known entities are matched against the mention table, which needs the parse."""
    return not system.needs_parse and not request.entities


def resolve_unparsed(system: System, request: Request) -> Unparsed:
    document, given = request.prose.parsed, request.mentions
    if given is None and system.gold_mentions:
        given = document.mention_spans
    return system.resolve_unparsed(document.without_chains(), given)


class LazyResult(Result):
    """It has its chains and links at once. `finish` parses, and gives a result with the rest."""

    def __init__(
        self, request: Request, found: Unparsed, finish: Callable[[list[Mention]], Result]
    ) -> None:
        document = request.prose.with_text().document
        text, offsets = document.text or "", document.offsets or []
        self._mentions = []
        for (start, end), head in zip(found.spans, found.heads, strict=True):
            first, last = offsets[start][0], offsets[end - 1][1]
            self._mentions.append(
                Mention(start, end, text[first:last], first, last, offsets[head][0])
            )
        of_span = dict(zip(found.spans, self._mentions, strict=True))
        self.document = replace(
            document, chains=found.chains, sentence_starts=found.sentence_starts
        )
        self.clusters = [[of_span[span] for span in chain] for chain in found.chains]
        self.links = sorted(
            Link(self._mentions[one.anaphor], self._mentions[one.antecedent], one.score, one.reason)
            for one in found.links
        )
        self._finish = finish

    def __getattr__(self, name: str) -> Any:
        if name not in _NEED_A_PARSE:
            raise AttributeError(name)
        whole = self._finish(self._mentions)
        vars(self).update({key: getattr(whole, key) for key in _NEED_A_PARSE})
        return getattr(whole, name)

    def whole(self) -> Result:
        return Result(**{field.name: getattr(self, field.name) for field in fields(Result)})

    def __eq__(self, other: object) -> bool:
        return self.whole() == (other.whole() if isinstance(other, LazyResult) else other)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as a plain result, which needs neither the model nor spaCy."""
        return object.__new__, (Result,), self.whole().__getstate__()

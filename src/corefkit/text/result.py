"""What a resolver gives back: plain data, which pickles and turns into JSON."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.document import Document, Mention

if TYPE_CHECKING:
    from corefkit.systems.explanation import Explanation


class Link(NamedTuple):
    """A decision that two mentions corefer. A rule's probability is 1."""

    anaphor: Mention
    antecedent: Mention
    probability: float
    reason: str


class Edit(NamedTuple):
    """Characters of the text, and what `resolved_text` puts in their place."""

    start: int
    end: int
    text: str


@dataclass(repr=False)
class Result:
    """One text's chains. A mention's `start` and `end` count `words`; its characters, `text`."""

    document: Document
    """The words, sentences and chains, as the writers and the scorer take them."""
    clusters: list[list[Mention]]
    links: list[Link]
    names: list[str | None]
    """Each chain's best name, or None if it has none, as when it holds only pronouns."""
    _edits: list[Edit]
    _explain: "Callable[[Sequence[Link]], list[Explanation]] | None" = field(
        default=None, compare=False
    )
    _explanations: "list[Explanation] | None" = field(default=None, compare=False)

    @property
    def text(self) -> str:
        return self.document.text or ""

    @property
    def words(self) -> list[str]:
        return self.document.words

    def resolved_text(self) -> str:
        """The text with third-person pronouns replaced by their chain's best name."""
        pieces, position = [], 0
        for start, end, replacement in self._edits:
            pieces += [self.text[position:start], replacement]
            position = end
        return "".join([*pieces, self.text[position:]])

    def explanations(self) -> "list[Explanation]":
        """Why each of `links` was made, with the evidence.

        The evidence is worked out on the first call, which needs the resolver. A result that was
        pickled before that has only each link's probability and reason.
        """
        if self._explanations is None and self._explain is not None:
            self._explanations = self._explain(self.links)
        return self._explanations or [bare_explanation(link) for link in self.links]

    def to_dict(self) -> dict[str, Any]:
        """Lists, strings and numbers only. A link names its mentions by `[start, end]`."""
        return {
            "text": self.text,
            "words": self.words,
            "clusters": [[asdict(mention) for mention in chain] for chain in self.clusters],
            "names": self.names,
            "links": [
                link._asdict()
                | {
                    "anaphor": [link.anaphor.start, link.anaphor.end],
                    "antecedent": [link.antecedent.start, link.antecedent.end],
                }
                for link in self.links
            ],
            "resolved": self.resolved_text(),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def to_html(self) -> str:
        """A page that needs no other file: chains in colour, and a click to see why."""
        from corefkit.report import viewer

        return viewer.page(self)

    def _repr_html_(self) -> str:
        from corefkit.report import viewer

        return viewer.frame(self)

    def __repr__(self) -> str:
        shown = [[mention.text for mention in chain[:6]] for chain in self.clusters[:6]]
        whole = sum(map(len, shown)) == sum(map(len, self.clusters))
        rest = "" if whole else f" ... {len(self.clusters):,} chains in all"
        return f"Result({shown}{rest})"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_explain": None}  # It would bring the whole model along.


def bare_explanation(link: Link) -> "Explanation":
    from corefkit.systems.explanation import Explanation

    anaphor, antecedent = link.anaphor, link.antecedent
    return Explanation(
        antecedent=(antecedent.start, antecedent.end),
        anaphor=(anaphor.start, anaphor.end),
        antecedent_text=antecedent.text,
        anaphor_text=anaphor.text,
        linked=True,
        score=link.probability,
        reason=link.reason,
    )

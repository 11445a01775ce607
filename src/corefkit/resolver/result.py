"""What a resolver gives back: plain data, which pickles and turns into JSON."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.rewriting.edits import Edit, Names, Options, Sites, apply
from corefkit.rewriting.entities import Entity

if TYPE_CHECKING:
    from corefkit.systems.explanation import Explanation


class Link(NamedTuple):
    """A decision that two mentions corefer. A rule's probability is 1."""

    anaphor: Mention
    antecedent: Mention
    probability: float
    reason: str


@dataclass(repr=False)
class Result:
    """One text's chains. A mention's `start` and `end` count `words`; its characters, `text`."""

    document: Document
    """The words, sentences and chains, as the writers and the scorer take them."""
    clusters: list[list[Mention]]
    links: list[Link]
    names: list[str | None]
    """Each chain's best name, or None if it has none, as when it holds only pronouns."""
    _edits: Sites | list[Edit]
    """A list only in a result that release 1 pickled, which offers no choice of edits."""
    _explain: "Callable[[Sequence[Link]], list[Explanation]] | None" = field(
        default=None, compare=False
    )
    _explanations: "list[Explanation] | None" = field(default=None, compare=False)
    entities: list[Entity] = field(default_factory=list)
    """One for each chain, in the order of `clusters`."""

    @property
    def text(self) -> str:
        return self.document.text or ""

    @property
    def words(self) -> list[str]:
        return self.document.words

    def edits(
        self,
        threshold: float | None = None,
        *,
        replace: str | Iterable[str] = ("pronouns",),
        names: Names = "full",
        quotations: bool = True,
        span: Span | None = None,
    ) -> list[Edit]:
        """The changes that put names in place of pronouns, in text order. None overlaps another.

        Args:
            threshold: The least probability of an edit. 0 gives every candidate.
            replace: Any of "pronouns", "descriptions" (the company) and "speakers" (I, you).
            names: "full", "short", or a function from an `Entity` to its name, or to None.
            quotations: False leaves quoted speech as it is.
            span: Only this passage, as `(start_char, end_char)`, and only the mentions whose
                entity it has not named before.
        """
        options = Options(threshold, replace, names, quotations, span)
        if isinstance(self._edits, list):
            start, end = options.span or (0, len(self.text))
            return [edit for edit in self._edits if start <= edit.start and edit.end <= end]
        return self._edits.edits(self.entities, options)

    def resolved_text(
        self,
        threshold: float | None = None,
        *,
        replace: str | Iterable[str] = ("pronouns",),
        names: Names = "full",
        quotations: bool = True,
        span: Span | None = None,
    ) -> str:
        """The text with its `edits` made. With `span`, that passage alone."""
        options = Options(threshold, replace, names, quotations, span)
        return apply(self.text, self.edits(**vars(options)), options.span)

    def explanations(self) -> "list[Explanation]":
        """Why each of `links` was made, with the evidence.

        The evidence is worked out on the first call, which needs the resolver. A result that was
        pickled before that has only each link's probability and reason.
        """
        if self._explanations is None and self._explain is not None:
            self._explanations = self._explain(self.links)
        return self._explanations or [bare_explanation(link) for link in self.links]

    def to_dict(self, **options: Any) -> dict[str, Any]:
        """Lists, strings and numbers only. `options` are those of `edits`.

        A link names its mentions by `[start, end]` in words. Entities and edits count characters.
        """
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
            "resolved": self.resolved_text(**options),
            "entities": [entity.to_dict() for entity in self.entities],
            "edits": [
                edit._asdict()
                | {"source": edit.source and [edit.source.start_char, edit.source.end_char]}
                for edit in self.edits(**options)
            ],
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

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "entities" not in state:  # Release 1 kept only the names.
            named = zip(self.names, self.clusters, strict=True)
            self.entities = [Entity(name, [], chain, []) for name, chain in named]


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

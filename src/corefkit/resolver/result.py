"""What a resolver gives back: plain data, which pickles and turns into JSON."""

import json
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.errors import CorefkitError
from corefkit.formats.messages import Chat
from corefkit.rewriting.edits import Edit, Entity, Names, Options, Quotation, Sites, apply, within
from corefkit.systems import Explanation


class Link(NamedTuple):
    """A decision that two mentions corefer. A rule's probability is 1."""

    anaphor: Mention
    antecedent: Mention
    probability: float
    reason: str


class Rewriting(NamedTuple):
    """The part of a result that needs a parse, whatever the system."""

    entities: list[Entity]
    sites: Sites | None
    """None in any language but English."""
    quotations: list[Quotation]


@dataclass(repr=False, eq=False)
class Result:
    """One text's chains. A mention's `start` and `end` count `words`; its characters, `text`."""

    document: Document
    """The words, sentences and chains, as the writers and the scorer take them."""
    clusters: list[list[Mention]]
    links: list[Link]
    _rewriting: Rewriting | Callable[[], Rewriting]
    """A system that needs no parse leaves it until names or edits are wanted."""
    _paragraphs: list[int]
    """The words that start a paragraph, a heading or an item, however the lines were wrapped."""
    _explain: Callable[[list[Entity], list[Explanation]], list[Explanation]] | None = None
    _explanations: list[Explanation] | None = None

    def _rewritten(self) -> Rewriting:
        if callable(self._rewriting):
            self._rewriting = self._rewriting()
        return self._rewriting

    @property
    def entities(self) -> list[Entity]:
        """One for each chain, in the order of `clusters`."""
        return self._rewritten().entities

    @property
    def quotations(self) -> list[Quotation]:
        """Each quotation of speech, in text order, with its speaker."""
        return self._rewritten().quotations

    @property
    def can_rewrite(self) -> bool:
        """False if the text was read as another language than English: `edits` then refuses."""
        return self._rewritten().sites is not None

    @property
    def names(self) -> list[str | None]:
        """Each chain's best name, or None if it has none, as when it holds only pronouns."""
        return [entity.name for entity in self.entities]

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
            replace: Any of "pronouns", "demonstratives" (this, that), "descriptions" (the company)
                and "speakers" (I, you).
            names: "full", "short", or a function from an `Entity` to its name, or to None.
            quotations: False leaves quoted speech as it is.
            span: Only this passage, as `(start_char, end_char)`, and only the mentions whose
                entity it has not named before.
        """
        entities, sites, _ = self._rewritten()
        if sites is None:
            raise CorefkitError(
                "Rewriting is for English only, and this text was read as another language. Use "
                "the chains or the entities instead, as with --to entities."
            )
        return sites.edits(entities, Options(threshold, replace, names, quotations, span))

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

    def resolved_messages(
        self, threshold: float | None = None, **options: Any
    ) -> list[dict[str, Any]]:
        """A copy of the chat's messages, with the `edits` made in each content that is a string."""
        edits, chat = self.edits(threshold, **options), self.document
        if not isinstance(chat, Chat):
            if not self.text:  # An empty list is a chat that has not begun.
                return []
            raise CorefkitError("This text was no list of messages. Use `resolved_text`.")
        messages = deepcopy(chat.messages)
        for start, end, _, number in chat.utterances:
            if isinstance(messages[number]["content"], str):
                own = within(edits, (start, end))
                messages[number]["content"] = apply(self.text, own, (start, end))
        return messages

    def explanations(self) -> list[Explanation]:
        """Why each of `links` was made: in plain words, and with all the evidence.

        The evidence is worked out on the first call, which needs the resolver. A result that was
        pickled before that has only each link's probability and reason.
        """
        bare = [_bare_explanation(link) for link in self.links]
        if self._explanations is None and self._explain is not None:
            self._explanations = self._explain(self.entities, bare)
        return self._explanations or bare

    def to_dict(self, **options: Any) -> dict[str, Any]:
        """Lists, strings and numbers only. `options` are those of `edits`.

        A link names its mentions by `[start, end]` in words. Entities and edits count characters.
        """
        rewrites = self.can_rewrite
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
            "resolved": self.resolved_text(**options) if rewrites else None,
            "entities": [entity.to_dict() for entity in self.entities],
            "edits": [
                edit._asdict()
                | {"source": edit.source and [edit.source.start_char, edit.source.end_char]}
                for edit in (self.edits(**options) if rewrites else ())
            ],
            "quotations": self.quotation_records(),
        }

    def quotation_records(self) -> list[dict[str, Any]]:
        """Each has its speaker's name, and the speaker's place in `entities` if there is one."""
        place = {id(entity): number for number, entity in enumerate(self.entities)}
        return [
            {
                "start_char": one.start_char,
                "end_char": one.end_char,
                "text": one.text,
                "speaker": one.speaker and one.speaker.name,
                "entity": place.get(id(one.speaker)),
            }
            for one in self.quotations
        ]

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    def to_html(self) -> str:
        """A page that needs no other file: chains in colour, and a click to see why."""
        from corefkit.report import viewer

        return self.html_section().join(viewer.shell(self.document.name))

    def html_section(self) -> str:
        """This text's part of a page that may show many."""
        from corefkit.report import viewer

        return viewer.section(
            self.document, self._paragraphs, self.entities, self.explanations(), self.quotations
        )

    def _repr_html_(self) -> str:
        from corefkit.report import viewer

        return viewer.frame(self.to_html())

    def __repr__(self) -> str:
        shown = [[mention.text for mention in chain[:6]] for chain in self.clusters[:6]]
        whole = sum(map(len, shown)) == sum(map(len, self.clusters))
        rest = "" if whole else f" ... {len(self.clusters):,} chains in all"
        return f"Result({shown}{rest})"

    def __eq__(self, other: object) -> bool:
        public = ("document", "clusters", "links")
        return (
            isinstance(other, Result)
            and all(getattr(self, name) == getattr(other, name) for name in public)
            and self._rewritten() == other._rewritten()
        )

    def __getstate__(self) -> dict[str, Any]:
        """Either function would bring the whole model along."""
        return self.__dict__ | {"_rewriting": self._rewritten(), "_explain": None}


def _bare_explanation(link: Link) -> Explanation:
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

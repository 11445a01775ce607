"""Documents and mentions: plain data, with no spaCy and no I/O."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

Span = tuple[int, int]
"""Word indices over the whole document. The end is exclusive."""

Chains = list[list[Span]]

Node = tuple[int, int]
"""A word as (its index, 0), or one of CoNLL-U's empty nodes, which stand for unspoken words.

An empty node is (the word before it, 1 and up), or at the start of a sentence (the word after it, a
negative number). Nodes therefore sort in the order of the text.
"""


class Grammar(NamedTuple):
    """CoNLL-U's LEMMA, UPOS, FEATS and DEPREL of one node. What the file leaves out is empty."""

    lemma: str = ""
    pos: str = ""
    morphology: str = ""
    relation: str = ""


class EmptyNode(NamedTuple):
    node: Node
    dependencies: frozenset[tuple[Node, str]]
    """Each node that it depends on, with the relation."""
    grammar: Grammar = Grammar()


class NodeMention(NamedTuple):
    """A mention that no span describes: it has gaps, or starts, ends or is headed by no word."""

    nodes: tuple[Node, ...]
    head: Node | None = None

    @property
    def span(self) -> Span:
        """From its first word to its last. That of a zero mention is empty."""
        words = [word for word, step in self.nodes if not step]
        return (words[0], words[-1] + 1) if words else (self.nodes[0][0],) * 2


AnyMention = Span | NodeMention


class NodeChains(NamedTuple):
    """Chains that may have zero and discontinuous mentions."""

    chains: list[list[AnyMention]]
    as_spans: Chains
    """What `Document.chains` held for them, which shows whether that has been changed since."""


@dataclass(frozen=True, order=True, slots=True)
class Mention:
    """A phrase in a chain. Ends are exclusive, and `head_char` is where the head word starts."""

    start: int
    end: int
    text: str
    start_char: int
    end_char: int
    head_char: int


@dataclass(frozen=True)
class FileSyntax:
    """The analysis that a file brings with it. Only `--syntax file` reads it."""

    tags: list[str] | None = None
    """A Penn Treebank tag for each word."""
    parse_bits: list[str] | None = None
    """Each word's share of its sentence's tree, as in CoNLL-2012: `(TOP(S(NP*`, `*`, `*))`."""
    entities: list[tuple[int, int, str]] | None = None
    """Named entities as (start, end, label)."""


@dataclass(frozen=True)
class Source:
    """Where a document was read. `rows` lets a writer change the chains and nothing else."""

    path: str
    line: int | None = None
    format: str = ""
    rows: Any = None


@dataclass
class Document:
    """A tokenised text and its coreference chains.

    Chains are kept in one order, whatever order they were given in: mentions by position, chains
    by their first mention.
    """

    name: str
    words: list[str]
    sentence_starts: list[int] = field(default_factory=list)
    """The first word of each sentence. Empty where the source marks no sentence breaks."""
    chains: Chains = field(default_factory=list)
    speakers: list[str | None] | None = None
    """Who says each word; None where that is unknown."""
    genre: str | None = None
    text: str | None = None
    offsets: list[Span] | None = None
    """Where each word starts and ends in `text`."""
    syntax: FileSyntax | None = field(default=None, compare=False, repr=False)
    source: Source | None = field(default=None, compare=False, repr=False)
    corpus: str | None = field(default=None, repr=False)
    """In mixed training data, the name of a corpus whose conventions differ from the main one's."""
    partial: bool = field(default=False, repr=False)
    """Only some mentions are annotated, so that a missing link is no sign of a wrong one."""
    governors: list[int] | None = field(default=None, compare=False, repr=False)
    """The file's dependency tree: the word that each word depends on, or -1."""
    heads: dict[Span, int] | None = field(default=None, compare=False, repr=False)
    """The head word of each mention, as far as the file or the system says."""
    zero_mentions: int = field(default=0, compare=False, repr=False)
    """How many of the file's mentions cover no word, and so are not in `chains`."""
    empty_nodes: list[EmptyNode] = field(default_factory=list, compare=False, repr=False)
    """In the order of the text."""
    node_chains: NodeChains | None = field(default=None, compare=False, repr=False)
    """The chains as CoNLL-U has them. Read them through `whole_chains`."""
    grammar: list[Grammar] | None = field(default=None, compare=False, repr=False)
    """With `governors`, the file's analysis of each word in Universal Dependencies."""

    def __post_init__(self) -> None:
        self.chains = sorted_chains(self.chains)

    def __repr__(self) -> str:
        opening = " ".join(self.words[:20]) or (self.text or "")[:61]
        shown = opening if len(opening) <= 60 else f"{opening[:57]}..."
        counts = f"words={len(self.words)} sentences={len(self.sentence_spans)}"
        return f"<Document {self.name[:100]!r} {counts} chains={len(self.chains)} {shown!r}>"

    @property
    def sentence_spans(self) -> list[Span]:
        """The sentences. A document with no marked breaks is a single one."""
        starts = self.sentence_starts or [0]
        return list(pairwise([*starts, len(self.words)])) if self.words else []

    @property
    def sentences(self) -> list[list[str]]:
        return [self.words[start:end] for start, end in self.sentence_spans]

    @property
    def mention_spans(self) -> list[Span]:
        """Every span that stands in a chain, in text order."""
        return sorted({span for chain in self.chains for span in chain})

    @property
    def whole_chains(self) -> list[list[AnyMention]]:
        """The chains with their zero and discontinuous mentions, to score or write as CoNLL-U."""
        if self.node_chains and self.node_chains.as_spans == self.chains:
            return self.node_chains.chains
        return [[*chain] for chain in self.chains]

    @property
    def zero_spans(self) -> dict[Span, EmptyNode]:
        """For each empty node, the span without words by which a system knows it.

        That is the node's own place between the words, or else the next place that is free.
        """
        spans, place = {}, -1
        for empty in self.empty_nodes:
            word, step = empty.node
            place = min(max(word + (step > 0), place + 1), len(self.words))
            spans[place, place] = empty
        return spans

    @property
    def chains_with_zeros(self) -> Chains:
        """The chains, with each zero mention as one of `zero_spans`."""
        span_of: dict[Node | None, Span] = {one.node: at for at, one in self.zero_spans.items()}

        def spans(chain: list[AnyMention]) -> set[Span]:
            whole = [one for one in chain if isinstance(one, NodeMention)]
            found = {one.span if len(range(*one.span)) else span_of.get(one.head) for one in whole}
            return {*chain, *found} - {*whole, None}  # type: ignore[return-value]

        return sorted_chains(map(spans, self.whole_chains))

    def nodes_of(self, mention: AnyMention) -> tuple[Node, ...]:
        """A span has its words, and the empty nodes between them."""
        if isinstance(mention, NodeMention):
            return mention.nodes
        words = [(word, 0) for word in range(*mention)]
        first, end = (bisect_left(self.empty_nodes, (edge,)) for edge in (words[0], words[-1]))
        return tuple(sorted([*words, *(empty.node for empty in self.empty_nodes[first:end])]))

    def with_chains(self, chains: Iterable[Iterable[Span]]) -> "Document":
        """A copy with these chains, in which any of `zero_spans` becomes a zero mention."""
        chains = sorted_chains(chains)
        zeros = {span: NodeMention((one.node,), one.node) for span, one in self.zero_spans.items()}
        spoken = sorted_chains([span for span in chain if span not in zeros] for chain in chains)
        count, whole = sum(map(len, chains)) - sum(map(len, spoken)), None
        if count:
            whole = NodeChains([[zeros.get(one, one) for one in chain] for chain in chains], spoken)
        return replace(self, chains=spoken, heads=None, zero_mentions=count, node_chains=whole)

    def without_chains(self) -> "Document":
        """The copy that prediction sees. The file's rows go too, since they hold the chains."""
        source = self.source and replace(self.source, rows=None)
        return replace(self.with_chains([]), source=source)


def sorted_chains(chains: Iterable[Iterable[Span]]) -> Chains:
    """Chains in text order, without the empty ones."""
    ordered = (sorted((int(start), int(end)) for start, end in chain) for chain in chains)
    return sorted(chain for chain in ordered if chain)

"""What the word ranker reads and what it learns from: a document's pieces, and labels on its words.

The network never sees a parse. Each mention is stood for by one word, its anchor.
"""

import random
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from corefkit.document import Document, Span
from corefkit.encoder.pieces import Splitter
from corefkit.syntax.tokens import Tokens
from corefkit.systems.ranking.mentions.heads import Heads

_LONGEST_SEGMENT = 1400
"""In pieces. A longer document is learned from in parts, which bounds the memory of a step."""


class Text(Protocol):
    """All that the word ranker needs of a document. `Tokens` have it."""

    @property
    def words(self) -> list[str]: ...
    @property
    def speakers(self) -> list[str | None] | None: ...
    @property
    def paragraph_starts(self) -> list[int]: ...


class SpacedText(NamedTuple):
    """A `Text` that says where its spaces are."""

    words: list[str]
    speakers: list[str | None] | None
    paragraph_starts: list[int]
    spaces: list[bool]


class Script(NamedTuple):
    """A document as the encoder reads it."""

    ids: np.ndarray
    """Its pieces, with a separator before each paragraph and the speaker before each turn."""
    first: np.ndarray
    """Each word's first piece."""
    form: np.ndarray
    """A checksum of each word in lower case."""

    @classmethod
    def of(cls, splitter: Splitter, text: Text) -> "Script":
        spaces = text.spaces if isinstance(text, SpacedText) else None
        pieces, speakers = splitter.split(text.words, spaces), text.speakers or []
        first = np.flatnonzero(pieces.is_first)
        separator = splitter.marks[1]
        before = dict.fromkeys(text.paragraph_starts, separator)
        for word, (last, speaker) in enumerate(pairwise([None, *speakers])):
            if speaker and speaker != last:
                before[word] = [*separator, *splitter.split([speaker, ":"]).ids]
        added = np.zeros(len(first), dtype=int)
        added[list(before)] = [len(ids) for ids in before.values()]
        inserted = [piece for word in sorted(before) for piece in before[word]]
        lower = (word.lower().replace("’", "'") for word in text.words)
        form = [zlib.crc32(word.encode(errors="replace")) for word in lower]
        return cls(
            np.insert(pieces.ids, np.repeat(first, added), inserted),
            first + np.cumsum(added),
            np.array(form, dtype=np.int64),
        )


def anchors(heads: Heads) -> np.ndarray:
    """A mention's head word. That of "Ada and Bo" is "and", so that "Ada" keeps its own.

    This follows D'Oosterlinck et al. (2023).
    """
    tokens, words = heads.tokens, heads.word.copy()
    for row in np.flatnonzero(heads.joined).tolist():
        head = conjunct = words[row]
        while (joiner := tokens.child(conjunct, "cc")) is None or joiner < conjunct:
            following = tokens.child(conjunct, "conj")
            if following is None or following < conjunct:
                joiner = max(conjunct - 1, head)  # A list with no conjunction has its last comma.
                break
            conjunct = following
        words[row] = joiner
    return words


@dataclass
class Labels:
    """Each array has one entry a word."""

    chain: np.ndarray
    """The chain of the mention that the word anchors, or -1."""
    has_antecedent: np.ndarray
    asks: np.ndarray
    """The annotation says what its antecedents are, or that it has none."""
    is_unknown: np.ndarray
    """It might corefer with any mention, for all that the annotation says."""
    namesake: np.ndarray
    """The chain that has the same word elsewhere, and that it may therefore be in, or -1."""
    is_mention: np.ndarray
    """1 or 0, or -1 where that is unknown."""
    before: np.ndarray
    after: np.ndarray
    """How many words of its mention stand before and after it, or -1 where that is unknown."""
    scheme: np.ndarray
    """The number of the document's conventions."""
    link_scheme: np.ndarray
    """That of the conventions by which this word was linked."""

    @classmethod
    def of(cls, tokens: Tokens, document: Document, scheme: int, loose: int) -> "Labels":
        """`loose` numbers the conventions of the nouns in partly annotated documents."""
        size, heads = len(tokens), Heads.of_spans(tokens, document.mention_spans)
        words, rows = anchors(heads), heads.rows_of(document.mention_spans)
        anchor_of = {span: words[rows[span]] for span in document.mention_spans}
        whole = cls.of_anchors(document, anchor_of, np.full(size, scheme))
        if not document.partial:
            return whole
        chain_of_word: dict[str, int] = {}
        for number, spans in enumerate(document.chains):
            for span in spans:
                named = [at for at in range(*span) if tokens.tags[at].startswith("NNP")]
                chain_of_word |= {tokens.lower[at]: number for at in (anchor_of[span], *named)}
        chain, marked, unknown = whole.chain, whole.chain >= 0, np.full(size, -1)
        is_pronoun = tokens.codes.has_tag("PRP PRP$")[:size]
        namesake = np.where(marked, -1, [chain_of_word.get(one, -1) for one in tokens.lower])
        is_linked = np.bincount(chain + 1)[chain + 1] > 1
        return cls(
            *(chain, whole.has_antecedent, marked, is_pronoun & ~marked, namesake),
            np.where(marked & is_pronoun, is_linked, -1),
            *(unknown, unknown, whole.scheme, np.where(is_pronoun, scheme, loose)),
        )

    @classmethod
    def of_anchors(
        cls, document: Document, anchor_of: Mapping[Span, int], schemes: np.ndarray
    ) -> "Labels":
        """For a document that is annotated in full. A mention with no anchor is left out."""
        chain, before, after, namesake = np.full((4, len(schemes)), -1)
        for number, spans in enumerate(document.chains):
            for start, end in filter(anchor_of.__contains__, spans):
                word = anchor_of[start, end]
                chain[word], before[word], after[word] = number, word - start, end - 1 - word
        has_antecedent, everywhere = chain >= 0, np.ones(len(schemes), dtype=bool)
        has_antecedent[np.unique(chain, return_index=True)[1]] = False
        return cls(
            *(chain, has_antecedent, everywhere, ~everywhere, namesake, (chain >= 0).astype(int)),
            *(before, after, schemes, schemes),
        )

    def part(self, start: int, end: int) -> "Labels":
        """What the cut takes from a mention, its antecedents or an edge, is not learned from."""
        part = Labels(*(getattr(self, field.name)[start:end] for field in fields(self)))
        is_first = np.zeros(end - start, dtype=bool)
        is_first[np.unique(part.chain, return_index=True)[1]] = True
        word = np.arange(end - start)
        is_whole = (part.before <= word) & (part.after <= word[::-1])
        return replace(
            part,
            asks=part.asks & ~(is_first & part.has_antecedent),
            before=np.where(is_whole, part.before, -1),
        )

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> "Labels":
        return cls(*(np.concatenate([getattr(one, f.name) for one in parts]) for f in fields(cls)))


class Example(NamedTuple):
    script: Script
    labels: Labels

    def segments(self) -> Iterator["Example"]:
        (ids, first, form), count = self.script, -(-len(self.script.ids) // _LONGEST_SEGMENT)
        edges = np.concatenate([[0], first[1:], [len(ids)]])
        cuts = np.linspace(0, len(form), count + 1).astype(int).tolist()
        for start, end in pairwise(cuts):
            pieces = ids[edges[start] : edges[end]]
            script = Script(pieces, first[start:end] - edges[start], form[start:end])
            yield Example(script, self.labels.part(start, end))


def batches(
    examples: Sequence[Example], pieces: int, window: int, seed: int
) -> list[list[Example]]:
    """Segments in groups of about this many pieces. Those of a group need little padding."""

    def width(segment: Example) -> int:
        length = len(segment.script.ids)
        return length // -(-length // window) // 16

    segments = [one for example in examples for one in example.segments() if one.labels.asks.any()]
    random.Random(seed).shuffle(segments)
    groups: list[list[Example]] = []
    size = pieces
    for segment in sorted(segments, key=width):
        if size >= pieces:
            groups.append([])
            size = 0
        groups[-1].append(segment)
        size += len(segment.script.ids)
    return groups

"""A text on its way to prose (`Draft`), and the words that come of it (`Prose`).

Both remember where each character came from, so that offsets slice the text as it was given.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from corefkit.document import Document, Span
from corefkit.syntax.text import PLACEHOLDER, with_text

BREAK = "\n\n"
"""Ends a block, and with it a sentence."""

_LINE = re.compile(r"([^\S\r\n]*(?:>[ \t]*)*)([^\r\n]*)(?:\r\n|[\r\n])?")
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<|]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")


class Literal(NamedTuple):
    """Inline code, a URL or a path: one word of its sentence, whose inside is not read."""

    shown: str
    written: str
    is_code: bool = True


class Change(NamedTuple):
    """Characters of the draft, and what a reader takes them for. Nothing hides them."""

    start: int
    end: int
    text: str | Literal = ""


class Line(NamedTuple):
    start: int
    body_start: int
    body: str
    """The line without its indent, its `>` marks and the white space at its end."""
    depth: int
    """How many `>` marks quote it."""

    @property
    def end(self) -> int:
        return self.body_start + len(self.body)

    @property
    def indent(self) -> int:
        return self.body_start - self.start

    def hidden(self, text: str = "") -> Change:
        return Change(self.body_start, self.end, text)


class Draft:
    def __init__(self, source: str) -> None:
        self.source = self.text = source
        self.starts = np.arange(len(source) + 1, dtype=np.int32)
        self.ends = self.starts + 1
        """Character `i` of `text` stands for `source[starts[i] : ends[i]]`."""
        self.literals: dict[int, Literal] = {}
        """What each placeholder in `text` stands for, by its start in the source."""
        self.locked: list[Span] = []
        """Ranges of the source that are prose, but on whose spelling the markup depends."""
        self.turns: dict[int, str | None] = {}
        """Who has the word from each of these characters of the source on."""
        self._lines: list[Line] = []

    @classmethod
    def joined(cls, source: str, parts: Iterable[tuple[int, "Draft"]]) -> "Draft":
        """One draft of the drafts of a text's passages, each given with its start in the text."""
        whole, pieces = cls(source), []
        starts, ends = [], []
        for shift, part in parts:
            pieces += [part.text, BREAK]
            after = np.full(len(BREAK), len(part.source))
            starts.append(np.append(part.starts[:-1], after) + shift)
            ends.append(np.append(part.ends[:-1], after) + shift)
            whole.literals |= {at + shift: one for at, one in part.literals.items()}
            whole.locked += [(first + shift, last + shift) for first, last in part.locked]
            whole.turns |= {at + shift: who for at, who in part.turns.items()}
        whole.text = "".join(pieces)
        whole.starts = np.concatenate([*starts, whole.starts[-1:]])
        whole.ends = np.concatenate([*ends, whole.ends[-1:]])
        return whole

    def apply(self, changes: Iterable[Change]) -> None:
        """Make the changes. One that lies inside an earlier one is dropped."""
        ordered = sorted(changes, key=lambda one: (one.start, one.end > one.start, -one.end))
        if not ordered:
            return
        pieces, starts, ends, position = [], [], [], 0
        for start, end, text in ordered:
            if start < position and end <= position:
                continue
            start = max(start, position)
            if isinstance(text, Literal):
                self.literals[int(self.starts[start])], text = text, PLACEHOLDER
            pieces += [self.text[position:start], text]
            starts.append(self.starts[position:start])
            ends.append(self.ends[position:start])
            if text:
                starts.append(self.starts[start : start + 1].repeat(len(text)))
                last = self.ends[end - 1 : end] if end > start else self.starts[start : start + 1]
                ends.append(last.repeat(len(text)))
            position = end
        self.text = "".join([*pieces, self.text[position:]])
        self.starts = np.concatenate([*starts, self.starts[position:]])
        self.ends = np.concatenate([*ends, self.ends[position:]])
        self._lines = []

    def in_source(self, start: int, end: int) -> Span:
        return int(self.starts[start]), int(self.ends[end - 1])

    def written(self, start: int, end: int) -> str:
        """The source's spelling of these characters, without any markup between them."""
        ranges = zip(self.starts[start:end].tolist(), self.ends[start:end].tolist(), strict=True)
        return "".join(self.source[first:last] for first, last in dict.fromkeys(ranges))

    def lines(self) -> list[Line]:
        self._lines = self._lines or [
            Line(found.start(), found.start(2), found[2].rstrip(), found[1].count(">"))
            for found in _LINE.finditer(self.text)
            if found[0]
        ]
        return self._lines


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The runs of lines that are not blank and are quoted equally deep."""
    block: list[Line] = []
    for line in lines:
        if block and (not line.body or line.depth != block[-1].depth):
            yield block
            block = []
        if line.body:
            block.append(line)
    if block:
        yield block


def escape(text: str, markup: str) -> str:
    """Text from elsewhere, such as a caller's name for an entity, made safe to insert."""
    if markup == "html":
        return html.escape(text, quote=False)
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", text) if markup == "markdown" else text


@dataclass
class Prose:
    """Two documents with the same number of words. All ranges count words, ends exclusive."""

    document: Document
    """The caller's text, with offsets that slice it."""
    parsed: Document
    """What is parsed: no markup, a blank line after each block, and code spelled as a name."""
    markup: str = "plain"
    literals: frozenset[int] = frozenset()
    """The words that are inline code, URLs or paths. Their spelling and case must be kept."""
    locked: frozenset[int] = frozenset()
    """Other words that must not change, such as the label of a reference link."""
    spellings: dict[int, str] = field(default_factory=dict)
    """The words that the markup spells in its own way, as `AT&amp;T` or with backticks."""
    stand_ins: dict[int, str] = field(default_factory=dict)
    """What spaCy reads in place of the words of `parsed` that it would tag wrongly."""

    @classmethod
    def verbatim(cls, document: Document) -> "Prose":
        """A tokenised document, all of which is prose."""
        return cls(document, document)

    def with_text(self) -> "Prose":
        """The same, with a text made up from the words if none was given."""
        return self.verbatim(with_text(self.document)) if self.document.offsets is None else self

    def for_spacy(self) -> Document:
        words = [self.stand_ins.get(at, word) for at, word in enumerate(self.parsed.words)]
        return replace(self.parsed, words=words) if self.stand_ins else self.parsed

    def space_before(self, word: int) -> str:
        """A space or nothing: what stands between this word and the last for a reader."""
        offsets = self.parsed.offsets or []
        return " " if word and offsets[word - 1][1] < offsets[word][0] else ""

    def plain(self, start: int, end: int) -> str:
        """The words on one line, as a reader sees them."""
        return self._joined(start, end, {})

    def written(self, start: int, end: int) -> str:
        """The words as they may be inserted elsewhere: code stays code, links and emphasis go."""
        return self._joined(start, end, self.spellings)

    def can_replace(self, start: int, end: int) -> bool:
        """Whether the words' characters can be replaced at one go, touching nothing but prose."""
        if any(word in self.literals or word in self.locked for word in range(start, end)):
            return False
        text, offsets = self.document.text or "", self.document.offsets or []
        source = text[offsets[start][0] : offsets[end - 1][1]]
        return source.split() == self.written(start, end).split()

    def _joined(self, start: int, end: int, spellings: dict[int, str]) -> str:
        words = self.document.words
        return "".join(
            self.space_before(word) * (word > start) + spellings.get(word, words[word])
            for word in range(start, end)
        )

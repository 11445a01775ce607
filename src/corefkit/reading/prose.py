"""The prose of a text, word by word, and where each word stands in the text as it was given."""

import html
import re
from dataclasses import dataclass, field, replace

from corefkit.document import Document
from corefkit.syntax.text import with_text

_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<|]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")


def escape(text: str, markup: str) -> str:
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

    def escape(self, text: str) -> str:
        """Text from elsewhere, such as a caller's name for an entity, made safe to insert."""
        return escape(text, self.markup)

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

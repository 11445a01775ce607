"""A text on its way to prose, which remembers where each of its characters came from."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from corefkit.syntax.text import PLACEHOLDER

BREAK = "\n\n"
"""Ends a block, and with it a sentence."""

NEWLINE = re.compile(r"\r\n|[\r\n]")
_LINE = re.compile(r"([^\S\r\n]*(?:>[ \t]*)*)([^\r\n]*)(?:\r\n|[\r\n])?")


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


class Draft:
    def __init__(self, source: str) -> None:
        self.source = self.text = source
        self.starts = np.arange(len(source) + 1, dtype=np.int32)
        self.ends = self.starts + 1
        """Character `i` of `text` stands for `source[starts[i] : ends[i]]`."""
        self.literals: dict[int, Literal] = {}
        """What each placeholder in `text` stands for, by its start in the source."""
        self.locked: list[tuple[int, int]] = []
        """Ranges of the source that are prose, but on whose spelling the markup depends."""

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

    def written(self, start: int, end: int) -> str:
        """The source's spelling of these characters, without any markup between them."""
        ranges = zip(self.starts[start:end].tolist(), self.ends[start:end].tolist(), strict=True)
        return "".join(self.source[first:last] for first, last in dict.fromkeys(ranges))

    def lines(self) -> list[Line]:
        return [
            Line(found.start(), found.start(2), found[2].rstrip(), found[1].count(">"))
            for found in _LINE.finditer(self.text)
            if found[0]
        ]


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

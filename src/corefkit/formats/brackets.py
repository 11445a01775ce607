"""Chains as brackets on words, such as `(3`, `3)` and `(3)`: the notation of CoNLL and CoNLL-U."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from corefkit.document import Chains, Document, Span
from corefkit.formats.reading import FileRows, Findings, Reading
from corefkit.formats.text import MAX_NESTING, MAX_SENTENCE_WORDS

_BRACKET = re.compile(r"\|?(\(?)([^()|]+)(\)?)")


class Bracket(NamedTuple):
    opens: bool
    label: str
    closes: bool

    def __str__(self) -> str:
        return "(" * self.opens + self.label + ")" * self.closes


def parse_brackets(cell: str) -> list[Bracket] | None:
    """The brackets of one word, with or without `|` between them; None if it is anything else."""
    brackets = []
    position = 0
    while position < len(cell):
        found = _BRACKET.match(cell, position)
        if not found or not (found[1] or found[3]):
            return None
        brackets.append(Bracket(bool(found[1]), found[2], bool(found[3])))
        position = found.end()
    return brackets or None


class BracketMatcher:
    """Pairs brackets into spans. A closing bracket ends the latest open mention of its chain."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._spans: dict[str, list[Span]] = {}
        self._open: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._depth = 0

    def is_open(self, label: str) -> bool:
        return bool(self._open.get(label))

    def add(self, bracket: Bracket, start: int, end: int, line: int) -> Span | None:
        """Take a bracket on the words from `start` to `end`. Gives the span that it completes."""
        spans = self._spans.setdefault(bracket.label, [])
        waiting = self._open[bracket.label]
        if bracket.opens:
            waiting.append((start, line))
            self._depth += 1
            if self._depth > MAX_NESTING:
                raise self._reading.too_deep(line, "mentions")
        if bracket.closes and waiting:
            spans.append((waiting.pop()[0], end))
            self._depth -= 1
            return spans[-1]
        if bracket.closes:
            self._reading.refuse(
                line,
                f"a mention of chain {bracket.label} is closed here but was never opened. "
                f"Add `({bracket.label}` to its first word, or remove `{bracket.label})`.",
            )
        return None

    def finish(self) -> dict[str, list[Span]]:
        """Each label's spans, in the order in which the labels first appear."""
        unclosed = [(line, label) for label, stack in self._open.items() for _, line in stack]
        for line, label in sorted(unclosed):
            self._reading.refuse(
                line,
                f"a mention of chain {label} is opened here but never closed. Add `{label})` to "
                "its last word, and check that the file is not cut short.",
            )
        return self._spans


class Mark(NamedTuple):
    """One end of a mention, or both, to be written on a word."""

    chain: int
    span: Span
    opens: bool
    closes: bool


def marks_by_word(chains: Chains, cut: dict[Span, int] | None = None) -> dict[int, list[Mark]]:
    """The brackets to write on each word, in an order that nests. `cut` ends some spans early."""
    mentions = [
        (span, min(span[1], cut[span]) if cut else span[1], number)
        for number, chain in enumerate(chains)
        for span in chain
    ]
    mentions.sort(key=lambda mention: (mention[0][0], -mention[0][1]))
    marks = defaultdict(list)
    for span, end, number in mentions:
        marks[span[0]].append(Mark(number, span, True, end - span[0] == 1))
    for span, end, number in reversed(mentions):
        if end - span[0] > 1:
            marks[end - 1].append(Mark(number, span, False, True))
    return dict(marks)


def nesting_chains(document: Document, findings: Findings) -> Chains:
    chains = [list(nesting_spans(chain)) for chain in document.chains]
    findings.note(
        document.name,
        "brackets cannot hold two mentions of one chain that cross, so the later one is left "
        "out; the jsonl format keeps both",
        sum(map(len, document.chains)) - sum(map(len, chains)),
    )
    return chains


def nesting_spans(chain: list[Span]) -> Iterator[Span]:
    """The spans, without each one that crosses an earlier one."""
    open_ends: list[int] = []
    for start, end in sorted(chain, key=lambda span: (span[0], -span[1])):
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if not open_ends or end <= open_ends[-1]:
            open_ends.append(end)
            yield start, end


Rows = TypeVar("Rows", bound=FileRows)

_BREAKS_A_ROW = re.compile(r"[\t\r\n\0]|^\s|\s$|^$")
_LONG_SENTENCE = 200


def own_rows(document: Document, kind: type[Rows]) -> Rows | None:
    """The rows that the document was read from, if they are of this format and still fit it."""
    rows = document.source.rows if document.source else None
    fits = isinstance(rows, kind) and len(rows.word_rows) == len(document.words)
    return rows if fits else None


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :] or "\n"


def whole_lines(rows: FileRows) -> list[str]:
    *lines, last = rows.lines
    return [*lines, last if last.endswith(("\n", "\r")) else last + line_end(rows.lines[0])]


def as_cell(value: str, document: Document, findings: Findings) -> str:
    cell = _BREAKS_A_ROW.sub("_", value)
    if cell != value:
        findings.note(
            document.name,
            "a column cannot hold a tab, a line break or a bare space, so `_` is written for it; "
            "the jsonl format keeps it",
        )
    return cell


def sentences_to_write(document: Document, findings: Findings) -> list[Span]:
    """The sentences. A text with no breaks is cut only so far that it can be read back."""
    count = len(document.words)
    if document.sentence_starts or count <= _LONG_SENTENCE:
        return document.sentence_spans
    step = MAX_SENTENCE_WORDS
    findings.note(
        document.name,
        f"the input marks no sentence breaks, so up to {step:,} words are written as one sentence",
    )
    return [(start, min(start + step, count)) for start in range(0, count, step)]

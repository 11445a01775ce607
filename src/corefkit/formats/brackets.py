"""What the column formats share: chains as brackets on words, `(3` and `3)`, and their rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from corefkit.document import Document, Span
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.text import MAX_NESTING, MAX_SENTENCE_WORDS

_BRACKET = re.compile(r"\|?(\(?)([^()|]+)(\)?)")
_BRACKETS = re.compile(f"(?>{_BRACKET.pattern})+")
_BREAKS_A_ROW = re.compile(r"[\t\r\n\0]|^\s|\s$|^$")
_LONG_SENTENCE = 200
_CROSSING = (
    "these brackets cannot hold two mentions that cross, so the later one is left out; the jsonl "
    "format keeps both"
)


class Bracket(NamedTuple):
    opens: bool
    label: str
    closes: bool
    chain: str = ""
    """Empty in a notation whose closing brackets name no chain."""
    at: int = 0
    line: int = 0

    def __str__(self) -> str:
        return "(" * self.opens + self.label + ")" * self.closes


def parse_brackets(cell: str) -> list[Bracket] | None:
    """The brackets of one word, with or without `|` between them; None if it is anything else."""
    found = _BRACKET.findall(cell) if _BRACKETS.fullmatch(cell) else []
    brackets = [Bracket(bool(opens), label, bool(closes)) for opens, label, closes in found]
    return brackets if brackets and all(one.opens or one.closes for one in brackets) else None


def pair_brackets(
    brackets: Iterable[Bracket], reading: Reading, lone: Callable[[Bracket], object] | None = None
) -> list[tuple[Bracket, Bracket]]:
    """Each opening bracket, in order, with the closing one of its chain that nests with it.

    A bracket without a partner is refused, unless `lone` is given to deal with it.
    """

    def refuse(one: Bracket) -> None:
        problem = "opened here but never closed" if one.opens else "closed here but never opened"
        reading.refuse(
            one.line,
            f"a mention{one.chain and f' of chain {one.chain}'} is {problem}. Add the other "
            "bracket or remove this one, and check that the file is not cut short.",
        )

    openings: list[Bracket] = []
    closings: dict[int, Bracket] = {}
    waiting: dict[str, list[int]] = defaultdict(list)
    for bracket in brackets:
        if bracket.opens:
            waiting[bracket.chain].append(len(openings))
            openings.append(bracket)
            depth = len(openings) - len(closings)
            reading.limit(bracket.line, depth, MAX_NESTING, "nested mentions")
        if bracket.closes and waiting[bracket.chain]:
            closings[waiting[bracket.chain].pop()] = bracket
        elif bracket.closes:
            (lone or refuse)(bracket)
    for number in sorted(set(range(len(openings))).difference(closings)):
        (lone or refuse)(openings[number])
    return [(openings[number], closings[number]) for number in sorted(closings)]


def brackets_by_word(
    mentions: Iterable[tuple[Span, str, str]], cut: Mapping[Span, int] | None = None
) -> dict[int, list[Bracket]]:
    """The brackets to write on each word, in an order that nests. `cut` ends some spans early.

    Each mention is its span, its chain's label, and the label of its opening bracket.
    """
    ordered = sorted(mentions, key=lambda mention: (mention[0][0], -mention[0][1]))
    brackets: dict[int, list[Bracket]] = defaultdict(list)
    closings = []
    for span, chain, opening in ordered:
        first, last = span[0], (cut[span] if cut else span[1]) - 1
        brackets[first].append(Bracket(True, opening, first == last))
        closings += [(last, chain)] if first < last else []
    for last, chain in reversed(closings):
        brackets[last].append(Bracket(False, chain, True))
    return dict(brackets)


def nesting_spans(spans: Iterable[Span], document: Document, findings: Findings) -> Iterator[Span]:
    """The spans, without each one that crosses an earlier one."""
    open_ends: list[int] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if not open_ends or end <= open_ends[-1]:
            open_ends.append(end)
            yield start, end
        else:
            findings.note(document.name, _CROSSING)


@dataclass
class FileRows:
    """A document's lines as the file has them, so that a writer can change only the chains."""

    name: str
    lines: list[str]
    word_rows: list[int]
    """Which of the lines holds each word."""


Rows = TypeVar("Rows", bound=FileRows)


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


def as_cell(value: str, document: Document, findings: Findings, spaces: bool = True) -> str:
    """`spaces` is false for a format whose readers split a row at any white space."""
    cell = _BREAKS_A_ROW.sub("_", value if spaces else re.sub(r"\s", "_", value))
    if cell != value:
        findings.note(
            document.name,
            "a column cannot hold a tab, a line break or this space, so `_` is written for it; "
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

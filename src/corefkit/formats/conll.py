"""Reading CoNLL-2012 in its flavours: OntoNotes, LitBank, GUM's three columns, no header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from corefkit.document import Document, Source, Span
from corefkit.formats.brackets import Bracket, BracketMatcher, parse_brackets
from corefkit.formats.conll_syntax import file_syntax
from corefkit.formats.names import UNKNOWN, known_speakers, unescape, with_part
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.text import Line

BEGIN = re.compile(r"\s*#\s*begin\s+document\b(.*)", re.IGNORECASE)
END = re.compile(r"\s*#\s*end\s+document\b", re.IGNORECASE)
PADDING = " \t\r\n"
_PART = re.compile(r"\bpart[ \t]+([0-9]+)$", re.IGNORECASE)
_CELL = re.compile(r"[^ \t\r\n]+")
ENTITY_TAG = re.compile(r"[BIESLU]-[A-Za-z_]+")
_PLAIN_BRACKETS = re.compile(r"\([0-9][0-9()|]*")
_TAG, _PARSE_BIT, _SPEAKER, _ENTITY = 4, 5, 9, 10


@dataclass(frozen=True)
class ConllRows:
    """A document's lines as the file has them."""

    name: str
    lines: list[str]
    word_rows: list[int]
    """Which of the lines holds each word."""
    empty_cells: frozenset[int]
    """The words whose coreference cell is empty or absent."""


class _Row(NamedTuple):
    line: Line
    cells: list[str]


class _Layout(NamedTuple):
    """Which columns hold the word's number and the word. Coreference is always the last."""

    number: int | None
    word: int

    def fits(self, cells: list[str]) -> bool:
        # Three cells that start with a name are a longer row cut short.
        if len(cells) <= self.word + (self is _NAMED):
            return False
        if self.number is None:
            return True
        return is_number(cells[self.number]) and (self is not _FULL or is_number(cells[1]))


_FULL = _Layout(2, 3)  # name, part, number, word, ...
_NAMED = _Layout(1, 2)  # name, number, word, ...
_NUMBERED = _Layout(0, 1)  # number, word, ...
_BARE = _Layout(None, 0)  # word or name, coreference


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    for block in _blocks(lines, reading):
        for part in _parts(block):
            with reading.findings.carrying_on():
                yield _document(part, reading)


def is_number(cell: str) -> bool:
    return cell.isascii() and cell.isdigit() and len(cell) < 16


def split_cells(text: str) -> list[str]:
    """A row's cells, or none for a comment. Between tabs, a word may have a space in it."""
    # Of all white space, only the plain space is printable. Most rows take the quick way.
    plain = text.rstrip("\r\n").replace("\t", " ").isprintable()
    cells = text.split() if plain or text.isspace() else _CELL.findall(text)
    if cells and cells[0].startswith("#") and not (len(cells) == 2 and is_coreference(cells[1])):
        return []
    if " " in text and "\t" in text:
        tabbed = [cell for piece in text.split("\t") if (cell := piece.strip(PADDING))]
        numbered = _FULL.fits(tabbed) or (len(tabbed) == 3 and is_number(tabbed[0]))
        if numbered and " " not in tabbed[-1]:
            return tabbed
    return cells


def is_coreference(cell: str) -> bool:
    return cell in UNKNOWN or _brackets(cell) is not None


def _brackets(cell: str) -> list[Bracket] | None:
    """Chains are numbers, or GUM's `person-4`. `(PERSON)` and `(ARG0*` belong to other columns."""
    brackets = None if "*" in cell else parse_brackets(cell)
    if brackets and all(any(map(str.isdigit, bracket.label)) for bracket in brackets):
        return brackets
    return None


def _blocks(lines: Iterable[Line], reading: Reading) -> Iterator[list[Line]]:
    """Cut the file at its `#begin` and `#end` lines. Comments between stay with a neighbour."""
    block: list[Line] = []
    started = ended = False
    for line in lines:
        text = line.text.lstrip()
        begins = text.startswith("#") and bool(BEGIN.match(text))
        is_row = bool(text) and (not text.startswith("#") or bool(split_cells(text)))
        if (begins and started) or (is_row and ended):
            yield block
            block, ended = [], False
        reading.keep(block, line)
        started = started or begins or is_row
        ended = ended or (started and text.startswith("#") and bool(END.match(text)))
    if started:
        yield block


def _parts(block: list[Line]) -> Iterator[list[_Row]]:
    """Where `#begin` or `#end` is missing, the name and part columns tell documents apart."""
    rows = [_Row(line, split_cells(line.text)) for line in block]
    others = [row.line.text for row in rows if not row.cells]
    start = 0
    has_header = any(map(BEGIN.match, others))
    bounded = has_header and any(map(END.match, others))
    if not bounded and _layout([row for row in rows if row.cells]) is _FULL:
        # Under a header, the first column may change within a document.
        columns = slice(1, 2) if has_header else slice(0, 2)
        keys = [(at, row.cells[columns]) for at, row in enumerate(rows) if _FULL.fits(row.cells)]
        for (_, earlier), (at, key) in pairwise(keys):
            if key != earlier:
                yield rows[start:at]
                start = at
    yield rows[start:]


def _layout(rows: list[_Row]) -> _Layout:
    """The layout that most rows fit, so that a damaged row is blamed and not its neighbours."""
    sample = [row.cells for row in rows[:50]]
    for layout in (_FULL, _NUMBERED, _NAMED):
        if 2 * sum(map(layout.fits, sample)) > len(sample):
            return layout
    return _BARE


def _document(block: list[_Row], reading: Reading) -> Document:
    rows = [row for row in block if row.cells]
    layout = _layout(rows)
    _refuse_other_kinds(rows, layout, reading)
    _check_rows(rows, layout, reading)
    name = _name(block, rows, layout, reading)
    word_rows = [at for at, row in enumerate(block) if row.cells]
    word_lines = [row.line.number for row in rows]
    lines = [row.line.text for row in block]
    empty_cells = _empty_cells(rows, layout)
    only_words = layout is _BARE and bool(empty_cells)
    # Every row now has its coreference cell last, so that the others can be counted.
    rows = [
        _Row(row.line, [*row.cells, ""]) if at in empty_cells else row
        for at, row in enumerate(rows)
    ]
    starts = _sentence_starts(rows, layout, block, word_rows)
    _check_widths(rows, starts, reading)
    document = Document(
        name,
        _words(rows, layout),
        [] if layout is _NUMBERED and len(starts) == 1 else starts,
        source=Source(
            str(reading.path),
            next(row.line.number for row in block if row.line.text.strip()),
            "conll",
            # Words alone are no rows to keep: with one more column, they might read otherwise.
            None if only_words else ConllRows(name, lines, word_rows, empty_cells),
        ),
    )
    if layout is _FULL:
        document.speakers = known_speakers(_column(rows, _SPEAKER))
        tags, bits, entities = (_column(rows, column) for column in (_TAG, _PARSE_BIT, _ENTITY))
        document.syntax = file_syntax(tags, bits, entities, word_lines, reading)
        _note_joined_parts(rows, len(starts), reading)
    chains = list(_chains(rows, reading))
    if empty_cells or not chains:  # Otherwise the count of columns has shown any stray cell.
        _refuse_misplaced_chains(rows, layout, reading)
    return reading.finish(document, chains, word_lines)


def _note_joined_parts(rows: list[_Row], sentences: int, reading: Reading) -> None:
    changes = [row for earlier, row in pairwise(rows) if row.cells[1] != earlier.cells[1]]
    if 0 < len(changes) < sentences - 1:  # Some tools count sentences in this column.
        reading.note(
            changes[0].line.number,
            "the part number changes between one #begin and its #end, and the parts are read as "
            "one document",
        )


def _refuse_misplaced_chains(rows: list[_Row], layout: _Layout, reading: Reading) -> None:
    for line, cells in (row for row in rows if "(" in row.line.text):
        for cell in cells[layout.word + 1 : -1]:
            if _PLAIN_BRACKETS.fullmatch(cell):
                raise reading.error(
                    line.number,
                    f"{quoted(cell)} looks like coreference, but stands before the last column. "
                    "Remove the columns after it, or join the brackets with `|`.",
                )


def _refuse_other_kinds(rows: list[_Row], layout: _Layout, reading: Reading) -> None:
    last_cells = {row.cells[-1] for row in rows}
    if rows and (
        rows[0].cells[0].upper() == "-DOCSTART-"
        or all(cell == "O" or ENTITY_TAG.fullmatch(cell) for cell in last_cells)
    ):
        raise reading.error(
            rows[0].line.number,
            "this is a named-entity file in the style of CoNLL-2003, with no coreference column. "
            "Use a CoNLL-2012 file, whose last column has brackets such as (3) or `-`.",
        )
    if rows and all("[WORD]" in row.cells[layout.word : layout.word + 1] for row in rows):
        raise reading.error(
            rows[0].line.number,
            "this is an OntoNotes skeleton file, with [WORD] in place of every word. Fill the "
            "words in from OntoNotes 5.0 (LDC2013T19) with the shared task's skeleton2conll.sh, "
            "and use the *_conll files that it writes.",
        )


def _check_rows(rows: list[_Row], layout: _Layout, reading: Reading) -> None:
    for row in rows:
        if not layout.fits(row.cells) or (layout is _BARE and len(row.cells) > 2):
            raise reading.error(
                row.line.number,
                f"{quoted(row.line.text.strip())} is not a CoNLL-2012 row. Expected the name, "
                "part, word number and word (or number and word alone) with coreference last, "
                "between tabs or spaces. Mend the row, or start it with # if it is a comment.",
            )


def _name(block: list[_Row], rows: list[_Row], layout: _Layout, reading: Reading) -> str:
    headers = (BEGIN.match(row.line.text) for row in block if not row.cells)
    title = next((found[1].strip() for found in headers if found), "")
    part = _PART.search(title)
    name = (title[: part.start()] if part else title).rstrip("; \t")
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1].strip()
    if name:
        return with_part(name, part[1]) if part else name
    if rows and layout is _FULL:
        return with_part(*rows[0].cells[:2])
    return rows[0].cells[0] if rows and layout is _NAMED else reading.next_name()


def _empty_cells(rows: list[_Row], layout: _Layout) -> frozenset[int]:
    """The words with nothing in the coreference column, which splitting a row cannot show."""
    last_cells = {row.cells[-1] for row in rows}
    bracketed = {cell for cell in last_cells if _brackets(cell)}
    if any("*" in cell for cell in last_cells) and not (bracketed or last_cells & UNKNOWN):
        return frozenset(range(len(rows)))  # The rows end at OntoNotes' entities or arguments.
    least = 1 if layout is _BARE and all(map(is_coreference, last_cells)) else layout.word + 2
    marked = [row.cells[-1] in bracketed and len(row.cells) >= least for row in rows]
    marked_widths = [len(row.cells) for row, mark in zip(rows, marked, strict=True) if mark]
    plain = {at: row for at, row in enumerate(rows) if not marked[at]}
    plain_width = max((len(row.cells) for row in plain.values()), default=0)
    tab_last = {at for at, row in plain.items() if _ends_in_tab(row)}
    tabs_show_cells = tab_last == plain.keys() and "-" not in last_cells
    if marked_widths:
        marked_rows = (row for at, row in enumerate(rows) if marked[at])
        tabs_show_cells = tabs_show_cells and not any(map(_ends_in_tab, marked_rows))
        always_empty = plain_width < min(marked_widths) or (tabs_show_cells and plain_width > least)
    else:
        always_empty = plain_width < least or tabs_show_cells
    if always_empty:  # As in LitBank, whose last tab an editor may have trimmed.
        return frozenset(plain)
    return frozenset(at for at in tab_last if len(rows[at].cells) < least)


def _ends_in_tab(row: _Row) -> bool:
    return row.line.text.rstrip(" \r\n").endswith("\t")


def _sentence_starts(
    rows: list[_Row], layout: _Layout, block: list[_Row], word_rows: list[int]
) -> list[int]:
    """Word numbers that start again are surer than blank lines, which stray or get lost."""
    if not rows:
        return []
    counts_on = False
    if layout.number is not None:
        numbers = [int(row.cells[layout.number]) for row in rows]
        jumps = [at for at in range(1, len(rows)) if numbers[at] != numbers[at - 1] + 1]
        if 0 < len(jumps) < len(rows) - 1 and all(numbers[at] == numbers[0] for at in jumps):
            return [0, *jumps]
        counts_on = not jumps
        if counts_on and "".join(_column(rows, _PARSE_BIT)).count("(TOP") == 1:
            return [0]
    after_blank = [
        at
        for at, (earlier, later) in enumerate(pairwise(word_rows), 1)
        if any(not row.line.text.strip() for row in block[earlier + 1 : later])
    ]
    if counts_on and len(after_blank) == len(rows) - 1 > 1:
        return [0]  # Double-spaced.
    return [0, *after_blank]


def _check_widths(rows: list[_Row], starts: list[int], reading: Reading) -> None:
    """The columns vary between sentences. Within one, a difference means a lost or split cell."""
    for start, end in pairwise([*starts, len(rows)]):
        [(usual, _)] = Counter(len(row.cells) for row in rows[start:end]).most_common(1)
        for row in rows[start:end]:
            if len(row.cells) != usual:
                reading.refuse(
                    row.line.number,
                    f"the row has {len(row.cells)} columns where its sentence has {usual}. Look "
                    "for a missing cell, a space inside a cell, or a file that is cut short.",
                )


def _words(rows: list[_Row], layout: _Layout) -> list[str]:
    words = [unescape(word) for word in _column(rows, layout.word)]
    if layout is _BARE and len(words) > 1 and len(set(words)) == 1:
        return ["_"] * len(words)  # The column names the document: there are no words.
    return words


def _column(rows: list[_Row], column: int) -> list[str]:
    return [cells[column] if column + 1 < len(cells) else "_" for _, cells in rows]


def _chains(rows: list[_Row], reading: Reading) -> Iterable[list[Span]]:
    matcher = BracketMatcher(reading)
    for at, (line, cells) in enumerate(rows):
        if cells[-1] in UNKNOWN:
            continue
        brackets = _brackets(cells[-1])
        if brackets is None:
            reading.refuse(
                line.number,
                f"the last column holds {quoted(cells[-1])}, which is not coreference. Expected "
                "`-`, or brackets such as `(3`, `3)` or `(3)|(4`.",
            )
        for bracket in brackets or []:
            matcher.add(bracket._replace(label=_chain_id(bracket.label)), at, at + 1, line.number)
    return matcher.finish().values()


def _chain_id(label: str) -> str:
    """GUM writes `person-4-Name`, and not every mention of the chain need give the name."""
    fields = label.split("-")
    return "-".join(fields[:2]) if fields[0].isalpha() and len(fields) > 2 else label

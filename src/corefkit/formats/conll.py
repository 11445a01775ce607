"""CoNLL-2012 and the layouts that go by its name: OntoNotes, LitBank, GUM, CRAFT, ECB+.

A document is written in its file's own rows where there are some, else in twelve plain columns.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from string import ascii_letters
from typing import NamedTuple

from corefkit.document import Document, FileSyntax, Span
from corefkit.errors import InputError
from corefkit.formats.brackets import (
    Bracket,
    FileRows,
    as_cell,
    brackets_by_word,
    line_end,
    nesting_spans,
    own_rows,
    pair_brackets,
    parse_brackets,
    sentences_to_write,
    whole_lines,
)
from corefkit.formats.conllu import DEPREL, UPOS, tree_of
from corefkit.formats.names import PADDING, UNKNOWN, is_number, split_part, unescape, with_part
from corefkit.formats.reading import DISCONTINUOUS, Findings, Reading, quoted, starts_of
from corefkit.formats.text import MAX_NESTING, Line

_CELL = re.compile(r"[^ \t\r\n]+")
_ROWS_SAMPLED = 50
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")
_DIALECTS = (
    (re.compile(r"(?<![^(|)])([0-9]+)\*"), r"\1"),  # GICoref stars some mentions: `(1*)`.
    (re.compile(r"(?<=\))_(?=.)|(?<=.)_(?=\()"), "|"),  # SACR joins brackets with `_`: `3)_2)`.
)
BEGIN = re.compile(r"\s*#\s*begin\s+document\b(.*)", re.IGNORECASE)
END = re.compile(r"\s*#\s*end\s+document\b", re.IGNORECASE)
_PART = re.compile(r"\bpart[ \t]+(-?[0-9]+)$", re.IGNORECASE)
_ENTITY_TAG = re.compile(r"[BIESLU]-[A-Za-z_]+")
_PLAIN_BRACKETS = re.compile(r"\([0-9][0-9()|]*")
_NUMBER_AND_LETTERS = re.compile(r"[0-9]+[A-Za-z]*")
_ENTITY_BIT = re.compile(r"\(([^()*]+)|\)")
_EXPECTED = (
    "Expected CoNLL-2012 rows between tabs or spaces: the document's name, its part, the word's "
    "number and the word (or these two alone), with brackets such as `(3`, `3)` or `-` last."
)
_TAG, _PARSE_BIT, _SPEAKER, _ENTITY = 4, 5, 9, 10


class Row(NamedTuple):
    line: Line
    cells: list[str]


class Layout(NamedTuple):
    """Which column holds what, counted from 0. Coreference is always the last."""

    fewest_cells: int
    word: int
    number: int | None = None
    name: int | None = None
    part: int | None = None
    flag: int | None = None
    """A column of True and False."""
    sentence: slice | None = None
    """The columns that change from one sentence to the next."""

    def fits(self, cells: list[str]) -> bool:
        return (
            len(cells) >= self.fewest_cells
            and (self.number is None or is_number(cells[self.number]))
            and (self.part is None or is_number(cells[self.part].removeprefix("-")))
            and (self.flag is None or cells[self.flag].lower() in ("true", "false"))
        )


ECB = Layout(7, sentence=slice(2, 4), number=4, word=5, flag=6)
ONTONOTES = Layout(4, name=0, part=1, number=2, word=3)
DEPENDENCIES = Layout(10, number=0, word=1)
GUM = Layout(2, number=0, word=1)
NAME_FIRST = Layout(4, name=0, number=1, word=2)
WORDS_ONLY = Layout(1, word=0)
LAYOUTS = (ECB, ONTONOTES, DEPENDENCIES, GUM, NAME_FIRST)
"""In the order in which they are tried. `WORDS_ONLY` takes whatever fits none."""


def layout_of(rows: list[Row]) -> Layout:
    """The layout that most rows fit, so that a damaged row is blamed and not its neighbours."""
    sample = [row.cells for row in rows[:_ROWS_SAMPLED]]
    fitting = (layout for layout in LAYOUTS if 2 * sum(map(layout.fits, sample)) > len(sample))
    return next(fitting, WORDS_ONLY)


def split_cells(text: str) -> list[str]:
    """A row's cells, or none if it has no word. Between tabs, a word may have a space in it."""
    # str.split is quicker than the pattern, but would also split a word at a no-break space.
    plain = text.rstrip("\r\n").replace("\t", " ").isprintable()
    cells = text.split() if plain or text.isspace() else _CELL.findall(text)
    if cells and cells[0].startswith("#") and not (len(cells) == 2 and is_coreference(cells[1])):
        return []
    if len(cells) >= DEPENDENCIES.fewest_cells and _is_range_or_empty_node(cells):
        return []
    if ECB.fits(tabbed := text.strip(PADDING).split("\t")) and len(tabbed) == ECB.fewest_cells + 1:
        return [cell.strip(PADDING) or "_" for cell in tabbed]  # ECB+ has words of white space.
    if " " in text and "\t" in text:
        tabbed = [cell for piece in text.split("\t") if (cell := piece.strip(PADDING))]
        numbered = ONTONOTES.fits(tabbed) or (len(tabbed) > 2 and GUM.fits(tabbed))
        if numbered and " " not in tabbed[-1]:
            return tabbed
    return cells


def _is_range_or_empty_node(cells: list[str]) -> bool:
    """One that carries a bracket stays a row, so that it is refused and not lost."""
    numbered = _NO_WORD.fullmatch(cells[0]) and not ONTONOTES.fits(cells)
    return bool(numbered) and cells[-1] in UNKNOWN


def is_coreference(cell: str) -> bool:
    return cell in UNKNOWN or chain_brackets(cell) is not None


def chain_brackets(cell: str) -> list[Bracket] | None:
    """Chains are numbers, or GUM's `person-4`. `(PERSON)` and `(ARG0*` belong to other columns."""
    if "*" in cell or "_" in cell:
        for dialect, usual in _DIALECTS:
            cell = dialect.sub(usual, cell)
    brackets = None if "*" in cell else parse_brackets(cell)
    if brackets and all(any(map(str.isdigit, bracket.label)) for bracket in brackets):
        return brackets
    return None


def _empty_cells(rows: list[Row], layout: Layout) -> frozenset[int]:
    """The words with nothing in the coreference column, which splitting a row cannot show."""
    last_cells = {row.cells[-1] for row in rows}
    bracketed = {cell for cell in last_cells if chain_brackets(cell)}
    if any("*" in cell for cell in last_cells) and not (bracketed or last_cells & UNKNOWN):
        return frozenset(range(len(rows)))  # The rows end at OntoNotes' entities or arguments.
    no_words = layout is WORDS_ONLY and all(map(is_coreference, last_cells))
    whole = 1 if no_words else layout.word + 2  # The width of a row with a coreference cell.
    is_marked = [row.cells[-1] in bracketed and len(row.cells) >= whole for row in rows]
    marked = [row for row, mark in zip(rows, is_marked, strict=True) if mark]
    plain = {at: row for at, row in enumerate(rows) if not is_marked[at]}
    plain_width = max((len(row.cells) for row in plain.values()), default=0)
    tab_last = {at for at, row in plain.items() if _ends_in_tab(row)}
    # LitBank leaves the cell empty after a last tab. Where an editor has trimmed that tab, the
    # rows without brackets are the narrower ones.
    by_tabs = tab_last == plain.keys() and "-" not in last_cells
    if marked:
        by_tabs = by_tabs and plain_width > whole and not any(map(_ends_in_tab, marked))
    if by_tabs or plain_width < min((len(row.cells) for row in marked), default=whole):
        return frozenset(plain)
    return frozenset(at for at in tab_last if len(rows[at].cells) < whole)


def _ends_in_tab(row: Row) -> bool:
    return row.line.text.rstrip(" \r\n").endswith("\t")


@dataclass
class ConllRows(FileRows):
    empty_cells: frozenset[int]
    """The words whose coreference cell is empty or absent."""


def read(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    for block in _blocks(lines, reading):
        with reading.findings.carrying_on():
            for part in _parts(block, reading):
                with reading.findings.carrying_on():
                    yield _document(part, reading)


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


def _parts(block: list[Line], reading: Reading) -> Iterator[list[Row]]:
    """Where `#begin` or `#end` is missing, the name and part columns tell documents apart."""
    rows = [Row(line, split_cells(line.text)) for line in block]
    others = [row.line.text for row in rows if not row.cells]
    start = 0
    has_header = any(map(BEGIN.match, others))
    bounded = has_header and any(map(END.match, others))
    filled = [row for row in rows if row.cells]
    layout = layout_of(filled)
    _refuse_unknown_layout(filled[:_ROWS_SAMPLED], layout, reading)
    if not bounded and layout.part is not None:
        # Under a header, the first column may change within a document.
        columns = slice(1, 2) if has_header else slice(0, 2)
        keys = [(at, row.cells[columns]) for at, row in enumerate(rows) if layout.fits(row.cells)]
        for (_, earlier), (at, key) in pairwise(keys):
            if key != earlier:
                yield rows[start:at]
                start = at
    yield rows[start:]


def _refuse_unknown_layout(rows: list[Row], layout: Layout, reading: Reading) -> None:
    """Rows may fit a layout by chance. It then has the words where it expects something else."""
    rows = [row for row in rows if layout.fits(row.cells)]
    words = set(_column(rows, layout.word))
    has_words = len(words) > 1 and any(map(str.isalpha, "".join(words)))
    for column in range(min((len(row.cells) for row in rows), default=0) - 1):
        if column == layout.word or layout is DEPENDENCIES or (has_words and column != layout.name):
            continue
        # Tags are in capitals, and names and speakers repeat. Words do neither.
        cells = {cell for cell in _column(rows, column) if cell.isalpha() and not cell.isupper()}
        if len(cells) > max(2, len(rows) / 3):
            problem = f"is in no layout that is read: the words seem to be in column {column + 1}"
            raise _bad_row(rows[0], problem, reading)


def _bad_row(row: Row, problem: str, reading: Reading) -> InputError:
    shown = quoted(row.line.text.strip())
    return reading.error(row.line.number, f"{shown} {problem}. {_EXPECTED}")


def _document(block: list[Row], reading: Reading) -> Document:
    rows = [row for row in block if row.cells]
    layout = layout_of(rows)
    _check_rows(rows, layout, reading)
    name = _name(block, rows, layout) or reading.next_name()
    word_rows = [at for at, row in enumerate(block) if row.cells]
    empty_cells = _empty_cells(rows, layout)
    # A bare list of words is written afresh: one added column might read as another layout.
    only_words = layout is WORDS_ONLY and bool(empty_cells)
    own = ConllRows(name, [row.line.text for row in block], word_rows, empty_cells)
    first_line = next(row.line.number for row in block if row.line.text.strip())
    # Every row now has its coreference cell last, so that the others can be counted.
    for at in empty_cells:
        rows[at].cells.append("")
    starts = _sentence_starts(rows, layout, block, word_rows)
    _check_widths(rows, starts, reading)
    chains = _chains(rows, reading)
    if empty_cells or not chains:  # Otherwise the count of columns has shown any stray cell.
        _refuse_misplaced_chains(rows, layout, reading)
    if layout is ONTONOTES:
        parts = starts_of(_column(rows, 1))
        if 1 < len(parts) < len(starts):  # Some tools count sentences in this column.
            message = "the parts between one #begin and its #end are read as one document"
            reading.note(rows[parts[1]].line.number, message)
    # Some corpora add their chains after CoNLL-U's columns. Others have CoNLL-X's or CoNLL-2009's.
    is_universal = layout is DEPENDENCIES and any(
        cells[UPOS] in ("NOUN", "VERB") and cells[DEPREL] == "root" for _, cells in rows
    )
    governors, grammar = tree_of([row.cells for row in rows]) if is_universal else (None, None)
    return reading.document(
        name,
        reading.source(first_line, "conll", None if only_words else own),
        _words(rows, layout),
        chains,
        lines=[row.line.number for row in rows],
        speakers=_column(rows, _SPEAKER) if layout is ONTONOTES else [],
        syntax=_syntax(rows, reading) if layout is ONTONOTES else None,
        sentence_starts=[] if layout.number == 0 and len(starts) == 1 else starts,
        governors=governors,
        grammar=grammar,
    )


def _refuse_misplaced_chains(rows: list[Row], layout: Layout, reading: Reading) -> None:
    for row in (row for row in rows if "(" in row.line.text):
        if any(map(_PLAIN_BRACKETS.fullmatch, row.cells[layout.word + 1 : -1])):
            remedy = "Remove the columns after it, or join the brackets with `|`"
            raise _bad_row(row, f"has coreference before the last column. {remedy}", reading)


def _check_rows(rows: list[Row], layout: Layout, reading: Reading) -> None:
    if rows and is_named_entity_file(rows[0].cells[0], {row.cells[-1] for row in rows}):
        raise _bad_row(rows[0], "starts a named-entity file in the style of CoNLL-2003", reading)
    if rows and all("[WORD]" in row.cells[layout.word : layout.word + 1] for row in rows):
        raise reading.error(
            rows[0].line.number,
            "this is an OntoNotes skeleton file, with [WORD] in place of every word. Fill the "
            "words in from OntoNotes 5.0 (LDC2013T19) with the shared task's skeleton2conll.sh, "
            "and use the *_conll files that it writes.",
        )
    for row in rows:
        if not layout.fits(row.cells) or (layout is WORDS_ONLY and len(row.cells) > 2):
            raise _bad_row(row, "is not a CoNLL-2012 row, nor a comment after #", reading)


def is_named_entity_file(start: str, last_cells: set[str]) -> bool:
    is_tagged = all(cell == "O" or _ENTITY_TAG.fullmatch(cell) for cell in last_cells)
    return start.upper().startswith("-DOCSTART-") or (is_tagged and bool(last_cells - {"O"}))


def _name(block: list[Row], rows: list[Row], layout: Layout) -> str | None:
    headers = (BEGIN.match(row.line.text) for row in block if not row.cells)
    title = next((found[1].strip() for found in headers if found), "")
    part = _PART.search(title)
    name = (title[: part.start()] if part else title).rstrip("; \t")
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1].strip()
    if name:
        return with_part(name, part[1]) if part else name
    if not rows or layout.name is None:
        return None
    cells = rows[0].cells
    return with_part(cells[layout.name], cells[layout.part]) if layout.part else cells[layout.name]


def _sentence_starts(
    rows: list[Row], layout: Layout, block: list[Row], word_rows: list[int]
) -> list[int]:
    """Go by word numbers that start again, or else by blank lines, which editors add and remove."""
    if layout.sentence or not rows:
        return starts_of([row.cells[layout.sentence or 0] for row in rows])
    never_restarts = False
    if layout.number is not None:
        numbers = [int(row.cells[layout.number]) for row in rows]
        jumps = [at for at in range(1, len(rows)) if numbers[at] != numbers[at - 1] + 1]
        if 0 < len(jumps) < len(rows) - 1 and all(numbers[at] == numbers[0] for at in jumps):
            return [0, *jumps]
        never_restarts = not jumps
        if never_restarts and "".join(_column(rows, _PARSE_BIT)).count("(TOP") == 1:
            return [0]
    blanks = [
        sum(not row.line.text.strip() for row in block[earlier + 1 : later])
        for earlier, later in pairwise(word_rows)
    ]
    # A double-spaced file has a blank line after every word, and more after a sentence.
    usual = min(blanks) if len(blanks) > 1 and (never_restarts or layout.number is None) else 0
    return [0, *(at for at, count in enumerate(blanks, 1) if count > usual)]


def _check_widths(rows: list[Row], starts: list[int], reading: Reading) -> None:
    """The columns vary between sentences. Within one, a difference means a lost or split cell."""
    for start, end in pairwise([*starts, len(rows)]):
        [(usual, _)] = Counter(len(row.cells) for row in rows[start:end]).most_common(1)
        for row in rows[start:end]:
            if len(row.cells) != usual:
                problem = f"has {len(row.cells)} columns where its sentence has {usual}"
                reading.findings.refuse(_bad_row(row, problem, reading))


def _words(rows: list[Row], layout: Layout) -> list[str]:
    words = [unescape(word) for word in _column(rows, layout.word)]
    if layout is WORDS_ONLY and len(words) > 1 and len(set(words)) == 1:
        return ["_"] * len(words)  # The column names the document: there are no words.
    return words


def _column(rows: list[Row], column: int) -> list[str]:
    return [cells[column] if column + 1 < len(cells) else "_" for _, cells in rows]


def _syntax(rows: list[Row], reading: Reading) -> FileSyntax | None:
    """The tag, parse and entity columns, leaving out any that holds only placeholders."""
    tags, bits, entities = (_column(rows, column) for column in (_TAG, _PARSE_BIT, _ENTITY))
    has_trees = all("*" in bit for bit in bits) and any("(" in bit for bit in bits)
    if has_trees:
        before = accumulate((bit.count("(") - bit.count(")") for bit in bits), initial=0)
        depths = (depth + bit.count("(") for depth, bit in zip(before, bits, strict=False))
        reading.limit_each([row.line.number for row in rows], depths, MAX_NESTING, "nested phrases")
    brackets = (
        Bracket(bool(label), label, not label, "", at, rows[at].line.number)
        for at, bit in enumerate(entities)
        for label in _ENTITY_BIT.findall(bit)
    )
    pairs = pair_brackets(brackets, reading, lone=lambda _: None)
    syntax = FileSyntax(
        None if UNKNOWN.issuperset(tags) else tags,
        bits if has_trees else None,
        [(opening.at, closing.at + 1, opening.label) for opening, closing in pairs] or None,
    )
    return None if syntax == FileSyntax() else syntax


def _chains(rows: list[Row], reading: Reading) -> list[list[Span]]:
    chains: dict[str, list[Span]] = {}
    for opening, closing in pair_brackets(_brackets(rows, reading), reading):
        chains.setdefault(opening.chain, []).append((opening.at, closing.at + 1))
    # In CRAFT, `(7a)` and a later `(7a)` are the pieces of one mention of chain 7.
    if all(map(_NUMBER_AND_LETTERS.fullmatch, chains)):
        for label in [label for label in chains if not label.isdigit()]:
            starts, ends = zip(*chains.pop(label), strict=True)
            chains.setdefault(label.rstrip(ascii_letters), []).append((min(starts), max(ends)))
            reading.note(rows[min(starts)].line.number, DISCONTINUOUS)
    return list(chains.values())


def _brackets(rows: list[Row], reading: Reading) -> Iterator[Bracket]:
    depths: Counter[str] = Counter()
    for at, row in enumerate(rows):
        if row.cells[-1] in UNKNOWN:
            continue
        # In CLIN26's files, the words inside a mention carry its chain's bare number.
        cell = "|".join(piece for piece in row.cells[-1].split("|") if depths[piece] <= 0)
        if (brackets := chain_brackets(cell) if cell else []) is None:
            problem = f"ends in {quoted(row.cells[-1])}, which is not coreference"
            reading.findings.refuse(_bad_row(row, problem, reading))
        for opens, label, closes, *_ in brackets or []:
            depths[chain := _chain_id(label)] += opens - closes
            yield Bracket(opens, label, closes, chain, at, row.line.number)


def _chain_id(label: str) -> str:
    """GUM writes `person-4-Name`, and not every mention of the chain need give the name."""
    fields = label.split("-")
    return "-".join(fields[:2]) if fields[0].isalpha() and len(fields) > 2 else label


def lines_of(document: Document, findings: Findings) -> Iterator[str]:
    mentions = (
        (span, str(number), str(number))
        for number, chain in enumerate(document.chains)
        for span in nesting_spans(chain, document, findings)
    )
    cells = {word: "|".join(map(str, some)) for word, some in brackets_by_word(mentions).items()}
    rows = own_rows(document, ConllRows)
    return _rewritten(document, rows, cells) if rows else _fresh(document, cells, findings)


def _header(name: str) -> str:
    stem, part = split_part(" ".join(name.split()))
    return f"#begin document ({stem});" + ("" if part is None else f" part {part:03}")


def _rewritten(document: Document, rows: ConllRows, cells: dict[int, str]) -> Iterator[str]:
    lines = whole_lines(rows)
    end = line_end(lines[0])
    blank = _blank_cell(rows)
    for word, at in enumerate(rows.word_rows):
        cell = cells.get(word, blank)
        if word in rows.empty_cells:
            lines[at] = _append_cell(lines[at], cell)
        else:
            head, _, tail = _last_cell(lines[at])
            lines[at] = head + cell + tail
    # Scorers pair documents by their headers, so a missing or nameless one is filled in.
    headers = [(at, found[1]) for at, line in enumerate(lines) if (found := BEGIN.match(line))]
    if not headers:
        lines.insert(0, _header(document.name) + end)
    elif not headers[0][1].strip() or document.name != rows.name:
        lines[headers[0][0]] = _header(document.name) + end
    if not any(map(END.match, lines)):
        lines += [end] * bool(lines[-1].strip()) + ["#end document" + end]
    return iter(lines)


def _last_cell(line: str) -> tuple[str, str, str]:
    body = line.rstrip(PADDING)
    start = max(body.rfind(" "), body.rfind("\t")) + 1
    return line[:start], body[start:], line[len(body) :]


def _blank_cell(rows: ConllRows) -> str:
    """What this file writes on a word that starts and ends no mention."""
    lines = [rows.lines[at] for at in rows.word_rows]
    cells = {_last_cell(line)[1] for at, line in enumerate(lines) if at not in rows.empty_cells}
    # A cell may stay empty, as in LitBank, only where a last tab shows that it is there.
    if rows.empty_cells and all("\t" in _last_cell(lines[at])[2] for at in rows.empty_cells):
        cells.add("")
    return next((blank for blank in ("-", "_", "") if blank in cells), "-")


def _append_cell(line: str, cell: str) -> str:
    return line.rstrip(PADDING) + ("\t" if "\t" in line else " ") + cell + line_end(line)


def _fresh(document: Document, cells: dict[int, str], findings: Findings) -> Iterator[str]:
    stem, part = split_part(document.name)
    name = re.sub(r"\s|^#|^$", "_", stem)
    syntax = document.syntax or FileSyntax()
    count = len(document.words)
    tags = syntax.tags or ["-"] * count
    parse_bits = syntax.parse_bits or ["-"] * count
    speakers = document.speakers or [None] * count
    entities = ["*"] * count
    for start, end, label in syntax.entities or []:
        entities[start] = f"({'_'.join(label.split())}{entities[start]}"
        entities[end - 1] += ")"

    yield _header(document.name) + "\n"
    for start, end in sentences_to_write(document, findings):
        for at in range(start, end):
            word, tag, speaker = (
                as_cell(value, document, findings, spaces=False)
                for value in (document.words[at], tags[at], speakers[at] or "-")
            )
            entity = re.sub(r"^(\([^(*]+)\*\)$", r"\1)", entities[at])
            yield (
                f"{name}\t{part or 0}\t{at - start}\t{word}\t{tag}\t{parse_bits[at]}\t-\t-\t-\t"
                f"{speaker}\t{entity}\t{cells.get(at, '-')}\n"
            )
        yield "\n"
    yield "#end document\n"

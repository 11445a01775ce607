"""People's own files: prose, records with a text in JSON or a table, and a list of entities."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

from corefkit.document import Document, Source
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats import jsonl
from corefkit.formats.json_layouts import TASK_KEYS, TOKEN_KEYS
from corefkit.formats.json_records import Record, is_table, json_line, one_record, records
from corefkit.formats.messages import as_chat, is_chat
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.text import MAX_LINE_CHARACTERS, Line, read_text, require_text

_DELIMITERS = "\t,;|"
_HEADER_WITHIN = 20  # A spreadsheet may have a title and notes above its header.
_HEADINGS = ("name", "entity")
_QUOTING = "Put a cell that holds a delimiter or a quote in quotes, and double the quotes in it."
_STRAY_QUOTES = (
    "quotes make one cell of this line and the next, which may be rows of their own. If they are "
    "one cell, save the table with commas. If not, give each row all its columns, or quote it."
)
_EMPTY = "the file is empty. Check that it was saved or copied whole."


def read_prose(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    pieces, size = [], 0
    for line in lines:
        pieces.append(require_text(reading.path, line).text)
        if (size := size + len(line.text)) > MAX_LINE_CHARACTERS:
            raise reading.error(
                line.number,
                f"the text is over the limit of {MAX_LINE_CHARACTERS:,} characters for one "
                "document. Split it into several files, or into JSON Lines.",
            )
    yield Document(reading.name, [], text="".join(pieces), source=Source(str(reading.path)))


def read_json(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    """Records, raw or tokenised, one on a line or in an array."""
    for record in records(_decodable(lines, reading), reading):
        if _is_tokenised(record):
            yield from jsonl.read([Line(record.line, json_line(record.original))], reading)
        else:
            with one_record(reading):
                yield _document_of(record)


def _decodable(lines: Iterable[Line], reading: Reading) -> Iterator[Line]:
    is_empty = True
    for line in lines:
        is_empty = is_empty and not line.text.strip()
        with reading.findings.carrying_on():
            yield require_text(reading.path, line)
    if is_empty:
        raise reading.error(None, _EMPTY)


def _is_tokenised(record: Record) -> bool:
    """Words in `sentences` win over a text, unless there are none or the user chose the text."""
    chosen = record.reading.text_field
    sentences: Any = record.fields.get("sentences")
    if field_named(record.original, chosen or "text") is not None:
        return not chosen and is_table(sentences, object) and any(sentences)
    words = record.fields.get(record.first("sentences", "cased_words", *TOKEN_KEYS) or "")
    return isinstance(words, list) or bool("data" in record.fields and record.first(*TASK_KEYS))


def field_named(names: Iterable[str], wanted: str) -> str | None:
    """The field with exactly that name, or else the first that differs only in case or spaces."""
    similar = [name for name in names if name.strip().lower() == wanted.strip().lower()]
    return wanted if wanted in similar else next(iter(similar), None)


def _document_of(record: Record) -> Document:
    """The record's text as a document, which keeps the record for the writer."""
    is_talk = "text" not in record.fields and "messages" in record.fields
    wanted = record.reading.text_field or ("messages" if is_talk else "text")
    if (key := field_named(record.original, wanted)) is None:
        raise record.error(f'the record has no "{wanted}". {_choose_a_field(record.original)}')
    if is_chat(text := record.original[key]) or (is_talk and text == []):
        try:
            document: Document = replace(as_chat(text), record_key=key)
        except CorefkitError as error:
            raise record.error(str(error)) from error
    elif isinstance(text, str):
        document = Document("", [], text=text)
    else:
        kind = "a list of messages" if wanted == "messages" else "a string"
        raise record.error(f'the record has {quoted(text)} for "{wanted}". Give it {kind}.')
    genre = record.fields.get("genre")
    genre = genre if genre and isinstance(genre, str) else None
    source = Source(str(record.reading.path), record.line, "", record.original)
    return replace(document, name=record.name(), genre=genre, source=source)


def _choose_a_field(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    listed = ", ".join(shown[:12]) + ", ..." * (len(shown) > 12)
    return f"It has {listed or 'no fields'}. Name the one that holds the text with --text-field."


class Row(NamedTuple):
    """A row of a table. `line` is as the file has it, and may hold line breaks."""

    line: Line
    cells: list[str]
    """Empty if its quotes do not match."""
    delimiter: str

    def with_cell(self, cell: str, width: int) -> str:
        """The row's own characters, for `width` cells, and then one more cell."""
        text, mark = self.line.text.rstrip("\r\n"), self.delimiter
        end, surplus = self.line.text[len(text) :] or "\n", len(self.cells) - width
        # Most TSV is written without quoting, and its readers would take added quotes for text.
        is_bare = mark == "\t" and '"' in text and text.split(mark) == self.cells
        if not is_bare or any(special in cell for special in "\t\r\n"):
            csv.writer(written := io.StringIO(), delimiter=mark).writerow(["", cell])
            cell = written.getvalue()[1:-2]
        text = text.rsplit(mark, surplus)[0] if surplus > 0 else text + mark * -surplus
        return f"{text}{mark}{cell}{end}"


class Cells(dict[str, str]):
    """A row's cells by the names of their columns, with what it takes to write the row back."""

    row: Row
    width: int


def as_header(line: Line, text_field: str) -> Row | None:
    """The line as a header row, if it names the text column. That also settles the delimiter."""
    splits = (Row(line, cells_of(line, mark), mark) for mark in _DELIMITERS)
    return next((header for header in splits if field_named(header.cells, text_field)), None)


def cells_of(line: Line, delimiter: str) -> list[str]:
    """One line's cells, leniently, for recognising a table."""
    text = line.text[:100_000].strip("\r\n")
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


def read_table(lines: Iterable[Line], reading: Reading, delimiter: str) -> Iterator[Document]:
    """One document a row. `delimiter` counts only where a header of one column cannot show it."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    (lines,), wanted = tee(lines, 1), reading.text_field or "text"  # A tee's copy can look ahead.
    header = _find_header(lines, wanted, reading)
    names, width = _column_names(header, reading), len(header.cells)
    header = header if width > 1 else header._replace(delimiter=delimiter)
    columns = ("resolved", *(f"resolved_{number}" for number in range(2, width + 2)))
    new_column = next(name for name in columns if name not in names)
    reading.between.append(header.with_cell(new_column, width))
    least = names.index(field_named(names, wanted) or wanted) + 1
    while row := _next_row(lines, header, reading):
        if not row.line.text.strip(f"{header.delimiter} \r\n"):
            reading.between.append(row.line.text)
            continue
        with one_record(reading):
            number = require_text(reading.path, row.line).number
            if not row.cells:
                raise reading.error(number, f"the row's quotes do not match. {_QUOTING}")
            if _may_hold_rows(row.cells, header):
                raise reading.error(number, _STRAY_QUOTES)
            if len(row.cells) < least or "".join(row.cells[len(names) :]).strip():
                problem = f"the header has {len(names)} columns and this row {len(row.cells)}."
                raise reading.error(number, f"{problem} {_QUOTING}")
            # Some programs leave out a row's last cells where they are empty.
            cells = Cells(zip(names, chain(row.cells, [""] * len(names)), strict=False))
            cells.row, cells.width = row, width
            yield _document_of(Record(cells, number, reading))


def _find_header(lines: Iterator[Line], wanted: str, reading: Reading) -> Row:
    """Read past the header row. A title or notes above it must be narrower than the table."""

    def width(cells: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    above: list[Line] = []
    while len(above) < _HEADER_WITHIN and (line := next(copy(lines), None)):
        for mark in _DELIMITERS:
            taken, names = _parse_row(copy(lines), mark, True)
            names = names or cells_of(require_text(reading.path, line), mark)
            is_widest = all(width(cells_of(one, mark)) < width(names) for one in above)
            if field_named(names, wanted) and is_widest:
                for skipped in above:
                    reading.note(skipped.number, "a line above the header row is not resolved")
                return _row(list(islice(lines, len(taken))), names, mark)
        reading.between.append(require_text(reading.path, next(lines)).text)
        above += [line] if line.text.strip() else []
    if not above:
        raise reading.error(None, _EMPTY)
    names = max((cells_of(above[0], mark) for mark in _DELIMITERS), key=len)
    raise reading.error(
        above[0].number,
        f'the header row has no "{wanted}". {_choose_a_field(names)} If the file is prose, add '
        "--format text.",
    )


def _column_names(header: Row, reading: Reading) -> list[str]:
    number = require_text(reading.path, header.line).number
    names = [name.strip() for name in header.cells]
    while not names[-1]:
        names.pop()
    names = [name or f"column {at}" for at, name in enumerate(names, 1)]
    if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
        raise reading.error(number, f"two columns are named {quoted(repeated[0])}. Rename one.")
    return names


def _parse_row(lines: Iterator[Line], mark: str, is_padded: bool) -> tuple[list[Line], list[str]]:
    """The lines of the next row, and its cells. A stray quote costs one line, which has none."""
    lines, again = tee(lines)
    texts = (line.text for line in lines)
    reader = csv.reader(texts, delimiter=mark, skipinitialspace=is_padded, strict=True)
    try:
        cells = next(reader, [])
    except csv.Error:
        return [next(again)], []
    return list(islice(again, reader.line_num)), cells


def _next_row(lines: Iterator[Line], header: Row, reading: Reading) -> Row | None:
    """Read past one row, if there is one left."""
    mark = header.delimiter
    after_first = header.line.text.split(mark)[1:]
    is_padded = bool(after_first) and all(cell[:1] == " " for cell in after_first)  # `id, text`
    taken, cells = _parse_row(copy(lines), mark, is_padded)
    if not taken:
        return None
    if _may_hold_rows(cells, header):
        # Where each line is a whole row, the quotes are text. Any other such row is refused.
        widths = {line.text.count(mark) + 1 for line in taken if line.text.strip()}
        if widths == {len(header.cells)} != {1}:
            reading.note(taken[0].number, "a quote is read as text, since each line is a whole row")
            taken, cells = taken[:1], []
    if mark == "\t" and not cells:
        cells = taken[0].text.rstrip("\r\n").split(mark)
    return _row(list(islice(lines, len(taken))), cells, mark)


def _may_hold_rows(cells: list[str], header: Row) -> bool:
    """Most TSV is written without quoting, and two stray quotes would join the rows between them.

    That shows as a cell of several lines with a tab in it, other than one that indents a line.
    """
    of_many_lines = [cell for cell in cells if "\n" in cell or "\r" in cell]
    return header.delimiter == "\t" and any(
        len(header.cells) == 1 or re.search(r"\S *+\t", cell) for cell in of_many_lines
    )


def _row(lines: list[Line], cells: list[str], delimiter: str) -> Row:
    return Row(Line(lines[0].number, "".join(line.text for line in lines)), cells, delimiter)


def read_entity_list(path: Path) -> Any:
    """JSON as `entities=` takes it, or a table with a row for each name and its aliases."""
    text = read_text(path)
    if not text.strip():
        raise InputError(path, None, "the file is empty. Give a name and its aliases on each line.")
    if text.lstrip()[0] in "{[" or without_gz(path).suffix.lower() == ".json":
        return _entities_from_json(text, path)
    delimiter = next((mark for mark in "\t;" if mark in text), ",")
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    entities: dict[str, list[str]] = {}
    try:
        for row in rows:
            names = [cell.strip() for cell in row if cell.strip()]
            if any("\n" in name for name in names):
                raise csv.Error("a quote is not closed on its line")
            if delimiter != "," and any("," in name and name[-1] != "." for name in names):
                warn(
                    f"{path}:{rows.line_num}: this comma is read as part of a name, since the "
                    f"file separates names by {delimiter!r}. Use one separator throughout."
                )
            if names and (entities or names[0].lower() not in _HEADINGS):
                entities.setdefault(names[0], []).extend(names[1:])
    except csv.Error as error:
        raise InputError(path, rows.line_num, f"{error}. Give one entity a line.") from error
    return entities


def _entities_from_json(text: str, path: Path) -> Any:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            path,
            getattr(error, "lineno", None),
            f"this is not valid JSON ({getattr(error, 'msg', 'too deep')}). Give an object such as "
            '{"Elizabeth Bennet": ["Lizzy", "Eliza"]}.',
        ) from error
    is_records = isinstance(given, list) and all(
        isinstance(one, dict) and isinstance(one.get("name"), str) for one in given
    )
    return {one["name"]: one.get("aliases") for one in given} if is_records else given

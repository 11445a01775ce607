"""CSV and TSV tables with a header row and a column of raw text: one document a row."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from corefkit.document import Document
from corefkit.formats.raw import choose_a_field, document_of, field_named
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.text import MAX_LINE_CHARACTERS, Line, require_text

_DELIMITERS = "\t,;|"
_HEADER_WITHIN = 20  # A spreadsheet may have a title and notes above its header.
_QUOTING = "Put a cell that holds a delimiter or a quote in quotes, and double the quotes in it."


class Header(NamedTuple):
    line: Line
    names: list[str]
    delimiter: str


def as_header(line: Line, text_field: str) -> Header | None:
    """The line as a header row, if it names the text column. That also settles the delimiter."""
    splits = (Header(line, cells_of(line, mark), mark) for mark in _DELIMITERS)
    return next((header for header in splits if field_named(header.names, text_field)), None)


def cells_of(line: Line, delimiter: str) -> list[str]:
    """One line's cells, leniently, for recognising a table."""
    text = line.text[:100_000].strip("\r\n")
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


def read_csv(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    return _read(iter(lines), reading, ",")


def read_tsv(lines: Iterable[Line], reading: Reading) -> Iterator[Document]:
    return _read(iter(lines), reading, "\t")


def _read(lines: Iterator[Line], reading: Reading, usual_delimiter: str) -> Iterator[Document]:
    wanted = reading.text_field or "text"
    header = _find_header(lines, wanted, reading)
    names = _column_names(header, reading)
    text_column = names.index(field_named(names, wanted) or wanted)
    delimiter = header.delimiter if len(names) > 1 else usual_delimiter
    padded = f"{delimiter} " in header.line.text  # As in `id, text`.
    for row, cells in _rows(lines, delimiter, padded):
        with reading.findings.carrying_on():
            require_text(reading.path, row)
            if cells is None:
                raise reading.error(row.number, f"the row's quotes do not match. {_QUOTING}")
            if not "".join(cells).strip():
                continue
            if len(cells) <= text_column or "".join(cells[len(names) :]).strip():
                problem = f"the header has {len(names)} columns and this row {len(cells)}."
                raise reading.error(row.number, f"{problem} {_QUOTING}")
            # Some programs leave out a row's last cells where they are empty.
            record = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
            yield document_of(record, row.number, row.number, reading)


def _find_header(lines: Iterator[Line], wanted: str, reading: Reading) -> Header:
    """Read up to the header row. A title or notes above it must be narrower than the table."""

    def width(cells: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    above: list[Line] = []
    for line in islice((line for line in lines if line.text.strip()), _HEADER_WITHIN):
        header = as_header(require_text(reading.path, line), wanted)
        if header and all(
            width(cells_of(one, header.delimiter)) < width(header.names) for one in above
        ):
            for skipped in above:
                reading.note(skipped.number, "a line above the header row is skipped")
            return header
        above.append(line)
    if not above:
        raise reading.error(None, "the file is empty. Check that it was saved or copied whole.")
    names = max((cells_of(above[0], mark) for mark in _DELIMITERS), key=len)
    raise reading.error(
        above[0].number,
        f'the header row has no "{wanted}". {choose_a_field(names)} If the file is prose, add '
        "--format text.",
    )


def _column_names(header: Header, reading: Reading) -> list[str]:
    names = [name.strip() for name in header.names]
    while not names[-1]:
        names.pop()
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
        raise reading.error(
            header.line.number, f"two columns are named {quoted(repeated[0])}. Rename one."
        )
    return names


def _rows(
    lines: Iterator[Line], delimiter: str, padded: bool
) -> Iterator[tuple[Line, list[str] | None]]:
    """Each row, which may span several lines, with its cells. None stands for broken quoting."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    to_read_again: deque[Line] = deque()
    taken: list[Line] = []

    def texts() -> Iterator[str]:
        while line := to_read_again.popleft() if to_read_again else next(lines, None):
            taken.append(line)
            yield line.text

    while True:
        taken.clear()
        reader = csv.reader(texts(), delimiter=delimiter, skipinitialspace=padded, strict=True)
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # A stray quote must not swallow the rows after it.
            to_read_again.extendleft(reversed(taken[1:]))
            del taken[1:]
            # Most TSV is written without quoting, so there a quote is part of the text.
            cells = taken[0].text.rstrip("\r\n").split("\t") if delimiter == "\t" else None
        yield Line(taken[0].number, "".join(line.text for line in taken)), cells

"""One module a format: file to `Document`, and back."""

import re
from collections.abc import Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.formats import raw
from corefkit.formats.output import write
from corefkit.formats.reading import Findings, Reading, quoted
from corefkit.formats.table import (
    ANNOTATED,
    FORMATS,
    HEAD_LINES,
    format_named,
    format_of,
    last_resort,
    suffix_of,
    take_head,
)
from corefkit.formats.text import Line, read_lines, read_text, require_text

__all__ = ["read_file", "read_text", "recognise", "write"]
_JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')
_JSON_ARRAY = re.compile(r'\[\s*(\{\s*"|"(?:[^"\\]|\\.)*"\s*(,\s*"|\]\s*$))')
_PANDOC = "Extract its text first, for instance with `pandoc FILE -o text.md`"
_SAVE_AS = "Extract its text first, for instance by saving it as plain text"
# What a file is, its suffixes, how it starts, and what to do instead.
_NOT_PLAIN_TEXT = [
    ("a PDF", "pdf", r"%PDF-\d", "Extract its text first, for instance with `pdftotext FILE`"),
    ("an RTF file", "rtf", r"\{\\rtf", _PANDOC),
    ("a spreadsheet", "xls xlsx ods", r"PK\x03\x04.*xl/workbook", "Save it as CSV first"),
    ("a Word file", "docx", r"PK\x03\x04.*word/document", _PANDOC),
    ("a Word file", "doc", r"\udcd0\udccf\x11", _SAVE_AS),
    ("an OpenDocument or EPUB file", "odt epub", r"PK\x03\x04.*mimetypeapplication/", _PANDOC),
]


class UnknownFormatError(InputError):
    """The file is text, but in no corpus format."""


def recognise(path: str | PathLike[str]) -> str | None:
    """A file's format, "gap" for a GAP table, or None for prose and JSON Lines of raw text."""
    return format_of(take_head(read_lines(Path(path))), Path(path))


def read_file(
    path: str | PathLike[str],
    format: str | None = None,
    *,
    findings: Findings | None = None,
    response: bool = False,
) -> Iterator[Document]:
    """The documents of one file. Warnings come at its end, or go to `findings` if it is given."""
    return documents_in(read_lines(Path(path)), path, format, findings, response)


def documents_in(
    lines: Iterator[Line],
    path: str | PathLike[str],
    format: str | None,
    findings: Findings | None,
    response: bool = False,
) -> Iterator[Document]:
    """`read_file` for a file that is open already, since a pipe can be read only once."""
    if format is not None and format not in ANNOTATED:
        raise CorefkitError(f"cannot read the format {format!r}. Use {', '.join(ANNOTATED)}.")
    reading = Reading(Path(path), findings or Findings(), response=response)
    head = take_head(lines)
    if head and head[0].text.startswith("version https://git-lfs"):
        raise reading.error(
            1, "this is a Git LFS pointer, not the data. Run `git lfs pull` in its repository."
        )
    format = format or format_of(head, reading.path) or last_resort(head, reading.path, response)
    # An empty .ann file is a text that has no annotation yet.
    if format != "brat" and len(head) < HEAD_LINES and not any(line.text.strip() for line in head):
        raise reading.error(None, "the file is empty. Check that it was saved or copied whole.")
    if format == "gap":
        raise reading.error(
            1, "this is a GAP table of pronouns and names, with no chains. Use `corefkit eval`."
        )
    if format is None:
        raise _unknown_format(reading.path, head)
    problems_before = len(reading.findings.problems)
    has_words = False
    for document in FORMATS[format].read(chain(head, lines), reading):
        has_words = has_words or bool(document.words) or format == "jsonl"
        yield document
    if not has_words and len(reading.findings.problems) == problems_before:
        raise reading.error(None, "the file holds no words. Check that it is not cut short.")
    if findings is None:
        reading.findings.warn()


def _unknown_format(path: Path, head: list[Line]) -> UnknownFormatError:
    start = " ".join("".join(line.text for line in head[:20])[:200].split())
    annotations = path.with_suffix(".ann")
    remedy = (
        f"For brat, name {annotations.name}."
        if annotations.exists()
        else "For raw text, use `corefkit predict`; to force a format, use --format."
    )
    return UnknownFormatError(
        path,
        1,
        f"this is not CoNLL-2012, CoNLL-U, annotated JSON, CoreNLP's XML, brat, WebAnno or text "
        f"with mentions in brackets such as [Ada]₁. It starts with {quoted(start)}. {remedy}",
    )


def read_any(reading: Reading, format: str | None) -> Iterator[Document]:
    """The file's documents. Those of raw text come untokenised."""
    path, findings = reading.path, reading.findings
    head, rest, is_cut_short = _head_and_rest(path)
    format, lines = format or _format_of(head, reading), chain(head, rest)
    if format == "jsonl":
        yield from raw.read_json(lines, reading)
    elif format in FORMATS and not FORMATS[format].annotated:
        yield from FORMATS[format].read(lines, reading)
    else:
        # Where each document keeps its rows, an undecodable one need not end the whole file.
        by_document = findings.keep_going and format in ("conll", "conllu")
        checked = lines if by_document else (require_text(path, line) for line in lines)
        if is_cut_short and format in FORMATS:  # `documents_in` would look ahead to the fault.
            documents = FORMATS[format].read(checked, reading)
        else:
            documents = documents_in(checked, path, format, findings)
        for document in documents:
            with findings.carrying_on():
                if by_document and (source := document.source):
                    require_text(path, Line(source.line or 1, "".join(source.rows.lines)))
                yield document


def _head_and_rest(path: Path) -> tuple[list[Line], Iterator[Line], bool]:
    """A fault among the first lines is raised only once the lines before it have been used."""
    lines = read_lines(path, checked=False)
    faults: list[InputError] = []

    def until_fault() -> Iterator[Line]:
        try:
            while line := next(lines, None):
                yield line
        except InputError as error:
            faults.append(error)

    def rest() -> Iterator[Line]:
        if faults:
            raise faults[0]
        yield from lines

    return take_head(until_fault()), rest(), bool(faults)


def _format_of(head: list[Line], reading: Reading) -> str | None:
    """None leaves it to the readers to refuse a corpus file that is in no format."""
    suffix, named = suffix_of(reading.path), format_named(reading.path)
    start = "".join(line.text for line in head)[:100_000].lstrip()
    for what, suffixes, signature, remedy in _NOT_PLAIN_TEXT:
        if suffix[1:] in suffixes.split() or re.match(signature, start, re.DOTALL):
            raise reading.error(None, f"this is {what}, which corefkit does not read. {remedy}.")
    if start.startswith("version https://git-lfs"):
        return None
    if _JSON_ARRAY.match(start):
        return "json"
    if named == "jsonl" and start.startswith("{"):
        return "jsonl"
    if _JSON_OBJECT.match(start):
        return "jsonl" if _JSON_OBJECT.match(start.partition("\n")[0]) else "json"
    annotated = format_of(head, reading.path)
    if annotated == "gap" or _is_table(head, reading.text_field or "text", suffix):
        return "tsv" if suffix == ".tsv" else "csv"
    if annotated or suffix.endswith("conllu"):
        return annotated
    if named == "jsonl":
        return "jsonl"
    if suffix in (".csv", ".tsv", ".json"):
        return suffix[1:]
    return "csv" if reading.text_field and not suffix else "text"


def _is_table(head: list[Line], text_field: str, suffix: str) -> bool:
    """Whether it starts with a header that names the text column, and rows of the same width."""
    first, *rows = [line for line in head[:20] if line.text.strip()] or [Line(1, "")]
    if (header := raw.as_header(first, text_field)) is None:
        return False
    if suffix in (".csv", ".tsv"):
        return True
    # Prose can begin "Pictures, text, and sound", so a header must have no space after its commas.
    width, delimiter = len(header.cells), header.delimiter
    if width < 2 or not header.cells[-1] or f"{delimiter} " in first.text or not rows:
        return False
    return len(raw.cells_of(rows[0], delimiter)) == width or rows[0].text.count('"') % 2 == 1

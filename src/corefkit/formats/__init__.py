"""One module a format: file to `Document`, and back."""

from collections.abc import Iterator
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.formats.output import write
from corefkit.formats.reading import Findings, Reading, quoted
from corefkit.formats.table import ANNOTATED, FORMATS, format_of, last_resort, refuse_other_kinds
from corefkit.formats.text import Line, read_lines, read_text, require_text

__all__ = ["read_file", "read_text", "recognise", "write"]
_HEAD_LINES, _HEAD_CHARACTERS = 5_000, 500_000


class UnknownFormatError(InputError):
    """The file is text, but in no corpus format."""


def recognise(path: str | PathLike[str]) -> str | None:
    """A file's format, "gap" for a GAP table, or None for prose and records of raw text."""
    format = format_of(list(_head(read_lines(Path(path)))), Path(path))
    return format if format in (*ANNOTATED, "gap") else None


def read_file(
    path: str | PathLike[str],
    format: str | None = None,
    *,
    findings: Findings | None = None,
    response: bool = False,
) -> Iterator[Document]:
    """The documents of one file. Warnings come at its end, or go to `findings` if it is given."""
    if format is not None and format not in ANNOTATED:
        raise CorefkitError(f"cannot read the format {format!r}. Use {', '.join(ANNOTATED)}.")
    reading = Reading(Path(path), findings or Findings(), response=response)
    lines = read_lines(reading.path)
    head = list(_head(lines))
    refuse_other_kinds(head, reading)
    format = format or format_of(head, reading.path)
    if format == "gap":
        problem = "this is a GAP table of pronouns and names, with no chains. Use `corefkit eval`."
        raise reading.error(1, problem)
    if format not in ANNOTATED and not (format := last_resort(head, reading)):
        raise _unknown_format(head, reading)
    yield from _annotated(format, chain(head, lines), reading)
    if findings is None:
        reading.findings.warn()


def read_any(reading: Reading, format: str | None) -> Iterator[Document]:
    """The file's documents, for prediction. Those of raw text come untokenised."""
    head, lines = _head_and_all(read_lines(reading.path, checked=False))
    if format is None:
        refuse_other_kinds(head, reading, binary=True)
        format = format_of(head, reading.path, reading.text_field)
    # The reader of raw records takes tokenised ones too, and GAP is a table of texts.
    format = {"jsonl": "json", "gap": "tsv"}.get(format, format)
    if format not in ANNOTATED:
        yield from FORMATS[format].read(lines, reading)
        return
    # Where each document keeps its rows, an undecodable one need not end the whole file.
    by_document = reading.findings.keep_going and format in ("conll", "conllu")
    lines = lines if by_document else (require_text(reading.path, line) for line in lines)
    for document in _annotated(format, lines, reading):
        with reading.findings.carrying_on():
            if by_document and (source := document.source) and source.rows:
                require_text(reading.path, Line(source.line or 1, "".join(source.rows.lines)))
            yield document


def _annotated(format: str, lines: Iterator[Line], reading: Reading) -> Iterator[Document]:
    problems_before, has_words = len(reading.findings.problems), False
    for document in FORMATS[format].read(lines, reading):
        has_words = has_words or bool(document.words) or format == "jsonl"
        yield document
    if not has_words and len(reading.findings.problems) == problems_before:
        raise _empty(reading)


def _empty(reading: Reading) -> InputError:
    return reading.error(None, "the file is empty, or holds no words. Check that it is whole.")


def _unknown_format(head: list[Line], reading: Reading) -> InputError:
    if not (start := " ".join("".join(line.text for line in head).lstrip()[:200].split())):
        return _empty(reading)
    annotations = reading.path.with_suffix(".ann")
    remedy = "For raw text, use `corefkit predict`; to force a format, use --format."
    return UnknownFormatError(
        reading.path,
        1,
        "this is not CoNLL-2012, CoNLL-U, annotated JSON, CoreNLP's XML, brat, WebAnno or text "
        f"with mentions in brackets such as [Ada]₁. It starts with {quoted(start)}. "
        + (f"For brat, name {annotations.name}." if annotations.exists() else remedy),
    )


def _head(lines: Iterator[Line]) -> Iterator[Line]:
    """Enough lines to tell the format by. They are taken off `lines`: a pipe is read only once."""
    characters = 0
    for line in islice(lines, _HEAD_LINES):
        yield line
        if (characters := characters + len(line.text)) > _HEAD_CHARACTERS:
            return


def _head_and_all(lines: Iterator[Line]) -> tuple[list[Line], Iterator[Line]]:
    """A fault among the first lines is raised only once the lines before it have been used."""

    def failing(fault: InputError) -> Iterator[Line]:
        yield from head
        raise fault

    head: list[Line] = []
    try:
        head.extend(_head(lines))
    except InputError as fault:
        return head, failing(fault)
    return head, chain(head, lines)

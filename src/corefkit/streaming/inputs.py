"""What `predict` reads: annotated files, prose and JSON Lines of raw text, a document at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from corefkit.corpora.splits import find_splits, has_corpus_suffix, list_files
from corefkit.document import Document, Source
from corefkit.errors import InputError
from corefkit.formats import documents_in, jsonl, limits
from corefkit.formats.findings import Findings
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.recognition import format_of, take_head
from corefkit.formats.text import Line, read_lines, require_text
from corefkit.progress import log

STANDARD_INPUT = Path("/dev/stdin")
Item = Document | InputError
"""A document, or where bad ones are passed over, the reason why there is none."""

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")
_JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:')


class _Problems(Findings):
    """A problem always ends its document. With `keep_going` it ends nothing more."""

    def refuse(self, error: InputError) -> None:
        raise error

    @contextmanager
    def carrying_on(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self.keep_going:
                raise
            # A copy, since the traceback would keep the whole document alive.
            self.problems.append(InputError(error.path, error.line, error.problem))


class Inputs:
    """The documents of files and folders, in order. Raw text comes untokenised."""

    def __init__(
        self,
        inputs: Iterable[str],
        *,
        split: str | None = None,
        format: str | None = None,
        ontonotes: str = "gold",
        skip_bad: bool = False,
    ) -> None:
        self.files = [found for data in inputs for found in _files(data, split, ontonotes)]
        self.format = format
        self.findings: Findings = _Problems(keep_going=skip_bad)
        self._names: set[str] = set()

    def __iter__(self) -> Iterator[Item]:
        problems, reported = self.findings.problems, 0
        for path, name in self.files:
            for document in self._read(path, name):
                yield from problems[reported:]
                reported = len(problems)
                yield document
        yield from problems[reported:]

    def with_first(self) -> tuple[Document | None, Iterator[Item]]:
        """The first good document, and all the items, that one included."""
        items, taken = iter(self), []
        for item in items:
            taken.append(item)
            if isinstance(item, Document):
                return item, chain(taken, items)
        return None, iter(taken)

    def _read(self, path: Path, name: str) -> Iterator[Document]:
        with self.findings.carrying_on():
            rest = read_lines(path, checked=False)
            head = take_head(rest)
            format, lines = self.format or _format_of(head, path), chain(head, rest)
            if format == "text":
                yield self._prose(lines, path, name)
            elif format == "jsonl" and any(line.text.strip() for line in head):
                yield from self._records(lines, path, name)
            else:
                yield from self._annotated(lines, path, format)

    def _prose(self, lines: Iterable[Line], path: Path, name: str) -> Document:
        pieces, size = [], 0
        for line in lines:
            pieces.append(require_text(path, line).text)
            size += len(line.text)
            if size > limits.LINE_CHARACTERS:
                raise InputError(
                    path,
                    line.number,
                    f"the text is over the limit of {limits.LINE_CHARACTERS:,} characters for one "
                    "document. Split it into several files, or into JSON Lines.",
                )
        name = str(path) if name in self._names else name
        self._names.add(name)
        return Document(_printable(name), [], text="".join(pieces), source=Source(str(path)))

    def _records(self, lines: Iterable[Line], path: Path, name: str) -> Iterator[Document]:
        reading = Reading(path, self.findings)
        for line in lines:
            with self.findings.carrying_on():
                if not require_text(path, line).text.strip():
                    continue
                record = _raw_record(line.text)
                if record is None:
                    yield from jsonl.read([line], reading)
                else:
                    yield _of_record(record, Source(str(path), line.number, "", record), name)

    def _annotated(
        self, lines: Iterator[Line], path: Path, format: str | None
    ) -> Iterator[Document]:
        # Where each document keeps its rows, an undecodable one need not end the whole file.
        by_document = self.findings.keep_going and format in ("conll", "conllu")
        checked = lines if by_document else (require_text(path, line) for line in lines)
        for document in documents_in(checked, path, format, self.findings):
            with self.findings.carrying_on():
                if by_document and (source := document.source):
                    require_text(path, Line(source.line or 1, "".join(source.rows.lines)))
                yield document


def _files(data: str, split: str | None, ontonotes: str) -> list[tuple[Path, str]]:
    """Each file, with the name for its document if it is prose."""
    if data == "-":
        return [(STANDARD_INPUT, "stdin")]
    splits = find_splits(data)
    if split is None and len(splits) > 1:
        split = "test" if "test" in splits else "dev"
        log.info("%s is a corpus, so its %s split is read. --split takes another.", data, split)
    files = list_files(data, split, ontonotes)

    def name(file: Path) -> str:
        inside = file != Path(data) and file.is_relative_to(data)
        relative = without_gz(file.relative_to(data) if inside else Path(file.name))
        return relative.with_name(relative.stem).as_posix()

    return [(file, name(file)) for file in files]


def _format_of(head: list[Line], path: Path) -> str | None:
    """None leaves it to the readers to refuse a corpus file that is in no format."""
    if found := format_of(head, path):
        return found
    first = next((text for line in head if (text := line.text.strip())), "")
    if _JSON_OBJECT.match(first) or without_gz(path).suffix.lower() in _JSON_SUFFIXES:
        return "jsonl"
    return None if has_corpus_suffix(path) else "text"


def _raw_record(line: str) -> dict[str, Any] | None:
    """None for a line that is the annotated reader's to read or to refuse."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    sentences = [value for key, value in record.items() if key.strip().lower() == "sentences"]
    tokenised = any(
        isinstance(value, list) and all(isinstance(item, list) for item in value)
        for value in sentences
    )
    return None if tokenised else record


def _of_record(record: dict[str, Any], source: Source, file_name: str) -> Document:
    fields = {key.strip().lower(): value for key, value in record.items()}
    text, genre = fields.get("text"), fields.get("genre")
    if not isinstance(text, str):
        found = f"has {quoted(text)} for" if "text" in fields else "has no"
        raise InputError(
            source.path,
            source.line,
            f'the line {found} "text". Give each line a string, as in {{"text": "Ada left."}}, '
            'or "sentences" as lists of words.',
        )
    key = fields.get("doc_key", fields.get("id"))
    name = f"{file_name}-{source.line}" if key in (None, "") else str(key)
    genre = genre if isinstance(genre, str) else None
    return Document(_printable(name), [], text=text, genre=genre, source=source)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()

"""Text that is not tokenised yet: a file of prose, and JSON records with a text field."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from corefkit.document import Document, Source
from corefkit.formats import jsonl
from corefkit.formats.json_layouts import TASK_KEYS, TOKEN_KEYS
from corefkit.formats.json_records import Record, is_table, records
from corefkit.formats.reading import Reading, quoted
from corefkit.formats.text import MAX_LINE_CHARACTERS, Line, require_text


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


def read_json(
    lines: Iterable[Line], reading: Reading, named_by_line: bool = False
) -> Iterator[Document]:
    """Records, raw or tokenised. In an array they may share a line, so they are counted instead."""
    for number, record in enumerate(records(_decodable(lines, reading), reading), 1):
        with reading.findings.carrying_on():
            if _is_tokenised(record):
                yield from jsonl.read([Line(record.line, json.dumps(record.original))], reading)
            else:
                place = record.line if named_by_line else number
                yield document_of(record.original, record.line, place, reading)


def _decodable(lines: Iterable[Line], reading: Reading) -> Iterator[Line]:
    is_empty = True
    for line in lines:
        is_empty = is_empty and not line.text.strip()
        with reading.findings.carrying_on():
            yield require_text(reading.path, line)
    if is_empty:
        raise reading.error(None, "the file is empty. Check that it was saved or copied whole.")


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


def _value(record: dict[str, Any], wanted: str) -> Any:
    name = field_named(record, wanted)
    return None if name is None else record[name]


def document_of(record: dict[str, Any], line: int, number: int, reading: Reading) -> Document:
    """The record's text as a document, which keeps the record for the writer."""
    wanted = reading.text_field or "text"
    text, genre = _value(record, wanted), _value(record, "genre")
    if field_named(record, wanted) is None:
        raise reading.error(line, f'the record has no "{wanted}". {choose_a_field(record)}')
    if not isinstance(text, str):
        problem = f'the record has {quoted(text)} for "{wanted}". Give it a string.'
        raise reading.error(line, problem)
    keys = (_value(record, "doc_key"), _value(record, "id"))
    name = next((str(key) for key in keys if key not in (None, "")), f"{reading.name}-{number}")
    genre = genre if genre and isinstance(genre, str) else None
    source = Source(str(reading.path), line, "", record)
    return Document(name, [], text=text, genre=genre, source=source)


def choose_a_field(names: Iterable[str]) -> str:
    shown = [quoted(name) for name in names]
    listed = ", ".join(shown[:12]) + ", ..." * (len(shown) > 12)
    return f"It has {listed or 'no fields'}. Name the one that holds the text with --text-field."

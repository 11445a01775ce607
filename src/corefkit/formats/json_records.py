"""The JSON objects of a file, whether they stand one on a line, in a list, or indented."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from corefkit.document import Source
from corefkit.errors import InputError
from corefkit.formats.reading import Reading
from corefkit.formats.text import NOT_TEXT, Line

NAME_KEYS = ("doc_key", "document_id", "doc_id", "id")
_OBJECT_START = re.compile(r"[^\s,\[\]]")


@dataclass
class Record:
    """One object. `fields` has its keys in lower case, and there `text` wins over `Text`."""

    original: dict[str, Any]
    line: int
    reading: Reading
    fields: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.fields = {key.strip().lower(): value for key, value in self.original.items()}
        self.fields |= {key: value for key, value in self.original.items() if key in self.fields}

    def error(self, problem: str) -> InputError:
        return self.reading.error(self.line, problem)

    def first(self, *keys: str) -> str | None:
        """The first of these keys that the object has."""
        return next((key for key in keys if key in self.fields), None)

    def name(self) -> str:
        """The one rule for raw and annotated records, so that a response matches its key."""
        names = [str(name) for name in map(self.fields.get, NAME_KEYS) if name not in (None, "")]
        return self.checked(names[0]) if names else self.reading.next_name()

    def source(self, other_fields: dict[str, Any] | None = None) -> Source:
        return Source(str(self.reading.path), self.line, "jsonl", other_fields)

    def checked(self, text: str) -> str:
        if NOT_TEXT.search(text):
            raise self.error("a string holds NUL or half of a surrogate pair. Mend it.")
        return text


def is_table(value: Any, kind: type | tuple[type, ...]) -> bool:
    """Whether this is a list of lists of that kind."""
    return isinstance(value, list) and all(
        isinstance(row, list) and all(isinstance(cell, kind) for cell in row) for row in value
    )


def records(lines: Iterable[Line], reading: Reading) -> Iterator[Record]:
    filled = (line for line in lines if line.text.strip())
    head = list(islice(filled, 2))
    texts = [line.text.strip() for line in head]
    indented = len(texts) == 2 and texts[0][-1] in "{[," and texts[1][0] != "{"
    reading.is_array = bool(texts) and texts[0][0] == "["
    if indented or reading.is_array:
        yield from _objects([*head, *filled], reading)
        return
    for line in chain(head, filled):
        with one_record(reading):
            yield from _objects([line], reading)


@contextmanager
def one_record(reading: Reading) -> Iterator[None]:
    """A bad record that is skipped still takes its number, so that later ones keep their names."""
    with reading.findings.carrying_on():
        try:
            yield
        except InputError:
            reading.next_name()
            raise


def _objects(lines: list[Line], reading: Reading) -> Iterator[Record]:
    text = "\n".join(line.text.strip() for line in lines)
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number)
    end = row = 0
    while found := _OBJECT_START.search(text, end):
        start = found.start()
        row += text.count("\n", end, start)
        number = lines[row].number
        try:
            value, end = decoder.raw_decode(text, start)
        except KeyError as error:
            raise reading.error(number, "an object has the same key twice. Keep one.") from error
        except (ValueError, RecursionError, ArithmeticError) as error:
            raise reading.error(
                lines[error.lineno - 1].number if hasattr(error, "lineno") else number,
                f"the line is not valid JSON ({getattr(error, 'msg', 'too large or too deep')}). "
                "Mend it, and check that the file is not cut short.",
            ) from error
        if isinstance(value, str) and text[0] == "[":
            value = {"text": value}
        if not isinstance(value, dict):
            raise reading.error(number, "this is not a JSON object. Give one for each document.")
        row += text.count("\n", start, end)
        yield Record(value, number, reading)
    if text[0] == "[" and text[-1] != "]":
        raise reading.error(lines[-1].number, "the list never ends. The file may be cut short.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError
    return record


def _number(written: str) -> float | Decimal:
    """A float would round 12345678901234567.89, and write 1.50 back as 1.5."""
    return number if repr(number := float(written)) == written else Decimal(written)


def json_line(record: dict[str, Any]) -> str:
    line = _encoded(record)
    # Some readers of JSON Lines break lines at these too, and UTF-8 cannot hold a surrogate.
    return re.sub("[\x85\u2028\u2029\ud800-\udfff]", lambda x: f"\\u{ord(x[0]):04x}", line) + "\n"


def _encoded(value: Any) -> str:
    """`json` cannot write a Decimal, so whatever holds one is put together here."""
    try:
        return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
    except TypeError:
        if isinstance(value, dict):
            return f"{{{', '.join(f'{_encoded(k)}: {_encoded(v)}' for k, v in value.items())}}}"
        return f"[{', '.join(map(_encoded, value))}]"

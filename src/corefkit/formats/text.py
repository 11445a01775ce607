"""The one place where bytes become text."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from corefkit.errors import InputError

# Each limit on the input lies far above real corpora. The manual lists them.
MAX_FILE_CHARACTERS = 500_000_000
MAX_LINE_CHARACTERS = 20_000_000  # JSON Lines holds a whole document on one line.
MAX_ROW_CHARACTERS = 200_000
MAX_DOCUMENT_LINES = 1_000_000
MAX_SENTENCE_WORDS = 10_000
MAX_WORD_CHARACTERS = 5_000
MAX_NESTING = 200

STANDARD_INPUT = Path("<stdin>")
"""Stands for standard input wherever a path is read."""

_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
_GZIP_MAGIC = b"\x1f\x8b"
# NUL, or a byte that could not be decoded and was kept as a lone surrogate.
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_WRONG_ENCODING = (
    "this is not UTF-8 or UTF-16 text. If it is in another encoding, save it as UTF-8, for "
    "instance with `iconv -f WINDOWS-1252 -t UTF-8`. If it is an archive, unpack it."
)


class Line(NamedTuple):
    number: int
    text: str
    """With its line end, as it stands in the file."""


def read_text(path: str | PathLike[str]) -> str:
    """A file's text, without its byte-order mark and with its line ends as they are."""
    text = io.StringIO(newline="")  # A list of short lines would take many times the memory.
    text.writelines(line.text for line in read_lines(Path(path)))
    return text.getvalue()


def read_lines(path: Path, *, checked: bool = True) -> Iterator[Line]:
    """Stream a UTF-8 or UTF-16 file, gzipped or not. The file is opened once, so pipes work.

    A caller that can carry on after an undecodable line turns `checked` off, and calls
    `require_text` itself.
    """
    number = characters = 0
    try:
        with ExitStack() as opened:
            stream = _open(path, opened)
            while text := stream.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                characters += len(text)
                if checked:
                    require_text(path, Line(number, text))
                check_limit(path, number, len(text), MAX_LINE_CHARACTERS, "characters in a line")
                _check_size(path, characters)
                # Files joined with `cat` have a byte-order mark wherever one of them began.
                yield Line(number, text.removeprefix("\ufeff"))
    except UnicodeError as error:
        raise InputError(path, None, _WRONG_ENCODING) from error
    except _GZIP_ERRORS as error:
        problem = f"the gzip file is damaged or cut short ({error}). Fetch or compress it again."
        raise InputError(path, number + 1 if number else None, problem) from error
    except OSError as error:
        problem = f"cannot be read ({error.strerror or error}). Check the path and its permissions."
        raise InputError(path, None, problem) from error


def require_text(path: Path, line: Line) -> Line:
    if NOT_TEXT.search(line.text):
        raise InputError(path, line.number, _WRONG_ENCODING)
    return line


def _open(path: Path, opened: ExitStack) -> io.TextIOWrapper:
    binary: io.BufferedReader | gzip.GzipFile
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise InputError(path, None, "standard input is closed. Name a file to read.")
        binary = opened.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))  # noqa: SIM115
    else:
        _check_size(path, path.stat().st_size)
        binary = opened.enter_context(path.open("rb"))
    if binary.peek(2).startswith(_GZIP_MAGIC):
        binary = opened.enter_context(gzip.GzipFile(fileobj=binary))
        if path.is_file():
            # Unpacking once, to nowhere, is far quicker than reading lines up to the limit. Damage
            # is reported when reading gets there, so that the lines before it can be used.
            with suppress(*_GZIP_ERRORS), gzip.open(path) as whole:
                _check_size(path, whole.seek(MAX_FILE_CHARACTERS + 1))
    encoding = json.detect_encoding(binary.peek(4))
    return opened.enter_context(io.TextIOWrapper(binary, encoding, "surrogateescape", newline=""))


def _check_size(path: Path, size: int) -> None:
    check_limit(path, None, size, MAX_FILE_CHARACTERS, "bytes in a file")


def check_limit(path: Path, line: int | None, size: int, limit: int, what: str) -> None:
    if size > limit:
        remedy = "Split it, or look for a lost line end, sentence break or closing bracket."
        raise InputError(path, line, f"this is over the limit of {limit:,} {what}. {remedy}")

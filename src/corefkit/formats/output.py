"""Writing documents to a stream, a file or a folder."""

import gzip
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TextIO

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.files import atomic_file, atomic_folder, contents
from corefkit.formats import brat
from corefkit.formats.names import file_stem
from corefkit.formats.reading import Findings, documents_of, quoted
from corefkit.formats.table import FORMATS, WRITTEN, format_named
from corefkit.formats.text import MAX_WORD_CHARACTERS


def write(
    documents: Iterable[Document] | Document,
    stream: TextIO | str | PathLike[str],
    format: str | None = None,
    *,
    findings: Findings | None = None,
) -> None:
    """Write documents to an open text stream, or to a path, which appears only once it is whole.

    The format is "conll", "conllu", "jsonl", "brat", "webanno" or "brackets". For a path it may be
    left to the suffix. Given a path with no suffix, the last three fill a new folder with a file
    for each document.

    A document that was read from the same format keeps its rows, and only its chains are written
    anew. Whatever the format cannot hold is reported in a warning, or to `findings`.
    """
    gathered, findings = findings is not None, findings or Findings()
    if isinstance(stream, str | PathLike):
        path = Path(os.path.expanduser(stream))  # noqa: PTH111 (Path raises for a file named ~x)
        format = _known(format or format_named(path))
        _to_path(_checked(documents, format, findings), path, format, findings)
    elif isinstance(stream, io.RawIOBase | io.BufferedIOBase) or not hasattr(stream, "write"):
        raise CorefkitError(
            f"cannot write to {quoted(stream)}. Give a path, or a file opened for text."
        )
    else:
        format = _known(format)
        _to_stream(_checked(documents, format, findings), stream, format, findings)
    if not gathered:
        findings.warn()


def _known(format: str | None) -> str:
    if format is None or format not in WRITTEN:
        problem = "name the format" if format is None else f"cannot write the format {format!r}"
        raise CorefkitError(f"{problem}. Use {', '.join(WRITTEN)}.")
    return format


def _checked(documents: object, format: str, findings: Findings) -> Iterator[Document]:
    for document in documents_of(documents, "write"):
        if format != "conllu":
            message = f"{format} cannot hold an empty node, so it is left out"
            findings.note(document.name, message, len(document.empty_nodes))
        if too_long := sum(len(word) > MAX_WORD_CHARACTERS for word in document.words):
            message = f"a word is cut to {MAX_WORD_CHARACTERS:,} characters, to be read back"
            findings.note(document.name, message, too_long)
            document = replace(document, words=[w[:MAX_WORD_CHARACTERS] for w in document.words])
        yield document


def _to_stream(
    documents: Iterator[Document], stream: TextIO, format: str, findings: Findings
) -> None:
    writer = FORMATS[format].write
    if writer is None:
        raise CorefkitError(f"{format} has two files for each document. Name a folder to write.")
    for text in writer(documents, findings):
        stream.write(_encodable(text))


def _to_path(documents: Iterator[Document], path: Path, format: str, findings: Findings) -> None:
    is_folder = path.is_dir() or not (path.suffix or path.exists())
    if format == "brat" and path.suffix.lower() == ".ann":
        _to_brat_pair(list(documents), path, findings)
    elif FORMATS[format].files and (is_folder or format == "brat"):
        _to_folder(documents, path, format, findings)
    else:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with atomic_file(path) as draft, opener(draft, "wt", encoding="utf-8", newline="") as file:
            _to_stream(documents, file, format, findings)


def _to_brat_pair(documents: list[Document], path: Path, findings: Findings) -> None:
    if len(documents) != 1:
        problem = f"a .ann file holds one document, not {len(documents):,}. Name a folder instead."
        raise InputError(path, None, problem)
    files, text_file = brat.files_of(documents[0], findings), path.with_suffix(".txt")
    if text_file.exists() and text_file.read_bytes() != _encoded(files[".txt"]):
        raise InputError(text_file, None, "this holds another text. Choose another name to write.")
    with atomic_file(path) as annotations, atomic_file(text_file) as text:
        annotations.write_bytes(_encoded(files[".ann"]))
        text.write_bytes(_encoded(files[".txt"]))


def _to_folder(documents: Iterator[Document], path: Path, format: str, findings: Findings) -> None:
    if path.exists() and (not path.is_dir() or contents(path)):
        problem = "this exists, and may hold corrections. Name a new or empty folder."
        raise InputError(path, None, problem)
    files_of, taken = FORMATS[format].files, set()
    assert files_of
    with atomic_folder(path) as draft:
        if format == "brat":
            (draft / "annotation.conf").write_bytes(_encoded(brat.CONFIGURATION))
        for number, document in enumerate(documents, 1):
            stem = file_stem(document.name)
            while stem.casefold() in taken:
                stem += f"-{number}"
            taken.add(stem.casefold())
            if stem.replace("^", "/") != document.name:
                message = "the name is taken or cannot be a file's, so the file is named otherwise"
                findings.note(document.name, message)
            for suffix, content in files_of(document, findings).items():
                (draft / f"{stem}{suffix}").write_bytes(_encoded(content))


def _encoded(text: str) -> bytes:
    return _encodable(text).encode()


def _encodable(text: str) -> str:
    """UTF-8 cannot hold half of a surrogate pair. One character in its place keeps the offsets."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)

"""One module a format: file to `Document`, and back."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from corefkit.document import Document
from corefkit.formats import conll
from corefkit.formats.findings import Findings
from corefkit.formats.reading import Reading
from corefkit.formats.text import read_lines, read_text

__all__ = ["read_file", "read_text"]


def read_file(
    path: str | PathLike[str], format: str | None = None, *, findings: Findings | None = None
) -> Iterator[Document]:
    yield from conll.read(read_lines(Path(path)), Reading(Path(path), findings or Findings()))

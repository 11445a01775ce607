"""The files that `predict` is given, as one stream of documents and errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from corefkit.corpora.splits import find_splits, list_files, locate
from corefkit.document import Document, Source
from corefkit.errors import InputError, warn
from corefkit.formats import read_any
from corefkit.formats.brat import text_file_for
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.text import STANDARD_INPUT
from corefkit.progress import log

_SKIPPED_LISTED = 20

Item = Document | InputError
"""A document or, under `--skip-bad`, the error that stands in its place."""


class _Problems(Findings):
    """A problem always loses its document. With `keep_going`, the next one is still read."""

    def refuse(self, error: InputError) -> None:
        raise error

    @contextmanager
    def carrying_on(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self.keep_going:
                raise
            # Keep a copy, since the traceback would keep the whole document alive.
            self.problems.append(InputError(error.path, error.line, error.problem))


class Inputs:
    """The documents of files and folders, in order. Raw text comes untokenised."""

    def __init__(
        self,
        data: list[str],
        split: str | None,
        format: str | None,
        ontonotes: str,
        skip_bad: bool,
        text_field: str | None,
    ) -> None:
        self.files = [found for one in data for found in _files(one, split, ontonotes)]
        self.format, self.text_field = format, text_field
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
            reading = Reading(path, self.findings, text_field=self.text_field)
            for document in read_any(reading, self.format):
                if document.source == Source(str(path)):  # Two files of prose may share a name.
                    document.name = str(path) if name in self._names else name
                    self._names.add(name)
                document.name = document.name.encode(errors="replace").decode()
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
    chosen = (top for top in splits.values() if split and files[0].is_relative_to(top))
    root = next(chosen, locate(data))
    if root.is_dir() and (skipped := _skipped(root, files)):
        listed = ", ".join(skipped[:_SKIPPED_LISTED])
        more = f" and {len(skipped) - _SKIPPED_LISTED:,} more" * (len(skipped) > _SKIPPED_LISTED)
        warn(f"{root}: skipped {listed}{more}. To resolve such a file, name it.")

    def name(file: Path) -> str:
        inside = file != Path(data) and file.is_relative_to(data)
        relative = without_gz(file.relative_to(data) if inside else Path(file.name))
        return relative.with_name(relative.stem).as_posix()

    return [(file, name(file)) for file in files]


def _skipped(root: Path, files: list[Path]) -> list[str]:
    """What the folder holds besides `files`. A subfolder of which nothing is read is one entry."""
    parents = {file.parent for file in files}
    folders = {up for one in parents for up in (one, *one.parents) if up.is_relative_to(root)}
    used = {*files, *folders, *(text_file_for(file) for file in files if ".ann" in file.suffixes)}
    entries = sorted(entry for folder in folders for entry in folder.iterdir() if entry not in used)
    return [entry.relative_to(root).as_posix() + "/" * entry.is_dir() for entry in entries]

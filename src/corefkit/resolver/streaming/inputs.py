"""The files that `predict` is given, as one stream of documents and of what lies between them."""

import codecs
import gzip
import mimetypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from corefkit.corpora.splits import find_splits, list_files, locate
from corefkit.document import Document, Source
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.formats import read_any, recognise
from corefkit.formats.brat import text_file_for
from corefkit.formats.names import without_gz
from corefkit.formats.reading import Findings, Reading
from corefkit.formats.table import suffix_of
from corefkit.formats.text import STANDARD_INPUT
from corefkit.progress import log
from corefkit.reading import MARKUP_BY_SUFFIX
from corefkit.reading.mail import Mail, has_base64_body, mail_text
from corefkit.resolver.request import is_raw

_SKIPPED_LISTED = 20
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Verbatim(NamedTuple):
    """What a file holds besides its documents, such as a header row, to write the file back."""

    text: str
    name: str | None = None
    """If a file starts here, its name in the folder to write, or "" if no folder is written."""
    is_array: bool = False


Item = Document | InputError | Verbatim
"""An error stands in a document's place under `--skip-bad`."""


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


@dataclass
class Inputs:
    """The documents of files and folders, in order. Raw text comes untokenised."""

    data: Sequence[str]
    split: str | None = None
    format: str | None = None
    ontonotes: str = "gold"
    skip_bad: bool = False
    text_field: str | None = None
    as_tree: bool = False
    """The folders will be written back, so what is no text to resolve is listed in `copies`."""
    files: list[tuple[Path, str]] = field(default_factory=list, init=False)
    """Each file, with its path inside the folder that was named."""
    copies: list[tuple[Path, str]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.findings: Findings = _Problems(keep_going=self.skip_bad)
        self._names: set[str] = set()
        for data in self.data:
            if data == "-":
                self.files.append((STANDARD_INPUT, "stdin"))
            else:
                self._add(data)

    def __iter__(self) -> Iterator[Item]:
        problems, reported = self.findings.problems, 0
        for path, name in self.files:
            for item in self._read(path, name):
                yield from problems[reported:]
                reported = len(problems)
                yield item
        yield from problems[reported:]

    def texts(self) -> Iterator[dict[str, Any]]:
        """The documents alone, as `Resolver.pipe` takes them."""
        for item in self:
            if isinstance(item, Document):
                by_name = markup_of(item.source.path) if item.source and is_raw(item) else "auto"
                yield {"text": item, "markup": by_name}

    def _add(self, data: str) -> None:
        root, split = locate(data), self.split or _split_to_read(data)
        files = list_files(data, split, self.ontonotes)
        tops = find_splits(data).values() if split else []
        top = next((one for one in tops if files[0].is_relative_to(one)), root)
        files = [file for file in files if file == top or not (self.as_tree and _is_media(file))]
        files = [file for file in files if file == top or not _is_own_page(file)]
        skipped = _skipped(top, files) if top.is_dir() else []
        copied = [one for one in skipped if self.as_tree and not one.name.startswith(".")]
        _list(top, "copied, and not resolved:", copied)
        _list(top, "skipped", sorted(set(skipped).difference(copied)))
        copied = [file for one in copied for file in (one, *one.rglob("*")) if file.is_file()]
        # Several folders stand side by side in one tree, each under its own name.
        prefix = Path(root.resolve().name if self.as_tree and len(self.data) > 1 else "")
        for listed, found in ((self.files, files), (self.copies, copied)):
            inside = (
                prefix / file.relative_to(root) if file != root else file.name for file in found
            )
            listed += zip(found, (Path(name).as_posix() for name in inside), strict=True)

    def _read(self, path: Path, name: str) -> Iterator[Item]:
        reading, count = Reading(path, self.findings, text_field=self.text_field), 0
        own_name = without_gz(Path(name)).with_suffix("").as_posix()
        if Path(own_name).name in self._names:  # Two files of one name must not name records alike.
            reading.name = own_name if own_name not in self._names else str(path)
        with self.findings.carrying_on():
            for count, document in enumerate(self._documents(reading), 1):
                if document.source == Source(str(path)):  # The whole file is one text.
                    document.name = reading.name or own_name
                document.name = document.name.encode(errors="replace").decode()
                if count == 1:
                    # Resolved text is no longer CoNLL, so it must not be named as if it were.
                    is_columns = document.source and document.source.format not in ("", "jsonl")
                    yield self._start(reading, name + ".txt" * bool(is_columns))
                yield from _between(reading)
                yield document
            if not count and (reading.between or reading.is_array):
                yield self._start(reading, name)
                yield from _between(reading)
        if count:  # Also after a fault, so that what was read of the file is whole.
            yield from _between(reading)
        self._names |= {own_name, Path(own_name).name}

    def _start(self, reading: Reading, name: str) -> Verbatim:
        mark = "" if reading.is_array else _byte_order_mark(reading.path)
        return Verbatim(mark, name if self.as_tree else "", reading.is_array)

    def _documents(self, reading: Reading) -> Iterator[Document]:
        path, markup = reading.path, markup_of(reading.path)
        if markup == "mail" and self.format is None:
            # A mail names its own charsets, so it is read as bytes.
            opener = gzip.open if path != without_gz(path) else open
            with _as_mail(reading), opener(path, "rb") as file:
                mail = _mail(file.read(), path)
            yield mail
            return
        for document in read_any(reading, self.format or (None if markup == "auto" else "text")):
            # Other mail is decoded where it stands, but no edit can be written into base64.
            if document.source == Source(str(path)) and self.format is None:
                with _as_mail(reading):
                    if has_base64_body(text := document.text or ""):
                        document = _mail(text.encode(), path)
            yield document


def _mail(data: bytes, path: Path) -> Mail:
    return Mail("", [], text=mail_text(data), source=Source(str(path)), data=data)


@contextmanager
def _as_mail(reading: Reading) -> Iterator[None]:
    try:
        yield
    except (CorefkitError, OSError, EOFError) as error:
        raise reading.error(None, f"the mail cannot be read. {error}") from error
    except RecursionError:
        raise reading.error(None, "the mail is nested too deeply. Save it as text.") from None


def markup_of(path: str | Path) -> str:
    """What a file's name says of its markup."""
    return MARKUP_BY_SUFFIX.get(suffix_of(Path(path)), "auto")


def _between(reading: Reading) -> Iterator[Verbatim]:
    if text := "".join(reading.between):
        reading.between.clear()
        yield Verbatim(text)


def _byte_order_mark(path: Path) -> str:
    """A spreadsheet needs the mark back, to know that the file is Unicode."""
    if path == STANDARD_INPUT or not path.is_file():
        return ""
    with path.open("rb") as file:
        return "\ufeff" * file.read(3).startswith(_BYTE_ORDER_MARKS)


def _split_to_read(data: str) -> str | None:
    """A corpus's test split, or else dev. Notes are no corpus, whatever their folders' names."""
    with suppress(InputError):
        splits = find_splits(data)
        split = "test" if "test" in splits else "dev"
        if len(splits) > 1 and recognise(list_files(data, split)[0]):
            log.info("%s is a corpus, so its %s split is read. --split takes another.", data, split)
            return split
    return None


def _is_media(file: Path) -> bool:
    kind = mimetypes.guess_type(file.name)[0] or ""
    return kind.startswith(("image/", "audio/", "video/", "font/", "application/pdf"))


def _is_own_page(file: Path) -> bool:
    """A page that corefkit wrote into the folder would count its texts a second time."""
    with suppress(OSError):
        if file.suffix == ".html" and file.is_file():
            with file.open("rb") as page:
                return b'<meta name="generator" content="corefkit">' in page.read(200)
    return False


def _skipped(root: Path, files: list[Path]) -> list[Path]:
    """What the folder holds besides `files`. A subfolder of which nothing is read is one entry."""
    parents = {root, *(file.parent for file in files)}
    folders = {up for one in parents for up in (one, *one.parents) if up.is_relative_to(root)}
    used = {*files, *folders, *(text_file_for(file) for file in files if ".ann" in file.suffixes)}
    return sorted(entry for folder in folders for entry in folder.iterdir() if entry not in used)


def _list(root: Path, what: str, entries: list[Path]) -> None:
    shown = [
        one.relative_to(root).as_posix() + "/" * one.is_dir() for one in entries[:_SKIPPED_LISTED]
    ]
    more = f" and {len(entries) - len(shown):,} more" * (len(entries) > len(shown))
    if entries:
        warn(f"{root}: {what} {', '.join(shown)}{more}. To resolve such a file, name it.")

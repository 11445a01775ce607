"""`corefkit predict` for Python: batches go to the workers, and their output out in order."""

import gzip
import hashlib
import io
import os
import shutil
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import joblib

from corefkit.corpora.splits import locate, refuse_to_overwrite
from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError, warn
from corefkit.files import atomic_file, descriptor_of
from corefkit.formats.names import without_gz
from corefkit.formats.raw import Cells
from corefkit.formats.reading import Findings
from corefkit.parallel import batches, parallel_map
from corefkit.progress import for_terminal, log, track
from corefkit.resolver.request import Entities, check_markup, checked_entities, read_entities
from corefkit.resolver.resolver import Resolver
from corefkit.resolver.streaming.checkpoint import resumable
from corefkit.resolver.streaming.inputs import Inputs, Item, Verbatim, markup_of
from corefkit.resolver.streaming.outputs import Job, Output
from corefkit.rewriting.edits import Options
from corefkit.systems.store import settings_of
from corefkit.version import ANALYSIS_VERSION, __version__

FilePath = str | PathLike[str]

_FORMATS = ("jsonl", "conll", "conllu", "html", "resolved", "entities", "brackets")
_BY_SUFFIX = {".conll": "conll", ".conllu": "conllu", ".html": "html", ".htm": "html"}
_BY_SUFFIX |= dict.fromkeys((".jsonl", ".jsonlines", ".ndjson"), "jsonl")
_TABLES = (".csv", ".tsv")


@dataclass
class Tally:
    """How many documents were written, and how many bad ones were skipped."""

    documents: int = 0
    skipped: int = 0
    findings: Findings = field(default_factory=Findings, repr=False)

    def add(self, output: Output) -> None:
        self.documents += output.documents
        self.skipped += len(output.skipped)
        for message in output.skipped:
            log.warning("%s It is skipped.", message)
        for note in output.notes:
            self.findings.note(*note)


def predict_files(
    resolver: Resolver,
    inputs: FilePath | Sequence[FilePath],
    out: FilePath | None = None,
    *,
    to: str | None = None,
    details: bool = False,
    markup: str = "auto",
    entities: Entities | FilePath | None = None,
    edits: dict[str, Any] | None = None,
    skip_bad: bool = False,
    **reading: Any,
) -> Tally:
    """Resolve files and folders, and write to `out` or else to standard output.

    The arguments are the options of `corefkit predict`. `edits` holds those of `Result.edits`, and
    `reading` any of `format`, `text_field`, `split` and `ontonotes`.
    """
    data = [os.fspath(one) for one in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]
    options, target = Options(**edits or {}), None if out in (None, "-") else Path(out or "")
    check_markup(markup)
    if to not in (None, *_FORMATS):
        raise CorefkitError(f"Cannot write {to!r}. Choose one of {', '.join(_FORMATS)}.")
    if details and to not in (None, "jsonl"):
        raise CorefkitError(f"--details adds fields to JSON Lines, which --to {to} is not.")
    if options != Options() and to != "resolved" and not details:
        raise CorefkitError("The options for rewriting need --to resolved, or --details.")
    lists = [entities] if isinstance(entities, str | PathLike) else []
    known = None
    if entities is not None:
        known = read_entities(Path(lists[0])) if lists else checked_entities(entities)
    as_tree = to == "resolved" and out is not None and _names_a_folder(os.fspath(out), data)
    files = Inputs(data, skip_bad=skip_bad, as_tree=as_tree, **reading)
    if target and as_tree:
        _check_tree(files, target)
    elif target and target.is_dir():
        raise InputError(target, None, "this is a folder. Name a file, or add --to resolved.")
    elif target:
        refuse_to_overwrite(target, [*data, *lists])

    first, items = _with_first(iter(files))
    on_terminal = target is None and sys.stdout.isatty()
    asked_for = to or ("jsonl" if details else "brackets" if on_terminal else None)
    one_file = len(files.files) == 1
    chosen = "own" if as_tree else _choose_format(asked_for, first, one_file, target)
    if chosen != "own":
        items = (item for item in items if not isinstance(item, Verbatim))
    if chosen in ("conll", "conllu"):
        items = _named_apart(items, files.findings)
    colour = target is None and bool(on_terminal or os.environ.get("FORCE_COLOR"))
    colour = colour and chosen == "brackets" and not os.environ.get("NO_COLOR")
    job = Job(resolver, chosen, details, markup, known, options, skip_bad, one_file)
    job.on_terminal, job.colour = on_terminal, colour

    if target is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        # Brackets bring their own colours, around text that is printable already.
        tally = _to_stream(job, items, sys.stdout if colour else for_terminal(sys.stdout))
    elif descriptor_of(target) is not None or target.is_char_device() or target.is_fifo():
        with atomic_file(target) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
            tally = _to_stream(job, items, stream)
    else:
        tally = _to_path(job, items, target, files.copies if as_tree else None)
    files.findings.warn()
    tally.findings.warn()
    return tally


def _names_a_folder(out: str, data: list[str]) -> bool:
    if out.endswith(("/", os.sep)) or Path(out).is_dir():
        return True
    is_new = out != "-" and not Path(out).suffix and not Path(out).exists()
    return is_new and any(one != "-" and locate(one).is_dir() for one in data)


def _check_tree(files: Inputs, folder: Path) -> None:
    listed = [*files.files, *files.copies]
    if folder.is_file():
        raise InputError(folder, None, "this is a file. Name a folder to write.")
    if shared := [name for name, count in Counter(n for _, n in listed).items() if count > 1]:
        raise InputError(folder / shared[0], None, "two inputs would be written here. Rename one.")
    sources, top = {path.resolve() for path, _ in listed}, folder.resolve()
    is_reached = any((folder / name).resolve() in sources for _, name in listed)
    if is_reached or any(path.is_relative_to(top) for path in sources):
        problem = "this holds inputs, which are never overwritten. Give --out another folder."
        raise InputError(folder, None, problem)


def _with_first(items: Iterator[Item]) -> tuple[Document | None, Iterator[Item]]:
    """The first good document, and all the items, that one included."""
    taken = []
    for item in items:
        taken.append(item)
        if isinstance(item, Document):
            return item, chain(taken, items)
    return None, iter(taken)


def _named_apart(items: Iterable[Item], findings: Findings) -> Iterator[Item]:
    """Column formats make ids of a document's name, and no worker sees all the names."""
    taken: set[str] = set()
    for number, item in enumerate(items, 1):
        if isinstance(item, Document):
            while item.name in taken:
                findings.note(item.name, "a repeated name gets the document's number added")
                item.name += f"-{number}"
            taken.add(item.name)
        yield item


def _choose_format(to: str | None, first: Document | None, one_file: bool, out: Path | None) -> str:
    """What was asked for, or else what the output's name says, or else the input's columns."""
    suffix = without_gz(out).suffix.lower() if out else ""
    source = first.source if first else None
    is_table = one_file and (source is None or isinstance(source.rows, Cells))
    if to == "resolved" or (to is None and is_table and suffix in _TABLES):
        if _BY_SUFFIX.get(suffix) == "jsonl" or (suffix == ".json" and (is_table or not one_file)):
            return "records"
        row = getattr(source and source.rows, "row", None)
        if row and suffix in _TABLES and (row.delimiter == "\t") != (suffix == ".tsv"):
            warn(f"{out}: the table keeps its delimiter, {row.delimiter!r}, despite this name.")
        if is_table or (suffix == ".json" and source and isinstance(source.rows, dict)):
            return "own"
        if out and suffix in _TABLES:
            problem = (
                "only one table can be written back as a table. Name a folder or a .jsonl file."
            )
            raise InputError(out, None, problem)
        return "records" if suffix == ".json" else "resolved"
    kept = source.format if source and source.format in ("conll", "conllu") else "jsonl"
    chosen = to or _BY_SUFFIX.get(suffix, kept)
    names = {"jsonl": "JSON Lines", "entities": "JSON Lines", "conll": "CoNLL", "conllu": "CoNLL-U"}
    is_expected = not suffix or _BY_SUFFIX.get(suffix) == chosen or suffix.endswith(f"_{chosen}")
    is_misleading = suffix in (*_TABLES, ".xlsx") or _BY_SUFFIX.get(suffix) == "html" or not to
    if chosen in names and is_misleading and not is_expected:
        warn(
            f"{out}: the file will hold {names[chosen]}, despite its name. --to lists the formats."
        )
    return chosen


def _to_stream(job: Job, items: Iterable[Item], stream: TextIO) -> Tally:
    tally = Tally()
    before, after = job.header_and_footer()
    stream.write(before)
    outputs = parallel_map(job, batches(items))
    # A bar would run into output that is shown as it comes, on a terminal or through a pager.
    for output in _with_progress(outputs) if stream.seekable() and not stream.isatty() else outputs:
        stream.write(output.content.decode())
        stream.flush()
        tally.add(output)
    stream.write(after)
    return tally


def _to_path(
    job: Job, items: Iterable[Item], out: Path, copies: list[tuple[Path, str]] | None
) -> Tally:
    """Write a file or, with `copies`, a tree. What an earlier run finished is not done again."""
    tally, settings = Tally(), _settings_digest(job)
    before, after = (Output(text.encode()) for text in job.header_and_footer())
    work = ((_digest(settings, batch), batch) for batch in batches(items))
    digests: deque[str] = deque()
    starts: list[tuple[str, int]] = []
    size = 0

    def count(output: Output) -> None:
        nonlocal size
        starts.extend((name, size + start) for name, start in output.starts)
        size += len(output.content)
        tally.add(output)

    def remaining() -> Iterator[list[Item]]:
        for digest, batch in work:
            if (done := checkpoint.recall(digest)) is None:
                if tally.documents:
                    log.info("Resuming after the %d documents that are done", tally.documents)
                elif checkpoint.has_earlier_work:
                    log.info("Starting again: the stopped run had other input, settings or code")
                for digest_to_do, batch_to_do in chain([(digest, batch)], work):
                    digests.append(digest_to_do)
                    yield batch_to_do
                return
            count(done)

    def write(digest: str, output: Output) -> None:
        if out.suffix.lower() == ".gz" and copies is None:  # Gzip files can be joined.
            output = replace(output, content=gzip.compress(output.content, 6, mtime=0))
        checkpoint.add(digest, output)

    with resumable(out) as checkpoint:
        opening = hashlib.sha256(before.content).hexdigest()
        if checkpoint.recall(opening) is None:
            write(opening, before)
        for output in _with_progress(parallel_map(job, remaining())):
            write(digests.popleft(), output)
            count(output)
        write("end", after)
        if copies is None:
            with atomic_file(out) as draft:
                checkpoint.close().replace(draft)
        else:
            _write_tree(checkpoint.close(), [*starts, ("", size)], copies, out)
    return tally


def _write_tree(
    whole: Path, starts: list[tuple[str, int]], copies: list[tuple[Path, str]], folder: Path
) -> None:
    """Cut the output into its files. Whatever else the folder holds stays."""
    with whole.open("rb") as content:
        for (name, start), (_, end) in pairwise(starts):
            opener = gzip.open if name.lower().endswith(".gz") else open
            content.seek(start)
            with atomic_file(folder / name) as draft, opener(draft, "wb") as file:
                file.write(content.read(end - start))
    for path, name in copies:
        with atomic_file(folder / name) as draft:
            shutil.copyfile(path, draft)


def _with_progress(outputs: Iterator[Output]) -> Iterator[Output]:
    """The outputs, with a progress report that counts their documents."""
    ticks = (tick for one in outputs for tick in [one, *[None] * (one.documents - 1)])
    return filter(None, track(ticks, "Resolving"))


def _settings_digest(job: Job) -> str:
    """Everything besides the input on which the output depends."""
    system, code = job.resolver.system, job.resolver.system.feature_code()
    return joblib.hash(
        [
            (__version__, ANALYSIS_VERSION, os.environ.get("COREFKIT_SPACY"), code),
            (system.name, settings_of(system), system.get_state()),
            # A run that stopped at a bad document may go on with --skip-bad.
            vars(job) | {"resolver": None, "skip_bad": None},
        ]
    )


def _digest(settings: str, batch: list[Item]) -> str:
    digest = hashlib.sha256(settings.encode())
    for item in batch:
        if isinstance(item, Document):
            # A file may move, or be named from another folder, between two runs.
            # Only what its name says of its markup counts.
            source = item.source and replace(item.source, path=markup_of(item.source.path))
            row = getattr(source and source.rows, "row", None)  # A table's row is written as it is.
            content = vars(item) | {"source": source, "row": row}
            digest.update(ascii(content).encode())
        else:
            digest.update(ascii(item).encode())
    return digest.hexdigest()
